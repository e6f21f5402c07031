package traffic

import (
	"strings"
	"testing"
	"time"

	"github.com/pfcd/pfcd/internal/host/sim"
	"github.com/pfcd/pfcd/internal/suite/reference"
)

func TestAPauseThatThisHostMistimesIsNotTheDevicesFault(t *testing.T) {
	const file = twoPorts + `pfc: 3
duration: 400ms
flows: {name: x, from: a, to: b, priority: 3, rate: 1M}
pauses: {port: b, priority: 3, hold: true, start: 100ms, duration: 100ms}
expect: {port: b, direction: tx, priority: 3, paused_seconds: {min: 99ms, max: 101ms}}
`
	wantVerdicts(t, scene{}.run(t, mustRead(t, file)), "p")
	for from, want := range map[time.Duration]string{80 * ms: " less than the test asks", 180 * ms: " longer than the test asks"} {
		r := scene{during: func(w *reference.World, r *Running) {
			w.Server.Stall(sim.Workers|sim.Guards, w.Server.Now()+r.StartAt().Sub(w.Server.Wall())+from, 50*ms)
		}}.run(t, mustRead(t, file))
		if wantVerdicts(t, r, "i"); !strings.Contains(r.Expectations[0].Reason, want) {
			t.Errorf("a stall from %v: %s", from, r.Expectations[0].Reason)
		}
	}
}
