package measure

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pfcd/pfcd/frame"
)

const (
	// standardSize is that of the largest frames, unless the path takes jumbo frames.
	standardSize = 1500
	// pathFrames go each way, pathInterval apart, since a router may drop the first.
	pathFrames, pathInterval = 3, 10 * time.Millisecond
)

// everyMark returns some that have each PCP and each DSCP among them, the usual pairs first.
func everyMark(tagged bool) (all []Marks) {
	for low := range uint8(8) {
		for p := range frame.AllPriorities.All() {
			all = append(all, Marks{PCP: p, Tagged: tagged, DSCP: uint8(p)*8 + low})
		}
	}
	return all
}

// Passing checks the paths between the ports, and returns the marks that get from the first to the
// last. It lowers the gauge's largest frame if the switch takes no jumbo frames.
func (g *Gauge) Passing(ctx context.Context) ([]Marks, error) {
	all := slices.Concat(everyMark(true), everyMark(false))
	passing, err := g.path(ctx, all, 0, g.Target())
	if err != nil {
		return nil, err
	}
	// Frames without a tag tell nothing of PCP, so they count only where no others pass.
	passing = slices.DeleteFunc(passing, func(m Marks) bool { return !m.Tagged && passing[0].Tagged })
	paths := [][2]int{{g.Target(), 0}}
	if g.Target() > 1 {
		paths = append(paths, [2]int{0, 1}, [2]int{1, g.Target()})
	}
	for _, path := range paths {
		if _, err := g.path(ctx, passing[:1], path[0], path[1]); err != nil {
			return nil, err
		}
	}
	for to := 1; to <= g.Target() && g.Largest > standardSize; to++ {
		arrived, err := g.arriving(ctx, passing[:1], Flow{To: to, Size: g.Largest})
		if err != nil {
			return nil, err
		}
		if len(arrived) == 0 {
			g.Largest = standardSize
		}
	}
	return passing, nil
}

// path returns the marks that get from one port to another. A switch that stands still passes
// nothing either, so one trial is not enough to blame the cables.
func (g *Gauge) path(ctx context.Context, marks []Marks, from, to int) ([]Marks, error) {
	for range Tries {
		if arrived, err := g.arriving(ctx, marks, Flow{From: from, To: to, Size: g.Smallest()}); len(arrived) > 0 || err != nil {
			return arrived, err
		}
	}
	return nil, fmt.Errorf("wrong cabling: no frame gets from %s to %s; check the cables, and the VLAN or the addresses",
		g.Fabric.Ports[from].Interface, g.Fabric.Ports[to].Interface)
}

func flowsLike(model Flow, marks []Marks) (flows []Flow) {
	for i := range marks {
		model.Marks = &marks[i]
		flows = append(flows, model)
	}
	return flows
}

// arriving returns the marks with which a flow gets through a switch that is not paused.
func (g *Gauge) arriving(ctx context.Context, marks []Marks, model Flow) (arrived []Marks, _ error) {
	model.Count, model.Interval = pathFrames, pathInterval
	o, err := g.Run(ctx, Trial{Flows: flowsLike(model, marks), Loose: true})
	if err != nil {
		return nil, err
	}
	for i, m := range marks {
		if len(o.Got[i]) > 0 {
			arrived = append(arrived, m)
		}
	}
	return arrived, nil
}

// Obeyed finds the priorities whose pauses stop the last port, however the switch classifies.
// It sets the gauge's leak, and its marks for those priorities and for one other.
func (g *Gauge) Obeyed(ctx context.Context, passing []Marks) (obeyed frame.Priorities, _ error) {
	g.Reaches = 0
	if stops, err := g.stopsAny(ctx, passing); !stops {
		return 0, err
	}
	stopped, err := g.stopped(ctx, passing, nil, frame.AllPriorities, g.Leak+1, false)
	if err != nil {
		return 0, err
	}
	// These two seldom share a priority, so one gets through even a switch that stops a priority on every port.
	free, probes := without(passing, stopped), []Marks{passing[0], passing[len(passing)-1]}
	for p := range frame.AllPriorities.All() {
		own, err := g.marksOf(ctx, p, stopped, probes)
		if err != nil {
			return 0, err
		}
		if len(own) > 0 {
			obeyed, g.Marks[p], stopped = obeyed|frame.SetOf(p), own[0], without(stopped, own)
		}
	}
	g.Reaches = obeyed
	if others := frame.AllPriorities &^ obeyed; others != 0 && len(free) > 0 {
		g.Marks[lowest(others)] = free[0]
		g.Reaches |= frame.SetOf(lowest(others))
	}
	return obeyed, nil
}

func lowest(set frame.Priorities) frame.Priority { return slices.Collect(set.All())[0] }

func without(all, some []Marks) []Marks {
	return slices.DeleteFunc(slices.Clone(all), func(m Marks) bool { return slices.Contains(some, m) })
}

// stopsAny pauses every priority, and sends more frames than any chip leaks.
func (g *Gauge) stopsAny(ctx context.Context, passing []Marks) (bool, error) {
	for marks := range slices.Chunk(passing, frame.NumPriorities) {
		stopped, err := g.stopped(ctx, marks, nil, frame.AllPriorities, mostLeak+1, false)
		if err != nil {
			return false, err
		}
		for _, m := range stopped {
			if stops, err := g.findLeak(ctx, m, frame.AllPriorities); stops || err != nil {
				return stops, err
			}
		}
	}
	return false, nil
}

// marksOf returns some of the candidates that reach a priority. A switch that falls behind stops
// frames as a pause does, so a finding must come twice more.
func (g *Gauge) marksOf(ctx context.Context, p frame.Priority, candidates, probes []Marks) (own []Marks, err error) {
	candidates = slices.Clone(candidates)
	slices.SortStableFunc(candidates, func(a, b Marks) int { return oddness(a, p) - oddness(b, p) })
	for len(candidates) > 0 {
		if own, err = g.stopped(ctx, candidates, probes, frame.SetOf(p), g.Leak+1, true); len(own) == 0 {
			return nil, err
		}
		doubtful := own
		for range 2 {
			if own, err = g.stopped(ctx, own, probes, frame.SetOf(p), g.Leak+1, false); err != nil {
				return nil, err
			}
		}
		if len(own) > 0 {
			break
		}
		candidates = without(candidates, doubtful)
	}
	return own, nil
}

// oddness is 0 for the marks that usually stand for a priority.
func oddness(m Marks, p frame.Priority) int {
	if m.PCP == p || m.DSCP == uint8(p) {
		return 0
	}
	return 1
}

// stopped returns the marks of which not all frames came out during a pause. It tries as many at
// a time as fit a hold, and may end with the first trial that has found some.
//
// A frame with each of the probes follows them in the other direction, which is not paused. If
// none of those comes out either, the switch stood still.
func (g *Gauge) stopped(ctx context.Context, marks, probes []Marks, held frame.Priorities, frames int, anyWillDo bool) (stopped []Marks, _ error) {
	// They come out together, and a NIC's ring should take them all.
	const framesAtOnce = 650
	atOnce := max(min(g.MostFrames(g.Smallest())/2, framesAtOnce)/frames, 1)
	for some := range slices.Chunk(marks, atOnce) {
		flows := flowsLike(Flow{To: g.Target(), Size: g.Smallest(), Count: frames}, some)
		flows = append(flows, flowsLike(Flow{From: g.Target(), Size: g.Smallest(), Count: 1, Start: g.sharedTime(&flows[0], flows)}, probes)...)
		var waited []Marks
		_, err := g.Run(ctx, Trial{Flows: flows, Holds: []Hold{{Port: g.Target(), Priorities: held}}}, func(o *Outcome) string {
			waited = nil
			for i, m := range some {
				if o.During(i, 0) < frames {
					waited = append(waited, m)
				}
			}
			for i := range probes {
				if o.During(len(some)+i, 0) > 0 {
					return ""
				}
			}
			if len(probes) > 0 && len(waited) > 0 {
				return "the switch stood still in both directions"
			}
			return ""
		})
		if err != nil {
			return nil, err
		}
		if stopped = append(stopped, waited...); anyWillDo && len(stopped) > 0 {
			break
		}
	}
	return stopped, nil
}
