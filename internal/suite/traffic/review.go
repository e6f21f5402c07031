package traffic

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/snapshot"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
)

// review is what the tester did amiss in a whole test.
type review struct {
	*Running
	result   *Result
	measured *testbed.Result
	// doubts could explain any figure, and excuses any loss.
	doubts, excuses []string
	stalls          snapshot.Stalls
	slip            slip
	// lighter tells for each port of a flow from or to it that fell far short, or is "".
	lighter []string
}

// judge decides the expectations, and gives the measurements their ranges.
func (r *Running) judge(result *Result, measured *testbed.Result, doubts []string) {
	v := &review{Running: r, result: result, measured: measured, doubts: doubts, stalls: measured.Stalls, lighter: make([]string, len(r.test.Ports))}
	v.reviewPauses()
	v.reviewSlip()
	v.reviewSwitch()
	v.reviewFlows()
	shortfalls := make([]shortfall, len(result.Flows))
	for i := range shortfalls {
		shortfalls[i] = v.shortfall(i)
		result.Measurements = append(result.Measurements, shortfalls[i].measurements(&result.Flows[i])...)
	}
	for _, e := range r.file.expectations {
		if e.Flow != "" {
			shortfalls[e.flow].judge(&result.Flows[e.flow], &e.Expectation)
		} else {
			v.judgeLink(&e)
		}
		result.Expectations = append(result.Expectations, e.Expectation)
	}
	result.conclude()
}

// reviewPauses doubts everything if the pauses were not those of the file, since they spread through a fabric.
func (v *review) reviewPauses() {
	for i := range v.test.Pauses {
		for _, doubt := range v.measured.Ports[v.test.Pauses[i].Port].Doubts {
			if !slices.Contains(v.doubts, doubt) {
				v.doubts = append(v.doubts, doubt)
			}
		}
	}
}

func (v *review) reviewSwitch() {
	stalls, drops := v.lab.trouble()
	v.stalls.Add(stalls)
	if drops > 0 {
		v.excuses = append(v.excuses, "the reference switch could not keep up on this host, and dropped "+value.Count(drops, "frame"))
	}
	if v.lab.outlastsHeadroom(stalls.Longest) {
		v.excuses = append(v.excuses, "the reference switch itself stalled for "+value.FormatSeconds(stalls.Longest.Seconds()))
	}
	for _, excuse := range v.excuses {
		v.result.Warnings = append(v.result.Warnings, excuse+".")
	}
}

func (v *review) reviewFlows() {
	var light, dropped, short, silent []string
	for i := range v.result.Flows {
		f, asked := &v.result.Flows[i], &v.test.Flows[i]
		if f.isLight() {
			v.lighter[asked.From], v.lighter[asked.To] = f.tellNotOffered(), f.tellNotOffered()
			light = append(light, f.tellNotOffered())
		}
		if f.HostDroppedFrames > 0 {
			dropped = append(dropped, f.tellDropped())
		}
		switch {
		case v.result.Interrupted || v.result.Error != "":
		case f.TxFrames == 0:
			silent = append(silent, f.Name+" sent no frame")
		case f.TxFrames < asked.Count:
			short = append(short, fmt.Sprintf("%s ended after %d of its %d frames", f.Name, f.TxFrames, asked.Count))
		}
	}
	const slower = "lower the rates to what this host can keep up with"
	v.warn(light, slower)
	v.warn(dropped, slower)
	v.warn(short, `a longer "duration" would let it finish`)
	v.warn(silent, "see whether its port was paused or down all the time")
}

// warn tells of the first of some findings of one kind.
func (v *review) warn(findings []string, advice string) {
	if len(findings) > 1 {
		findings[0] += ", and likewise for " + value.Count(len(findings)-1, "more flow")
	}
	if len(findings) > 0 {
		v.result.Warnings = append(v.result.Warnings, findings[0]+"; "+advice+".")
	}
}

func (v *review) shortfall(flow int) shortfall {
	f, asked := &v.result.Flows[flow], &v.test.Flows[flow]
	s := shortfall{doubts: v.doubts, lighter: cmp.Or(v.lighter[asked.To], v.lighter[asked.From]), stalls: v.stalls, counted: asked.Count > 0 && f.TxFrames >= asked.Count}
	s.slip, s.paused = v.slip, v.slip.pauses(asked.Priority)
	if f.HostDroppedFrames > 0 {
		s.excuses = append(s.excuses, excuse{f.HostDroppedFrames, f.tellDropped()})
	}
	for _, why := range slices.Concat(v.excuses, v.measured.Flows[flow].Doubts) {
		s.excuses = append(s.excuses, excuse{f.LostFrames, why})
	}
	// A device need not have room for what a slow sender sends after a pause.
	if rows := v.measured.Ports[asked.From].Received.Priorities; len(rows) > 0 && v.test.Lossless.Has(asked.Priority) {
		row := &rows[asked.Priority]
		if late := row.LateFrames; late > 0 && row.MaxInFlightFrames*uint64(asked.Size) > uint64(v.file.Device.Headroom) {
			s.excuses = append(s.excuses, excuse{late, "pfcd sent " + value.Count(late, "frame") + " too long after a pause, perhaps beyond the device's headroom"})
		}
	}
	return s
}

func (v *review) judgeLink(e *expectation) {
	link := v.result.Link(e.Port, e.Direction)
	if link == nil {
		e.doubt("the port gave no figures")
		return
	}
	switch {
	case !rowKeys.has(e.Key):
		e.Measured = linkKeys.figure(link, e.Key)
		if linkKeys.isText(e.Key) {
			e.judgeText()
			return
		}
	case e.timer == frame.Link:
		e.Measured = rowFigure(&link.LinkPause, e.Key)
	default:
		e.Measured = rowFigure(&link.Priorities[e.timer].Row, e.Key)
	}
	figure, known := e.Measured.(float64)
	if !known {
		e.doubt("the port's NIC cannot tell it; see: pfcd doctor -i " + link.Interface)
		return
	}
	r := exactly(figure)
	if e.Key != "speed_bps" && e.Key != "limit_seconds" {
		v.reachOfLink(e, &r)
		v.slip.reachOfLink(e, link, &r)
	}
	e.judge(r)
}

func (v *review) reachOfLink(e *expectation, r *reach) {
	for _, doubt := range slices.Concat(v.doubts, v.measured.Ports[e.port].Doubts) {
		if !slices.Contains(r.higher, doubt) {
			r.widen(unbounded, doubt)
		}
	}
	// The pauses that a port sends are the file's own. All else follows from the load, on whichever port.
	if e.Direction == report.Received || strings.Contains(e.Key, "data_") {
		if light := cmp.Or(v.lighter...); light != "" {
			r.up(unbounded, light)
		}
		for _, excuse := range v.excuses {
			r.widen(unbounded, excuse)
		}
	}
}
