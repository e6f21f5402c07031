package testbed

import (
	"sync/atomic"
	"time"

	"github.com/pfcd/pfcd/internal/dcb/event"
)

// Arrivals is the frames of one kind that came to one port, duplicates too. Only a steered test has them.
type Arrivals struct {
	Port          int
	Frames, Bytes uint64
	// First and Last are from the test's start.
	First, Last time.Duration
}

// arrivalCount is written by a port's observer, and read by anyone.
type arrivalCount struct {
	frames, bytes atomic.Uint64
	first, last   atomic.Int64
}

// countArrival keeps the frames without a signature after those of the flows.
func (o *observer) countArrival(e *event.Event) {
	if o.arrivals == nil || e.Outgoing || e.IsControl {
		return
	}
	place, ours := len(o.arrivals)-1, true
	if e.IsProbe {
		place, ours = o.run.test.flowOf(e.Key(0))
	}
	if !ours {
		return
	}
	count, at := &o.arrivals[place], int64(e.At-watchLead)
	if count.frames.Load() == 0 {
		count.first.Store(at)
	}
	count.last.Store(at)
	count.bytes.Add(uint64(e.Size))
	count.frames.Add(1)
}

func newArrivalCounts(test *Test) []arrivalCount {
	if !test.Steered {
		return nil
	}
	return make([]arrivalCount, len(test.Flows)+1)
}

func (o *observer) addArrivals(result *Result) {
	for i := range o.arrivals {
		count := &o.arrivals[i]
		a := Arrivals{o.port, count.frames.Load(), count.bytes.Load(), time.Duration(count.first.Load()), time.Duration(count.last.Load())}
		if i == len(result.Flows) {
			result.Ports[o.port].Unsigned = a
		} else if a.Frames > 0 {
			result.Flows[i].Arrivals = append(result.Flows[i].Arrivals, a)
		}
	}
}
