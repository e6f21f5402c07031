package port

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/pfcd/pfcd/internal/host"
)

const (
	// A link's speed can change without an event, so a service looks this often.
	speedPoll  = 3 * time.Second
	retryDelay = 250 * time.Millisecond
)

// Table holds the open ports of one host, and keeps them up with their links.
type Table struct {
	host    host.Host
	log     *zap.Logger
	stops   []func()
	lasting bool
	// sample wakes the sampler, and unsettled tells of a port that needs a look although no frame may come.
	sample, unsettled host.Signal

	// changing keeps opening, closing and link updates in order.
	changing host.Lock
	byName   map[string]*Port
	taps     map[string]*sharedTap
	// open is for those who must not wait for that lock.
	open atomic.Pointer[[]*Port]
}

// NewTable returns a table with no port open yet. One that is lasting polls the links too.
func NewTable(h host.Host, log *zap.Logger, lasting bool) *Table {
	t := &Table{host: h, log: log, lasting: lasting, sample: host.NewSignal(), unsettled: host.NewSignal(), changing: host.NewLock(h), byName: map[string]*Port{}, taps: map[string]*sharedTap{}}
	t.open.Store(new([]*Port))
	for _, follow := range []func(context.Context){t.followLinks, t.followRoutes, t.sampleNICs, t.lookAtQuietPorts} {
		t.stops = append(t.stops, host.Background(h, follow))
	}
	return t
}

// Close comes after every port has been released.
func (t *Table) Close() {
	for _, stop := range t.stops {
		stop()
	}
}

// Stuck names a port whose frames are no longer being read, if there is one.
func (t *Table) Stuck() error {
	for _, p := range *t.open.Load() {
		if since := time.Duration(p.readingSince.Load()); since != 0 && t.host.Now()-since > host.StuckAfter {
			return fmt.Errorf("the reader of %s makes no progress", p.Name)
		}
	}
	return nil
}

// CountWith returns how many ports would be open if the named ones were too.
func (t *Table) CountWith(names []string) int {
	all := slices.Clone(names)
	for _, p := range *t.open.Load() {
		all = append(all, p.Name)
	}
	slices.Sort(all)
	return len(slices.Compact(all))
}

// Acquire returns the named ports, opening those that nobody uses yet.
func (t *Table) Acquire(names []string, use Use) ([]*Port, error) {
	t.changing.Lock()
	if t.lasting && use == Counting {
		use = Monitoring // the port's monitor will have the same ring, and outlive the job
	}
	ports, ring := make([]*Port, len(names)), use.ring(t.CountWith(names))
	err := host.Parallel(t.host, names, func(i int, name string) (err error) {
		if ports[i] = t.byName[name]; ports[i] == nil {
			ports[i], err = open(t.host, name, ring, t.log, t.unsettled)
		}
		return err
	})
	ports = slices.DeleteFunc(ports, func(p *Port) bool { return p == nil })
	for _, p := range ports {
		t.byName[p.Name] = p
		p.users++
	}
	if t.publish(); err == nil {
		err = t.refresh()
	}
	t.changing.Unlock()
	if err != nil {
		t.Release(ports...)
		return nil, err
	}
	return ports, nil
}

// Release closes those of the ports that nobody else uses.
func (t *Table) Release(ports ...*Port) {
	var unused []*Port
	t.changing.Lock()
	for _, p := range ports {
		if p.users--; p.users == 0 {
			delete(t.byName, p.Name)
			unused = append(unused, p)
		}
	}
	t.publish()
	t.changing.Unlock()
	host.Each(t.host, unused, func(_ int, p *Port) { p.close() })
}

func (t *Table) publish() {
	t.open.Store(new(slices.SortedFunc(maps.Values(t.byName), func(a, b *Port) int { return cmp.Compare(a.Name, b.Name) })))
}

// refresh tells every port the state of its link.
func (t *Table) refresh() error {
	ports := *t.open.Load()
	if len(ports) == 0 {
		return nil
	}
	known := make([]host.Link, len(ports))
	for i, p := range ports {
		known[i] = *p.Link()
	}
	links, err := t.host.Refresh(known)
	if err != nil {
		return err
	}
	defer t.sample.Raise()
	return host.Parallel(t.host, ports, func(i int, p *Port) error { return p.follow(links[i]) })
}

func (t *Table) followLinks(ctx context.Context) {
	for told := ""; ; {
		next := host.Never
		if told != "" {
			next = t.host.Now() + retryDelay
		} else if t.lasting {
			next = t.host.Now() + speedPoll
		}
		if t.host.Wait(ctx, t.host.LinksChanged(), next); ctx.Err() != nil {
			return
		}
		t.changing.Lock()
		err := t.refresh()
		t.changing.Unlock()
		if err == nil {
			told = ""
		} else if err.Error() != told {
			told = err.Error()
			t.log.Warn("cannot read the links; trying again", zap.Error(err))
		}
	}
}

// followRoutes makes the jobs look again at ports that the host has come to depend on.
func (t *Table) followRoutes(ctx context.Context) {
	for t.host.Wait(ctx, t.host.RoutesChanged(), host.Never) {
		for _, p := range *t.open.Load() {
			if p.guarded.Load() == 0 {
				p.dependence = host.Dependence{}
				continue
			}
			// After an error the jobs ask for themselves, and tell of it.
			if d, err := t.host.Dependence(p.Link().Index); err != nil || d != p.dependence || d.Level == host.Refuse {
				p.dependence = d
				p.notify()
			}
		}
	}
}
