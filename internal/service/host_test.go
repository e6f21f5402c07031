package service_test

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/host/sim"
)

// quirkyHost counts what is held of a simulated host, and adds what real ones do.
type quirkyHost struct {
	*sim.Host
	crews, captures int
	// captureCost is how long a capture takes to open, to set up and to close.
	captureCost time.Duration
	// altNames maps further names to their devices.
	altNames map[string]string
	// file, if set, is what OpenFile gives.
	file *stuckFile
	// linkRefusal, if set, is the error for each change of a link.
	linkRefusal error
}

func (h *quirkyHost) SetEnabled(link *host.Link, up bool) error {
	if h.linkRefusal != nil {
		return h.linkRefusal
	}
	return h.Host.SetEnabled(link, up)
}

func (h *quirkyHost) Hire(timing host.Timing, demand host.Demand) (*host.Crew, error) {
	crew, err := h.Host.Hire(timing, demand)
	h.crews++
	crew.Dismiss = func() { h.crews-- }
	return crew, err
}

func (h *quirkyHost) Refresh(known []host.Link) ([]host.Link, error) {
	asked := slices.Clone(known)
	for i := range asked {
		asked[i].Name = cmp.Or(h.altNames[asked[i].Name], asked[i].Name)
	}
	links, err := h.Host.Refresh(asked)
	for i := range links {
		links[i].Name = known[i].Name
	}
	return links, err
}

func (h *quirkyHost) dawdle() {
	if h.captureCost > 0 {
		host.Sleep(context.Background(), h, h.captureCost)
	}
}

func (h *quirkyHost) OpenCapture(config host.CaptureConfig) (host.Capture, error) {
	h.dawdle()
	h.captures++
	capture, err := h.Host.OpenCapture(config)
	return &slowCapture{Capture: capture, host: h}, err
}

type slowCapture struct {
	host.Capture
	host   *quirkyHost
	closed bool
}

func (c *slowCapture) SetTimestamps(link *host.Link, stamps host.Timestamps) error {
	c.host.dawdle()
	return c.Capture.SetTimestamps(link, stamps)
}

func (c *slowCapture) Next(packet *host.Packet) bool {
	if c.closed {
		panic("a capture was read after it was closed, when a real one has no ring")
	}
	return c.Capture.Next(packet)
}

func (c *slowCapture) Close() error {
	c.closed = true
	c.host.dawdle()
	c.host.captures--
	return c.Capture.Close()
}

func (h *quirkyHost) OpenFile(path string) (host.File, error) {
	if h.file != nil {
		return h.file, nil
	}
	return h.Host.OpenFile(path)
}

// stuckFile is on a disk that never takes a byte.
type stuckFile struct {
	clock   host.Clock
	backlog int
}

func (f *stuckFile) Write(b []byte) (int, error) {
	f.backlog += len(b)
	return len(b), nil
}

func (f *stuckFile) Truncate() error { return nil }
func (f *stuckFile) Backlog() int    { return f.backlog }
func (f *stuckFile) Err() error      { return nil }
func (f *stuckFile) Discard()        {}

func (f *stuckFile) Finish() error {
	host.Sleep(context.Background(), f.clock, 2*host.StuckAfter)
	return errors.New("the disk takes nothing")
}
