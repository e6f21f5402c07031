package testbed

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/text/value"
)

// position is how far a pause flow has come since it was last started anew.
type position struct {
	frames  uint64
	elapsed time.Duration
}

// pauseJob returns the job that sends a pause flow from a position on.
func (t *Test) pauseJob(f *PauseFlow, speed frame.Speed, from position) (*job.Job, error) {
	if err := f.Check(); err != nil {
		return nil, fmt.Errorf("flow %s: %w", value.Quote(f.Name), err)
	}
	c := t.common([]int{f.Port})
	if f.Duration > 0 {
		c.Duration = f.Duration - from.elapsed
	}
	return job.New(c, f.Settings(speed, from.frames))
}

// pauseFlows runs those of a test. Each stretch of sending is a job of its own, so a flow that is
// not sending has no thread, and steering one does not touch another's.
type pauseFlows struct {
	*localRun
	// using guards the rest.
	using host.Lock
	// flows holds nil for a flow of another machine.
	flows []*pauseFlowRun
	over  bool
}

type pauseFlowRun struct {
	*PauseFlow
	// run is the latest, or nil, and part is its job.
	run  *engine.Run
	part *part
	// retired holds the earlier runs until their figures are final, and then those go to past.
	retired []*engine.Run
	past    pauseTotals

	// from is where the latest run began. A suspended flow goes on from there, after delay.
	from      position
	suspended bool
	delay     time.Duration
}

func newPauseFlows(r *localRun) *pauseFlows {
	all := &pauseFlows{localRun: r, using: host.NewLock(r.host), flows: make([]*pauseFlowRun, len(r.test.PauseFlows))}
	for i := range all.flows {
		if f := &r.test.PauseFlows[i]; r.test.isHere(f.Port) {
			all.flows[i] = &pauseFlowRun{PauseFlow: f}
		}
	}
	return all
}

func (all *pauseFlows) here() []*pauseFlowRun {
	return slices.DeleteFunc(slices.Clone(all.flows), func(f *pauseFlowRun) bool { return f == nil })
}

func (all *pauseFlows) prepare(ctx context.Context) error {
	return host.Parallel(all.host, all.here(), func(_ int, f *pauseFlowRun) error {
		j, err := all.jobOf(f)
		if err != nil {
			return err
		}
		link := all.bed.monitors[f.Port].Port().Link()
		for _, wire := range f.Frames {
			if need := len(wire) - frame.HeaderLen; need > link.MTU {
				return fmt.Errorf("flow %s: a frame of %d bytes does not fit the MTU of %s, which is %d; use smaller frames, or run: ip link set %[3]s mtu %[5]d",
					value.Quote(f.Name), frame.SizeOf(len(wire)), link.Name, link.MTU, need)
			}
		}
		if f.Waits {
			return nil
		}
		return all.open(ctx, f, j)
	})
}

func (all *pauseFlows) jobOf(f *pauseFlowRun) (*job.Job, error) {
	speed := cmp.Or(all.test.SpeedOf(f.Port), all.bed.monitors[f.Port].Port().Link().Speed, job.AssumedSpeed)
	return all.test.pauseJob(f.PauseFlow, speed, f.from)
}

func (all *pauseFlows) open(ctx context.Context, f *pauseFlowRun, j *job.Job) error {
	run, err := all.bed.engineFor(all.test).Prepare(ctx, j, nil)
	if err != nil {
		return err
	}
	run.BeforeStart = all.awaitWatches
	if f.run != nil {
		f.retired = append(f.retired, f.run)
	}
	f.run, f.part = run, &part{role: pausing, job: j, start: f.Start, ports: []int{f.Port}}
	return nil
}

func (all *pauseFlows) begin() {
	all.using.Lock()
	defer all.using.Unlock()
	for _, f := range all.here() {
		if f.run != nil {
			f.run.BeginAt(all.bed.engine.Log, all.start.Add(f.Start))
		}
	}
}

// runs returns those that may still have their ports open.
func (all *pauseFlows) runs() (runs []*engine.Run) {
	all.using.Lock()
	defer all.using.Unlock()
	for _, f := range all.here() {
		if f.run != nil {
			runs = append(append(runs, f.retired...), f.run)
		}
	}
	return runs
}

func (all *pauseFlows) discard() {
	host.Each(all.host, all.runs(), func(_ int, run *engine.Run) { run.Discard() })
}

// await comes when the test's length, if it has one, is over.
func (all *pauseFlows) await(ctx context.Context) {
	if all.test.Length > 0 && ctx.Err() == nil {
		all.halt()
	}
	for _, run := range all.runs() {
		all.host.Wait(ctx, run.Worked(), host.Never)
	}
}

func (all *pauseFlows) halt() {
	all.using.Lock()
	all.over = true
	all.using.Unlock()
	runs := all.runs()
	for _, run := range runs {
		run.Stop()
	}
	for _, run := range runs {
		host.Await(all.host, run.Worked())
	}
}

func (all *pauseFlows) elapsed() time.Duration { return all.host.Wall().Sub(all.start) }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (f *pauseFlowRun) working() bool { return f.run != nil && !isClosed(f.run.Worked()) }
