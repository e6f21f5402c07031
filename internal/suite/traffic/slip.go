package traffic

import (
	"strings"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/text/value"
)

// slip is how the pauses that were sent differ from those of the file, on the worst port.
type slip struct {
	// timers holds those that any port has paused.
	timers      frame.Priorities
	short, long slipped
}

type slipped struct {
	seconds float64
	// much is set if that is more than lightLoad of the port's pauses, so that the device has had another test.
	much bool
	why  string
}

// note takes a port that has paused for so many seconds.
func (s *slipped) note(seconds, paused float64, port, how string) {
	s.much = s.much || seconds > lightLoad*paused
	if seconds > s.seconds {
		s.seconds, s.why = seconds, "this host was late, and the port "+port+" paused for "+value.FormatSeconds(seconds)+how+" than the test asks"
	}
}

// anything is how far it could have moved a figure that is no time.
func (s *slipped) anything() float64 {
	if s.much {
		return unbounded
	}
	return 0
}

func (v *review) reviewSlip() {
	for i := range v.measured.Ports {
		port, paused := &v.measured.Ports[i], 0.0
		for timer, row := range port.Sent.Rows() {
			if paused = max(paused, row.PausedSeconds); row.Pauses > 0 {
				v.slip.timers |= frame.SetOf(timer)
			}
		}
		v.slip.short.note(port.Slip.Short.Seconds(), paused, v.file.PortName(i), " less")
		v.slip.long.note(port.Slip.Long.Seconds(), paused, v.file.PortName(i), " longer")
	}
	for _, s := range []slipped{v.slip.short, v.slip.long} {
		if s.much {
			v.result.Warnings = append(v.result.Warnings, s.why+".")
		}
	}
}

// rises is for a figure that grows with the time paused, by so much for each second if that is known.
func (s *slip) rises(perSecond float64, r *reach) {
	r.up(max(perSecond*s.short.seconds, s.short.anything()), s.short.why)
	r.down(max(perSecond*s.long.seconds, s.long.anything()), s.long.why)
}

// falls is for a figure that shrinks with the time paused, by an amount that is not known.
func (s *slip) falls(r *reach) {
	r.down(s.short.anything(), s.short.why)
	r.up(s.long.anything(), s.long.why)
}

func (s *slip) pauses(p frame.Priority) bool { return s.timers.Has(p) || s.timers.Has(frame.Link) }

func (s *shortfall) reachOfSlip(key string, r *reach) {
	_, isLatency := above[key]
	switch {
	case isLatency && s.paused:
		s.slip.rises(1, r)
	case !strings.HasPrefix(key, "tx_") && !strings.HasPrefix(key, "rx_"):
		s.slip.rises(0, r)
	case s.paused && (!s.counted || unitOf(key) == "bps"):
		s.slip.falls(r)
	}
}

func (s *slip) reachOfLink(e *expectation, link *report.Link, r *reach) {
	paused := s.pauses(e.timer)
	switch {
	case strings.HasPrefix(e.Key, "data_") && paused:
		s.falls(r)
	case strings.HasPrefix(e.Key, "data_"):
	case paused && strings.Contains(e.Key, "pause") && unitOf(e.Key) == "seconds":
		s.rises(1, r)
	case paused && e.Key == "paused_percent" && link.WindowSeconds > 0:
		s.rises(100/link.WindowSeconds, r)
	default:
		s.rises(0, r)
	}
}
