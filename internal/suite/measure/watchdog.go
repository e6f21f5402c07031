package measure

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/bridge"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/text/value"
)

const (
	// LongestRestore bounds the wait for a watchdog to let a queue work again.
	LongestRestore = 8 * time.Second
	// leastRest is the first wait for that.
	leastRest = 250 * time.Millisecond
	// Storms are repeated until the times are within narrowTime. Their starts are staggered, so
	// that they meet a watchdog that polls at different points of its period.
	leastStorms, mostStorms      = 3, 12
	narrowTime                   = 14 * time.Millisecond
	stormStagger, longestStagger = 12347 * time.Microsecond, 200 * time.Millisecond
	// timeStep is where a bisection of a time ends.
	timeStep = 4 * time.Millisecond
	// longestHold bounds the holds on a switch without a watchdog.
	longestHold = time.Second
)

// stormLengths are tried in turn, until a watchdog acts.
var stormLengths = []time.Duration{250 * time.Millisecond, 800 * time.Millisecond, 3 * time.Second}

// Watchdog looks for one on some priorities, and sets the gauge's hold limit by what it finds.
// It returns nil if none acted within the longest pause that it returns too. With an error, the
// watchdog is what was found until then, or nil.
func (g *Gauge) Watchdog(ctx context.Context, held frame.Priorities) (w *Watchdog, longest time.Duration, _ error) {
	for _, length := range stormLengths {
		s, err := g.storm(ctx, held, length, 8*trickleInterval+g.slack)
		if err != nil {
			// It may have acted in a void trial.
			host.Sleep(ctx, g.Clock, LongestRestore)
			return nil, longest, err
		}
		if s.acted != 0 {
			t := &timing{Gauge: g, found: Watchdog{Priorities: s.acted, Action: s.action, Detect: Range[time.Duration]{0, s.Held[0].To - s.Held[0].From}}}
			err := t.run(ctx, s)
			return &t.found, length, err
		}
		longest, g.HoldLimit = length, max(g.HoldLimit, min(length/2, longestHold))
	}
	return nil, longest, nil
}

// timing is the timing of a watchdog that has acted once.
type timing struct {
	*Gauge
	found Watchdog
	// length is that of a hold that is surely a storm, and watch how long the restoration may take.
	length, watch time.Duration
	// period is the longest at which the watchdog may be polling, and poll the most that it may be late.
	period, poll time.Duration
	// detected and restored hold what each storm showed, and moments when the watchdog acted.
	detected, restored, moments []Range[time.Duration]
	origin                      time.Time
}

func (t *timing) run(ctx context.Context, first *storm) (err error) {
	t.length, t.period, t.origin = t.found.Detect.High, 2*t.found.Detect.High, first.Began
	t.add(first)
	defer func() {
		// Few storms leave room for so slow a poll that no hold would be safe. A trial that it cuts short is void.
		if len(t.detected) > 0 || t.found.Detect.Low > 0 {
			t.HoldLimit = min(max(t.found.Detect.Low*2/3, t.found.Detect.High/4), longestHold)
		}
		if err != nil {
			host.Sleep(ctx, t.Clock, LongestRestore)
		}
	}()
	if err := t.awaitRestored(ctx, t.found.Priorities); err != nil {
		return err
	}
	// One that polls may take longer the next time.
	t.watch = t.rest*5/4 + t.length/4 + 100*time.Millisecond
	for i := 0; i < leastStorms || i < mostStorms && !t.isTimed(); i++ {
		stagger := time.Duration(i*i+1) * stormStagger % longestStagger
		host.Sleep(ctx, t.Clock, stagger)
		s, err := t.repeat(ctx, t.length+stagger/4)
		if err != nil {
			return err
		}
		t.add(s)
	}
	if len(t.detected) == 0 {
		if err := t.bisectDetect(ctx); err != nil {
			return err
		}
	}
	if t.found.Action == bridge.Forward {
		return t.bisectRestore(ctx)
	}
	if t.found.Restore == nil {
		return Unknownf("the queue was not seen to work again within %s of a storm", value.FormatSeconds(t.watch.Seconds()))
	}
	return nil
}

// isTimed reports whether more storms would be of little use.
func (t *timing) isTimed() bool {
	width := t.poll
	if len(t.detected) > 0 {
		width = t.found.Detect.High - t.found.Detect.Low
	}
	if r := t.found.Restore; r != nil {
		width = max(width, r.High-r.Low)
	}
	return width <= narrowTime && (t.found.Action == bridge.Drop || t.poll <= narrowTime/2)
}

func (t *timing) add(s *storm) {
	if s.detected != nil {
		t.detected = append(t.detected, *s.detected)
	}
	if s.restored != nil {
		t.restored = append(t.restored, *s.restored)
	}
	for _, m := range s.moments {
		began := s.Began.Sub(t.origin)
		t.moments = append(t.moments, Range[time.Duration]{began + m.Low, began + m.High})
	}
	// Storms that agree may have met a poll at the same point by chance, so one is always allowed for.
	t.period = longestPeriod(t.moments, t.period)
	t.poll = t.period
	if apart := max(spread(t.detected), spread(t.restored)); apart > 0 {
		if t.poll < apart {
			// It keeps to no steady period, and these storms need not have met its longest delay.
			t.poll = 2 * apart
		}
		t.found.Poll = t.poll
	}
	if len(t.detected) > 0 {
		t.found.Detect = common(t.detected, t.poll)
		// The shorter a storm, the less likely it is to lapse.
		t.length = min(t.length, t.found.Detect.High+min(t.poll, t.found.Detect.High)+narrowTime)
	}
	if len(t.restored) > 0 {
		t.found.Restore = new(common(t.restored, t.poll))
	}
}

// repeat runs a storm, and returns when the watchdog has let go.
func (t *timing) repeat(ctx context.Context, length time.Duration) (*storm, error) {
	watch := t.watch
	if t.found.Action == bridge.Forward {
		watch = trickleInterval
	}
	s, err := t.storm(ctx, t.found.Priorities, length, watch)
	if err == nil && s.acted != 0 && s.restored == nil {
		err = t.awaitRestored(ctx, t.found.Priorities)
	}
	return s, err
}

// bisectDetect is for a watchdog that drops only what is to leave, which shows after the release.
func (t *timing) bisectDetect(ctx context.Context) error {
	low, high := time.Duration(0), t.found.Detect.High
	for tries := 0; high-low > timeStep && tries < 2*Tries; tries++ {
		s, err := t.repeat(ctx, (low+high)/2)
		if err != nil {
			return err
		}
		if held := s.Held[0].To - s.Held[0].From; s.acted != 0 {
			high = min(high, held)
		} else {
			low = max(low, held)
		}
	}
	t.found.Detect = t.widen(low, high)
	return nil
}

func (t *timing) widen(low, high time.Duration) Range[time.Duration] {
	return Range[time.Duration]{max(min(low, high)-t.poll-2*timeMargin, 0), max(low, high) + 2*timeMargin}
}

// bisectRestore is for a watchdog that forwards. Only a new pause shows that it has let go.
func (t *timing) bisectRestore(ctx context.Context) error {
	p := lowest(t.found.Priorities)
	length := t.found.Detect.High + t.poll + 4*timeStep
	// The storm's last XOFF may come a third of a pause before its end.
	low, high, early, obeyedOnce := time.Duration(0), t.watch, time.Duration(0), false
	for tries := 0; high-low > max(timeStep, t.poll/8) && tries < 2*Tries; tries++ {
		gap := max((low+high)/2-early, timeMargin)
		ask := min(4*t.slack, t.found.Detect.Low/2)
		lead := t.leadOf(frame.SetOf(p))
		o, err := t.Run(ctx, Trial{
			Flows: []Flow{
				{To: t.Target(), Priority: p, Size: t.Smallest(), Count: t.Leak + 1},
				{To: t.Target(), Priority: p, Size: t.Smallest(), Count: t.Leak + 1, Start: length + gap + ask/4 - lead},
			},
			Holds: []Hold{{Port: t.Target(), Priorities: frame.SetOf(p), Length: length}, {Port: t.Target(), Priorities: frame.SetOf(p), Gap: gap, Length: ask}},
			Loose: true, Storm: true,
		}, func(o *Outcome) string {
			asked := Span{o.Held[1].From + ask/8, o.Held[1].To - ask/4}
			if o.During(0, 0) <= t.Leak || !asked.Has(o.Sent[1][0].At) || !asked.Has(o.Sent[1][t.Leak].At) {
				return "this host or the switch was late in a storm"
			}
			return ""
		})
		if err != nil {
			return err
		}
		early = o.Held[0].To - o.lastXOFF()
		if quiet := o.Held[1].From - o.lastXOFF(); o.During(1, 1) <= t.Leak {
			high, obeyedOnce = min(high, quiet), true
		} else {
			low = max(low, quiet)
		}
	}
	if host.Sleep(ctx, t.Clock, t.watch); !obeyedOnce {
		return Unknownf("the switch obeyed no pause within %s of a storm", value.FormatSeconds(low.Seconds()))
	}
	t.found.Restore = new(t.widen(low, high))
	return nil
}

// leadOf returns when the flows of a storm on the last port start.
func (g *Gauge) leadOf(held frame.Priorities) time.Duration {
	if plugs, length := g.plugs(&Trial{Holds: []Hold{{Port: g.Target(), Priorities: held}}}); len(plugs) > 0 {
		return 2*leastSlack + length
	}
	return leastSlack
}

// overlap returns what lies in all ranges. Its ends are the wrong way round if nothing does.
func overlap(ranges []Range[time.Duration]) Range[time.Duration] {
	both := ranges[0]
	for _, r := range ranges {
		both = Range[time.Duration]{max(both.Low, r.Low), min(both.High, r.High)}
	}
	return both
}

// spread returns by how much some times surely differ.
func spread(ranges []Range[time.Duration]) time.Duration {
	if len(ranges) == 0 {
		return 0
	}
	both := overlap(ranges)
	return max(both.Low-both.High, 0)
}

// common returns the setting of a watchdog that has acted after each of some times, up to a poll late.
func common(ranges []Range[time.Duration], poll time.Duration) Range[time.Duration] {
	both := overlap(ranges)
	return Range[time.Duration]{max(both.Low-poll, 0), both.High}
}

// longestPeriod returns the longest that has a tick within each of some moments. A watchdog that
// polls acts at its ticks, so its period is no longer.
func longestPeriod(moments []Range[time.Duration], most time.Duration) time.Duration {
	// The true period lies up to a step below one that is tried. That adds up tick by tick, to the drift.
	const drift = 100 * time.Microsecond
	if len(moments) == 0 {
		return most
	}
	anchor := slices.MinFunc(moments, func(a, b Range[time.Duration]) int { return cmp.Compare(a.High-a.Low, b.High-b.Low) })
	span := moments[len(moments)-1].High - moments[0].Low + most
	for period := most; period > trickleInterval; period -= max(period*drift/span, 1) {
		for tick := anchor.Low; tick < anchor.High+drift; tick += drift {
			missed := func(m Range[time.Duration]) bool {
				sinceTick := ((m.High+2*drift-tick)%period + period) % period
				return sinceTick > m.High-m.Low+4*drift
			}
			if !slices.ContainsFunc(moments, missed) {
				return period
			}
		}
	}
	return trickleInterval
}
