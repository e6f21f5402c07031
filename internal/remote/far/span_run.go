package far

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
)

// maxOffset keeps any two hosts within the 39 hours that a frame's send time can tell.
const maxOffset = 19 * time.Hour

// leg is the part of a test that one end runs.
type leg struct {
	*end
	run testbed.Run
	// before is the offset of the end's clock at the start, and roundTrip the longest that was seen.
	before    Offset
	roundTrip time.Duration
}

func (l *leg) measureFirst() (err error) {
	if l.client == nil {
		return nil
	}
	if l.before, l.roundTrip, err = l.client.Offset(); err == nil && l.before.Middle().Abs() > maxOffset {
		return fmt.Errorf("its clock is %.0f hours from this host's, and a latency can be corrected for at most %.0f; set the clock",
			l.before.Middle().Abs().Hours(), maxOffset.Hours())
	}
	return err
}

func (l *leg) isLost() bool { return l.client != nil && l.client.Err() != nil }

// spanRun is a test on a [Span].
type spanRun struct {
	*Span
	test  *testbed.Test
	legs  []*leg
	start time.Time
}

// Lead implements [testbed.Leader]. It leaves each end the lead that it needs by itself.
func (r *spanRun) Lead() (lead time.Duration) {
	for _, l := range r.legs {
		lead = max(lead, 2*(testbed.StartLead+l.roundTrip))
	}
	return lead
}

func (r *spanRun) Start(at time.Time) {
	r.start = at
	host.Each(r.clock, r.legs, func(_ int, l *leg) { l.run.Start(at.Add(l.before.Middle())) })
}

// Await also halts the test when a host is lost, since its figures can no longer be whole.
func (r *spanRun) Await(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	watchers := host.NewGroup(r.clock)
	for _, l := range r.legs {
		if l.client != nil {
			watchers.Go(func() {
				r.clock.Wait(ctx, l.client.Lost(), host.Never)
				cancel()
			})
		}
	}
	for _, l := range r.legs {
		l.run.Await(ctx)
	}
	cancel()
	watchers.Wait()
	if slices.ContainsFunc(r.legs, (*leg).isLost) {
		r.Halt()
	}
}

func (r *spanRun) Steer(flow int, change respond.Change) error {
	var port int
	switch pauseFlow := flow - len(r.test.Flows); {
	case flow < 0 || pauseFlow >= len(r.test.PauseFlows):
		return fmt.Errorf("the test has no flow %d", flow)
	case pauseFlow < 0:
		port = r.test.Flows[flow].From
	default:
		port = r.test.PauseFlows[pauseFlow].Port
	}
	l := r.legs[r.endOf[port]]
	return l.named(l.run.Steer(flow, change))
}

func (r *spanRun) Halt() { host.Each(r.clock, r.legs, func(_ int, l *leg) { l.run.Halt() }) }

func (r *spanRun) Read() *testbed.Result {
	results, offsets := make([]*testbed.Result, len(r.legs)), make([]Offset, len(r.legs))
	host.Each(r.clock, r.legs, func(i int, l *leg) { results[i], offsets[i] = l.run.Read(), l.before })
	return r.join(results, offsets)
}

func (r *spanRun) Stop() (*testbed.Result, error) {
	// No host may stop counting while another still sends.
	if !r.start.IsZero() {
		r.Halt()
	}
	results, offsets, errs := make([]*testbed.Result, len(r.legs)), make([]Offset, len(r.legs)), make([]error, len(r.legs))
	host.Each(r.clock, r.legs, func(i int, l *leg) {
		results[i], errs[i] = l.run.Stop()
		if offsets[i] = l.before; l.client != nil {
			// A clock that has drifted lay between the two measurements all the while.
			after, _, err := l.client.Offset()
			if errs[i] = cmp.Or(errs[i], err); err == nil {
				offsets[i] = l.before.Cover(after)
			}
		}
		if errs[i] != nil && l.isLost() {
			errs[i] = fmt.Errorf("lost in mid-test: %w", errs[i])
		}
		errs[i] = l.named(errs[i])
	})
	all := r.join(results, offsets)
	r.doubtFirstFrames(all)
	return all, errors.Join(errs...)
}

// doubtFirstFrames covers a receiver that was late, or whose clock was misjudged. A sender waits
// only for the count of its own host.
func (r *spanRun) doubtFirstFrames(all *testbed.Result) {
	for i := range all.Flows {
		f, asked := &all.Flows[i], &r.test.Flows[i]
		blind := f.ClockError - all.Ports[asked.To].Lead - asked.Start
		lacksFirst := f.MissedBefore > 0 || f.Frames == 0 && f.Sent > 0 && f.Active <= blind
		if r.endOf[asked.From] != r.endOf[asked.To] && blind > 0 && lacksFirst {
			f.Doubts = append(f.Doubts, "the receiving host may have begun to count up to "+value.FormatSeconds(blind.Seconds())+" after the flow's start")
		}
	}
}

// join puts each end's result on this host's clock, and adds them up.
func (r *spanRun) join(results []*testbed.Result, offsets []Offset) *testbed.Result {
	all := blankResult(r.test)
	all.StartedAt, all.Until = r.start, r.clock.Wall()
	clocks := make([]testbed.HostResult, len(r.legs))
	for i, l := range r.legs {
		result, offset := results[i], l.before.Middle()
		if result.Until = result.Until.Add(-offsets[i].High); l.isLost() {
			result.Until = all.Until // nothing more will be known
		}
		if l.client != nil {
			clocks[i] = testbed.HostResult{Name: l.name, Version: l.client.Version(), ClockOffset: offset, ClockError: offsets[i].Bound(offset)}
			all.Hosts = append(all.Hosts, clocks[i])
			rewrite(result, func(sentence string) string { return l.name + ": " + sentence })
			warnOfDrift(result, l, offsets[i])
		}
		all.Add(result)
	}
	// A lost end has no name for its ports, without which they are not added.
	for port, i := range r.endOf {
		all.Ports[port] = results[i].Ports[port]
	}
	for i := range all.Flows {
		if from, to := r.endOf[r.test.Flows[i].From], r.endOf[r.test.Flows[i].To]; from != to {
			shift := clocks[from].ClockOffset - clocks[to].ClockOffset
			all.Flows[i].Latency.Shift(shift)
			all.Timeline.ShiftLatency(i, shift)
			all.Flows[i].ClockError = clocks[from].ClockError + clocks[to].ClockError
		}
	}
	return all
}

// warnOfDrift tells where a wide bound comes from the clock, and not from the path.
func warnOfDrift(result *testbed.Result, l *leg, whole Offset) {
	const notable = time.Millisecond
	width := l.before.High - l.before.Low
	if moved := whole.High - whole.Low - width; moved > notable+4*width {
		result.Warnings = append(result.Warnings, fmt.Sprintf(
			"%s: the offset of its clock was less certain by %s after the test than before, as when a clock drifts or is set; keep both clocks with PTP or NTP.",
			l.name, value.FormatSeconds(moved.Seconds())))
	}
}
