package service

import (
	"cmp"
	"slices"

	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/service/config"
	"github.com/pfcd/pfcd/internal/testbed"
)

var (
	_ testbed.Control = (*bed)(nil)
	_ testbed.Lister  = (*bed)(nil)
)

// Ports returns those of the config, with the speeds that it states.
func (b *bed) Ports() ([]host.Link, error) {
	b.m.mu.Lock()
	ports := b.m.config.Ports
	b.m.mu.Unlock()
	names := make([]string, len(ports))
	for i, p := range ports {
		names[i] = p.Name
	}
	links, err := host.Lookup(b.m.host, names...)
	for i := range links {
		links[i].Speed = cmp.Or(ports[i].Spec.Common().Speed, links[i].Speed)
	}
	return links, err
}

// ask makes a call of an open bed.
func ask[T any](b *bed, call func() (T, error)) (none T, _ error) {
	b.using.Lock()
	defer b.using.Unlock()
	if b.fabric == nil {
		return none, errClosed
	}
	return call()
}

func (b *bed) do(call func() error) error {
	_, err := ask(b, func() (any, error) { return nil, call() })
	return err
}

// revet refuses a bed that has a port which a reload has taken from it.
func (b *bed) revet() error {
	b.m.changing.Lock()
	defer b.m.changing.Unlock()
	return b.do(func() error {
		_, err := b.vet(*b.fabric)
		return err
	})
}

func (b *bed) Counters() ([]testbed.PortCounters, error) { return ask(b, b.local.Counters) }
func (b *bed) ClearCounters() error                      { return b.do(b.local.ClearCounters) }
func (b *bed) Neighbors() ([]testbed.Neighbor, error)    { return ask(b, b.local.Neighbors) }
func (b *bed) DropCaptures() error                       { return b.do(b.local.DropCaptures) }

func (b *bed) SetLinks(ports []int, up bool) error {
	if !up {
		if err := b.revet(); err != nil {
			return err
		}
	}
	return b.do(func() error {
		if !up {
			if err := b.hasAlone(ports); err != nil {
				return err
			}
		}
		return b.local.SetLinks(ports, up)
	})
}

// hasAlone refuses ports on which somebody else's job does more than listen.
func (b *bed) hasAlone(ports []int) error {
	var others []config.Job
	for _, j := range b.m.Running() {
		if j != b.current.Load() {
			others = append(others, config.Job{Name: j.name, Spec: j.spec})
		}
	}
	device, err := b.m.devices(others...)
	if err != nil {
		return err
	}
	for _, other := range others {
		for _, part := range other.Spec.Parts() {
			for _, name := range part.Interfaces() {
				isAsked := func(port int) bool { return b.has(port) && device(b.fabric.Ports[port].Interface) == device(name) }
				if !part.Traits().OnlyListens && slices.ContainsFunc(ports, isAsked) {
					return conflictf("the running job %q needs the link of %s; stop that first", other.Name, name)
				}
			}
		}
	}
	return nil
}

func (b *bed) SetDevices(devices []testbed.Device) error {
	if len(devices) > 0 {
		if err := b.revet(); err != nil {
			return err
		}
	}
	return b.do(func() error { return b.local.SetDevices(devices) })
}

func (b *bed) StartCapture(port int, settings testbed.CaptureSettings) error {
	if err := b.revet(); err != nil {
		return err
	}
	return b.do(func() error { return b.local.StartCapture(port, settings) })
}

func (b *bed) StopCapture(port int) (testbed.CaptureSummary, error) {
	return ask(b, func() (testbed.CaptureSummary, error) { return b.local.StopCapture(port) })
}

func (b *bed) ReadCapture(port, from int) ([]testbed.CapturedFrame, error) {
	return ask(b, func() ([]testbed.CapturedFrame, error) { return b.local.ReadCapture(port, from) })
}
