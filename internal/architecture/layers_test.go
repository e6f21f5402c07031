package architecture

import "testing"

// blocks is the layout, from the top. A folder's block holds for all below it, unless
// one of those is named in a higher block.
var blocks = [][]string{
	{"cmd", "bench", "deploy", "test", "internal/host/lab/labtest/stoppable"},
	{"internal/cli", "internal/otg", "internal/service", "internal/remote"},
	{"internal/suite", "internal/analyze", "internal/testbed"},
	{"internal/job", "internal/engine", "internal/port"},
	{"internal/host"},
	{
		"internal/dcb", "internal/snapshot", "internal/option", "internal/text", "internal/report", "internal/page", "internal/pcap",
		"internal/exit", "internal/spool", "internal/version",
	},
	{"frame", "ledger", "pacer", "ring", "metrics", "internal/checksum", "internal/ieee"},
}

func depthOf(pkg string) (depth int, placed bool) {
	for depth, folders := range blocks {
		if within(pkg, folders...) {
			return depth, true
		}
	}
	return 0, false
}

func importsGoDown(s *source, report reporter) {
	own, placed := depthOf(s.pkg)
	if !placed {
		report(s.Name, "is in no block")
	}
	for _, spec := range s.Imports {
		pkg, ours := imported(spec)
		if depth, placed := depthOf(pkg); ours && placed && depth < own {
			report(spec, "imports "+pkg)
		}
	}
}

func TestAnImportFromAboveIsFound(t *testing.T) {
	expect(t, importsGoDown, []example{
		{"internal/port/a.go", importOf("internal/testbed"), "imports internal/testbed"},
		{"internal/host/sim/a.go", importOf("internal/job/send"), "imports internal/job/send"},
		{"metrics/a.go", importOf("internal/snapshot"), "imports internal/snapshot"},
		{"internal/portable/a.go", "", "is in no block"},
		{"internal/job/novel/a.go", importOf("internal/port") + importOf("frame"), ""},
	})
}

func documentsStandAlone(s *source, report reporter) {
	if within(s.pkg, "internal/option", "internal/text", "internal/report", "internal/page", "internal/pcap") {
		s.forbidImports(report, func(pkg string) bool { return within(pkg, "internal/job", "internal/analyze", "internal/suite") })
	}
}

func TestADocumentThatKnowsItsMakerIsFound(t *testing.T) {
	expect(t, documentsStandAlone, []example{
		{"internal/page/a.go", importOf("internal/suite/verify"), "imports internal/suite/verify"},
		{"internal/pcap/capture/a.go", importOf("internal/analyze"), "imports internal/analyze"},
		{"internal/option/a.go", importOf("internal/job/send"), "imports internal/job/send"},
		{"internal/page/a.go", importOf("internal/report"), ""},
	})
}
