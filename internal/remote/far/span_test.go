package far

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/dcbx"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/testbed"
)

func wantError(t *testing.T, err error, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("no %q in: %v", want, err)
		}
	}
}

// play runs a flow each way, with a storm from the far end in their middle.
func (s *scene) play(meanwhile func(testbed.Run)) *testbed.Result {
	span := s.span()
	defer span.Close()
	test := &testbed.Test{
		Fabric: s.fabric, Length: 300 * time.Millisecond,
		Flows:  []testbed.Flow{s.flow(0, 1, 0), s.flow(1, 0, 0)},
		Pauses: []testbed.Pauses{storm(1, 100*time.Millisecond, 100*time.Millisecond)},
	}
	if reached, err := testbed.Probe(s.T.Context(), s.Near, span, test); fmt.Sprint(reached) != "[true true]" {
		s.T.Fatalf("the probes reached %v: %v", reached, err)
	}
	run := s.prepare(span, test)
	s.Sleep(testbed.Start(s.Near, run).Sub(s.Near.Wall()) + 150*time.Millisecond)
	meanwhile(run)
	result, err := testbed.Finish(s.T.Context(), s.Near, test, run)
	s.must(err)
	return result
}

// trueLatency is that of a frame of 1500 bytes on the scene's cable, to within the hosts' own delays.
const trueLatency, ownDelays = 120 * time.Microsecond, 15 * time.Microsecond

func TestSkewedClocksChangeNeitherTheStartNorTheLatency(t *testing.T) {
	for _, skew := range []time.Duration{0, 90 * time.Minute, -5 * time.Second} {
		inScene(t, func(s *scene) {
			s.skew = skew
			result := s.play(func(testbed.Run) {})
			clock := result.Hosts[0]
			if wrong := (clock.ClockOffset - skew).Abs(); wrong > clock.ClockError || clock.ClockError > 250*time.Microsecond || clock.Name != "two" {
				t.Errorf("a skew of %s was measured as %+v", skew, clock)
			}
			for i, f := range result.Flows {
				if f.Sent != 300 || f.Missing() != 0 || f.ClockError != clock.ClockError {
					t.Errorf("flow %d sent %d and lost %d, with a bound of %s", i, f.Sent, f.Missing(), f.ClockError)
				}
				bin := result.Timeline.Flows[i][3]
				for _, latency := range []time.Duration{f.Latency.Min, f.Latency.Quantile(0.5), bin.LatencyMax} {
					if (latency - trueLatency).Abs() > f.ClockError+ownDelays {
						t.Errorf("with a skew of %s, flow %d took %s ± %s", skew, i, latency, f.ClockError)
					}
				}
			}
			// Both hosts see the storm in the same bins, each from its own start.
			for _, lane := range result.Timeline.Pauses {
				if lane.Paused[9] > clock.ClockError || lane.Paused[10] < 9*time.Millisecond {
					t.Errorf("with a skew of %s, port %d was paused for %v", skew, lane.Port, lane.Paused)
				}
			}
			if len(result.Timeline.Pauses) != 2 || len(result.Doubts) > 0 {
				t.Errorf("there are %d lanes, and the doubts %q", len(result.Timeline.Pauses), result.Doubts)
			}
		})
	}
}

func TestAClockThatMovesIsInsideTheBound(t *testing.T) {
	inScene(t, func(s *scene) {
		result := s.play(func(testbed.Run) { s.skew += 8 * time.Millisecond })
		for i, f := range result.Flows {
			for _, latency := range []time.Duration{f.Latency.Min, f.Latency.Max} {
				if (latency-trueLatency).Abs() > f.ClockError+trueLatency || f.ClockError > 9*time.Millisecond {
					t.Errorf("flow %d took %s ± %s", i, latency, f.ClockError)
				}
			}
		}
		if warnings := strings.Join(result.Warnings, "\n"); !strings.Contains(warnings, "two: the offset of its clock") {
			t.Errorf("the warnings are %q", warnings)
		}
	})
}

func TestFramesFromBeforeAFarCountBeganAreNotTheDevicesLoss(t *testing.T) {
	for name, disturb := range map[string]struct{ path, start time.Duration }{
		"a lopsided path": {10 * time.Millisecond, 10 * time.Millisecond},
		"a late start":    {300 * time.Microsecond, 70 * time.Millisecond},
	} {
		inScene(t, func(s *scene) {
			s.there.Delay = disturb.path
			span := s.span()
			defer span.Close()
			test := &testbed.Test{Fabric: s.fabric, Length: 300 * time.Millisecond, Flows: []testbed.Flow{s.flow(0, 1, 0), s.flow(1, 0, 0)}}
			run := s.prepare(span, test)
			s.there.Delay = disturb.start
			result, err := testbed.Play(t.Context(), s.Near, test, run)
			s.must(err)
			if result.Flows[0].Missing()+result.Flows[1].Missing() == 0 {
				t.Errorf("%s cost no frame", name)
			}
			for i, f := range result.Flows {
				if (f.Missing() > 0) != strings.Contains(fmt.Sprint(f.Doubts), "begun to count") {
					t.Errorf("after %s, flow %d lacks %d frames, with the doubts %q", name, i, f.Missing(), f.Doubts)
				}
			}
		})
	}
}

func TestProbesFromBeforeAFarCountBeganCondemnNoPath(t *testing.T) {
	inScene(t, func(s *scene) {
		span := s.span()
		defer span.Close()
		test := &testbed.Test{Fabric: s.fabric, Flows: []testbed.Flow{s.flow(0, 1, 0)}}
		reached, err := testbed.Probe(t.Context(), s.Near, lateStart{span, s}, test)
		if s.must(err); !reached[0] {
			t.Error("the path is blamed")
		}
	})
}

// lateStart holds up the far end's start until every probe has passed.
type lateStart struct {
	*Span
	scene *scene
}

func (l lateStart) Prepare(ctx context.Context, test *testbed.Test) (testbed.Run, error) {
	run, err := l.Span.Prepare(ctx, test)
	l.scene.there.Delay = 300 * time.Millisecond
	return run, err
}

func TestAFarFlowIsReadAndSteered(t *testing.T) {
	inScene(t, func(s *scene) {
		result := s.play(func(run testbed.Run) {
			if sent := run.Read().Flows[1].Sent; sent < 100 || sent > 160 {
				t.Errorf("half way, %d frames were sent", sent)
			}
			s.must(run.Steer(1, respond.Change{Stop: true}))
			wantError(t, run.Steer(1, respond.Change{Rate: respond.Rate{BPS: frame.Gbps}}), "two: ", "above the speed")
		})
		if near, far := result.Flows[0].Sent, result.Flows[1].Sent; near != 300 || far < 150 || far > 160 {
			t.Errorf("%d and %d frames were sent", near, far)
		}
	})
}

func TestFarLinksAndDCBX(t *testing.T) {
	inScene(t, func(s *scene) {
		span := s.span()
		defer span.Close()
		links, err := span.Links()
		if s.must(err); links[0].Name != "a" || links[1].Name != "b" || links[1].Speed != 100*frame.Mbps || links[1].NIC.Driver == nil {
			t.Errorf("the links are %+v", links)
		}
		span.Offer(0, new(dcbx.Wishes{PFC: new(frame.SetOf(5))}.Config()))
		span.Offer(1, new(dcbx.Wishes{Willing: dcbx.AllFeatures}.Config()))
		s.Sleep(3 * time.Second)
		if state := span.DCBX(1); state.State == nil || state.Received == 0 || !strings.Contains(state.Changes[len(state.Changes)-1].Summary, "5") {
			t.Errorf("the far port has %+v", state)
		}
	})
}

func TestEveryWayToLoseTheControllerEndsTheStorm(t *testing.T) {
	const slack = 250 * time.Millisecond
	for name, c := range map[string]struct {
		cut    func(*scene)
		within time.Duration
		why    string
	}{
		"closed":     {func(s *scene) { s.there.Close() }, 0, "the connection was closed"},
		"silent":     {func(s *scene) { s.there.Silent, s.back.Silent = true, true }, SilenceLimit, "nothing was heard for 2s"},
		"stuck":      {func(s *scene) { s.there.Silent, s.back.Stuck = true, true }, SilenceLimit, "nothing was heard for 2s"},
		"garbled":    {func(s *scene) { _, _ = s.there.Write([]byte("\x1e{]\n")) }, 0, "malformed"},
		"terminated": {func(s *scene) { s.terminate() }, 0, "told to end"},
	} {
		t.Run(name, func(t *testing.T) {
			inScene(t, func(s *scene) {
				span := s.span()
				defer span.Close()
				test := &testbed.Test{
					Fabric: s.fabric, Length: time.Minute,
					Flows: []testbed.Flow{s.flow(0, 1, 0)}, Pauses: []testbed.Pauses{storm(1, 0, 0)},
				}
				test.Flows[0].SetRate(respond.Rate{PPS: 10})
				run := s.prepare(span, test)
				// A controller that only waits is no silence.
				const before = 2 * SilenceLimit
				s.Sleep(testbed.Start(s.Near, run).Sub(s.Near.Wall()) + before)
				c.cut(s)
				cutAt := s.Near.Now()
				result, err := testbed.Finish(t.Context(), s.Near, test, run)

				wantError(t, err, "two: lost in mid-test")
				if result.Ports[0].Lost || !result.Ports[1].Lost {
					t.Errorf("the ports are %+v", result.Ports)
				}
				wantError(t, s.why, c.why, "sent XON and stopped")
				seen := (&report.Report{Links: []report.Link{result.Ports[0].Received}}).Link("a", report.Received).Priorities[3]
				if longer := time.Duration(seen.PausedSeconds*1e9) - before; seen.XONFrames == 0 || (longer-c.within).Abs() > slack {
					t.Errorf("the storm went on for %s, and ended with %d XON frames", longer, seen.XONFrames)
				}
				if took := s.Near.Now() - cutAt; took > 7*time.Second {
					t.Errorf("the controller went on for %s", took)
				}
				if len(result.Flows[0].Doubts) == 0 || len(result.Ports[1].Doubts) == 0 {
					t.Errorf("the lost figures are not in doubt: %+v", result.Flows[0])
				}
			})
		})
	}
}

func TestOneRefusalStartsNothing(t *testing.T) {
	inScene(t, func(s *scene) {
		span := s.span()
		defer span.Close()
		test := &testbed.Test{Fabric: s.fabric, Length: 10 * time.Millisecond, Flows: []testbed.Flow{s.flow(0, 1, 0), s.flow(1, 0, 0)}}
		test.Flows[1].SetRate(respond.Rate{BPS: frame.Gbps})
		_, err := span.Prepare(t.Context(), test)
		wantError(t, err, "two: ", "above the speed of b")

		test.Flows, s.skew = test.Flows[:1], 30*time.Hour
		_, err = span.Prepare(t.Context(), test)
		wantError(t, err, "two: its clock is 30 hours")

		s.skew = 0
		result, err := testbed.Play(t.Context(), s.Near, test, s.prepare(span, test))
		if s.must(err); result.Flows[0].Frames != 10 {
			t.Errorf("afterwards %d frames arrived", result.Flows[0].Frames)
		}
	})
}
