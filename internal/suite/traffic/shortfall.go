package traffic

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/snapshot"
	"github.com/pfcd/pfcd/internal/text/value"
)

// lightLoad is the share of its frames that a flow may fall short by before the device
// has had an easier test than the file describes.
const lightLoad = 0.05

// shortfall is all that the tester did amiss and that bears on one flow, besides what its figures tell.
type shortfall struct {
	// doubts could explain any figure.
	doubts []string
	// lighter names a flow on the same ports that fell short by more than lightLoad, or is "".
	lighter string
	excuses []excuse
	stalls  snapshot.Stalls
	slip    slip
	// paused is set if the test's pauses name the flow's priority.
	paused bool
	// counted is set if the flow has sent the whole of its count.
	counted bool
}

// excuse is a reason why up to so many frames may be missing by no fault of the device.
type excuse struct {
	frames uint64
	why    string
}

func (f *Flow) isLight() bool {
	return float64(f.NotOfferedFrames) > lightLoad*float64(f.TxFrames+f.NotOfferedFrames)
}

func (f *Flow) tellNotOffered() string {
	return fmt.Sprintf("this host failed to offer %s of %s (%s)", value.Count(f.NotOfferedFrames, "frame"), f.Name,
		value.FormatPercent(100*float64(f.NotOfferedFrames)/float64(max(f.TxFrames+f.NotOfferedFrames, 1))))
}

func (f *Flow) tellDropped() string {
	return fmt.Sprintf("this host may itself have dropped %s of %s", value.Count(f.HostDroppedFrames, "frame"), f.Name)
}

// reach tells where a figure of the flow could lie without the shortfall.
func (s *shortfall) reach(f *Flow, key string, figure float64) reach {
	r, unit := exactly(figure), unitOf(key)
	// perFrame is what one frame adds to the figure.
	perFrame, sent := 1.0, float64(max(f.TxFrames, 1))
	switch unit {
	case "percent":
		perFrame = 100 / sent
	case "bytes":
		perFrame = float64(max(f.TxBytes, frame.MinSize)) / sent
	case "bps":
		perFrame = cmp.Or(f.TxBPS/sent, float64(frame.MaxSpeed))
	}
	frames := func(n uint64) float64 {
		if unit == "frames" {
			return float64(n)
		}
		// The margin is for rounding.
		return float64(n) * perFrame * (1 + 1e-12)
	}
	unsent := f.NotOfferedFrames
	if s.counted && unit != "bps" {
		unsent = 0
	}
	switch key {
	case "priority", "host_dropped_frames", "not_offered_frames", "clock_error_seconds", "active_seconds":
		return r
	case "tx_frames", "tx_bytes", "tx_bps":
		r.up(frames(unsent), f.tellNotOffered())
	case "rx_frames", "rx_bytes", "rx_bps":
		r.up(frames(unsent), f.tellNotOffered())
		for _, e := range s.excuses {
			r.up(frames(min(e.frames, f.LostFrames)), e.why)
		}
		// A rival that fell short has left it more of the line.
		if s.lighter != "" && !f.isLight() {
			r.down(unbounded, s.lighter)
		}
	case "lost_frames", "loss_percent":
		for _, e := range s.excuses {
			r.down(frames(e.frames), e.why)
		}
		s.underLoad(&r)
	case "misrouted_frames", "reordered_frames", "duplicate_frames", "ce_frames":
		r.up(frames(f.HostDroppedFrames), f.tellDropped())
		s.underLoad(&r)
	default:
		s.reachOfLatency(f, key, &r)
		s.underLoad(&r)
	}
	s.reachOfSlip(key, &r)
	for _, doubt := range s.doubts {
		r.widen(unbounded, doubt)
	}
	return r
}

// underLoad is for a figure that may rise with the load.
func (s *shortfall) underLoad(r *reach) {
	if s.lighter != "" {
		r.up(unbounded, s.lighter)
	}
}

// above holds the share of the frames that took longer than each latency.
var above = map[string]float64{"latency_min_seconds": 1, "latency_p50_seconds": 0.5, "latency_p99_seconds": 0.01, "latency_max_seconds": 0}

func (s *shortfall) reachOfLatency(f *Flow, key string, r *reach) {
	share := above[key]
	if figure := r.low; share > 0 && share < 1 {
		const why = "a percentile is not known closely enough to tell"
		// This is the error that flows.Latency states, from the far end of a cell.
		off := (figure-*f.LatencyMinSeconds)/30 + 0.1e-6
		r.down(min(off, figure-*f.LatencyMinSeconds), why)
		r.up(min(off, *f.LatencyMaxSeconds-figure), why)
	}
	r.widen(f.ClockErrorSeconds, "the clocks of the two hosts may differ by "+value.FormatSeconds(f.ClockErrorSeconds))
	// Stalls and unseen frames move a percentile only if they touch a good part of the frames above it.
	if share < 1 && s.stalls.Total.Seconds() >= share/2*f.ActiveSeconds {
		why := "this host stalled for " + value.FormatSeconds(s.stalls.Longest.Seconds())
		r.down(s.stalls.Longest.Seconds(), why)
		// A frame that enters a held queue late waits there for less long.
		if s.paused {
			r.up(s.stalls.Longest.Seconds(), why)
		}
	}
	if unseen := float64(f.HostDroppedFrames); unseen > min(share, 1-share)/2*float64(f.TxFrames) {
		if share > 0 {
			r.down(unbounded, f.tellDropped())
		}
		if share < 1 {
			r.up(unbounded, f.tellDropped())
		}
	}
}

// judge decides an expectation of the flow.
func (s *shortfall) judge(f *Flow, e *Expectation) {
	e.Measured = flowKeys.figure(f, e.Key)
	figure, known := e.Measured.(float64)
	_, isLatency := above[e.Key]
	switch {
	case !f.Knows(e.Key):
		e.Measured = nil
		e.doubt("a host of the flow was lost")
	case flowKeys.isText(e.Key):
		e.judgeText()
	case f.TxFrames == 0 && f.Knows("tx_frames") && (isLatency || !strings.HasPrefix(e.Key, "tx_") && !strings.HasPrefix(e.Key, "rx_")):
		e.doubt("the flow sent no frame")
	case known:
		e.judge(s.reach(f, e.Key, figure))
	case len(s.doubts) > 0:
		e.doubt(s.doubts...)
	case len(s.excuses) > 0:
		e.doubt(s.excuses[0].why)
	default:
		e.Result, e.Reason = report.Fail, e.finding()+", because no frame arrived"
	}
}

// measuredKeys are those of a flow that are worth comparing from run to run.
var measuredKeys = []string{"lost_frames", "rx_bps", "latency_min_seconds", "latency_p50_seconds", "latency_p99_seconds", "latency_max_seconds"}

// measurements leaves out a figure whose range has no end.
func (s *shortfall) measurements(f *Flow) (all []report.Measurement) {
	for _, key := range measuredKeys {
		figure, known := flowKeys.figure(f, key).(float64)
		if !known || f.TxFrames == 0 || !f.Knows(key) {
			continue
		}
		if r := s.reach(f, key, figure); r.high < unbounded {
			all = append(all, report.Measurement{ID: key, Priority: new(f.Priority), Flow: f.Name, Value: figure, Low: r.low, High: r.high, Unit: unitOf(key)})
		}
	}
	return all
}
