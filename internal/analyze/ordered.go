package analyze

import (
	"context"
	"math"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/event"
	"github.com/pfcd/pfcd/internal/dcb/roce"
	"github.com/pfcd/pfcd/internal/pcap/capture"
)

// ReorderDepth is how many frames a frame may be out of its place.
const ReorderDepth = 100_000

// seen is a frame of a capture, with its time from the window's start.
type seen struct {
	event.Event
	number uint64
	from   sender
	to     frame.MAC
	roce   roce.Packet
	// For the cross-port analysis, flow is an index of [crossFlows], route is
	// from [routeOf], and print identifies the frame's content.
	flow  uint16
	route uint32
	print uint64
}

// reducer fills in a frame from its record, or reports false to leave it out.
type reducer func(*capture.Record, *seen) bool

// ordered gives a capture's frames in the order of their timestamps.
type ordered struct {
	pass  *pass
	start int64
	// ports guards against a file that was replaced since the survey.
	ports  int
	reduce reducer
	// sorter is nil for a file that is in order.
	sorter *event.Sorter[seen]

	record     capture.Record
	frame      seen
	latest     time.Duration
	outOfOrder uint64
	ended      bool
	err        error
}

func openOrdered(ctx context.Context, in *Input, s *survey, options *Options, stage string, reduce reducer) (*ordered, error) {
	p, err := in.begin(ctx, options, s.file.Frames, stage)
	if err != nil {
		return nil, err
	}
	o := &ordered{pass: p, start: s.start, ports: len(s.ports), reduce: reduce, latest: math.MinInt64}
	if !s.inOrder {
		o.sorter = event.NewSorter[seen](int(min(s.file.Frames, ReorderDepth+1)))
	}
	return o, nil
}

func (o *ordered) close() { o.pass.Close() }

// next returns nil at the end, or after an error.
func (o *ordered) next() *seen {
	if o.sorter == nil {
		return o.read()
	}
	for !o.sorter.Full() && o.read() != nil {
		o.sorter.Push(o.frame.At, &o.frame)
	}
	f := o.sorter.Pop(math.MaxInt64)
	if f == nil {
		return nil
	}
	if f.At < o.latest {
		f.At = o.latest
		o.outOfOrder++
	}
	o.latest = f.At
	return f
}

func (o *ordered) read() *seen {
	for r := &o.record; !o.ended; {
		more, err := o.pass.next(r)
		if o.ended, o.err = !more, err; !more || !r.Usable || r.Interface.Index >= o.ports {
			continue
		}
		o.frame = seen{Event: event.Event{At: time.Duration(r.Time - o.start)}, number: r.Number, from: senderOf(r), to: r.Frame.Dst}
		if o.reduce(r, &o.frame) {
			return &o.frame
		}
	}
	return nil
}

// reducer decodes frames as a live port does, as far as the file tells who
// received them. Where it does not, any unicast PAUSE counts.
func (a *analysis) reducer() reducer {
	peers := make([]frame.MAC, len(a.ports))
	return func(r *capture.Record, f *seen) bool {
		port, receiver := r.Interface, r.Frame.Dst
		switch {
		case r.Direction == capture.Inbound && port.MAC != frame.MAC{}:
			receiver, peers[port.Index] = port.MAC, r.Frame.Src
		case r.Direction == capture.Outbound && port.Own:
			receiver = peers[port.Index]
		case receiver.IsGroup():
			receiver = frame.MAC{}
		}
		f.Decode(&r.Frame, r.Length, receiver)
		return true
	}
}
