package responder_test

import (
	"math"
	"testing"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/responder"
)

// A late flow may make up for 32 frames here, but not once it has ended or starts afresh.
func TestFramesThatAreOverdueWhenAFlowEndsAreForfeited(t *testing.T) {
	flow := responder.Flow{Rate: 10 * frame.Mbps, Size: size} // one each millisecond
	for name, end := range map[string]func(*responder.Responder){
		"ended":     func(r *responder.Responder) { r.Halt(0, responder.Ended, 20*ms) },
		"stopped":   func(r *responder.Responder) { r.Halt(0, responder.Stopped, 20*ms) },
		"re-rated":  func(r *responder.Responder) { r.SetRate(0, &flow, 20*ms) },
		"restarted": func(r *responder.Responder) { r.Restart(frame.Gbps, 20*ms) },
	} {
		r := responder.New(responder.Config{Speed: frame.Gbps, Burst: 32 * size, Flows: []responder.Flow{flow}}, 0)
		next, _ := r.Next(0)
		r.Sent(next, 0)
		end(r)
		if got := r.Progress()[0].Forfeited; math.Abs(got-19) > 0.01 {
			t.Errorf("%s: %.2f frames are forfeited, want 19", name, got)
		}
	}
}
