package yamlfile_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"a: &x {b: [1, 2]}\nc: {<<: *x}\n---\n", "\xff\xfea\x00:\x00 \x001\x00", "# \xb5s\n- \xa0a: \"\\e\"\r\n\t\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		root, err := yamlfile.Read(strings.NewReader(text))
		if _, placed := errors.AsType[*yamlfile.Error](err); err != nil && (!placed || strings.ContainsRune(err.Error(), 0x1b)) {
			t.Errorf("%q has no place, or is not fit for a terminal", err)
		}
		if err == nil && depth(root) > yamlfile.MaxDepth+1 {
			t.Errorf("it is %d deep", depth(root))
		}
	})
}

func depth(n *yamlfile.Node) (below int) {
	for _, child := range n.Children {
		below = max(below, depth(child))
	}
	return below + 1
}
