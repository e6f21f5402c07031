package labtest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
)

const (
	// programVariable names a binary to test in place of this tree's, such as a release's.
	programVariable = "PFCD_TEST_BINARY"
	// OTGVariable names the pfcd-otg to test, and is set by [BuildOTG].
	OTGVariable = "PFCD_TEST_OTG_BINARY"
	// root is the repository, seen from a package under test/.
	root = "../.."
)

// BuildProgram builds pfcd as it is shipped, unless another binary is named. Call
// it in TestMain before [Enter], since the lab has no network to fetch modules from.
func BuildProgram() { mustBuild(programVariable, "pfcd") }

// BuildOTG does the same for pfcd-otg.
func BuildOTG() { mustBuild(OTGVariable, "pfcd-otg") }

func mustBuild(variable, name string) {
	if err := build(variable, name); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func build(variable, name string) error {
	if os.Getenv(variable) != "" {
		return nil
	}
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	// Each package has its own, so that none replaces a binary that another runs.
	binary := filepath.Join(here, root, "bin/under-test", filepath.Base(here), name)
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, root+"/cmd/"+name)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return os.Setenv(variable, binary)
}

// Program returns the path of the binary under test. It also lists the folders of the
// source: "go test" notes that, and then does not reuse a result once they have changed.
var Program = sync.OnceValue(func() string {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (path == root+"/bin" || entry.Name() == ".git") {
			return fs.SkipDir
		}
		return nil
	})
	return os.Getenv(programVariable)
})
