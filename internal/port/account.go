package port

import (
	"context"
	"slices"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/event"
	"github.com/pfcd/pfcd/internal/dcb/flows"
	"github.com/pfcd/pfcd/internal/host"
)

const (
	// reorderSlack is how long a frame may take from its timestamp to the ring.
	reorderSlack = 5 * time.Millisecond
	// reorderDepth is the frames of that time, at 1.6 million a second.
	reorderDepth = 8192
	// framesPerTurn bounds how long the reader holds the port's lock.
	framesPerTurn = 16 << 10
	// A live snapshot is at most maxStaleness behind, unless the kernel keeps a
	// block for longer than livePatience.
	maxStaleness  = 30 * time.Millisecond
	livePatience  = 50 * time.Millisecond
	finalPatience = 2 * time.Second
)

// The directions, as indexes.
const (
	sent = iota
	received
)

// accounts is the state with which a port turns frames into figures.
type accounts struct {
	books    []*Book
	meters   []*Meter
	sniffers []*Sniffer
	bypasses []*BypassLog
	wall     host.WallClock
	sorter   *event.Sorter[event.Event]
	packet   host.Packet
	// peer is the source of the last frame received, and so the address at which
	// a unicast PAUSE of ours would be obeyed.
	peer frame.MAC
	// latest is the newest timestamp read. Every event up to horizon is entered.
	latest, horizon time.Duration
	// controlSeenAt is when the socket last saw a control frame in each direction.
	controlSeenAt [2]time.Duration
	// The ring had dropped so many frames at that time.
	knownDrops   uint64
	dropsKnownAt time.Duration
	// segment is room for one frame of a super-frame.
	segment []byte
}

// readTurn reports whether the ring holds more.
func (p *Port) readTurn() (more bool) {
	p.capture.Sync()
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.read()
}

// read enters what the ring holds, and reports whether it holds more.
func (p *Port) read() (more bool) {
	horizon := p.host.Now()
	p.readingSince.Store(int64(horizon))
	defer p.readingSince.Store(0)
	p.wall.Sync()
	p.noteDrops()
	link := p.Link()
	frames := 0
	for ; frames < framesPerTurn && p.capture.Next(&p.packet); frames++ {
		p.take(&p.packet, link.MAC)
	}
	p.noteDrops()
	// A block that the kernel still fills may hold an XON.
	if more = frames == framesPerTurn; more || p.capture.Pending() {
		horizon = min(horizon, p.latest)
	}
	horizon -= reorderSlack
	for _, log := range p.bypasses {
		horizon = min(horizon, log.completeUntil())
	}
	p.horizon = max(p.horizon, horizon)
	for e := p.sorter.Pop(p.horizon); e != nil; e = p.sorter.Pop(p.horizon) {
		p.enterAfterBypassed(e)
	}
	p.enterBypassed(p.horizon)
	for _, b := range p.books {
		b.look()
		b.advanceReel()
	}
	return more
}

// noteDrops tells the flow ledgers when the ring has dropped frames, so that those are not
// taken for the device's loss.
func (p *Port) noteDrops() {
	if !slices.ContainsFunc(p.books, func(b *Book) bool { return b.FollowsFlows }) {
		return
	}
	before := p.host.Now()
	if drops := p.capture.Drops(); drops != p.knownDrops {
		p.knownDrops = drops
		for _, b := range p.books {
			b.flows.Blind(p.wall.UnixNano(p.dropsKnownAt-reorderSlack), p.wall.UnixNano(p.host.Now()), p.wall.UnixNano(p.horizon))
		}
	}
	p.dropsKnownAt = before
}

func (p *Port) take(packet *host.Packet, own frame.MAC) {
	e := event.Event{At: p.wall.Monotonic(packet.Time), Outgoing: packet.Outgoing, HardwareTime: packet.HardwareTime}
	p.latest = max(p.latest, e.At)
	var f frame.Frame
	if !f.Parse(packet.Data) {
		p.record(&e, packet.Data, packet.Length)
		return
	}
	var run flows.Run
	run, e.IsProbe = e.ReadRun(&f, packet.Data, packet.Length)
	if packet.Outgoing {
		e.Decode(&f, run.Length, p.peer)
		e.Relayed = f.Src != own
	} else {
		e.Decode(&f, run.Length, own)
		p.peer = f.Src
	}
	if run.All() == 1 {
		p.record(&e, packet.Data, packet.Length)
	} else if !e.Outgoing && p.sniffsWhole() || slices.ContainsFunc(p.books, func(b *Book) bool { return b.snapLen() > 0 }) {
		for i := range run.All() {
			p.segment = run.AppendFrame(p.segment[:0], packet.Data, i)
			p.record(&e, p.segment, len(p.segment))
		}
	}
	e.Followers = uint16(run.Frames - 1)
	p.push(&e)
	if run.Tail > 0 {
		e.Size, e.Sequence, e.Followers = int32(frame.SizeOf(run.Tail)), e.Sequence+uint32(run.Frames), 0
		p.push(&e)
	}
}

func (p *Port) push(e *event.Event) {
	if p.sorter.Full() {
		p.enterAfterBypassed(p.sorter.Pop(host.Never))
	}
	p.sorter.Push(e.At, e)
}

func (p *Port) record(e *event.Event, data []byte, length int) {
	for _, s := range p.sniffers {
		s.see(e, data, length)
	}
	for _, b := range p.books {
		switch {
		case b.snapLen() == 0 || !b.Window.covers(e.At):
		case b.stormFeed != nil:
			b.stormFeed.packet(e, data, length)
		default:
			b.recording.packet(e, data, length)
		}
	}
}

func (p *Port) enterAfterBypassed(e *event.Event) {
	p.enterBypassed(e.At)
	p.enter(e)
}

func (p *Port) enter(e *event.Event) {
	var foreignXON frame.Priorities
	if e.IsControl && e.Outgoing {
		p.controlSeenAt[sent], foreignXON = e.At, p.pausers.foreign(e)
	} else if e.IsControl {
		p.controlSeenAt[received] = e.At
	}
	for _, b := range p.books {
		b.enter(e, foreignXON)
	}
	for _, m := range p.meters {
		m.enter(e)
	}
}

// enterBypassed enters the frames that went around the ring, oldest first.
func (p *Port) enterBypassed(until time.Duration) {
	for {
		var oldest *BypassLog
		at := until + 1
		for _, log := range p.bypasses {
			if next := log.nextTime(); next < at {
				oldest, at = log, next
			}
		}
		if oldest == nil {
			return
		}
		e, wire := oldest.take(p.peer)
		p.record(e, wire, len(wire))
		p.enter(e)
	}
}

// readUpTo waits, within patience, until every event up to the given time has
// been entered, and then calls f under the port's lock.
func (p *Port) readUpTo(at, patience time.Duration, f func()) {
	for giveUp := p.host.Now() + patience; ; host.Sleep(context.Background(), p.host, 2*time.Millisecond) {
		p.capture.Sync()
		p.mu.Lock()
		for more := true; more; {
			more = p.read() && p.horizon < at
		}
		done := p.horizon >= at || p.host.Now() > giveUp
		if done {
			f()
		}
		p.mu.Unlock()
		if done {
			return
		}
	}
}
