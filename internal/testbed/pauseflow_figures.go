package testbed

import (
	"cmp"
	"slices"

	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/job/send"
	"github.com/pfcd/pfcd/internal/snapshot"
)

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
