package cases

import (
	"fmt"
	"math"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/bridge"
	"github.com/pfcd/pfcd/internal/verify"
)

var _ = add(verify.Case{
	Name:         "sweep.headroom",
	Stimulus:     "The way out is paused, and the sender takes longer and longer to obey the pause that comes back.",
	Expected:     "Loss begins only beyond the device's headroom.",
	Needs:        needs{twoPorts, visiblePauses},
	CaughtFaults: faults{bridge.SmallHeadroom},
	Run: func(t *verify.Try) {
		const share = 0.9
		p, chart := t.First(), verify.Chart{X: "response delay, ms", Y: "frames lost"}
		rate := frame.Speed(share * float64(t.Rate()))
		// safe and unsafe bound the headroom: the most bytes that came after an XOFF and were
		// all kept, and the fewest that were kept when others were lost.
		safe, unsafe, stall := 0, math.MaxInt, time.Duration(0)
		for _, percent := range []int{25, 50, 75, 125, 150, 200, 400, 800} {
			delay := rate.BitTime(int64(8 * t.Headroom * percent / 100)).Std()
			if delay > holdTime(t.Device)*3/4 || unsafe != math.MaxInt && percent > 200 {
				break
			}
			trial := pausing(t.Device, []verify.Flow{{To: t.Target(), Priority: p, Share: share}}, hold(t.Device, 1<<p, holdTime(t.Device)))
			trial.ResponseDelay = delay
			trace := t.Run(trial, flowed, func(trace *verify.Trace) string {
				return unless(len(trace.Pushback(0)) > 0, "the device never paused the sender")
			})
			lost, _ := trace.Loss(0)
			if kept := max(trace.Overshoot(0)-lost*verify.StandardSize, 0); lost == 0 {
				safe = max(safe, kept)
			} else {
				safe, unsafe, stall = max(safe, kept), min(unsafe, kept+verify.StandardSize), max(stall, trace.Stalls.Longest)
			}
			excess := max(trace.Overshoot(0)-t.Headroom, 0) / verify.StandardSize
			chart.Points = append(chart.Points, verify.Point{X: 1e3 * delay.Seconds(), Expected: float64(excess), Measured: float64(lost)})
		}
		t.Require(len(chart.Points) > 0, "the headroom lasts longer than a pause may be held; raise host-rate")
		t.Plot(chart)
		// What was sent while the XOFF was on its way to pfcd used up headroom unseen.
		jitter := int(rate.Bits(frame.DurationOf(t.Reaction)) / 8)
		measured := fmt.Sprintf("more than %d bytes, with no loss", safe)
		if unsafe != math.MaxInt {
			low, high := min(safe, unsafe), max(safe, unsafe)+jitter
			measured = fmt.Sprintf("%d to %d bytes, or a response of %s to %s", low, high, seconds(rate.BitTime(int64(8*low)).Std()), seconds(rate.BitTime(int64(8*high)).Std()))
		}
		need := t.Headroom - jitter - verify.StandardSize
		t.Judge("the headroom", fmt.Sprintf("at least %d bytes", t.Headroom), measured, safe >= need,
			unsafe < need-int(rate.Bits(frame.DurationOf(stall))/8))
	},
})
