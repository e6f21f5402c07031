package responder

import (
	"time"

	"github.com/pfcd/pfcd/frame"
)

// A run is frames of one flow that are handed over together, and cannot be called back.
// It holds what the flow sends in a set time at its own rate.
const (
	// Where this responder obeys pauses, a run adds to the frames in flight.
	obeyingRunTime = time.Microsecond
	obeyingRun     = 4
	freeRunTime    = 32 * time.Microsecond
	// A host keeps up frame by frame with a flow whose runs would be shorter than this.
	shortestFreeRun = 8
)

// Obeys reports whether pauses stop a flow here.
func (r *Responder) Obeys(i int) bool {
	return r.config.Honor&frame.SetOf(r.flows[i].Priority, frame.Link) != 0
}

// Rate returns the most that a flow sends, given the line and the caps.
func (r *Responder) Rate(i int) frame.Speed {
	f, speed := &r.flows[i], r.config.Speed
	rate := min(f.RateAt(speed), speed)
	for _, c := range r.config.Caps {
		if c.Priorities.Has(f.Priority) {
			rate = min(rate, c.RateAt(speed))
		}
	}
	return rate
}

func (r *Responder) fitRuns() {
	for i := range r.flows {
		r.fitRun(i)
	}
}

func (r *Responder) fitRun(i int) {
	f := &r.flows[i]
	if f.run = 1; f.Queued {
		return
	}
	perSecond := float64(r.Rate(i)) / f.meanBits()
	if r.Obeys(i) {
		f.run = min(max(int(perSecond*obeyingRunTime.Seconds()), 1), obeyingRun)
	} else if run := int(perSecond * freeRunTime.Seconds()); run >= shortestFreeRun {
		f.run = run
	}
}

// Run returns how many frames the flow that [Responder.Next] chose may send at once.
func (r *Responder) Run(i int) int {
	f := &r.flows[i]
	run := f.run
	if f.paidFor > 0 {
		run = min(run, f.paidFor)
	} else if f.Burst > 0 {
		run = min(run, f.burstFrames)
	}
	sent := f.SinceRewind()
	if f.Count > 0 {
		run = int(min(uint64(run), f.Count-sent))
	}
	if burst := f.Bursts.Frames; burst > 0 {
		run = int(min(uint64(run), burst-sent%burst))
	}
	return run
}
