package testbed

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/pfcd/pfcd/internal/dcb/event"
	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/snapshot"
)

// localRun is the jobs of a test on a [Local].
type localRun struct {
	bed   *Local
	host  host.Host
	test  *Test
	parts []*part
	// runs has one for each part.
	runs []*engine.Run
	// start is zero until the test has one.
	start time.Time
	// halted is closed when nothing more may be sent.
	halted  chan struct{}
	halting sync.Once

	observers  map[string]*observer
	left       []departures
	pauseFlows *pauseFlows
}

func newLocalRun(bed *Local, test *Test, parts []*part) *localRun {
	r := &localRun{
		bed: bed, host: bed.engine.Host, test: test, parts: parts, runs: make([]*engine.Run, len(parts)),
		halted: make(chan struct{}), observers: map[string]*observer{}, left: make([]departures, len(test.Flows)),
	}
	for i, p := range test.Ports {
		if test.isHere(i) {
			r.observers[p.Interface] = &observer{run: r, port: i, speed: cmp.Or(test.SpeedOf(i), bed.monitors[i].Port().Link().Speed)}
			r.observers[p.Interface].arrivals = newArrivalCounts(test)
		}
	}
	r.pauseFlows = newPauseFlows(r)
	return r
}

func (r *localRun) observe(name string, e event.Event) { r.observers[name].observe(&e) }

func (r *localRun) Start(at time.Time) {
	r.start = at
	if !r.test.Unannounced {
		r.bed.announce(r.test)
	}
	for i, run := range r.runs {
		if r.parts[i].acts() {
			run.BeforeStart = r.awaitWatches
		}
		run.BeginAt(r.bed.engine.Log, at.Add(r.parts[i].start))
	}
	r.pauseFlows.begin()
}

// awaitWatches makes a sender as late as the latest watch, which would otherwise miss its first frames.
func (r *localRun) awaitWatches() {
	for i, p := range r.parts {
		if p.role == watching {
			host.Await(r.host, r.runs[i].Scheduled())
		}
	}
}

func (r *localRun) Await(ctx context.Context) {
	if r.test.Steered && r.test.Length == 0 {
		r.host.Wait(ctx, r.halted, host.Never)
		return
	}
	host.Sleep(ctx, r.host, r.start.Add(r.test.Length).Sub(r.host.Wall()))
	r.pauseFlows.await(ctx)
	for _, run := range r.acting() {
		r.host.Wait(ctx, run.Worked(), host.Never)
	}
}

func (r *localRun) acting() (runs []*engine.Run) {
	for i, p := range r.parts {
		if p.acts() {
			runs = append(runs, r.runs[i])
		}
	}
	return runs
}

func (r *localRun) Steer(flow int, change respond.Change) error {
	if flow >= len(r.test.Flows) {
		return r.pauseFlows.steer(flow-len(r.test.Flows), change)
	}
	if change.Transmit == respond.Restart && !r.test.Steered {
		return errNotSteered
	}
	for i, p := range r.parts {
		if slices.Contains(p.flows, flow) {
			return respond.Steer(r.runs[i].Tasks(), r.test.Flows[flow].ID, change)
		}
	}
	return fmt.Errorf("no port of this host sends flow %d", flow)
}

func (r *localRun) Halt() {
	acting := r.acting()
	for _, run := range acting {
		run.Stop()
	}
	r.pauseFlows.halt()
	r.halting.Do(func() { close(r.halted) })
	for _, run := range acting {
		host.Await(r.host, run.Worked())
	}
}

func (r *localRun) snapshots() []*snapshot.Run {
	all := make([]*snapshot.Run, len(r.runs))
	// The watch comes last, so that it has seen what the others have done.
	for i, run := range slices.Backward(r.runs) {
		all[i] = run.Snapshot()
	}
	return all
}

func (r *localRun) Read() *Result {
	result := r.figures(r.snapshots())
	r.noteProblems(result)
	return result
}

func (r *localRun) discard() {
	r.pauseFlows.discard()
	host.Each(r.host, r.runs, func(_ int, run *engine.Run) {
		if run != nil {
			run.Discard()
		}
	})
}

func (r *localRun) Stop() (result *Result, err error) {
	if r.start.IsZero() {
		r.discard()
		return newResult(r.test), nil
	}
	r.Halt()
	r.bed.engine.Stop(slices.Concat(r.runs, r.pauseFlows.runs())...)
	finals := r.snapshots()
	result = r.figures(finals)
	if r.test.KeepsEvents {
		result.Events = make([][]event.Event, len(r.test.Ports))
	}
	for i, final := range finals {
		err = cmp.Or(err, r.failure(result, final))
		result.Stalls.Add(r.runs[i].TakeStalls())
		r.review(result, r.parts[i], final)
	}
	for i := range result.Flows {
		if r.test.isHere(r.test.Flows[i].From) {
			result.Flows[i].State = responder.Ended
		}
	}
	return result, cmp.Or(err, r.pauseFlows.review(result))
}
