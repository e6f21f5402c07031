package port

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/dcbx"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/port/agent"
	"github.com/pfcd/pfcd/internal/snapshot"
)

// Monitor accounts for one port over any number of jobs. Its settings can change
// without a break in its figures.
type Monitor struct {
	table *Table
	book  *Book
	stop  func()
	// user and writer belong to the caller of Negotiate, Keep and Close.
	user   *agent.User
	writer *clipWriter

	fitting  host.Lock
	settings Accounting
	audited  frame.Priorities
	speed    frame.Speed
}

// Monitor opens a monitor for each name, whether or not the link exists yet. Each
// begins to count once it is configured.
func (t *Table) Monitor(names []string) ([]*Monitor, error) { return t.MonitorEvents(names, nil) }

// MonitorEvents is [Table.Monitor] with a listener, which takes over the logging of the ports' events.
func (t *Table) MonitorEvents(names []string, listener Listener) ([]*Monitor, error) {
	ports, err := t.Acquire(names, Monitoring)
	if err != nil {
		return nil, err
	}
	monitors := make([]*Monitor, len(ports))
	host.Each(t.host, ports, func(i int, p *Port) {
		m := &Monitor{table: t, fitting: host.NewLock(t.host)}
		m.book, _ = p.OpenBook(BookConfig{Window: NewWindow(), Listener: listener, LogsEvents: listener != nil}, 0) // it asks for nothing that can fail
		m.book.Zero()
		m.stop, monitors[i] = host.Background(t.host, m.follow), m
	})
	return monitors, nil
}

// Port returns the port that is monitored.
func (m *Monitor) Port() *Port { return m.book.port }

// Configure sets how to account. On the audited timers the monitor counts no
// lapses, because the job that pauses them knows which gaps it meant.
func (m *Monitor) Configure(settings Accounting, audited frame.Priorities) {
	m.fitting.Lock()
	m.settings, m.audited = settings, audited
	m.fitting.Unlock()
	m.fit()
	m.book.Window.OpenAt(m.table.host.Now())
}

// Negotiate makes the port speak DCBX with the given settings, before those of any
// job. With none, it is left to the jobs.
func (m *Monitor) Negotiate(offer *dcbx.Config, force bool) {
	before := m.user
	if m.user = nil; offer != nil {
		m.user = &agent.User{Offer: offer, Force: force, First: true}
	}
	m.book.port.Agent.Replace(before, m.user)
}

func (m *Monitor) fit() {
	m.fitting.Lock()
	defer m.fitting.Unlock()
	b, link := m.book, m.book.port.Link()
	// A link that is down keeps its speed, for the frames from before.
	if speed := cmp.Or(m.settings.Speed, link.Speed); speed != 0 || link.Problem() == nil {
		m.speed = speed
	}
	// Frames so far belong to the old settings.
	var stamps host.Timestamps
	b.port.readUpTo(m.table.host.Now(), livePatience, func() {
		stamps, b.Accounting, b.audited = b.Timestamps, m.settings, m.audited
		b.setSpeed(m.speed)
	})
	b.port.unsettled.Raise() // the link may have got another NIC
	if stamps != m.settings.Timestamps {
		b.port.refit()
	}
}

func (m *Monitor) follow(ctx context.Context) {
	p, changed := m.book.port, host.NewSignal()
	defer p.Subscribe(changed)()
	var told string
	for again := true; again; again = p.host.Wait(ctx, changed, host.Never) {
		// Subscribers also hear of routes, addresses and the MTU.
		link := p.Link()
		if state := fmt.Sprint(link.Problem(), link.Speed, link.Index); state != told {
			told = state
			if m.tellsOfLink() {
				p.announceLink(link)
			}
		}
		m.fit()
	}
}

// tellsOfLink leaves that to the service's own monitor, if a test bed has the port too.
func (m *Monitor) tellsOfLink() bool {
	p := m.book.port
	p.mu.Lock()
	defer p.mu.Unlock()
	return m.book.LogsEvents || !slices.ContainsFunc(p.books, func(b *Book) bool { return b.LogsEvents })
}

func (p *Port) announceLink(link *host.Link) {
	if problem := link.Problem(); problem != nil {
		if !p.Announce(snapshot.Event{Kind: snapshot.EventLink, State: snapshot.StateDown, Detail: problem.Error()}) {
			p.log.Warn("port is not usable", zap.Error(problem))
		}
	} else if !p.Announce(snapshot.Event{Kind: snapshot.EventLink, State: snapshot.StateUp, Detail: link.Speed.String()}) {
		p.log.Info("port is up", zap.Stringer("speed", link.Speed))
	}
}

// Snapshot returns the figures so far.
func (m *Monitor) Snapshot() snapshot.Port { return m.book.Snapshot() }

// Close returns the final figures.
func (m *Monitor) Close() snapshot.Port {
	m.Negotiate(nil, false)
	m.stop()
	m.book.Window.CloseAt(m.table.host.Now())
	final := m.book.Final()
	m.Keep(Keeping{})
	m.book.Close()
	m.table.Release(m.book.port)
	return final
}
