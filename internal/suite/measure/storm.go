package measure

import (
	"context"
	"slices"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/bridge"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/text/value"
)

const (
	// trickleInterval is the time between the frames that show when a watchdog acts.
	trickleInterval = time.Millisecond
	// timeMargin allows for this host's timestamps.
	timeMargin = 500 * time.Microsecond
	// probeLength is that of a hold which shows whether a storm is still on, and is none itself.
	probeLength = 20 * time.Millisecond
	// A storm's flows for each priority, in order: frames that wait in the held queue, frames that
	// come in by the held port meanwhile, and frames for that port after the release.
	waiting, inward, after, stormFlows = 0, 1, 2, 3
)

// storm is what one long hold showed.
type storm struct {
	*Outcome
	// leak is how many waiting frames may come out although the pause is obeyed.
	leak   int
	acted  frame.Priorities
	action bridge.Action
	// detected is from the first XOFF, and restored from the last. Each is nil if it was not seen.
	detected, restored *Range[time.Duration]
	// moments holds when the watchdog acted on one priority, by the outcome's clock.
	moments []Range[time.Duration]
	// trickles holds the flows that no hold delays.
	trickles []int
}

func (g *Gauge) trickle(from, to int, p frame.Priority, start, length time.Duration) Flow {
	return Flow{From: from, To: to, Priority: p, Size: g.Smallest(), Count: int(length/trickleInterval) + 1, Start: start, Interval: trickleInterval}
}

// storm holds some priorities, and watches the port for a time after that.
func (g *Gauge) storm(ctx context.Context, held frame.Priorities, length, watch time.Duration) (*storm, error) {
	var void string
	for range Tries {
		s, err := g.stormOnce(ctx, held, length, watch)
		if err != nil || s.Void == "" {
			return s, err
		}
		// The watchdog may have acted all the same, and would then seem to detect the next storm at once.
		if void = s.Void; length > probeLength+g.leadOf(held) {
			if err := g.awaitRestored(ctx, held); err != nil {
				return nil, err
			}
		}
	}
	return nil, Unknownf("%d storms in a row were void, the last because %s", Tries, void)
}

// awaitRestored waits longer and longer, until the queues take a hold as they did before a storm.
func (g *Gauge) awaitRestored(ctx context.Context, held frame.Priorities) error {
	for g.rest = max(g.rest, leastRest); g.rest <= LongestRestore; g.rest *= 2 {
		host.Sleep(ctx, g.Clock, g.rest)
		if s, err := g.storm(ctx, held, probeLength+g.leadOf(held), g.slack+8*trickleInterval); err != nil || s.acted == 0 {
			return err
		}
	}
	return Unknownf("the queue did not work again within %s of a storm", value.FormatSeconds(LongestRestore.Seconds()))
}

func (g *Gauge) stormOnce(ctx context.Context, held frame.Priorities, length, watch time.Duration) (*storm, error) {
	s, trial := &storm{leak: g.Leak}, Trial{Holds: []Hold{{Port: g.Target(), Priorities: held, Length: length}}, Loose: true, Storm: true}
	for p := range held.All() {
		s.trickles = append(s.trickles, len(trial.Flows)+inward, len(trial.Flows)+after)
		trial.Flows = append(trial.Flows,
			Flow{To: g.Target(), Priority: p, Size: g.Smallest(), Count: g.Leak + 1},
			g.trickle(g.Target(), 0, p, 0, length), g.trickle(0, g.Target(), p, length, watch))
	}
	if free := g.Reaches &^ held; free != 0 {
		s.trickles = append(s.trickles, len(trial.Flows))
		trial.Flows = append(trial.Flows, g.trickle(0, g.Target(), lowest(free), 0, length+watch))
	}
	var err error
	if s.Outcome, err = g.Once(ctx, trial); err != nil || s.Void != "" {
		return s, err
	}
	for i, p := range slices.Collect(held.All()) {
		// A frame that is sent after the watchdog has acted would make that seem later.
		early := Span{s.Held[0].From, min(s.Held[0].From+g.leadOf(held)+mostSlack, s.Held[0].To)}
		// One that follows a late XOFF at once gets through, and would pass for the watchdog's work.
		if s.During(i*stormFlows+waiting, 0) > s.leak {
			early.From += g.leadOf(held) / 2
		}
		if sent := s.Sent[i*stormFlows+waiting]; !early.Has(sent[0].At) || !early.Has(sent[g.Leak].At) {
			s.Void = "this host was late, and sent frames outside of the hold"
			g.noteVoid()
			break
		}
		s.read(p, i*stormFlows)
	}
	return s, nil
}

// read takes in the flows of one priority.
func (s *storm) read(p frame.Priority, flows int) {
	hold, isFirst := s.Held[0], s.acted == 0
	note := func(figure **Range[time.Duration], moment Span, since time.Duration) {
		lag := s.lag(moment) + timeMargin
		at := Range[time.Duration]{moment.From - lag, moment.To + lag}
		if isFirst {
			s.moments = append(s.moments, at)
		}
		took := Range[time.Duration]{max(at.Low-since, 0), at.High - since}
		if *figure != nil {
			took = took.Join(**figure)
		}
		*figure = &took
	}
	if s.During(flows+waiting, 0) > s.leak {
		at := s.Got[flows+waiting][s.leak].At
		s.acted, s.action = s.acted|frame.SetOf(p), bridge.Forward
		note(&s.detected, Span{at - trickleInterval, at}, hold.From)
		return
	}
	// A few frames may be lost by chance, but a watchdog leaves none.
	arrived, sent := s.Arrived(flows+after), s.Sent[flows+after]
	released := countBefore(sent, hold.To)
	dropsLater := released < len(sent) && !arrived[released]
	if len(s.Got[flows+waiting]) > 0 && !dropsLater {
		return
	}
	s.acted, s.action = s.acted|frame.SetOf(p), bridge.Drop
	if first := slices.Index(arrived[released:], true); first >= 0 {
		moment := Span{s.lastXOFF(), sent[released+first].At}
		if first > 0 {
			moment.From = sent[released+first-1].At
		}
		note(&s.restored, moment, s.lastXOFF())
	}
	// Most watchdogs also drop what the port receives.
	arrived, sent = s.Arrived(flows+inward), s.Sent[flows+inward]
	last := countBefore(sent, hold.To)
	first := last
	for first > 0 && !arrived[first-1] {
		first--
	}
	if 0 < first && first < last {
		note(&s.detected, Span{sent[first-1].At, sent[first].At}, hold.From)
	}
}

// lastXOFF returns when the first hold was last refreshed.
func (o *Outcome) lastXOFF() time.Duration {
	told := o.Told[len(o.Told)-1]
	return told[countBefore(told, o.Held[0].To)-1].At
}

// lag returns the longest that a frame took through the switch around some time. A switch in
// software that stands still acts late, and on frames that came before.
func (s *storm) lag(around Span) (longest time.Duration) {
	for _, flow := range s.trickles {
		for _, e := range s.Got[flow] {
			if int(e.Sequence) >= len(s.Sent[flow]) {
				continue
			}
			if sent := s.Sent[flow][e.Sequence].At; sent <= around.To+trickleInterval && e.At >= around.From-trickleInterval {
				longest = max(longest, e.At-sent)
			}
		}
	}
	return longest
}
