// Package architecture holds the tests of the rules between packages.
package architecture

import (
	"go/ast"
	"slices"
	"testing"
)

// A rule reports what a file does against it.
type (
	rule     func(*source, reporter)
	reporter func(where ast.Node, what string)
)

var rules = map[string]rule{
	"a package imports only from its own block or those below": importsGoDown,
	"time, goroutines and packet I/O come from the host":       usesOnlyTheHost,
	"logic is pure": isPure,
	"only jobs and commands branch on a job's kind": knowsNoKind,
	"one file knows the runtime's insides":          linksNoNames,
	"documents know no job, analysis or suite":      documentsStandAlone,
	"only pfcd-otg links gRPC and the OTG messages": keepsGRPCApart,
}

type breach struct{ file, what string }

// exceptions gives the reason for each breach that is allowed.
var exceptions = map[breach]string{
	{"internal/suite/verify/counter.go", "imports os/exec"}:          "a device file's pfc-counter is a real program",
	{"internal/suite/verify/counter.go", "uses context.WithTimeout"}: "which runs in real time",
	{"internal/suite/device/file.go", "asserts the kind of a job"}: "it takes back the settings of a switch job " +
		"that it has just read itself, so there is no other kind to tell it from",
	{"internal/suite/traffic/file_pauses.go", "asserts the kind of a job"}: "it does the same with a send job",
	{"internal/service/work/steer.go", "imports internal/job/respond"}:     "every flow that can be steered is one of that kind's",
	{"internal/remote/reports.go", "compares the kind of a job"}:           "a report's shape goes by its command",
	{"internal/suite/compare/document.go", "compares the kind of a job"}:   "it tells a suite's stored result from any other",
	{"internal/service/config/config.go", "imports internal/job/watch"}:    "it builds the job that watches a configured port",
}

func TestTheModuleKeepsTheRules(t *testing.T) {
	used := map[breach]bool{}
	for _, s := range moduleSources(t) {
		for name, check := range rules {
			check(s, func(where ast.Node, what string) {
				b := breach{s.path, what}
				used[b] = true
				if exceptions[b] == "" {
					t.Errorf("%s: %s, but %s", s.positions.Position(where.Pos()), what, name)
				}
			})
		}
	}
	for b := range exceptions {
		if !used[b] {
			t.Errorf("%s no longer %s; delete the exception", b.file, b.what)
		}
	}
}

// example is a file without its package clause, and what a rule says of it, if anything.
type example struct{ path, code, want string }

func expect(t *testing.T, check rule, examples []example) {
	t.Helper()
	for _, e := range examples {
		var got, want []string
		check(parse(t, e.path, "package p\n"+e.code), func(_ ast.Node, what string) { got = append(got, what) })
		if e.want != "" {
			want = []string{e.want}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s with %s: got %q, want %q", e.path, e.code, got, want)
		}
	}
}

// importOf returns the import of one of the module's packages.
func importOf(pkg string) string { return `import "` + module + pkg + `";` }
