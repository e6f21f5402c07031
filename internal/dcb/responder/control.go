package responder

import (
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/pacer"
)

// maxDelayed bounds the control frames that wait out a delay. With more, the oldest acts early.
const maxDelayed = 4096

// FlowControl is how a port obeys the pauses that it receives. With the zero value it ignores them.
type FlowControl struct {
	// Honor holds the priorities with PFC, or frame.Link for 802.3x PAUSE.
	Honor frame.Priorities
	// Delay puts off the whole effect of each control frame: the port sends for that much longer,
	// and then pauses for the full time.
	Delay frame.Quanta
	// Queues holds the transmit queue that each priority stops, and several may share one. A flow's
	// Priority is its queue. With nil, each priority stops the queue of its own number.
	Queues *[frame.NumPriorities]frame.Priority
}

// NeedsSoftware reports whether no NIC could obey in this way.
func (c *FlowControl) NeedsSoftware() bool {
	return c.Delay > 0 || c.Queues != nil && *c.Queues != [...]frame.Priority{0, 1, 2, 3, 4, 5, 6, 7}
}

// delayLine holds the control frames that are yet to act, in a ring.
type delayLine struct {
	ring         []delayed
	first, count int
}

type delayed struct {
	at      time.Duration
	control frame.Control
}

// Control obeys a valid control frame that arrived at the given time.
func (r *Responder) Control(at time.Duration, c frame.Control) {
	line := &r.delayed
	if line.ring == nil {
		r.obey(at, c)
		return
	}
	if line.count == len(line.ring) {
		r.obeyOldest(at)
	}
	line.ring[(line.first+line.count)%len(line.ring)] = delayed{at + r.config.Speed.PauseTime(r.config.Delay).Std(), c}
	line.count++
}

// obeyDelayed acts on the frames whose time has come, and returns when that of the next does.
func (r *Responder) obeyDelayed(now time.Duration) time.Duration {
	for line := &r.delayed; line.count > 0; r.obeyOldest(now) {
		if at := line.ring[line.first].at; at > now {
			return at
		}
	}
	return pacer.Never
}

func (r *Responder) obeyOldest(latest time.Duration) {
	line := &r.delayed
	oldest := &line.ring[line.first]
	r.obey(min(oldest.at, latest), oldest.control)
	line.first, line.count = (line.first+1)%len(line.ring), line.count-1
}

func (r *Responder) obey(at time.Duration, c frame.Control) {
	for p := range c.Vector.All() {
		pause := r.config.Speed.PauseTime(c.Quanta[p])
		r.unheeded[p] = at + pause.Std()
		queue := r.queueOf(p)
		switch gate := &r.gates[queue]; {
		case r.config.Honor.Has(p) && r.config.Queues != nil:
			gate.set(at, max(pause, r.longestPause(queue, at)), r.config.ResponseDelay)
		case r.config.Honor.Has(p):
			gate.set(at, pause, r.config.ResponseDelay)
		case at < gate.opens && pause == 0 && r.config.Queues == nil:
			gate.set(at, 0, 0)
		}
	}
}

func (r *Responder) queueOf(timer frame.Priority) frame.Priority {
	if r.config.Queues == nil || timer == frame.Link {
		return timer
	}
	return r.config.Queues[timer]
}

// longestPause returns for how long a queue stays stopped by any of the priorities that share it.
func (r *Responder) longestPause(queue frame.Priority, at time.Duration) frame.Duration {
	var left time.Duration
	for p := range r.config.Honor.All() {
		if r.queueOf(p) == queue {
			left = max(left, r.unheeded[p]-at)
		}
	}
	return frame.DurationOf(left)
}
