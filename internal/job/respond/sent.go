package respond

import (
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/snapshot"
)

// Sent is what one flow has done on one port.
type Sent struct {
	ID uint16
	// Frames and Bytes were handed to the kernel. Bytes includes each frame's FCS.
	Frames, Bytes uint64
	State         responder.State
	// Active is for how long the flow has been running, paused or not.
	Active time.Duration
	// LastRan is when a flow that is not running last was, from the start of the run.
	LastRan time.Duration
	// Offered is the rate that it asks for now.
	Offered frame.Speed
	// NotOffered counts the frames that its rate and the pauses allowed, and that this host was too late
	// for. Those that a full line or a cap left no room for are not among them. A flow with a count
	// sends such frames later, so they are only Delayed once it has reached that count.
	NotOffered, Delayed uint64
}

// Ended reports whether the flow will send no more.
func (s *Sent) Ended() bool { return s.State == responder.Ended }

// SentFlows returns the figures of the flows that a port of a job sends, in the job's order. It is
// nil for a port of another kind of job.
func SentFlows(port *snapshot.Port) []Sent {
	if f, ok := port.Work.(*figures); ok {
		return f.flows
	}
	return nil
}

// sent takes the time since the start of the run.
func (c *counts) sent(flows []Flow, speed frame.Speed, elapsed time.Duration) []Sent {
	// The host can have cost the flows only as much as the line would have carried while it was unused.
	var forfeitedBits float64
	for i := range flows {
		forfeitedBits += c.progress[i].Forfeited * 8 * (flows[i].MeanSize() + frame.Overhead)
	}
	blame := min(c.unused.Seconds()*float64(speed)/max(forfeitedBits, 1), 1)
	all := make([]Sent, len(flows))
	for i := range flows {
		f, p := &flows[i], &c.progress[i]
		s := Sent{ID: f.ID, Frames: p.Frames, Bytes: p.Bytes, State: p.State, Active: p.Active, Offered: p.Offered, NotOffered: uint64(p.Forfeited * blame)}
		if p.State == responder.Running {
			s.Active += max(c.start+elapsed-p.Since, 0)
		} else {
			s.LastRan = max(p.Since-c.start, 0)
		}
		if p.Offered == 0 {
			s.Offered = f.RateAt(speed)
		}
		if left := f.Count - p.SinceRewind(); f.Count > 0 && s.NotOffered > left {
			s.NotOffered, s.Delayed = left, s.NotOffered-left
		}
		all[i] = s
	}
	return all
}
