package headroom

import (
	"strings"
	"testing"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/sizing"
)

// FuzzDelay reads each text as a delay and as a saved report.
func FuzzDelay(f *testing.F) {
	f.Add("6144bt")
	f.Add("2.5 us")
	f.Add(`{"jobs": [{"report": {"links": [{"name": "a", "speed_bps": 1000, "priorities": [{"priority": 3, "max_reaction_seconds": 2e-6}]}]}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		const speed = 100 * frame.Gbps
		check := func(d *Delay, err error) {
			if err == nil && (d.At(speed).Bits < 0 || d.At(speed).Bits > speed.Bits(sizing.MaxDelay)) {
				t.Errorf("the delay is %+v", d.At(speed))
			}
		}
		check(ReadDelay(text, speed))
		check(measuredResponse(strings.NewReader(text)))
	})
}
