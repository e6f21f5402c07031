package architecture

import (
	"go/ast"
	"slices"
	"strings"
	"testing"
)

var (
	pure = []string{"internal/dcb", "internal/host/placement", "internal/checksum", "internal/ieee", "frame", "ledger", "pacer"}
	// harmless is what they may use of the standard library.
	harmless = []string{
		"bytes", "cmp", "container/heap", "encoding/binary", "errors", "fmt", "hash/crc32", "iter", "maps", "math", "math/bits", "math/rand/v2",
		"net/netip", "slices", "strconv", "strings", "sync/atomic", "time",
	}
	seeded = []string{"New", "NewPCG", "Rand"}
)

func isPure(s *source, report reporter) {
	if !within(s.pkg, pure...) {
		return
	}
	s.forbidImports(report, func(pkg string) bool { return !within(pkg, pure...) && !slices.Contains(harmless, pkg) })
	neverWaits(s, report)
	for node := range ast.Preorder(s.File) {
		pkg, name := s.member(node)
		if pkg == "math/rand/v2" && !slices.Contains(seeded, name) || pkg == "fmt" && strings.HasPrefix(name, "Print") {
			report(node, "uses "+pkg+"."+name)
		}
	}
}

func TestImpureLogicIsFound(t *testing.T) {
	expect(t, isPure, []example{
		{"internal/dcb/novel/a.go", `import "os"`, "imports os"},
		{"internal/dcb/bridge/a.go", importOf("internal/report"), "imports internal/report"},
		{"ledger/a.go", `import "time"; var age = time.Since(began)`, "uses time.Since"},
		{"frame/a.go", `func f() { go f() }`, "starts a goroutine"},
		{"frame/a.go", `import "fmt"; func f() { fmt.Println() }`, "uses fmt.Println"},
		{"pacer/a.go", `import "math/rand/v2"; var n = rand.IntN(6)`, "uses math/rand/v2.IntN"},
		{"pacer/a.go", importOf("frame") + `import "math/rand/v2"; var dice = rand.New(rand.NewPCG(1, 0))`, ""},
	})
}
