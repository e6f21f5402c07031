// Package spool owns the queue between code that must not wait and a file or
// pipe that may make it.
package spool

import (
	"context"
	"io"
	"slices"
	"sync"
	"sync/atomic"
)

// keptBuffers is enough for a writer that keeps up to allocate nothing. A port's reader
// fills many before the goroutine that writes gets a core.
const keptBuffers = 64

// Writer passes what it is given to a goroutine that writes it, in order. It
// takes everything: the caller knows what can be left out, and asks Backlog.
type Writer struct {
	out     io.Writer
	backlog atomic.Int64

	mu            sync.Mutex
	queue, unused [][]byte
	draining      bool
	// drained is nil unless a Flush waits for the goroutine that writes.
	drained chan struct{}
	err     error
	// startDrain is drain, bound once so that starting it allocates nothing.
	startDrain func()
}

// New returns a writer to out.
func New(out io.Writer) *Writer {
	w := &Writer{out: out}
	w.startDrain = w.drain
	return w
}

// Write never waits. After an error of the file, it returns that.
func (w *Writer) Write(b []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return 0, w.err
	}
	var buffer []byte
	if last := len(w.unused) - 1; last >= 0 {
		buffer, w.unused = w.unused[last], w.unused[:last]
	}
	w.queue = append(w.queue, append(buffer, b...))
	w.backlog.Add(int64(len(b)))
	if !w.draining {
		w.draining = true
		go w.startDrain()
	}
	return len(b), nil
}

func (w *Writer) drain() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.queue) > 0 && w.err == nil {
		buffer := w.queue[0]
		w.queue = slices.Delete(w.queue, 0, 1)
		w.mu.Unlock()
		_, err := w.out.Write(buffer)
		w.mu.Lock()
		w.err = err
		w.backlog.Add(-int64(len(buffer)))
		if len(w.unused) < keptBuffers {
			w.unused = append(w.unused, buffer[:0])
		}
	}
	w.backlog.Store(0)
	if w.drained != nil {
		close(w.drained)
	}
	clear(w.queue)
	w.queue, w.draining, w.drained = w.queue[:0], false, nil
}

// Backlog returns how many bytes wait to be written.
func (w *Writer) Backlog() int { return int(w.backlog.Load()) }

// Err returns the error that ended the writing, if any.
func (w *Writer) Err() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

// Flush waits until all is written or has failed, or else until ctx ends.
func (w *Writer) Flush(ctx context.Context) error {
	w.mu.Lock()
	if w.draining && w.drained == nil {
		w.drained = make(chan struct{})
	}
	drained := w.drained
	w.mu.Unlock()
	if drained != nil {
		select {
		case <-drained:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return w.Err()
}
