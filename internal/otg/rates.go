package otg

import (
	"time"

	"github.com/pfcd/pfcd/internal/testbed"
)

// sampleInterval is how often the figures are read whether or not a client asks. That gives
// rates their window, and gets a lapse into the log while it matters.
const sampleInterval = 500 * time.Millisecond

// reading is the counts of a flow or a port at one time.
type reading struct {
	at                                       time.Duration
	sent, sentBytes, received, receivedBytes uint64
}

// rates is the same for each second.
type rates struct{ sent, sentBytes, received, receivedBytes float64 }

// meter keeps the last two samples, so that a rate is over one or two intervals however often it is asked for.
type meter struct {
	older, newer reading
	primed       bool
}

func (m *meter) note(r reading) {
	if !m.primed {
		m.newer, m.primed = r, true
	}
	m.older, m.newer = m.newer, r
}

func (m *meter) rates(now reading) rates {
	seconds := (now.at - m.older.at).Seconds()
	if !m.primed || seconds <= 0 {
		return rates{}
	}
	rate := func(count, before uint64) float64 { return float64(count-min(before, count)) / seconds }
	return rates{
		rate(now.sent, m.older.sent), rate(now.sentBytes, m.older.sentBytes),
		rate(now.received, m.older.received), rate(now.receivedBytes, m.older.receivedBytes),
	}
}

func (f *flow) reading(now time.Duration) reading {
	total := f.total()
	return reading{now, total.sent, total.sentBytes, total.received, total.receivedBytes}
}

// port is what is known of one of the config's ports.
type port struct {
	testbed.PortCounters
	meter meter
	// changedAt is when a change of the link was last seen, or zero.
	changedAt time.Time
	takenDown bool
	capture   captureState
	// missedTold is what a warning has last said of Missed.
	missedTold uint64
	// problem is why the traffic last had to wait for the port, or "".
	problem string
}

func (p *port) reading() reading {
	return reading{time.Duration(p.At.UnixNano()), p.FramesSent, p.BytesSent, p.FramesReceived, p.BytesReceived}
}

func (s *session) refreshPorts() error {
	counters, err := s.bed.Counters()
	for i, now := range counters {
		p := &s.ports[i]
		if !p.At.IsZero() && p.Up != now.Up {
			p.changedAt = now.At
		}
		p.PortCounters = now
	}
	return err
}

func (s *session) sample() {
	if s.lost() != nil {
		return
	}
	s.refresh()
	for i := range s.flows {
		s.flows[i].meter.note(s.flows[i].reading(s.clock.Now()))
	}
	s.logShortfalls()
	// A client that asks for the ports' metrics gets the error.
	if s.refreshPorts() == nil {
		for i := range s.ports {
			s.ports[i].meter.note(s.ports[i].reading())
		}
	}
}
