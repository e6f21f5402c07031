package testbed

import (
	"time"

	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/job/send"
)

// MaxPauseFlows bounds those of one test, since each has sockets and a thread of its own.
const MaxPauseFlows = 64

// PauseFlow is control frames that a port sends as it would a flow, and that can be steered like
// one. [Run.Steer] knows it by its place among the pause flows plus the number of the test's flows.
type PauseFlow struct {
	Name string
	Port int
	// Start is from the test's start. With Waits, the flow sends nothing until it is restarted.
	Start time.Duration
	Waits bool
	send.Stream
}

// PauseFlowResult is what a pause flow has done, over all of its starts.
type PauseFlowResult struct {
	State responder.State
	// Sent counts its frames, without the XON that ends a hold, and SentBytes their sizes.
	Sent, SentBytes uint64
	// Missed counts the frames that this host was too late for. A flow with a count sends them later.
	Missed uint64
	// Lapses counts the times that a pause ran out which the flow's rate should have kept up.
	Lapses       uint64
	LongestLapse time.Duration
	// Failure is why the flow ended early, or "".
	Failure string
}
