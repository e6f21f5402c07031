package otg

import (
	"cmp"
	"slices"
	"time"

	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/otg/translate"
	"github.com/pfcd/pfcd/internal/testbed"
)

// figures is what has become of one of the config's flows in some span of time.
type figures struct {
	sent, sentBytes, received, receivedBytes uint64
	// duplicates are among the received.
	duplicates uint64
	// unsent and late count the frames that this host left out or put off, and hostDrops those
	// that it may have dropped on their arrival.
	unsent, late, hostDrops, lapses uint64
	// timed counts the frames whose latencies add up to latencySum, in nanoseconds.
	timed      uint64
	latencySum float64

	longestLapse, minLatency, maxLatency time.Duration
	first, last                          time.Time
}

func (f *figures) counts() []*uint64 {
	return []*uint64{&f.sent, &f.sentBytes, &f.received, &f.receivedBytes, &f.duplicates, &f.unsent, &f.late, &f.hostDrops, &f.lapses, &f.timed}
}

func (f *figures) add(other figures) {
	if other.timed > 0 {
		if f.timed == 0 {
			f.minLatency, f.maxLatency = other.minLatency, other.maxLatency
		}
		f.minLatency, f.maxLatency = min(f.minLatency, other.minLatency), max(f.maxLatency, other.maxLatency)
	}
	if other.received > 0 {
		if f.received == 0 || other.first.Before(f.first) {
			f.first = other.first
		}
		if other.last.After(f.last) {
			f.last = other.last
		}
	}
	f.latencySum, f.longestLapse = f.latencySum+other.latencySum, max(f.longestLapse, other.longestLapse)
	own := f.counts()
	for i, count := range other.counts() {
		*own[i] += *count
	}
}

// subtract takes off an earlier reading. The extremes cannot be, and stay.
func (f *figures) subtract(earlier figures) {
	own := f.counts()
	for i, count := range earlier.counts() {
		*own[i] -= min(*count, *own[i])
	}
	f.latencySum -= earlier.latencySum
}

// flow keeps a flow's figures since it was last started, which may span several tests.
type flow struct {
	// state counts only while there is traffic.
	state responder.State
	// kept is from earlier tests and inTest from this one, of which cleared does not count.
	kept, inTest, cleared figures
	failure               string
	meter                 meter
	// told has what the client was last told of each kind of shortfall, and logged the kinds in the log.
	told   [numShortfalls]string
	logged [numShortfalls]bool
}

func (f *flow) total() figures {
	total, since := f.kept, f.inTest
	since.subtract(f.cleared)
	total.add(since)
	return total
}

func (f *flow) clear(now time.Duration) {
	*f = flow{state: f.state, inTest: f.inTest, cleared: f.inTest}
	f.meter.note(reading{at: now})
}

func (f *flow) closeTest() { f.kept, f.inTest, f.cleared = f.total(), figures{}, figures{} }

// refresh reads the traffic's figures.
func (s *session) refresh() {
	switch {
	case s.traffic == nil || s.bed.Err() != nil:
	case s.traffic.cutShort.Load():
		s.endTraffic()
	default:
		s.enter(s.traffic.run.Read())
	}
}

// The liveliest of a flow's parts gives it its state.
var liveliness = []responder.State{responder.Ended, responder.Stopped, responder.Pending, responder.Running}

func (s *session) enter(result *testbed.Result) {
	s.tellProblems(result)
	for i := range s.flows {
		f, planned := &s.flows[i], &s.plan.Flows[i]
		f.inTest, f.state = figures{}, responder.Ended
		enterState := func(state responder.State) {
			if slices.Index(liveliness, state) > slices.Index(liveliness, f.state) {
				f.state = state
			}
		}
		for _, part := range planned.Data {
			f.inTest.add(dataFigures(result, part, planned))
			enterState(result.Flows[part].State)
		}
		for _, part := range planned.Pauses {
			p := &result.PauseFlows[part]
			f.inTest.add(figures{sent: p.Sent, sentBytes: p.SentBytes, late: p.Missed, lapses: p.Lapses, longestLapse: p.LongestLapse})
			f.failure = cmp.Or(p.Failure, f.failure)
			enterState(p.State)
		}
	}
	s.shareUnsigned(result)
}

func listensOn(planned *translate.Flow, port int) bool {
	return len(planned.Rx) == 0 || slices.Contains(planned.Rx, port)
}

func dataFigures(result *testbed.Result, part int, planned *translate.Flow) figures {
	r := &result.Flows[part]
	f := figures{sent: r.Sent, sentBytes: r.SentBytes, unsent: r.NotOffered, late: r.Delayed, hostDrops: r.ReceiverDrops, duplicates: r.Frames - r.Received()}
	f.timed, f.latencySum, f.minLatency, f.maxLatency = r.Latency.Frames, r.Latency.Sum, r.Latency.Min, r.Latency.Max
	for _, a := range r.Arrivals {
		if listensOn(planned, a.Port) {
			f.add(arrivalFigures(result, a))
		}
		// The ports are read one after the other, so an arrival may be known before its departure.
		if arrived := a.Frames - min(f.duplicates, a.Frames); r.State == responder.Running && arrived > f.sent {
			f.sent, f.sentBytes = arrived, f.sentBytes+(arrived-f.sent)*(a.Bytes/a.Frames)
		}
	}
	return f
}

func arrivalFigures(result *testbed.Result, a testbed.Arrivals) figures {
	return figures{received: a.Frames, receivedBytes: a.Bytes, first: result.StartedAt.Add(a.First), last: result.StartedAt.Add(a.Last)}
}

// shareUnsigned gives each port's frames without a signature to the unsigned flows that go there,
// in proportion to what they have sent.
func (s *session) shareUnsigned(result *testbed.Result) {
	for port := range result.Ports {
		var (
			takers []*figures
			sent   uint64
		)
		for i := range s.flows {
			if f, planned := &s.flows[i].inTest, &s.plan.Flows[i]; planned.Unsigned && listensOn(planned, port) && f.sent > 0 {
				takers, sent = append(takers, f), sent+f.sent
			}
		}
		left := result.Ports[port].Unsigned
		for _, f := range takers {
			share, part := left, float64(f.sent)/float64(sent)
			share.Frames, share.Bytes = uint64(float64(left.Frames)*part+0.5), uint64(float64(left.Bytes)*part+0.5)
			left.Frames, left.Bytes, sent = left.Frames-share.Frames, left.Bytes-share.Bytes, sent-f.sent
			f.add(arrivalFigures(result, share))
		}
	}
}
