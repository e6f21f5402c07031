package respond

import (
	"cmp"
	"slices"
	"time"

	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/host"
)

// timetable is when a task's flows start and end. Its times are from the start of the run.
type timetable struct {
	// cues holds those to come, with the next one last. It has room for two of each flow.
	cues []cue
	// times holds those of each flow.
	times []flowTimes
}

type flowTimes struct {
	start time.Duration
	// suspended is set while the flow's clock stands, which it has since suspendedAt.
	suspended   bool
	suspendedAt time.Duration
}

// cue is the start or the end of a flow.
type cue struct {
	at   time.Duration
	flow int
	ends bool
}

func laterFirst(a, b cue) int { return cmp.Or(cmp.Compare(b.at, a.at), cmp.Compare(b.flow, a.flow)) }

func (s *timetable) plan(flows []Flow) {
	s.cues, s.times = make([]cue, 0, 2*len(flows)), make([]flowTimes, len(flows))
	for i := range flows {
		if !flows[i].Waits {
			s.enter(i, flows[i].Start, flows[i].Duration)
		}
	}
}

// enter takes a flow that has no cues.
func (s *timetable) enter(flow int, start, duration time.Duration) {
	s.times[flow] = flowTimes{start: start}
	if s.insert(cue{start, flow, false}); duration > 0 {
		s.insert(cue{start + duration, flow, true})
	}
}

func (s *timetable) insert(c cue) {
	place, _ := slices.BinarySearchFunc(s.cues, c, laterFirst)
	s.cues = slices.Insert(s.cues, place, c)
}

func (s *timetable) strike(flow int) {
	s.cues = slices.DeleteFunc(s.cues, func(c cue) bool { return c.flow == flow })
	s.times[flow].suspended = false
}

// followCues acts on those that are due, as of their own times, and returns when the next is.
func (t *task) followCues(now time.Duration) time.Duration {
	for ; len(t.cues) > 0; t.cues = t.cues[:len(t.cues)-1] {
		c := t.cues[len(t.cues)-1]
		switch at, state := t.Start+c.at, t.live.progress[c.flow].State; {
		case state == responder.Ended:
		case at > now:
			return at
		case c.ends:
			t.responder.Halt(c.flow, responder.Ended, at)
		case state == responder.Pending:
			t.responder.Resume(c.flow, at)
		}
		t.Tally.Stale = true
	}
	return host.Never
}

// transmit moves a flow's cues. Those that are due must have been followed.
func (t *task) transmit(i int, c *Change, now time.Duration) {
	flow, times, elapsed := &t.flows[i], &t.times[i], now-t.Start
	switch {
	case c.Transmit == Restart:
		t.strike(i)
		t.responder.Rewind(i, now)
		t.enter(i, max(cmp.Or(c.At, elapsed)+flow.Start, elapsed), flow.Duration)
		t.ended = min(t.ended, i)
	case c.Transmit == End:
		t.strike(i)
		t.responder.Halt(i, responder.Ended, now)
	case c.Transmit == Suspend && !times.suspended && t.live.progress[i].State != responder.Ended:
		t.strike(i)
		t.responder.Halt(i, responder.Stopped, now)
		times.suspended, times.suspendedAt = true, elapsed
	case c.Transmit == Continue && times.suspended:
		if times.start <= times.suspendedAt {
			t.responder.Resume(i, now)
		} else {
			t.responder.Halt(i, responder.Pending, now)
		}
		t.enter(i, times.start+elapsed-times.suspendedAt, flow.Duration)
	}
}
