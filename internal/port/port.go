// Package port owns a host's ports while jobs use them: each one's capture, its
// ledgers, its NIC's counters, and what its jobs have to share.
//
// A port has one capture ring, whose frames a goroutine enters in the book of every
// job on that port. Timed threads never take a port's lock.
package port

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"go.uber.org/zap"

	"github.com/pfcd/pfcd/internal/dcb/driver"
	"github.com/pfcd/pfcd/internal/dcb/event"
	"github.com/pfcd/pfcd/internal/dcb/flows"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/port/agent"
)

// MinSnapLen is the least that a recording keeps of a frame. That is every header of a frame with one tag.
const MinSnapLen = 96

// promiscuousDelay is for drivers that change the NIC's filter from a work queue.
const promiscuousDelay = 50 * time.Millisecond

// Port is an interface, by name, for as long as any job uses it. The device
// behind the name may come and go.
type Port struct {
	Name  string
	Agent *agent.Agent

	host    host.Host
	log     *zap.Logger
	capture host.Capture
	served  *host.Group
	// unsettled is the table's.
	unsettled host.Signal
	link      atomic.Pointer[host.Link]
	facts     atomic.Pointer[driver.Facts]
	changes   atomic.Uint64
	// unlogged counts the frames of guards that found a bypass log full.
	unlogged atomic.Uint64
	// readingSince is 0 unless the ring is being read.
	readingSince atomic.Int64
	boundAt      atomic.Int64
	counters     counters
	roce         roceCounters
	pausers      pausers

	// guarded counts the jobs that keep off an uplink. dependence is the last that
	// they were told of, and belongs to the follower of routes.
	guarded    atomic.Int32
	dependence host.Dependence
	// users and bound belong to the table's lock.
	users, bound int

	// fitting is held while the capture is set up, sampled or closed, which takes a while.
	fitting host.Lock
	snapLen int
	closed  bool

	// mu guards the reading of the ring and all that it feeds. Nothing slow happens under it.
	mu sync.Mutex
	accounts

	followersMu sync.Mutex
	followers   []host.Signal
}

func open(h host.Host, name string, ring host.CaptureConfig, log *zap.Logger, unsettled host.Signal) (*Port, error) {
	// Promiscuous, because the data that a pause should stop is rarely addressed to the tester.
	ring.SnapLen, ring.Promiscuous = flows.HeadLen, true
	capture, err := h.OpenCapture(ring)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	p := &Port{
		Name: name, host: h, log: log.With(zap.String("interface", name)), capture: capture, served: host.NewGroup(h),
		counters: counters{reading: host.NewLock(h)}, fitting: host.NewLock(h), snapLen: flows.HeadLen,
		roce: roceCounters{reading: host.NewLock(h)}, unsettled: unsettled,
		accounts: accounts{wall: h.NewWallClock(), sorter: event.NewSorter[event.Event](reorderDepth)},
	}
	p.link.Store(&host.Link{Name: name, Device: name})
	p.facts.Store(&driver.Facts{Driver: driver.Lookup("")})
	p.Agent = agent.New(h, p, p.log)
	p.served.Go(func() { capture.Serve(p.readTurn) })
	return p, nil
}

func (p *Port) close() {
	p.fitting.Lock()
	defer p.fitting.Unlock()
	p.closed = true
	p.capture.Interrupt()
	p.served.Wait()
	_ = p.capture.Close() // nothing is lost with it
}

// Link returns the link's present state, which the caller must not change.
func (p *Port) Link() *host.Link { return p.link.Load() }

// Inspect reads how the NIC is set up now.
func (p *Port) Inspect() *driver.Facts {
	if link := p.Link(); link.Index != 0 && !p.facts.Load().Driver.Virtual {
		p.facts.Store(p.host.Inspect(link))
	}
	return p.facts.Load()
}

// Facts returns how it was set up when that was last read.
func (p *Port) Facts() *driver.Facts { return p.facts.Load() }

// ReadyAt returns when a NIC that was just opened passes up the frames to any address.
func (p *Port) ReadyAt() time.Duration {
	if p.Link().Virtual {
		return 0
	}
	return time.Duration(p.boundAt.Load()) + promiscuousDelay
}

// drops counts the frames that the port's figures lack.
func (p *Port) drops() uint64 { return p.capture.Drops() + p.unlogged.Load() }

// follow takes in the link's present state, and tells the followers of a change.
func (p *Port) follow(link host.Link) error {
	if link == *p.Link() {
		return nil
	}
	replaced := link.Index != 0 && link.Index != p.bound
	if replaced {
		// If the device is gone again, another event will say so.
		if err := p.capture.Bind(link.Index); err != nil && !errors.Is(err, syscall.ENODEV) {
			return fmt.Errorf("%s: %w", p.Name, err)
		}
		p.boundAt.Store(int64(p.host.Now()))
		p.facts.Store(p.host.Inspect(&link))
	}
	p.bound = link.Index
	p.link.Store(&link)
	p.changes.Add(1)
	if replaced {
		p.refit()
	}
	p.notify()
	return nil
}

func (p *Port) notify() {
	p.followersMu.Lock()
	defer p.followersMu.Unlock()
	for _, follower := range p.followers {
		follower.Raise()
	}
}

// Subscribe raises the signal after each change of the link, until the returned
// function is called.
func (p *Port) Subscribe(changed host.Signal) (unsubscribe func()) {
	p.followersMu.Lock()
	defer p.followersMu.Unlock()
	p.followers = append(p.followers, changed)
	return func() {
		p.followersMu.Lock()
		defer p.followersMu.Unlock()
		p.followers = slices.DeleteFunc(p.followers, func(other host.Signal) bool { return other == changed })
	}
}

// WatchRoutes also tells the subscribers when the host comes to depend on the port,
// until the returned function is called.
func (p *Port) WatchRoutes() (stop func()) {
	p.guarded.Add(1)
	return func() { p.guarded.Add(-1) }
}

// fit does what the port's books ask of the capture. It copies only headers unless one
// records, and software timestamps go first, so that whoever asks for them can rely on them.
func (p *Port) fit() (err error) {
	p.fitting.Lock()
	defer p.fitting.Unlock()
	snapLen, stamps := flows.HeadLen, host.AnyTimestamps
	p.mu.Lock()
	for _, b := range p.books {
		snapLen = max(snapLen, b.snapLen())
		if b.Deep {
			snapLen = max(snapLen, flows.DeepLen)
		}
		if stamps != host.SoftwareTimestamps {
			stamps = cmp.Or(b.Timestamps, stamps)
		}
	}
	if p.sniffsWhole() {
		snapLen = MaxSnapLen
	}
	if len(p.books) == 0 {
		stamps = host.SoftwareTimestamps
	}
	p.mu.Unlock()
	if snapLen != p.snapLen {
		if err = p.capture.SetSnapLen(snapLen); err == nil {
			p.snapLen = snapLen
		}
	}
	return errors.Join(err, p.capture.SetTimestamps(p.Link(), stamps))
}

// refit is for a change that nobody waits to hear the outcome of.
func (p *Port) refit() {
	if err := p.fit(); err != nil {
		p.log.Warn("the kernel's timestamps are used", zap.Error(err))
	}
}
