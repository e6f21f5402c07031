package port

import (
	"slices"
	"time"

	"github.com/pfcd/pfcd/internal/dcb/event"
)

// Sniffer shows the bytes of a port's received frames to a function.
type Sniffer struct {
	port *Port
	// whole is set if it needs more than the headers, and each frame of a super-frame.
	whole       bool
	show        func(unixNano int64, data []byte, length int)
	window      *Window
	dropsBefore uint64
}

// Sniff calls show for each frame that arrives from now on, under the port's lock, so it must
// be quick and may not keep the data. Close must follow.
func (p *Port) Sniff(whole bool, show func(unixNano int64, data []byte, length int)) (*Sniffer, error) {
	s := &Sniffer{port: p, whole: whole, show: show, window: NewWindow()}
	p.mu.Lock()
	p.sniffers = append(p.sniffers, s)
	p.mu.Unlock()
	if whole {
		if err := p.fit(); err != nil {
			s.remove()
			return nil, err
		}
	}
	// Earlier frames in the ring may be cut short.
	s.window.OpenAt(p.host.Now())
	s.dropsBefore = p.capture.Drops()
	return s, nil
}

// Close returns once the frames up to now have been shown, with the number that the ring had no room for.
func (s *Sniffer) Close() (missed uint64) {
	p := s.port
	s.window.CloseAt(p.host.Now())
	missed = p.capture.Drops() - s.dropsBefore
	if s.whole {
		p.readUpTo(s.window.End(), sniffPatience, func() {})
	}
	s.remove()
	return missed
}

// sniffPatience is for a reader that is a whole ring behind.
const sniffPatience = time.Second

func (s *Sniffer) remove() {
	p := s.port
	p.mu.Lock()
	p.sniffers = slices.DeleteFunc(p.sniffers, func(other *Sniffer) bool { return other == s })
	p.mu.Unlock()
	if s.whole {
		_ = p.fit() // whoever demands more of the capture was told when it came
	}
}

func (s *Sniffer) see(e *event.Event, data []byte, length int) {
	if !e.Outgoing && s.window.covers(e.At) {
		s.show(s.port.wall.UnixNano(e.At), data, length)
	}
}

func (p *Port) sniffsWhole() bool {
	return slices.ContainsFunc(p.sniffers, func(s *Sniffer) bool { return s.whole })
}
