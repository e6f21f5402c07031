package pacer

import "time"

// Slip is the time by which pauses were shorter and longer than their plan, because the caller came late.
// A hold that begins and ends equally late has none.
type Slip struct{ Short, Long time.Duration }

// slipMeter adds up a [Slip].
type slipMeter struct {
	Slip
	// began is how late the open hold began.
	began time.Duration
}

// end closes the open hold, which went on for so long after its time.
func (m *slipMeter) end(late time.Duration) {
	m.Long += max(late-m.began, 0)
	m.Short += max(m.began-late, 0)
	m.began = 0
}

// Slip returns what has slipped so far. A lapse within a hold is no part of it.
func (s *Schedule) Slip() Slip {
	meter := s.slip
	meter.end(0)
	return meter.Slip
}

// leaveOut counts what has passed of a Hold step that has sent nothing.
func (s *Schedule) leaveOut(now time.Duration) {
	if c := &s.current; c.step != nil && c.step.Kind == Hold && !c.sent {
		s.slip.Short += max(min(now, c.end)-s.cursor, 0)
	}
}
