package far

import (
	"context"
	"fmt"
	"slices"

	"github.com/pfcd/pfcd/internal/dcb/dcbx"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/snapshot"
	"github.com/pfcd/pfcd/internal/suite/traffic"
	"github.com/pfcd/pfcd/internal/testbed"
)

const (
	// MaxHosts bounds the far ends of one test.
	MaxHosts = traffic.MaxHosts
	// maxLogins stays below the ten logins at a time from which an sshd, such as a jump host's, drops some.
	maxLogins = 8
	// elsewhere is the Host of the ports that an end is not to run.
	elsewhere = "elsewhere"
)

// Dial connects to the test bed of a named host.
type Dial func(ctx context.Context, clock host.Clock, name string) (*Client, error)

// Span is a test bed whose ports are on several hosts. All of its times are by this host's clock.
type Span struct {
	ctx   context.Context
	clock host.Clock
	local testbed.Testbed
	dial  Dial

	ends []*end
	// endOf has the place among the ends of each port's.
	endOf []int
}

var _ testbed.Testbed = (*Span)(nil)

// end is one host of a [Span]. This host has no name and no client.
type end struct {
	name   string
	bed    testbed.Testbed
	client *Client
}

// NewSpan returns a test bed that gives the ports without a Host to local, and dials
// each other host when it is opened. ctx bounds only that dialling.
func NewSpan(ctx context.Context, clock host.Clock, local testbed.Testbed, dial Dial) *Span {
	return &Span{ctx: ctx, clock: clock, local: local, dial: dial}
}

// view returns a fabric as the end is to see it.
func (e *end) view(fabric testbed.Fabric) testbed.Fabric {
	fabric.Ports = slices.Clone(fabric.Ports)
	for i := range fabric.Ports {
		if p := &fabric.Ports[i]; p.Host == e.name {
			p.Host = ""
		} else {
			p.Host = elsewhere
		}
	}
	return fabric
}

func (e *end) named(err error) error {
	if err == nil || e.name == "" {
		return err
	}
	return fmt.Errorf("%s: %w", e.name, err)
}

// Open implements [testbed.Testbed].
func (s *Span) Open(fabric *testbed.Fabric) error {
	far := 0
	for _, p := range fabric.Ports {
		i := slices.IndexFunc(s.ends, func(e *end) bool { return e.name == p.Host })
		if i < 0 {
			i, s.ends = len(s.ends), append(s.ends, &end{name: p.Host})
			far += min(len(p.Host), 1)
		}
		s.endOf = append(s.endOf, i)
	}
	if far > MaxHosts {
		return option.Errorf("", "the ports are on %d other hosts; one test takes at most %d", far, MaxHosts)
	}
	for ends := range slices.Chunk(s.ends, maxLogins) {
		if err := host.Parallel(s.clock, ends, func(_ int, e *end) error { return e.named(s.open(e, fabric)) }); err != nil {
			return err
		}
	}
	return nil
}

func (s *Span) open(e *end, fabric *testbed.Fabric) (err error) {
	if e.name == "" {
		e.bed = s.local
	} else {
		if e.client, err = s.dial(s.ctx, s.clock, e.name); err != nil {
			return err
		}
		e.bed = e.client
	}
	return e.bed.Open(new(e.view(*fabric)))
}

// Close implements [testbed.Testbed].
func (s *Span) Close() {
	host.Each(s.clock, s.ends, func(_ int, e *end) {
		if e.bed != nil {
			e.bed.Close()
		}
	})
}

// Links implements [testbed.Testbed].
func (s *Span) Links() ([]testbed.Link, error) {
	links := make([]testbed.Link, len(s.endOf))
	return links, host.Parallel(s.clock, s.ends, func(i int, e *end) error {
		own, err := e.bed.Links()
		for port := range own {
			if s.endOf[port] == i {
				links[port] = own[port]
			}
		}
		return e.named(err)
	})
}

// Offer implements [testbed.Testbed].
func (s *Span) Offer(port int, offer *dcbx.Config) { s.ends[s.endOf[port]].bed.Offer(port, offer) }

// DCBX implements [testbed.Testbed].
func (s *Span) DCBX(port int) *snapshot.DCBX { return s.ends[s.endOf[port]].bed.DCBX(port) }

// Prepare implements [testbed.Testbed]. If one host refuses, no other sends anything.
func (s *Span) Prepare(ctx context.Context, test *testbed.Test) (testbed.Run, error) {
	if test.KeepsEvents {
		return nil, option.Errorf("", "single frames cannot be compared across the clocks of several hosts; use the ports of one")
	}
	r := &spanRun{Span: s, test: test, legs: make([]*leg, len(s.ends))}
	err := host.Parallel(s.clock, s.ends, func(i int, e *end) (err error) {
		own, l := *test, &leg{end: e}
		if own.Fabric = e.view(test.Fabric); e.client != nil {
			own.Capture = ""
		}
		r.legs[i] = l
		l.run, err = e.bed.Prepare(ctx, &own)
		return e.named(err)
	})
	if err == nil {
		// By now every host is idle, and the start is near.
		err = host.Parallel(s.clock, r.legs, func(_ int, l *leg) error { return l.named(l.measureFirst()) })
	}
	if err != nil {
		host.Each(s.clock, r.legs, func(_ int, l *leg) {
			if l.run != nil {
				_, _ = l.run.Stop() // it has not started
			}
		})
		return nil, err
	}
	return r, nil
}
