package testbed

import (
	"cmp"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/port"
)

// CaptureBudget keeps the test beds that share it to [MaxCaptures] together.
type CaptureBudget struct{ used atomic.Int32 }

// capture is the frames of one port. While it runs, they belong to that port's lock.
type capture struct {
	settings CaptureSettings
	frames   album
	missed   uint64
	// sniffer is nil once the capture has stopped.
	sniffer *port.Sniffer
}

func (c *capture) isRunning() bool { return c != nil && c.sniffer != nil }

func (c *capture) stop() {
	if c.isRunning() {
		c.missed, c.sniffer = c.sniffer.Close(), nil
	}
}

func (c *capture) see(unixNano int64, data []byte, length int) {
	for i := range c.settings.Filters {
		if !c.settings.Filters[i].matches(data) {
			return
		}
	}
	c.frames.add(unixNano, data[:min(len(data), cmp.Or(c.settings.SnapLen, len(data)))], length)
}

// StartCapture implements [Control].
func (l *Local) StartCapture(place int, settings CaptureSettings) error {
	p, err := l.portAt(place)
	if err != nil {
		return err
	}
	if err := settings.check(); err != nil {
		return option.Errorf("", "the capture of %s: %v", p.Name, err)
	}
	l.dropCapture(place)
	if l.CaptureBudget.used.Add(1) > MaxCaptures {
		l.CaptureBudget.used.Add(-1)
		return fmt.Errorf("%d ports of this host hold a capture already, which is the limit; capture on fewer", MaxCaptures)
	}
	c := &capture{settings: settings, frames: album{overwrite: settings.Overwrite, room: CaptureBytes / pageBytes}}
	l.captures[place] = c
	if c.sniffer, err = p.Sniff(true, c.see); err != nil {
		l.dropCapture(place)
		return fmt.Errorf("%s: %w", p.Name, err)
	}
	return nil
}

// StopCapture implements [Control].
func (l *Local) StopCapture(place int) (CaptureSummary, error) {
	c := l.captures[place]
	if _, err := l.portAt(place); err != nil || c == nil {
		return CaptureSummary{}, err
	}
	c.stop()
	return CaptureSummary{Frames: c.frames.count(), Overflow: c.frames.overflow, Missed: c.missed}, nil
}

// ReadCapture implements [Control].
func (l *Local) ReadCapture(place, from int) ([]CapturedFrame, error) {
	c := l.captures[place]
	switch p, err := l.portAt(place); {
	case err != nil || c == nil:
		return nil, err
	case c.isRunning():
		return nil, fmt.Errorf("the capture of %s still runs; stop it first", p.Name)
	case from < 0:
		return nil, option.Errorf("", "a capture has no frame %d", from)
	}
	return c.frames.read(from), nil
}

// DropCaptures implements [Control].
func (l *Local) DropCaptures() error {
	for place := range l.fabric.Ports {
		l.dropCapture(place)
	}
	return nil
}

func (l *Local) dropCapture(place int) {
	if c := l.captures[place]; c != nil {
		c.stop()
		delete(l.captures, place)
		l.CaptureBudget.used.Add(-1)
	}
}

func (s *CaptureSettings) check() error {
	switch {
	case s.SnapLen < 0:
		return errors.New("the snap length is negative")
	case len(s.Filters) > MaxCaptureFilters:
		return fmt.Errorf("it has %d filters, and the limit is %d", len(s.Filters), MaxCaptureFilters)
	}
	for i, f := range s.Filters {
		switch {
		case f.Layer > LayerIPv6 || f.Offset < 0 || f.Offset >= frame.MaxSize:
			return fmt.Errorf("filter %d begins outside any frame", i)
		case len(f.Value) == 0 || len(f.Value) > MaxFilterBytes:
			return fmt.Errorf("filter %d needs a value of 1 to %d bytes", i, MaxFilterBytes)
		case len(f.Mask) != 0 && len(f.Mask) != len(f.Value):
			return fmt.Errorf("filter %d needs a mask as long as its value", i)
		}
	}
	return nil
}

func (f *CaptureFilter) matches(data []byte) bool {
	data = f.Layer.of(data)
	if len(data) < f.Offset+len(f.Value) {
		return false
	}
	for i, want := range f.Value {
		differ := data[f.Offset+i] ^ want
		if len(f.Mask) > 0 {
			differ &= f.Mask[i]
		}
		if differ != 0 {
			return f.Negate
		}
	}
	return !f.Negate
}

// of returns a frame from that layer on, or nil if it has none.
func (l Layer) of(data []byte) []byte {
	var f frame.Frame
	switch {
	case l == LayerFrame:
		return data
	case !f.Parse(data):
	case l == LayerVLAN && f.Tagged:
		return data[frame.HeaderLen:]
	case l == LayerIPv4 && f.Type == frame.TypeIPv4, l == LayerIPv6 && f.Type == frame.TypeIPv6:
		return f.Payload
	}
	return nil
}
