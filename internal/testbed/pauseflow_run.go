package testbed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/job/send"
	"github.com/pfcd/pfcd/internal/snapshot"
	"github.com/pfcd/pfcd/internal/text/value"
)

var errNotSteered = errors.New("only a steered test can restart a flow")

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

// pauseTotals is the figures of some runs of a pause flow.
type pauseTotals struct {
	send.Streamed
	snapshot.Lapses
}

func (t *pauseTotals) add(port *snapshot.Port) {
	s := send.StreamedBy(port)
	t.Frames, t.Bytes, t.Missed = t.Frames+s.Frames, t.Bytes+s.Bytes, t.Missed+s.Missed
	for p := range port.Sent.Configured.All() {
		row := &port.Sent.Rows[p]
		t.Count[p], t.Longest[p] = t.Count[p]+row.Lapses, max(t.Longest[p], row.LongestLapse.Ceil())
	}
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

func (all *pauseFlows) steer(place int, c respond.Change) error {
	all.using.Lock()
	defer all.using.Unlock()
	if place >= len(all.flows) || all.flows[place] == nil {
		return fmt.Errorf("no port of this host sends pause flow %d", place)
	}
	f := all.flows[place]
	switch sends := c.Transmit == respond.Restart || c.Transmit == respond.Continue && f.suspended; {
	case c.Transmit == 0 || c != respond.Change{Transmit: c.Transmit, At: c.At}:
		return errors.New("a pause flow can only be restarted, ended, suspended and continued")
	case c.Transmit == respond.Restart && !all.test.Steered:
		return errNotSteered
	case sends && all.over:
		return errors.New("the test has ended")
	case c.Transmit == respond.Restart:
		all.end(f)
		f.from = position{}
		return all.launch(f, c.At, f.Start)
	case sends:
		return all.launch(f, 0, f.delay)
	case c.Transmit == respond.End:
		all.end(f)
	case c.Transmit == respond.Suspend && f.working():
		all.suspend(f)
	}
	return nil
}

func (all *pauseFlows) elapsed() time.Duration { return all.host.Wall().Sub(all.start) }

// launch starts a flow after a delay, which counts from the given time of the test or from now.
func (all *pauseFlows) launch(f *pauseFlowRun, at, delay time.Duration) error {
	f.settle()
	j, err := all.jobOf(f)
	if err == nil {
		err = all.open(context.Background(), f, j)
	}
	if err != nil {
		return err
	}
	// Flows that were started together keep their distances, as far as opening the ports allows.
	if at == 0 {
		at = all.elapsed()
	}
	f.suspended, f.part.start = false, max(at+delay, all.elapsed())
	f.run.BeginAt(all.bed.engine.Log, all.start.Add(f.part.start))
	return nil
}

func (all *pauseFlows) end(f *pauseFlowRun) {
	if f.suspended = false; f.run != nil {
		f.run.Stop()
		host.Await(all.host, f.run.Worked())
	}
}

func (all *pauseFlows) suspend(f *pauseFlowRun) {
	now := all.host.Wall()
	all.end(f)
	s := f.run.Snapshot()
	if !s.StartedAt.IsZero() {
		f.from.elapsed += max(now.Sub(s.StartedAt), 0)
	}
	f.from.frames, f.delay = f.from.frames+send.StreamedBy(&s.Ports[0]).Frames, max(all.start.Add(f.part.start).Sub(now), 0)
	f.suspended = (f.Count == 0 || f.from.frames < f.Count) && (f.Duration == 0 || f.from.elapsed < f.Duration)
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (f *pauseFlowRun) working() bool { return f.run != nil && !isClosed(f.run.Worked()) }

// settle lets go of the earlier runs whose figures are final.
func (f *pauseFlowRun) settle() {
	f.retired = slices.DeleteFunc(f.retired, func(run *engine.Run) bool {
		done := isClosed(run.Done())
		if done {
			f.past.add(&run.Snapshot().Ports[0])
		}
		return done
	})
}

// add puts the flows' figures in a result that has those of the ports.
func (all *pauseFlows) add(result *Result) {
	all.using.Lock()
	defer all.using.Unlock()
	for i, f := range all.flows {
		if f == nil {
			continue
		}
		// The state comes first, so that the figures of a flow that has ended are whole.
		own := PauseFlowResult{State: all.stateOf(f)}
		f.settle()
		totals := f.past
		for _, run := range f.retired {
			totals.add(&run.Snapshot().Ports[0])
		}
		if f.run != nil {
			s := f.run.Snapshot()
			if totals.add(&s.Ports[0]); s.Err != nil {
				own.Failure = s.Err.Error()
			}
		}
		own.Sent, own.SentBytes, own.Missed = totals.Frames, totals.Bytes, totals.Missed
		own.Lapses, own.LongestLapse = slices.Max(totals.Count[:]), slices.Max(totals.Longest[:])
		result.PauseFlows[i] = own
		for p, row := range result.Ports[f.Port].Sent.Rows() {
			row.Lapses, row.LongestLapseSeconds = row.Lapses+totals.Count[p], max(row.LongestLapseSeconds, totals.Longest[p].Seconds())
		}
	}
}

func (all *pauseFlows) stateOf(f *pauseFlowRun) responder.State {
	switch {
	case f.suspended && !all.over:
		return responder.Stopped
	case !f.working():
		return responder.Ended
	case all.elapsed() < f.part.start:
		return responder.Pending
	}
	return responder.Running
}

// review notes where the last run of each flow fell short, once all are done.
func (all *pauseFlows) review(result *Result) (err error) {
	for _, f := range all.here() {
		if f.run != nil {
			final := f.run.Snapshot()
			err = cmp.Or(err, all.failure(result, final))
			result.Stalls.Add(f.run.TakeStalls())
			all.localRun.review(result, f.part, final)
		}
	}
	return err
}
