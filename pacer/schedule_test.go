package pacer_test

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/ledger"
	"github.com/pfcd/pfcd/pacer"
)

const (
	us   = time.Microsecond
	ms   = time.Millisecond
	g100 = 100 * frame.Gbps
)

var (
	xoff = frame.NewControl(frame.SetOf(3), frame.MaxQuanta)
	xon  = frame.NewControl(frame.SetOf(3), 0)
	hold = pacer.Step{Kind: pacer.Hold, Control: xoff}
)

// host is a simulated sender. It is frozen from stallFrom to stallTo, and asks
// to stop at stopAt.
type host struct {
	speed                      frame.Speed
	stallFrom, stallTo, stopAt time.Duration
}

type outcome struct {
	times    []time.Duration
	controls []frame.Control
	end      time.Duration
	missed   uint64
	slip     pacer.Slip
	ledger.Snapshot
}

func (h host) run(plan pacer.Plan) (o outcome) {
	schedule, wire := pacer.NewSchedule(&plan, h.speed, 0), ledger.New(ledger.Config{Speed: h.speed}, frame.At(0))
	for now := time.Duration(0); ; {
		if h.stallFrom <= now && now < h.stallTo {
			now = h.stallTo
		}
		if h.stopAt > 0 && now >= h.stopAt {
			schedule.Stop(now)
		}
		switch action := schedule.Next(now); {
		case action.Done:
			wire.Close(frame.At(now))
			o.end, o.missed, o.slip, o.Snapshot = now, schedule.Missed(), schedule.Slip(), wire.Snapshot()
			return o
		case now < action.At && now < h.stopAt:
			now = min(action.At, h.stopAt)
		case now < action.At:
			now = action.At
		default:
			o.times, o.controls = append(o.times, now), append(o.controls, action.Control)
			wire.Control(frame.At(now), action.Control)
			if !action.Paced {
				now += us
			}
			schedule.Sent(&action, 1, now)
		}
	}
}

func plan(length time.Duration, steps ...pacer.Step) pacer.Plan {
	return pacer.Plan{Steps: steps, For: length, FinalXON: true}
}

func TestHoldNeverRunsOutAtAnySpeed(t *testing.T) {
	for _, speed := range []frame.Speed{frame.MinSpeed, frame.Gbps, g100, frame.MaxSpeed} {
		o := host{speed: speed}.run(plan(time.Second, hold))
		if row := o.Rows[3]; row.Pauses != 1 || row.XONFrames != 1 || o.PausedPercent(3) != 100 || o.end != time.Second {
			t.Errorf("%s: %d pauses, %d XON, %v %% of %v", speed, row.Pauses, row.XONFrames, o.PausedPercent(3), o.end)
		}
	}
}

func TestHoldRefreshesByItsShortestPause(t *testing.T) {
	step := hold
	step.Control.Vector, step.Control.Quanta[4] = frame.SetOf(3, 4, 5), 4000
	o := host{speed: g100}.run(plan(10*ms, step))
	if o.Rows[4].Pauses != 1 || o.Rows[5].Pauses != 0 || o.controls[len(o.controls)-1] != frame.NewControl(frame.SetOf(3, 4), 0) {
		t.Errorf("%d pauses on 4, %d on 5, and at the end %v", o.Rows[4].Pauses, o.Rows[5].Pauses, o.controls[len(o.controls)-1])
	}
}

func TestAHoldAmongManyPortsRefreshesLessOften(t *testing.T) {
	pause := g100.PauseTime(frame.MaxQuanta)
	for round, want := range map[frame.Duration]frame.Duration{pause / 10: pause / 4, pause / 3: pause / 3, 2 * pause: pause / 5 * 2} {
		schedule := pacer.NewSchedule(&pacer.Plan{Steps: []pacer.Step{hold}}, g100, 0)
		schedule.Share(round)
		first := schedule.Next(0)
		schedule.Sent(&first, 1, 0)
		if got := schedule.Next(0).At; (got - want.Std()).Abs() > time.Nanosecond {
			t.Errorf("with a round of %v the refresh comes after %v, want %v", round, got, want)
		}
	}
}

func TestDutyIsExact(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		speed := rapid.SampledFrom([]frame.Speed{frame.Gbps, g100, frame.MaxSpeed}).Draw(t, "speed")
		period := time.Duration(rapid.Int64Range(10_000, 3_000_000).Draw(t, "period"))
		on := time.Duration(rapid.Int64Range(1, int64(period)-1).Draw(t, "on"))
		o := host{speed: speed}.run(plan(20*period, pacer.Duty(hold, on, period)))
		if row := o.Rows[3]; row.Paused != frame.At(20*on) || row.Pauses != 20 || row.XONFrames != 20 || o.end != 20*period {
			t.Fatalf("paused %v of %v in %d pauses with %d XON", row.Paused.Floor(), o.end, row.Pauses, row.XONFrames)
		}
	})
}

func TestDutyStaysOnItsGridAfterAStall(t *testing.T) {
	o := host{speed: frame.Gbps, stallFrom: 1500 * us, stallTo: 4700 * us}.run(plan(6*ms, pacer.Duty(hold, 600*us, ms)))
	if want := []time.Duration{0, 600 * us, ms, 4700 * us, 5 * ms, 5600 * us}; !slices.Equal(o.times, want) || o.missed != 3 {
		t.Errorf("sent at %v and missed %d; want %v and 3", o.times, o.missed, want)
	}
}

func TestCountIsExactAndWaitsOutItsPause(t *testing.T) {
	step := pacer.Step{Control: xoff, Count: pacer.Exactly[int64](5), Interval: frame.Millisecond}
	o := host{speed: g100, stallFrom: 1500 * us, stallTo: 4200 * us}.run(pacer.Plan{Steps: []pacer.Step{step}, XONOnStop: true})
	if want := []time.Duration{0, ms, 4200 * us, 5 * ms, 6 * ms}; !slices.Equal(o.times, want) || o.missed != 2 {
		t.Errorf("sent at %v and missed %d; want %v and 2", o.times, o.missed, want)
	}
	if o.Rows[3].XONFrames != 0 || o.end != 6*ms+335_539 {
		t.Errorf("%d XON, and the end at %v", o.Rows[3].XONFrames, o.end)
	}
}

func TestRateMakesUpForAShortStallOnly(t *testing.T) {
	rate := plan(time.Second, pacer.Step{Control: xoff, Interval: frame.Second/3000 + 1, CatchUp: true})
	for stall, want := range map[time.Duration]uint64{0: 3000, 9 * ms: 3000, 110 * ms: 2700} {
		o := host{speed: g100, stallFrom: 500*ms + us, stallTo: 500*ms + us + stall}.run(rate)
		if got := o.Rows[3].XOFFFrames; got != want || got+o.missed != 3000 {
			t.Errorf("after a stall of %v: %d frames and %d missed, want %d", stall, got, o.missed, want)
		}
	}
}

func TestHowPlansEnd(t *testing.T) {
	counted := []pacer.Step{{Control: xoff, Count: pacer.Exactly[int64](3), Interval: 100 * frame.Microsecond}}
	link := pacer.Step{Control: frame.NewControl(frame.LinkPause, 9), Count: pacer.Exactly[int64](1)}
	for name, test := range map[string]struct {
		plan   pacer.Plan
		stopAt time.Duration
		last   frame.Control
		xons   uint64
	}{
		"stopped hold":          {plan(0, hold), ms, xon, 1},
		"stopped flood":         {plan(0, pacer.Step{Control: xoff}), ms, xon, 1},
		"hold without XON":      {pacer.Plan{Steps: []pacer.Step{hold}, For: ms}, 0, xoff, 0},
		"duty cut in its pause": {plan(1300*us, pacer.Duty(hold, 600*us, ms)), 0, xon, 2},
		"count cut short":       {pacer.Plan{Steps: counted, XONOnStop: true}, 150 * us, xon, 1},
		"count complete":        {pacer.Plan{Steps: counted, XONOnStop: true}, 250 * us, xoff, 0},
		"PAUSE and PFC":         {plan(0, link, hold), ms, xon, 2},
	} {
		o := host{speed: g100, stopAt: test.stopAt}.run(test.plan)
		if last, xons := o.controls[len(o.controls)-1], o.Rows[3].XONFrames+o.Rows[frame.Link].XONFrames; last != test.last || xons != test.xons {
			t.Errorf("%s: %d XON, and last %v", name, xons, last)
		}
	}
}

func TestRandomBurstsFollowTheSeed(t *testing.T) {
	burst := hold
	burst.For, burst.Release = pacer.Range[time.Duration]{Min: 100 * us, Max: 2 * ms}, true
	p := plan(0, pacer.Step{Kind: pacer.Repeat, Count: pacer.Exactly[int64](50), Steps: []pacer.Step{
		burst, {Kind: pacer.Wait, For: pacer.Range[time.Duration]{Min: ms, Max: 5 * ms}},
	}})
	first, again := host{speed: g100}.run(p), host{speed: g100}.run(p)
	p.Seed++
	if other := (host{speed: g100}).run(p); !slices.Equal(first.times, again.times) || slices.Equal(first.times, other.times) {
		t.Error("the seed does not decide the times")
	}
	lengths := first.Rows[3].PauseLengths
	if lengths.Count != 50 || lengths.CountUpTo(80*frame.Microsecond) != 0 || lengths.CountUpTo(frame.Millisecond) < 10 || lengths.Max.Floor() > 2*ms {
		t.Errorf("%d bursts, the longest %v", lengths.Count, lengths.Max.Floor())
	}
}

func TestTimeBecomesQuantaAtTheLinksSpeed(t *testing.T) {
	step := pacer.Step{Control: xoff, Time: 200 * frame.Microsecond}
	step.Control.Vector |= frame.SetOf(4)
	if c := step.ControlAt(g100); c.Quanta[3] != 39063 || c.Quanta[4] != 0 {
		t.Errorf("got %v", c)
	}
}

func TestScheduleDoesNotAllocate(t *testing.T) {
	p := plan(0, pacer.Duty(hold, 600*us, ms))
	schedule, now := pacer.NewSchedule(&p, g100, 0), time.Duration(0)
	allocations := testing.AllocsPerRun(10, func() {
		for range 100 {
			action := schedule.Next(now)
			now = max(now, action.At)
			schedule.Sent(&action, action.Frames, now)
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestShaperMakesUpForOneBurst(t *testing.T) {
	const size = 1230 // 10 µs at 1G
	shaper, frames := pacer.NewShaper(frame.Gbps, 2*(size+frame.Overhead), 0), 0
	for ; shaper.Due() <= ms; frames++ {
		shaper.Sent(size, ms)
	}
	if frames != 3 || shaper.Due() != ms+10*us {
		t.Errorf("%d frames at once, and the next at %v", frames, shaper.Due())
	}
}
