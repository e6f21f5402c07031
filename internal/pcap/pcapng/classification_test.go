package pcapng

import (
	"testing"

	"github.com/pfcd/pfcd/frame"
)

func FuzzClassification(f *testing.F) {
	f.Add(ClassificationComment(frame.Classifier{}))
	f.Add(ClassificationComment(frame.Classifier{ByDSCP: true, Map: frame.SONiCMap()}))
	f.Fuzz(func(t *testing.T, comment string) {
		if c, ok := ParseClassification(comment); ok && ClassificationComment(c) != comment {
			t.Errorf("it comes back as %q", ClassificationComment(c))
		}
	})
}
