package otg

import (
	"strings"
	"testing"
)

func TestARateThatNoHostReachesComesBackAsAWarning(t *testing.T) {
	onBoth(t, func(t *testing.T, via transport) {
		c := backToBack(t, via)
		config := c.newConfig(speeds.SPEED_100_GBPS)
		flow := addData(config, "full", 0)
		flow.Rate().SetPercentage(100)
		flow.Duration().FixedSeconds().SetSeconds(0.05)
		c.configure(config)
		c.set(transmit.START)
		c.await("the flow's end", stopped)
		if warnings := strings.Join(c.set(transmit.STOP), "\n"); !strings.Contains(warnings, `flow "full" did not reach its rate`) {
			t.Errorf("the warnings are %q", warnings)
		}
	})
}
