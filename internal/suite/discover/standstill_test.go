package discover

import (
	"context"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/host/sim"
	"github.com/pfcd/pfcd/internal/suite/reference"
	"github.com/pfcd/pfcd/internal/testbed"
)

// A switch in software on a busy host can miss several holds in a row. Its frames then wait as if it obeyed.
func TestASwitchThatStandsStillIsNotTakenToObey(t *testing.T) {
	t.Parallel()
	const trialsMissed = 3
	for first := 2; first <= 12; first++ {
		m := plainSwitch()
		world, trials := m.World(1), 0
		ctx, cancel := context.WithCancel(t.Context())
		options := Options{
			Device: unknownTo(m),
			Progress: func(step string) {
				if step == "the watchdog" {
					cancel()
				}
			},
			Trouble: func() string {
				if trials++; first <= trials && trials < first+trialsMissed {
					world.Switch.Stall(sim.AllThreads, world.Switch.Now(), 300*time.Millisecond)
				}
				return ""
			},
		}
		var found *Found
		if err := world.RunModel(t.Context(), zap.NewNop(), m, func(tester *engine.Engine, _ *reference.Switches) {
			found, _ = Run(ctx, tester.Host, testbed.NewLocal(tester), options)
		}); err != nil {
			t.Fatal(err)
		}
		if cancel(); found.Obeyed != frame.SetOf(3) {
			t.Errorf("still after trial %d: found that priorities %s obey, want 3", first, found.Obeyed)
		}
	}
}
