package translate

import (
	"encoding/binary"
	"math"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/flows"
	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/dcb/template"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/job/send"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
)

// source is a flow of the config, as it was read.
type source struct {
	*node
	timing
	name    string
	packet  packet
	queue   pattern
	payload payload
	sizes   template.Sizes
	metrics Metrics
	// perPort is set if an arrival is expected at each receiving port.
	perPort bool
	// signs is false where the config wants its payload whole, and no metrics.
	signs bool
}

// part is the frames of a flow that take one route and one queue. It is one flow of the test.
type part struct {
	*route
	share
	// turn is its place among the parts that its port sends, of which there are turns.
	turn, turns int
}

func (t *translator) readFlow(n *node) {
	s := &source{node: n, name: t.name(n), timing: readTiming(n), payload: readPayload(n.child("payload"))}
	directions := t.readRoutes(n.child("tx_rx"))
	s.packet, s.queue = readPacket(n)
	s.readMetrics(n.child("metrics"))
	s.signs = s.metrics.Enable || !n.has("payload")
	least := frame.FCSLen
	for i := range s.packet {
		least += s.packet[i].length()
	}
	s.sizes = readSizes(n.child("size"), max(least, frame.MinSize))
	// A device that was refused may be on no port.
	if len(n.reasons) > 0 && (n.failed || len(t.Ports) == 0) {
		return
	}
	for _, routes := range directions {
		t.addDirection(s, routes, len(directions) > 1)
	}
}

func (s *source) readMetrics(n *node) {
	latency, ratio := n.child("latency"), n.child("rx_tx_ratio")
	s.metrics = Metrics{
		Enable: n.flag("enable", false), Loss: n.flag("loss", false), Timestamps: n.flag("timestamps", false),
		Latency: latency.flag("enable", false),
	}
	latency.enum("mode", "") // software timestamps do not tell the two apart
	s.perPort, s.metrics.RxPerTx = ratio.choice("value", "rx_count") == "rx_count", ratio.real("value", 1, 1e-6, math.MaxUint16)
	n.child("predefined_metric_tags").mustBeOff("rx_name")
}

func (t *translator) addDirection(s *source, routes []route, hasTwin bool) {
	every := commonPeriod(uint64(len(routes)), s.queue.period(), respond.MaxFlows)
	if t.parts += int(every); t.parts > respond.MaxFlows {
		t.full = true
		s.refuse("", "a config has at most %d flows, where each pair of ends and each pfc_queue of a flow counts as one", respond.MaxFlows)
		return
	}
	row, parts, turns := Flow{Name: s.name, Metrics: s.metrics}, make([]part, every), map[int]int{}
	for i := range parts {
		r := &routes[i%len(routes)]
		parts[i] = part{route: r, share: share{every, uint64(i)}, turn: turns[r.tx]}
		turns[r.tx]++
		row.Tx = appendNew(row.Tx, r.tx)
		for _, rx := range r.rx {
			row.Rx = appendNew(row.Rx, rx)
		}
	}
	if s.perPort {
		row.Metrics.RxPerTx = float64(max(len(row.Rx), 1))
	}
	label := ""
	if every == 1 && !hasTwin && utf8.RuneCountInString(s.name) <= respond.MaxNameLen {
		label = s.name
	}
	for i := 0; i < len(parts) && !s.failed && !t.full; i++ {
		parts[i].turns = turns[parts[i].tx]
		t.addPart(s, &parts[i], &row, label)
	}
	t.Flows = append(t.Flows, row)
}

func (t *translator) addPart(s *source, p *part, row *Flow, label string) {
	headers, awaitsGateway := t.headersFor(s.node, s.packet, p.route)
	l := headers.layOut(p.share)
	payloadAt := len(l.Head)
	if !t.fits(s, l, p.tx) {
		return
	}
	f, pps, sends := t.schedule(s, p)
	if f.Name = label; !sends {
		return
	}
	if l.isControl() {
		l.fill(s.payload, payloadAt, s.sizes)
		t.addPauses(s, p, l, &f, pps, row)
		return
	}
	if headers[0].isPause() {
		s.warn("packet", "with another ether_type than 0x8808 these are data frames: they have no signature, and a pause of queue 0 stops them")
	}
	if !s.signs || headers[0].isPause() || !t.sign(s, l) {
		row.Unsigned = true
	}
	l.fill(s.payload, payloadAt, s.sizes)
	if !t.spend(s.node, flowWeight+l.weight()+sizeWeight*(len(s.sizes.List)+len(t.Ports))) {
		return
	}
	if awaitsGateway {
		t.gateways = append(t.gateways, gatewayUse{s.name, len(t.Test.Flows), p.from.device, p.from.address})
	}
	f.Stack, f.Frame.Tagged, f.Priority = &l.Stack, l.first().Tagged, frame.Priority(s.queue.At(p.first).Low%frame.NumPriorities)
	rx := p.rx
	if len(rx) == 0 {
		for port := range t.Ports {
			rx = append(rx, (p.tx+1+port)%len(t.Ports))
		}
	}
	row.Data, t.Test.Flows = append(row.Data, len(t.Test.Flows)), append(t.Test.Flows, testbed.Flow{From: p.tx, To: rx[0], AlsoTo: rx[1:], Flow: f})
}

// fits refuses sizes that are too small for the headers, or too large for the port.
func (t *translator) fits(s *source, l *layout, port int) bool {
	overhead, link := frame.HeaderLen+frame.FCSLen, t.links[port]
	// Linux lets a frame exceed the MTU only by a tag of this type.
	if binary.BigEndian.Uint16(l.Head[frame.HeaderLen-2:]) == frame.TypeVLAN {
		overhead += frame.TagLen
	}
	if needs := len(l.Head) + frame.FCSLen; needs > s.sizes.Least {
		s.refuse("size", "%d bytes are too few for the headers and the FCS; use %d or more", s.sizes.Least, needs)
	} else if mtu := s.sizes.Most - overhead; link.MTU > 0 && mtu > link.MTU {
		s.refuse("size", "%d bytes do not fit the MTU of %s, which is %d; use %d or less, or run: ip link set %s mtu %d",
			s.sizes.Most, link.Interface, link.MTU, link.MTU+overhead, link.Interface, mtu)
	}
	return !s.failed
}

func (t *translator) sign(s *source, l *layout) bool {
	const outcome = "so it is sent without one: its arrivals are counted by port, and it has no latency"
	ok, needs := l.sign(s.sizes, t.buffer)
	if needs > 0 {
		s.warn("size", "%d bytes leave no room for the signature, %s; use %d or more", s.sizes.Least, outcome, needs)
	} else if !ok {
		s.warn("packet", "a receiver would not find a signature after these headers, which must end within %d bytes and not be ICMP, %s",
			flows.DeepLen-flows.SteppingLen-len(flows.Marker), outcome)
	}
	return ok
}

// schedule returns a flow with a part's sizes, rate and times, and the frames a second of all of
// its port's parts. A part sends nothing if the flow's count ends before its turn.
func (t *translator) schedule(s *source, p *part) (f respond.Flow, pps float64, sends bool) {
	speed, turn, turns := t.speedOf(p.tx), uint64(p.turn), uint64(p.turns)
	rate, pps := s.rate(s.sizes.Mean(), speed)
	f.SetRate(s.divide(rate, p.turns))
	if f.Size = s.sizes.Most; s.sizes.Mixed() {
		f.Sizes = s.sizes
	}
	f.Start, f.Duration, f.Count = s.delay.beyond(0, speed), s.length, (s.count+turns-1-turn)/turns
	if f.Start == 0 {
		t.load[p.tx] += float64(f.RateAt(speed))
	}
	if gap := s.burstGap.beyond(s.gap, speed); gap > 0 {
		f.Bursts = responder.Bursts{Frames: s.burst / turns, Gap: gap}
		if s.burst%turns != 0 {
			s.refuse("duration.burst.packets", "must be a multiple of %d, the pairs of ends and queues that the port serves in turn", turns)
		}
	}
	var wait time.Duration
	if pps > 0 {
		wait = seconds(min(float64(turn)/pps, (value.MaxTime.Std() - f.Start).Seconds()))
	}
	if f.Start += wait; s.length > 0 {
		f.Duration -= wait
	}
	return f, pps, !s.failed && (s.count == 0 || f.Count > 0) && (s.length == 0 || f.Duration > 0)
}

// addPauses spells out the frames of a flow of MAC Control, which no pause may hold back.
func (t *translator) addPauses(s *source, p *part, l *layout, f *respond.Flow, pps float64, row *Flow) {
	period := l.period
	if s.sizes.Mixed() {
		period = commonPeriod(period, s.sizes.Period(), send.MaxStreamFrames)
	}
	switch {
	case p.betweenDevices || p.every > 1:
		s.refuse("packet", "MAC Control frames go between ports, and take no queue")
	case pps == 0:
		s.refuse("rate.percentage", needsSpeed)
	case period > send.MaxStreamFrames:
		s.refuse("packet", "the patterns and sizes of a pause flow must repeat within %d frames", send.MaxStreamFrames)
	case len(t.Test.PauseFlows) == testbed.MaxPauseFlows:
		s.refuse("", "a config has at most %d pause flows", testbed.MaxPauseFlows)
	}
	if s.failed || !t.spend(s.node, flowWeight+int(period)*(sizeWeight+byteWeight*s.sizes.Most)) {
		return
	}
	stream, frames := send.Stream{PPS: pps, Count: f.Count, Duration: f.Duration, Bursts: f.Bursts}, l.Template(s.sizes, 0, 0)
	for n := range period {
		stream.Frames = append(stream.Frames, slices.Clone(t.buffer.Frames(&frames, n, 1, 0)[0]))
	}
	if err := stream.Check(); err != nil {
		s.refuse("", "%v", err)
		return
	}
	if speed := t.speedOf(p.tx); speed > 0 && stream.RateAt(speed) > pps*rounding {
		s.warn("rate", "this flow is a hold, which pfcd refreshes %.0f times a second and not %.0f, so that it does not lapse; fixed_packets keeps the rate",
			stream.RateAt(speed), pps)
	}
	row.Pauses = append(row.Pauses, len(t.Test.PauseFlows))
	t.Test.PauseFlows = append(t.Test.PauseFlows, testbed.PauseFlow{Name: f.Name, Port: p.tx, Start: f.Start, Stream: stream})
}
