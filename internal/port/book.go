package port

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/driver"
	"github.com/pfcd/pfcd/internal/dcb/event"
	"github.com/pfcd/pfcd/internal/dcb/flows"
	"github.com/pfcd/pfcd/internal/dcb/rdma"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/snapshot"
	"github.com/pfcd/pfcd/ledger"
)

// Accounting says how a port's frames become figures.
type Accounting struct {
	// Speed is 0 to follow the link's.
	Speed frame.Speed
	// Limit and RoundTrip are those of ledger.Config.
	Limit, RoundTrip frame.Duration
	Classifier       frame.Classifier
	Timestamps       host.Timestamps
	// Storm is 0 for the default of [Accounting.StormLength].
	Storm time.Duration
	// Deep is for test frames whose signatures lie beyond [flows.HeadLen].
	Deep bool
}

// Ledger returns the settings for a link of the given speed.
func (a *Accounting) Ledger(speed frame.Speed) ledger.Config {
	return ledger.Config{Speed: speed, Limit: a.Limit, RoundTrip: a.RoundTrip}
}

// Observer is shown each frame of a book's window, in order, with its time counted
// from the window's start. It must be quick.
type Observer func(port string, e event.Event)

// BookConfig describes a [Book].
type BookConfig struct {
	Accounting
	Window *Window
	// Pausing is set if the job itself sends pauses, and FollowsFlows if it needs the flow ledger.
	Pausing, FollowsFlows bool
	// The rest may be nil. Owns tells the frames that the job has sent from others.
	Owns     func(*event.Event) bool
	FlowName func(flows.Key) string
	Observer Observer
	Recorder *Recorder
	Listener Listener
	// LogsEvents is set if the listener sees to a line in the log for each.
	LogsEvents bool
}

// Book holds a port's ledgers for one window. It belongs to the port's lock.
type Book struct {
	BookConfig
	port      *Port
	config    ledger.Config
	recording *recording
	// stormFeed is nil unless the frames around storms are recorded, and then it alone gets them.
	stormFeed *stormFeed

	// sent and received are nil until the window opens.
	sent, received *ledger.Ledger
	flows          flows.Ledger
	witness        witness
	incidents      incidents
	// audited holds the sent timers whose lapses are counted elsewhere.
	audited frame.Priorities
	// The port's counts when the window opened.
	dropsBefore, changesBefore uint64
	nicBefore                  driver.Reading
	roceBefore                 rdma.Counts
	transmittedBefore          transmitted
	// lldpBefore is from when the book was made, since DCBX comes before the window.
	lldpBefore snapshot.LLDPCounts

	// firstSent is when the port first sent a frame, or 0.
	firstSent time.Duration
	// stamped counts the frames received, by whether the NIC timed them.
	stamped    struct{ hardware, software uint64 }
	finalDrops uint64
	// sampled is the sampler's latest, or nil.
	sampled atomic.Pointer[snapshot.Port]
}

// OpenBook begins to feed a book, at the speed that the link has for the job. Close
// must follow, also after an error.
func (p *Port) OpenBook(config BookConfig, speed frame.Speed) (*Book, error) {
	b := &Book{BookConfig: config, port: p, config: config.Ledger(speed), lldpBefore: p.Agent.Status().LLDPCounts}
	b.flows.Name = config.FlowName
	if b.Recorder != nil {
		b.recording, b.stormFeed = b.Recorder.addPort(b), b.Recorder.feed()
	}
	p.mu.Lock()
	p.books = append(p.books, b)
	p.mu.Unlock()
	return b, p.fit()
}

// Close ends the feeding, and the port's part of a recording.
func (b *Book) Close() {
	p := b.port
	p.mu.Lock()
	p.books = slices.DeleteFunc(p.books, func(other *Book) bool { return other == b })
	b.endIncidents()
	p.mu.Unlock()
	if end := b.Window.End(); b.recording != nil && end != host.Never {
		b.recording.finish(min(b.Window.Start(), end), end, b.finalDrops)
	}
	_ = p.fit() // whoever demands more of the capture was told when it came
}

// Zero takes the port's counts, just before the window opens.
func (b *Book) Zero() {
	p, sent := b.port, transmitted{}
	counts := p.readNIC(p.host.Now())
	roce := p.readRoCE()
	if b.Owns != nil {
		sent = p.transmitted()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	b.nicBefore, b.transmittedBefore = counts.Reading, sent
	b.roceBefore = *roce
	b.sampleStorms(counts)
	b.dropsBefore, b.changesBefore = p.drops(), p.changes.Load()
}

// SetSpeed applies to the frames that follow.
func (b *Book) SetSpeed(speed frame.Speed) {
	b.port.mu.Lock()
	defer b.port.mu.Unlock()
	b.setSpeed(speed)
}

func (b *Book) setSpeed(speed frame.Speed) {
	config := b.Ledger(speed)
	if b.config = config; b.sent != nil {
		b.received.SetConfig(config)
		config.IgnoreLapses = b.audited
		b.sent.SetConfig(config)
		b.track()
	}
}

func (b *Book) open() {
	if b.sent == nil {
		start := frame.At(b.Window.Start())
		b.sent, b.received = ledger.New(b.config, start), ledger.New(b.config, start)
		b.setSpeed(b.config.Speed)
	}
}

func (b *Book) enter(e *event.Event, foreignXON frame.Priorities) {
	if b.Owns != nil && e.Outgoing {
		b.witness.see(e, b, foreignXON)
	}
	if !b.Window.covers(e.At) || b.config.Speed == 0 {
		return
	}
	b.open()
	switch {
	case e.Outgoing:
		b.firstSent = cmp.Or(b.firstSent, e.At)
	case e.HardwareTime:
		b.stamped.hardware++
	default:
		b.stamped.software++
	}
	timing := e.Enter(b.sent, b.received, &b.Classifier)
	if e.IsControl || timing == ledger.Late {
		b.note(e, timing)
	}
	if b.FollowsFlows && e.IsProbe && !e.Outgoing {
		b.flows.Arrived(&e.Signature, e.Arrival(&b.Classifier, b.port.wall.UnixNano(e.At)))
	}
	if b.Observer != nil {
		shown := *e
		shown.At, shown.Followers = e.At-b.Window.Start(), 0
		for range 1 + int(e.Followers) {
			b.Observer(b.port.Name, shown)
			shown.Sequence++
		}
	}
}

// Snapshot returns the figures so far. It never waits for a NIC: where that has
// counters, the figures are the sampler's latest.
func (b *Book) Snapshot() snapshot.Port {
	if s := b.sampled.Load(); s != nil && b.port.facts.Load().Driver.HasCounters() {
		return *s
	}
	fresh := b.take(b.port.host.Now()-maxStaleness, livePatience, b.port.lastCounts())
	// The sampler's first may be older, and the next reader would see a count step back.
	if s := b.sampled.Load(); s != nil && b.port.facts.Load().Driver.HasCounters() {
		return *s
	}
	return fresh
}

// Final returns the figures of a window that has closed.
func (b *Book) Final() snapshot.Port {
	b.port.readRoCE()
	s := b.take(b.Window.End(), finalPatience, b.port.readNIC(min(b.Window.End()+b.port.Facts().Driver.CounterLag, b.port.host.Now())))
	b.finalDrops = s.RingDrops
	b.Recorder.endStorm()
	return s
}

func (b *Book) take(upTo, patience time.Duration, counts *nicCounts) (s snapshot.Port) {
	b.port.readUpTo(upTo, patience, func() { b.fill(&s, counts) })
	return s
}

func (b *Book) fill(s *snapshot.Port, counts *nicCounts) {
	link := b.port.Link()
	s.Name, s.Up, s.HalfDuplex, s.Speed = b.port.Name, link.Problem() == nil, link.HalfDuplex, b.config.Speed
	if problem := link.Problem(); problem != nil {
		s.Problem = problem.Error()
	} else if s.Speed == 0 {
		s.Problem = s.Name + " does not tell its speed, so nothing is counted; state it in the config"
	}
	s.Classifier, s.DCBX = b.Classifier, *b.port.Agent.Status()
	s.DCBX.LLDPCounts = s.DCBX.Since(b.lldpBefore)
	s.Sent.Config, s.Received.Config = b.config, b.config
	for _, pauses := range []*snapshot.Pauses{&s.Sent, &s.Received} {
		pauses.Source, pauses.DataSource, pauses.Clock, pauses.DataClock = snapshot.SourceSocket, snapshot.SourceSocket, snapshot.ClockSoftware, snapshot.ClockSoftware
	}
	// The kernel falls back without a word, so only the frames can tell.
	if b.stamped.hardware > 0 && b.stamped.software == 0 {
		s.Received.Clock, s.Sent.DataClock = snapshot.ClockHardware, snapshot.ClockHardware
	}
	until := min(b.port.horizon, b.Window.End())
	if until < b.Window.Start() {
		return
	}
	b.open()
	advance := (*ledger.Ledger).Advance
	if until == b.Window.End() {
		advance = (*ledger.Ledger).Close
	}
	advance(b.sent, frame.At(until))
	advance(b.received, frame.At(until))
	s.Sent.Snapshot, s.Received.Snapshot = b.sent.Snapshot(), b.received.Snapshot()
	b.addNIC(s, counts)
	b.addStorms(s, counts, until == b.Window.End())
	s.RoCE = b.port.lastRoCE().Since(&b.roceBefore)
	s.Cuts, s.Flows = b.witness.cuts.Lapses, b.flows.Snapshot()
	if b.firstSent != 0 {
		s.FirstSentAt = time.Unix(0, b.port.wall.UnixNano(b.firstSent))
	}
	s.RingDrops, s.LinkChanges = b.port.drops()-b.dropsBefore, b.port.changes.Load()-b.changesBefore
}
