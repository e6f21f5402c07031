package spool

import (
	"bytes"
	"testing"
)

// gate lets one write pass for each token, and tells when it has.
type gate struct{ tokens, passed chan struct{} }

func (g gate) Write(b []byte) (int, error) {
	<-g.tokens
	g.passed <- struct{}{}
	return len(b), nil
}

func TestBurstsReuseTheirBuffers(t *testing.T) {
	const burst = 32
	file := gate{make(chan struct{}), make(chan struct{})}
	w, block := New(file), make([]byte, 4096)
	allocations := testing.AllocsPerRun(50, func() {
		for range burst {
			_, _ = w.Write(block)
		}
		for range burst {
			file.tokens <- struct{}{}
			<-file.passed
		}
	})
	if allocations >= 1 {
		t.Errorf("a burst takes %v allocations", allocations)
	}
}

func TestFlushWaitsForAllThatWasWritten(t *testing.T) {
	var file bytes.Buffer
	w, want := New(&file), ""
	for _, text := range []string{"a", "bc", "def"} {
		for range 100 {
			_, _ = w.Write([]byte(text))
			want += text
		}
		if err := w.Flush(t.Context()); err != nil || file.String() != want || w.Backlog() != 0 {
			t.Fatalf("%d of %d bytes are written (%v)", file.Len(), len(want), err)
		}
	}
}
