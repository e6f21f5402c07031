package respond

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/job"
)

// Change steers one flow while its job runs. A stopped flow keeps its sequence number and its
// count, and still ends at its time. Start also starts a flow whose time has not come.
type Change struct {
	Stop, Start bool
	// Rate is zero to leave it as it is.
	Rate Rate
	// Transmit goes with none of the above. At is when the delay of a Restart counts from, as a time
	// from the start of the run, so that several flows can keep step. Zero means now.
	Transmit Transmit
	At       time.Duration
}

// Transmit moves a flow's whole schedule, as the controls of a hardware tester do.
type Transmit uint8

const (
	// Restart begins the flow anew from any state, with its delay, count, duration and patterns. Its
	// figures and sequence numbers go on.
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
	if c.Transmit != 0 && (c.Stop || c.Start || c.Rate != Rate{}) {
		return errors.New("a change of a flow's schedule goes with no other; ask for one at a time")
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
	t.posting.Lock()
	state := t.stateOf(i)
	t.posting.Unlock()
	flow := t.flows[i]
	var finished bool
	t.Tally.Read(func() { finished = t.published.finished })
	if finished && c.Transmit == Restart {
		return *cmp.Or(t.Lane.Failure.Load(), new(errors.New("the test has ended")))
	}
	if state == responder.Ended && (c.Start || c.Rate != Rate{}) {
		return fmt.Errorf("flow %s has ended, by its count or its duration", flow.Label())
	}
	if speed := t.Lane.Link.Load().Speed; c.Rate != (Rate{}) && speed > 0 {
		flow.SetRate(c.Rate)
		return withKey(flow.fitRate(t.Lane.Port.Name, speed))
	}
	return nil
}

// steering carries changes to the worker.
type steering struct {
	// changes holds those of each flow that the worker has yet to take. posted counts all, each
	// after it is there.
	changes []atomic.Pointer[[]Change]
	posted  atomic.Uint64

	// posting is never taken by the worker. It guards expected, which has an entry for each flow.
	posting  sync.Mutex
	expected []expectation
}

// expectation is the state that a flow has for its readers, until the worker has taken so many changes.
type expectation struct {
	state responder.State
	until uint64
}

func (t *task) post(i int, c Change) {
	t.posting.Lock()
	for box := &t.changes[i]; ; {
		before := box.Load()
		if box.CompareAndSwap(before, new(append(slices.Clone(*cmp.Or(before, new([]Change))), c))) {
			break
		}
	}
	state := t.stateOf(i)
	switch posted := t.posted.Add(1); {
	case c.Transmit == Restart:
		t.expected[i] = expectation{responder.Pending, posted}
	case c.Transmit == Suspend && state != responder.Ended:
		t.expected[i] = expectation{responder.Stopped, posted}
	case c.Transmit == Continue && state == responder.Stopped:
		t.expected[i] = expectation{responder.Running, posted}
	}
	t.posting.Unlock()
	t.Lane.Wake()
}

// stateOf needs posting.
func (t *task) stateOf(i int) (state responder.State) {
	t.Tally.Read(func() {
		if state = t.published.progress[i].State; t.published.taken < t.expected[i].until {
			state = t.expected[i].state
		}
	})
	return state
}

// anticipate shows the changes that the worker had not taken when it published the figures.
func (t *task) anticipate(f *figures) {
	t.posting.Lock()
	defer t.posting.Unlock()
	for i, e := range t.expected {
		if f.taken < e.until && !f.finished {
			f.flows[i].State = e.state
		}
	}
}

func (t *task) takeChanges(now time.Duration) {
	t.live.taken, now = t.posted.Load(), max(now, t.Start)
	for i := range t.changes {
		if t.changes[i].Load() == nil {
			continue
		}
		for _, c := range *t.changes[i].Swap(nil) {
			if c.Rate != (Rate{}) {
				t.responder.SetRate(i, &responder.Flow{Rate: c.Rate.BPS, Share: c.Rate.Share, PPS: c.Rate.PPS}, now)
			}
			switch {
			case c.Stop:
				t.responder.Halt(i, responder.Stopped, now)
			case c.Start:
				t.responder.Resume(i, now)
			default:
				t.transmit(i, &c, now)
			}
		}
	}
	t.fitQueues()
	t.Tally.Stale = true
}

// done reports whether the task has nothing left to send, and never will.
func (t *task) done() bool { return t.tap == nil && !t.settings.Steered && t.allEnded() }

func (t *task) allEnded() bool {
	for t.ended < len(t.flows) && t.live.progress[t.ended].State == responder.Ended {
		t.ended++
	}
	return t.ended == len(t.flows)
}
