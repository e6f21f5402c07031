package service

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/port"
	"github.com/pfcd/pfcd/internal/service/config"
)

// portEntry is an interface whose counters outlive its jobs and its monitor.
type portEntry struct {
	sources
	// shown is the copy of those that readers have. It is nil until the first refit.
	shown      *sources
	configured *job.Job
	// parts holds those of the running jobs that name the port.
	parts []*job.Job
	// reserved keeps the monitor open between open and settle.
	reserved bool
}

// portTable holds every port that the service watches or has watched.
type portTable struct {
	clock host.Clock
	ports *port.Table
	// listener is told of the events of every port.
	listener port.Listener
	// published is all that readers use. It is sorted by name, and never changes.
	published atomic.Pointer[[]*sources]

	// changing is held while monitors are opened, refitted and closed.
	changing host.Lock
	// entries is sorted by name.
	entries []*portEntry

	// leaving holds the parts of ended jobs that wait for that lock.
	leavingMu sync.Mutex
	leaving   []*job.Job
}

func newPortTable(clock host.Clock, ports *port.Table, listener port.Listener) *portTable {
	t := &portTable{clock: clock, ports: ports, listener: listener, changing: host.NewLock(clock)}
	t.published.Store(new([]*sources))
	return t
}

func (t *portTable) find(name string) (place int, found bool) {
	return slices.BinarySearchFunc(t.entries, name, func(p *portEntry, name string) int { return cmp.Compare(p.name, name) })
}

// links returns those of the ports that are watched.
func (t *portTable) links() (links []host.Link) {
	for _, p := range *t.published.Load() {
		if p.monitor != nil {
			links = append(links, *p.monitor.live.Port().Link())
		}
	}
	return links
}

// open makes sure that the named ports, which have been admitted, are monitored. It is the one step that
// can fail; if it does not, settle must follow.
func (t *portTable) open(names []string) error {
	t.changing.Lock()
	defer t.changing.Unlock()
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	missing := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		i, found := t.find(name)
		return found && t.entries[i].monitor != nil
	})
	t.makeRoom(missing)
	monitors, err := t.ports.MonitorEvents(missing, t.listener)
	if err != nil {
		return err
	}
	for i, name := range missing {
		place, found := t.find(name)
		if !found {
			t.entries = slices.Insert(t.entries, place, &portEntry{sources: sources{name: name}})
		}
		t.entries[place].monitor = &monitor{live: monitors[i], reading: host.NewLock(t.clock)}
	}
	for _, p := range t.entries {
		p.reserved = slices.Contains(names, p.name)
	}
	return nil
}

// makeRoom forgets unwatched ports, but only when the table would outgrow its limit.
func (t *portTable) makeRoom(adding []string) {
	excess := len(t.entries) - config.MaxPorts
	for _, name := range adding {
		if _, found := t.find(name); !found {
			excess++
		}
	}
	t.entries = slices.DeleteFunc(t.entries, func(p *portEntry) bool {
		forget := excess > 0 && p.monitor == nil && !slices.Contains(adding, p.name)
		if forget {
			excess--
		}
		return forget
	})
}

// settle closes the monitors that open made and nothing went on to use.
func (t *portTable) settle() {
	t.update(func(p *portEntry) bool {
		wasReserved := p.reserved
		p.reserved = false
		return wasReserved && p.unused()
	})
}

// configure sets which ports the config names. They must be open.
func (t *portTable) configure(ports []config.Port) {
	t.update(func(p *portEntry) bool {
		p.configured = nil
		if i := slices.IndexFunc(ports, func(c config.Port) bool { return c.Name == p.name }); i >= 0 {
			p.configured = ports[i].Spec
			p.past.Sent.Configured |= p.configured.Traits().Lossless
			p.past.Received.Configured |= p.configured.Traits().Lossless
		}
		return true
	})
}

// join adds the parts of a job to their ports, which must be open.
func (t *portTable) join(parts []*job.Job) {
	t.update(func(p *portEntry) (touched bool) {
		for _, part := range parts {
			if slices.Contains(part.Interfaces(), p.name) {
				p.parts, touched = append(p.parts, part), true
			}
		}
		return touched
	})
}

// leave takes them out again. Refitting a port takes a while, so jobs that end together
// leave together.
func (t *portTable) leave(parts []*job.Job) {
	t.leavingMu.Lock()
	t.leaving = append(t.leaving, parts...)
	t.leavingMu.Unlock()
	take := sync.OnceValue(func() (all []*job.Job) {
		t.leavingMu.Lock()
		defer t.leavingMu.Unlock()
		all, t.leaving = t.leaving, nil
		return all
	})
	t.update(func(p *portEntry) bool {
		before, leaving := len(p.parts), take()
		p.parts = slices.DeleteFunc(p.parts, func(part *job.Job) bool { return slices.Contains(leaving, part) })
		return len(p.parts) < before
	})
}

// count adds a run to the totals of its ports, which its job must have joined.
func (t *portTable) count(run *engine.Run) {
	t.recount(run, func(p *portEntry) { p.runs = append(slices.Clip(p.runs), run) })
}

// keep takes in the counts of a run that has ended.
func (t *portTable) keep(run *engine.Run) {
	final := run.Snapshot()
	t.recount(run, func(p *portEntry) {
		p.past.AddWork(p.share(run, final))
		p.past.EndWork()
		p.runs = slices.DeleteFunc(slices.Clone(p.runs), func(r *engine.Run) bool { return r == run })
	})
}

// recount changes the sources of a run's ports, and leaves their monitors as they are.
func (t *portTable) recount(run *engine.Run, change func(*portEntry)) {
	t.changing.Lock()
	defer t.changing.Unlock()
	for _, name := range run.Job.Interfaces() {
		if i, found := t.find(name); found {
			p := t.entries[i]
			change(p)
			p.shown = new(p.sources)
		}
	}
	t.publish()
}

// update applies a change to every port, refits those that it touched, and only then
// shows readers the result.
func (t *portTable) update(change func(*portEntry) (touched bool)) {
	t.changing.Lock()
	defer t.changing.Unlock()
	refits := host.NewGroup(t.clock)
	for _, p := range t.entries {
		if change(p) && p.monitor != nil {
			refits.Go(func() {
				p.refit()
				p.shown = new(p.sources)
			})
		}
	}
	refits.Wait()
	t.publish()
}

func (t *portTable) publish() {
	var published []*sources
	for _, p := range t.entries {
		if p.shown != nil {
			published = append(published, p.shown)
		}
	}
	t.published.Store(&published)
}

func (p *portEntry) unused() bool { return p.configured == nil && len(p.parts) == 0 }

// refit gives the monitor the config's settings, or else the latest job's.
func (p *portEntry) refit() {
	if p.unused() {
		if !p.reserved {
			p.past.AddWire(new(p.monitor.close()))
			p.monitor = nil
		}
		return
	}
	var (
		settings job.Common
		audited  frame.Priorities
	)
	for _, part := range p.parts {
		// Only a watch says what a storm is.
		storm := cmp.Or(part.Common().Storm, settings.Storm)
		settings.Accounting = part.Common().Accounting
		settings.Storm = storm
		audited |= part.Claims(p.name).Pauses
	}
	if jobSpeed := settings.Speed; p.configured != nil {
		settings = *p.configured.Common()
		settings.Speed = cmp.Or(settings.Speed, jobSpeed)
	}
	p.monitor.live.Configure(settings.Accounting, audited)
	p.monitor.live.Negotiate(settings.Offer, settings.Force)
	p.monitor.live.Keep(settings.Keeping)
}
