package testbed

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/job/send"
)

var errNotSteered = errors.New("only a steered test can restart a flow")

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
