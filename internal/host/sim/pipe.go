package sim

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/pfcd/pfcd/internal/host"
)

// Pipe is one direction of a connection between two hosts. Its fields may be changed at any time.
type Pipe struct {
	Delay time.Duration
	// Nothing arrives before HeldUntil, as while TCP sends a segment again.
	HeldUntil time.Duration
	// A Silent pipe loses all, even its closing. A Stuck one takes nothing until it is closed.
	Silent, Stuck bool

	world  *World
	chunks []chunk
	wake   host.Signal
	closed bool
}

type chunk struct {
	due  time.Duration
	data []byte
}

// NewPipe returns one that is open.
func (w *World) NewPipe(delay time.Duration) *Pipe {
	return &Pipe{Delay: delay, world: w, wake: host.NewSignal()}
}

func (p *Pipe) Write(b []byte) (int, error) {
	for p.Stuck && !p.closed {
		p.world.park(p.world.now + 10*time.Millisecond)
	}
	if p.closed {
		return 0, io.ErrClosedPipe
	}
	if !p.Silent {
		p.chunks = append(p.chunks, chunk{max(p.world.now+p.Delay, p.HeldUntil), slices.Clone(b)})
		p.wake.Raise()
	}
	return len(b), nil
}

func (p *Pipe) Read(b []byte) (int, error) {
	for len(p.chunks) == 0 {
		if p.closed {
			return 0, io.EOF
		}
		p.world.wait(context.Background(), p.wake, host.Never)
	}
	p.world.wait(context.Background(), nil, p.chunks[0].due)
	n := copy(b, p.chunks[0].data)
	if p.chunks[0].data = p.chunks[0].data[n:]; len(p.chunks[0].data) == 0 {
		p.chunks = p.chunks[1:]
	}
	return n, nil
}

// Close lets the reader have what was written before.
func (p *Pipe) Close() {
	p.closed = true
	p.wake.Raise()
}

// Stream is one end of a connection.
type Stream struct{ In, Out *Pipe }

func (s Stream) Read(b []byte) (int, error)  { return s.In.Read(b) }
func (s Stream) Write(b []byte) (int, error) { return s.Out.Write(b) }

// Close ends both directions.
func (s Stream) Close() error {
	if s.In.Close(); !s.Out.Silent {
		s.Out.Close()
	}
	return nil
}
