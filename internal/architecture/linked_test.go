package architecture

import "testing"

const snappi = "github.com/open-traffic-generator/snappi/gosnappi"

// keepsGRPCApart spares pfcd, its benchmarks and the manual's maker a minute of compiling and 13 MB.
func keepsGRPCApart(s *source, report reporter) {
	const flags = "internal/otg/command"
	serves := within(s.pkg, "cmd/pfcd-otg", "internal/otg") && !within(s.pkg, flags)
	s.forbidImports(report, func(pkg string) bool {
		switch {
		case within(s.pkg, "test/otg"), pkg == flags && !within(s.pkg, "cmd/pfcd", "internal/cli"):
			return false
		case within(pkg, snappi) && pkg != snappi+"/otg":
			// The client's library needs 5 GB to compile.
			return true
		}
		return !serves && within(pkg, "internal/otg", "google.golang.org/grpc", snappi)
	})
}

func TestAWayFromPfcdToGRPCIsFound(t *testing.T) {
	expect(t, keepsGRPCApart, []example{
		{"internal/service/a.go", `import "google.golang.org/grpc/codes"`, "imports google.golang.org/grpc/codes"},
		{"internal/cli/a.go", importOf("internal/otg/translate"), "imports internal/otg/translate"},
		{"bench/a.go", `import "` + snappi + `/otg"`, "imports " + snappi + "/otg"},
		{"internal/otg/command/a.go", importOf("internal/otg/transport"), "imports internal/otg/transport"},
		{"internal/otg/a.go", `import "` + snappi + `"`, "imports " + snappi},
		{"internal/otg/transport/a.go", `import "google.golang.org/grpc"; import "` + snappi + `/otg"`, ""},
		{"deploy/package/manpages/a.go", importOf("internal/otg/command"), ""},
	})
}
