package testbed

import (
	"cmp"
	"slices"
	"time"

	"github.com/pfcd/pfcd/internal/dcb/event"
	"github.com/pfcd/pfcd/internal/dcb/flows"
	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/snapshot"
	"github.com/pfcd/pfcd/pacer"
)

// Result is what a test has measured. Its flows and ports have the places that they have
// in the test.
type Result struct {
	// Until is the time up to which the figures of every port are known.
	StartedAt, Until time.Time
	Flows            []FlowResult
	PauseFlows       []PauseFlowResult
	Ports            []PortResult
	// Hosts has the other machines, if the test bed spans several.
	Hosts []HostResult
	// Pausing is set while a pause that a port has sent is still running.
	Pausing bool

	// The rest is known once the test is stopped. Events holds each port's frames, if the
	// test keeps them.
	Timeline Timeline
	Events   [][]event.Event
	Stalls   snapshot.Stalls
	// Doubts tell where the tester itself fell short, and Advice what is amiss with its NICs.
	// Warnings say both, and more, in whole sentences.
	Doubts, Advice, Warnings []string
}

// FlowResult is a flow by the ledger of the port that it went to.
type FlowResult struct {
	flows.Figures
	// Sent counts the frames that have left, and SentBytes their sizes.
	Sent, SentBytes uint64
	// State is Pending during the flow's delay, and Stopped while it is stopped or suspended. It shows a
	// Transmit as soon as Steer has returned, but is Ended only once the figures have reached that end.
	State responder.State
	// Active is the time from the flow's start to its end, less that for which it was stopped.
	Active time.Duration
	// NotOffered counts the frames that the flow's rate and the pauses allowed, and that the
	// sending host did not get out.
	NotOffered uint64
	// Delayed counts those that a flow with a count has sent later than its rate asked for.
	Delayed uint64
	// Misrouted counts the arrivals at other ports.
	Misrouted uint64
	// Arrivals has each port that the flow came to.
	Arrivals []Arrivals
	// ReceiverDrops counts the frames of any flow that the receiving host dropped on that port.
	ReceiverDrops uint64
	// ClockError bounds the error of the latency, if two hosts' clocks have measured it.
	ClockError time.Duration
	// Doubts tell why frames may be missing by no fault of the device, beyond those counts.
	Doubts []string
}

// Missing counts the frames that have left and not arrived.
func (f *FlowResult) Missing() uint64 { return f.Lost(f.Sent) }

// HostDropped counts those of them that the receiving host may have dropped.
func (f *FlowResult) HostDropped() uint64 {
	missing := f.Missing()
	return min(missing-min(f.Gaps(), missing), f.ReceiverDrops)
}

// PortResult is the pauses of one port. It is zero for a port of another machine.
type PortResult struct {
	// Problem is why a patient test cannot use the port just now, or "". A final result has none.
	Problem string
	// Received and Sent are named after the interface.
	Received, Sent report.Link
	// Unsigned is the data frames without a signature that came, from whomever.
	Unsigned Arrivals
	// Lead is how long before the test's start the port began to count. Only a final result has it.
	Lead time.Duration
	// Lost is set if the port's host no longer answers. Its figures are then old, or missing.
	Lost bool
	// Slip is by how much the port's pauses differed from those of the test. Only a final result has it.
	Slip pacer.Slip
	// Doubts tell where the tester fell short on this port, such as by a lapse.
	Doubts []string
}

// HostResult is another machine. Its clock was ahead by ClockOffset, to within ClockError.
type HostResult struct {
	Name, Version           string
	ClockOffset, ClockError time.Duration
}

func newResult(test *Test) *Result {
	return &Result{Flows: make([]FlowResult, len(test.Flows)), PauseFlows: make([]PauseFlowResult, len(test.PauseFlows)), Ports: make([]PortResult, len(test.Ports))}
}

// Add takes in what another machine has measured of the same test, by the same clock.
func (r *Result) Add(other *Result) {
	for i := range min(len(r.Flows), len(other.Flows)) {
		f, o := &r.Flows[i], &other.Flows[i]
		f.Add(&o.Figures)
		f.Arrivals = slices.Concat(f.Arrivals, o.Arrivals)
		f.Sent, f.SentBytes, f.Active, f.NotOffered = f.Sent+o.Sent, f.SentBytes+o.SentBytes, f.Active+o.Active, f.NotOffered+o.NotOffered
		f.State, f.Delayed = max(f.State, o.State), f.Delayed+o.Delayed
		f.Misrouted, f.ReceiverDrops, f.Doubts = f.Misrouted+o.Misrouted, f.ReceiverDrops+o.ReceiverDrops, slices.Concat(f.Doubts, o.Doubts)
	}
	for i := range min(len(r.PauseFlows), len(other.PauseFlows)) {
		r.PauseFlows[i] = cmp.Or(r.PauseFlows[i], other.PauseFlows[i])
	}
	for i := range min(len(r.Ports), len(other.Ports)) {
		if other.Ports[i].Sent.Name != "" {
			r.Ports[i] = other.Ports[i]
		}
	}
	if other.Until.Before(r.Until) {
		r.Until = other.Until
	}
	r.StartedAt, r.Pausing = cmp.Or(r.StartedAt, other.StartedAt), r.Pausing || other.Pausing
	r.Timeline.add(&other.Timeline)
	r.Stalls.Add(other.Stalls)
	r.Doubts, r.Advice, r.Warnings = slices.Concat(r.Doubts, other.Doubts), slices.Concat(r.Advice, other.Advice), slices.Concat(r.Warnings, other.Warnings)
}
