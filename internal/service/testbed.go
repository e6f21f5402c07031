package service

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/pfcd/pfcd/internal/dcb/dcbx"
	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/service/config"
	"github.com/pfcd/pfcd/internal/service/work"
	"github.com/pfcd/pfcd/internal/snapshot"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

// TestbedOptions say what the user of a test bed may do.
type TestbedOptions struct {
	// Restricted allows only the ports that the config names, and forces none.
	Restricted bool
}

var errClosed = errors.New("the test bed is not open")

// bed is a test bed on the service's engine. Each of its tests is a job.
type bed struct {
	m       *Manager
	options TestbedOptions
	// gone is done when the user has left, or the service is ending.
	gone  context.Context
	leave context.CancelFunc
	// current is the latest test's job, or nil.
	current atomic.Pointer[Job]
	local   *testbed.Local
	closed  chan struct{}

	// using keeps the user's calls off a bed that is closing. fabric is nil unless it is open.
	using  host.Lock
	fabric *testbed.Fabric
	opened atomic.Bool
}

// Testbed returns a test bed whose prepared tests are jobs of the service. When user ends,
// or the service does, its test stops with XON and it closes.
func (m *Manager) Testbed(user context.Context, options TestbedOptions) testbed.Testbed {
	b := &bed{m: m, options: options, using: host.NewLock(m.host), closed: make(chan struct{})}
	b.gone, b.leave = context.WithCancel(user)
	view := *m.engine
	view.Persistent, view.Began = false, func(run *engine.Run) { b.current.Load().follow(run, m.ports) }
	b.local = testbed.NewLocal(&view)
	b.local.CaptureBudget = &m.captures
	return b
}

// vet returns the fabric as the config completes it. The caller holds the lock for changes.
func (b *bed) vet(fabric testbed.Fabric) (*testbed.Fabric, error) {
	if b.m.ending.Err() != nil {
		return nil, ErrEnding
	}
	if b.options.Restricted && fabric.Force {
		return nil, errors.New("this client may not force a port; use ports that the host does not depend on")
	}
	for _, name := range fabric.Interfaces() {
		if b.options.Restricted && b.m.config.Port(name) == nil {
			return nil, fmt.Errorf(`%s is not among the service's ports; add it to "ports" in %s, and reload`, value.Quote(name), b.m.config.Path)
		}
	}
	if b.options.Restricted {
		if err := b.keepOffUplinks(fabric.Interfaces()); err != nil {
			return nil, err
		}
	}
	work.Inherit(&fabric, b.m.config.Service())
	fabric.Force = fabric.Force && !b.options.Restricted
	return &fabric, nil
}

// keepOffUplinks refuses as each job would, but does not offer --force as the way out.
func (b *bed) keepOffUplinks(names []string) error {
	links, err := host.Lookup(b.m.host, names...)
	for _, link := range links {
		if d, err := b.m.host.Dependence(link.Index); err == nil && d.Level == host.Refuse {
			return fmt.Errorf("%s; use a port that the host does not depend on", d.Reason)
		}
	}
	return err
}

func (b *bed) Open(fabric *testbed.Fabric) (err error) {
	b.m.changing.Lock()
	defer b.m.changing.Unlock()
	if fabric, err = b.vet(*fabric); err != nil {
		return err
	}
	if err := b.m.admitPorts(fabric.Interfaces()); err != nil {
		return err
	}
	if b.opened.Swap(true) {
		return errors.New("a test bed opens only once")
	}
	b.using.Lock()
	defer b.using.Unlock()
	b.m.supervisors.Go(b.supervise)
	if err := b.local.Open(fabric); err != nil {
		return err
	}
	b.fabric = fabric
	return nil
}

// supervise closes the bed after its user or the service.
func (b *bed) supervise() {
	defer close(b.closed)
	b.m.host.Wait(b.m.ending, b.gone.Done(), host.Never)
	b.leave()
	b.using.Lock()
	defer b.using.Unlock()
	if j := b.current.Load(); j != nil {
		j.Stop()
		j.Wait(context.Background())
	}
	b.local.RestoreLinks(b.m.ending)
	b.local.Close()
	b.fabric = nil
}

func (b *bed) Close() {
	b.leave()
	if b.opened.Load() {
		host.Await(b.m.host, b.closed)
	}
}

func (b *bed) Links() ([]testbed.Link, error) {
	return ask(b, b.local.Links)
}

func (b *bed) has(port int) bool {
	return b.fabric != nil && port >= 0 && port < len(b.fabric.Ports) && b.fabric.Ports[port].Host == ""
}

func (b *bed) Offer(port int, offer *dcbx.Config) {
	b.using.Lock()
	defer b.using.Unlock()
	if b.has(port) {
		b.local.Offer(port, offer)
	}
}

func (b *bed) DCBX(port int) *snapshot.DCBX {
	b.using.Lock()
	defer b.using.Unlock()
	if !b.has(port) {
		return new(snapshot.DCBX)
	}
	return b.local.DCBX(port)
}

func (b *bed) Prepare(ctx context.Context, test *testbed.Test) (testbed.Run, error) {
	j, driven, err := b.launch(ctx, *test)
	if err != nil {
		return nil, err
	}
	return driven.Client(ctx, j.ended)
}

func (b *bed) launch(ctx context.Context, test testbed.Test) (*Job, *work.Driven, error) {
	b.m.changing.Lock()
	defer b.m.changing.Unlock()
	b.using.Lock()
	defer b.using.Unlock()
	fabric, err := b.vet(test.Fabric)
	switch last := b.current.Load(); {
	case err != nil:
		return nil, nil, err
	case b.fabric == nil || b.gone.Err() != nil:
		return nil, nil, errClosed
	case test.Capture != "":
		return nil, nil, errors.New(`the service writes no file for a test bed; record with a "watch" job beside the test`)
	case last != nil && !last.hasEnded():
		return nil, nil, conflictf("the test bed's job %q has not ended; stop that first", last.name)
	}
	test.Fabric = *fabric
	driven, err := work.NewDriven(b.gone, b.m.host, b.local, &test)
	if err != nil {
		return nil, nil, err
	}
	j, err := b.m.admitNow(&config.Job{Spec: driven, Node: new(yamlfile.Node)}, test.Patient)
	if err != nil {
		return nil, nil, err
	}
	b.current.Store(j)
	if err := b.m.launch(ctx, j); err != nil {
		b.current.Store(nil)
		return nil, nil, err
	}
	return j, driven, nil
}
