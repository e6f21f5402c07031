package testbed

import (
	"sync/atomic"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/event"
)

// maxEvents bounds the memory of one port's events.
const maxEvents = 4 << 20

// departures counts the frames of a flow that were seen to leave.
type departures struct{ frames, bytes atomic.Uint64 }

// observer sees the frames of one port, from one goroutine at a time. Its times are from the
// start of the watch.
type observer struct {
	run   *localRun
	port  int
	speed frame.Speed

	events   []event.Event
	full     bool
	timeline Timeline
	arrivals []arrivalCount
	// pauses holds each timer's latest, of those received and those sent.
	pauses [2][frame.NumTimers]struct{ from, until time.Duration }
}

func (o *observer) observe(e *event.Event) {
	o.countArrival(e)
	switch {
	case e.IsProbe:
		o.observeFlow(e)
	case e.IsControl && e.Fault == frame.Valid:
		for p := range e.Control.Vector.All() {
			o.pause(e.Outgoing, p, e.At, o.speed.PauseTime(e.Control.Quanta[p]).Std())
		}
	}
	switch {
	case !o.run.test.KeepsEvents:
	case len(o.events) < maxEvents:
		o.events = append(o.events, *e)
	default:
		o.full = true
	}
}

func (o *observer) observeFlow(e *event.Event) {
	r := o.run
	i, ours := r.test.flowOf(e.Key(0))
	switch {
	case !ours:
	case e.Outgoing && r.test.Flows[i].From == o.port:
		r.left[i].frames.Add(1)
		r.left[i].bytes.Add(uint64(e.Size))
		o.timeline.addFrame(i, e.At-watchLead, &FlowBin{SentFrames: 1, SentBytes: uint64(e.Size)})
	case !e.Outgoing && r.test.Flows[i].goesTo(o.port):
		latency := e.Age(r.start.UnixNano() + int64(e.At-watchLead))
		o.timeline.addFrame(i, e.At-watchLead, &FlowBin{Frames: 1, Bytes: uint64(e.Size), LatencySum: latency, LatencyMax: latency})
	}
}

// pause enters a timer's last pause, as far as it has run, and begins the next.
func (o *observer) pause(sent bool, timer frame.Priority, at, length time.Duration) {
	last := &o.pauses[0][timer]
	if sent {
		last = &o.pauses[1][timer]
	}
	o.timeline.addPause(PauseLane{Port: o.port, Sent: sent, Timer: timer}, last.from-watchLead, min(last.until, at)-watchLead)
	last.from, last.until = at, at+length
}

// finish returns the timeline of a watch that has ended, and that began so much after its time.
func (o *observer) finish(end, late time.Duration) *Timeline {
	for p := range frame.AllTimers.All() {
		o.pause(false, p, end, 0)
		o.pause(true, p, end, 0)
	}
	for flow := range o.timeline.Flows {
		o.timeline.ShiftLatency(flow, late)
	}
	return &o.timeline
}
