package architecture

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const (
	module = "github.com/pfcd/pfcd/"
	root   = "../.."
)

// source is a Go file. It is only parsed, which is fast and sees every build tag's files.
type source struct {
	*ast.File
	// path and pkg are relative to the module's root.
	path, pkg string
	positions *token.FileSet
}

func parse(t *testing.T, name, text string) *source {
	t.Helper()
	s := &source{path: name, pkg: path.Dir(name), positions: token.NewFileSet()}
	var err error
	if s.File, err = parser.ParseFile(s.positions, name, text, parser.ParseComments|parser.SkipObjectResolution); err != nil {
		t.Fatal(err)
	}
	return s
}

// moduleSources leaves out the tests, the folders that the go command does, and bin, where
// "make test-release" unpacks the source of the release.
func moduleSources(t *testing.T) (sources []*source) {
	t.Helper()
	files := os.DirFS(root)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if base := entry.Name(); entry.IsDir() && (name == "bin" || base == "testdata" || base == "vendor" || base[0] == '.' || base[0] == '_') {
			return fs.SkipDir
		}
		if !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return nil
		}
		text, err := fs.ReadFile(files, name)
		if err == nil {
			sources = append(sources, parse(t, name, string(text)))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return sources
}

// within reports whether a package is one of the folders, or below one.
func within(pkg string, folders ...string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(pkg+"/", folder+"/") })
}

// imported returns a path, which for one of the module's packages is relative to its root.
func imported(spec *ast.ImportSpec) (pkg string, ours bool) {
	return strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
}

// forbidImports reports those of a file that are forbidden.
func (s *source) forbidImports(report reporter, forbidden func(pkg string) bool) {
	for _, spec := range s.Imports {
		if pkg, _ := imported(spec); forbidden(pkg) {
			report(spec, "imports "+pkg)
		}
	}
}

// member splits a name such as time.Now, whatever its package was imported as.
func (s *source) member(node ast.Node) (pkg, name string) {
	selector, ok := node.(*ast.SelectorExpr)
	if !ok {
		return "", ""
	}
	for _, spec := range s.Imports {
		pkg, _ = imported(spec)
		local := path.Base(strings.TrimSuffix(pkg, "/v2"))
		if spec.Name != nil {
			local = spec.Name.Name
		}
		if x, ok := selector.X.(*ast.Ident); ok && x.Name == local {
			return pkg, selector.Sel.Name
		}
	}
	return "", ""
}

// lastName returns the b of b, a.b and a.b().
func lastName(e ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		return e.Name
	case *ast.SelectorExpr:
		return e.Sel.Name
	case *ast.CallExpr:
		return lastName(e.Fun)
	}
	return ""
}

// namesFor returns the variables, fields and parameters that a file declares with a type,
// or sets to a value, that matches.
func (s *source) namesFor(matches func(ast.Expr) bool) map[string]bool {
	names := map[string]bool{}
	declare := func(idents []*ast.Ident, kind ast.Expr, values []ast.Expr) {
		for i, ident := range idents {
			if matches(kind) || i < len(values) && matches(values[i]) {
				names[ident.Name] = true
			}
		}
	}
	for node := range ast.Preorder(s.File) {
		switch n := node.(type) {
		case *ast.Field:
			declare(n.Names, n.Type, nil)
		case *ast.ValueSpec:
			declare(n.Names, n.Type, n.Values)
		case *ast.AssignStmt:
			for i, value := range n.Rhs {
				if matches(value) {
					names[lastName(n.Lhs[i])] = true
				}
			}
		}
	}
	delete(names, "")
	return names
}
