package testbed_test

import (
	"testing"
	"time"

	"github.com/pfcd/pfcd/internal/job/send"
	"github.com/pfcd/pfcd/internal/testbed"
)

func TestNothingIsSentBeforeALateWatchCounts(t *testing.T) {
	onPair(t, func(c *pair) {
		const frames = 20
		c.flow(0, frames)
		c.pauseFlow(0, send.Stream{PPS: 1000, Count: frames}, pfc(7, 1))
		c.run = c.prepare()
		testbed.BeforeWatching(c.run, func() { c.Sleep(testbed.StartLead + 5*ms) })
		testbed.Start(c.Near, c.run)
		c.Sleep(time.Second)
		r := c.stop()
		if f, pauses := &r.Flows[0], r.Ports[0].Received.Priorities[7].XOFFFrames; f.Sent != frames || f.Received() != frames || pauses != frames {
			t.Errorf("of %d each, %d frames left and %d arrived, and %d pauses arrived", frames, f.Sent, f.Received(), pauses)
		}
	})
}
