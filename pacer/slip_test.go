package pacer_test

import (
	"testing"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/pacer"
)

func TestSlipIsWhatAStallAddsToAPauseOrTakesFromIt(t *testing.T) {
	// One XOFF lasts 335 ms at this speed, so no stall here is a lapse.
	const speed = 100 * frame.Mbps
	wait := pacer.Step{Kind: pacer.Wait, For: pacer.Exactly(10 * ms)}
	storm := pacer.Step{Kind: pacer.Hold, Control: xoff, For: pacer.Exactly(10 * ms), Release: true}
	for name, c := range map[string]struct {
		from, to time.Duration
		want     pacer.Slip
	}{
		"no stall":           {},
		"within the pause":   {12 * ms, 18 * ms, pacer.Slip{}},
		"a late XOFF":        {5 * ms, 13 * ms, pacer.Slip{Short: 3 * ms}},
		"a late XON":         {15 * ms, 24 * ms, pacer.Slip{Long: 4 * ms}},
		"the whole pause":    {5 * ms, 25 * ms, pacer.Slip{Short: 10 * ms}},
		"beyond its run-out": {15 * ms, time.Second, pacer.Slip{Long: speed.PauseTime(frame.MaxQuanta).Std()}},
	} {
		got := host{speed: speed, stallFrom: c.from, stallTo: c.to}.run(plan(0, wait, storm, wait)).slip
		if (got.Short-c.want.Short).Abs() > 2*us || (got.Long-c.want.Long).Abs() > 2*us {
			t.Errorf("%s: %+v, want %+v", name, got, c.want)
		}
	}
}
