package respond

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job"
)

// Change steers one flow while its job runs. A stopped flow keeps its sequence number and its
// count, and still ends at its time. Start also starts a flow whose time has not come.
type Change struct {
	Stop, Start bool
	// Rate is zero to leave it as it is.
	Rate Rate
	// Transmit goes with none of the above. At is when a Restart counts from, as a time from the start
	// of the run, so that several flows can keep step. A time that has passed means now.
	Transmit Transmit
	At       time.Duration
}

// Transmit moves a flow's whole schedule, as the controls of a hardware tester do.
type Transmit uint8

const (
	// Restart begins the flow anew from any state, with its delay, count and duration. Its figures and
	// sequence numbers go on.
	Restart Transmit = iota + 1
	// End ends it until the next Restart.
	End
	// Suspend stops a flow that is pending or running, and the clock of its delay and duration too.
	Suspend
	// Continue lets a suspended flow go on where it was. It leaves any other as it is.
	Continue
)

// Steer changes the flow with the given id, on every port that sends it. The tasks are those of
// the job's run. It may be called from any goroutine, and returns before the worker has acted.
func Steer(tasks []job.Task, id uint16, c Change) error {
	if c.Stop && c.Start {
		return errors.New("a flow cannot both stop and start; ask for one")
	}
	var posts []func()
	for _, candidate := range tasks {
		t, ok := candidate.(*task)
		if !ok {
			continue
		}
		if i := slices.IndexFunc(t.flows, func(f Flow) bool { return f.ID == id }); i >= 0 {
			if err := t.vet(i, c); err != nil {
				return err
			}
			posts = append(posts, func() { t.post(i, c) })
		}
	}
	if len(posts) == 0 {
		return fmt.Errorf("the job has no flow %d", id)
	}
	for _, post := range posts {
		post()
	}
	return nil
}

func (t *task) vet(i int, c Change) error {
	var state responder.State
	t.Tally.Read(func() { state = t.published.progress[i].State })
	flow := t.flows[i]
	if state == responder.Ended && (c.Start || c.Rate != Rate{}) {
		return fmt.Errorf("flow %s has ended, by its count or its duration", flow.Label())
	}
	if speed := t.Lane.Link.Load().Speed; c.Rate != (Rate{}) && speed > 0 {
		flow.SetRate(c.Rate)
		return withKey(flow.fitRate(t.Lane.Port.Name, speed))
	}
	return nil
}

// post joins a change to any that the worker has yet to take.
func (t *task) post(i int, c Change) {
	for box := &t.changes[i]; ; {
		before, joined := box.Load(), c
		if before != nil {
			if joined.Rate = cmp.Or(c.Rate, before.Rate); !c.Stop && !c.Start {
				joined.Stop, joined.Start = before.Stop, before.Start
			}
		}
		if box.CompareAndSwap(before, &joined) {
			break
		}
	}
	t.changed.Store(true)
	t.Lane.Wake()
}

// steering is what starts and stops a task's flows.
type steering struct {
	// cues holds those to come, in order.
	cues []cue
	// changes holds one for each flow, and changed is set after any of them.
	changes []atomic.Pointer[Change]
	changed atomic.Bool
}

// cue is the start or the end of a flow, at a time from the start of the run.
type cue struct {
	at   time.Duration
	flow int
	ends bool
}

func (s *steering) plan(flows []Flow) {
	s.changes = make([]atomic.Pointer[Change], len(flows))
	for i := range flows {
		f := &flows[i]
		if s.cues = append(s.cues, cue{f.Start, i, false}); f.Duration > 0 {
			s.cues = append(s.cues, cue{f.Start + f.Duration, i, true})
		}
	}
	slices.SortStableFunc(s.cues, func(a, b cue) int { return cmp.Compare(a.at, b.at) })
}

// followCues acts on those that are due, as of their own times, and returns when the next is.
func (t *task) followCues(now time.Duration) time.Duration {
	for ; len(t.cues) > 0; t.cues = t.cues[1:] {
		c := t.cues[0]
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

func (t *task) takeChanges(now time.Duration) {
	t.changed.Store(false)
	now = max(now, t.Start)
	for i := range t.changes {
		if t.changes[i].Load() == nil {
			continue
		}
		c := t.changes[i].Swap(nil)
		if c.Rate != (Rate{}) {
			t.responder.SetRate(i, &responder.Flow{Rate: c.Rate.BPS, Share: c.Rate.Share, PPS: c.Rate.PPS}, now)
		}
		if c.Stop {
			t.responder.Halt(i, responder.Stopped, now)
		} else if c.Start {
			t.responder.Resume(i, now)
		}
	}
	t.fitQueues()
	t.Tally.Stale = true
}

func (t *task) allEnded() bool {
	for t.ended < len(t.flows) && t.live.progress[t.ended].State == responder.Ended {
		t.ended++
	}
	return t.ended == len(t.flows)
}
