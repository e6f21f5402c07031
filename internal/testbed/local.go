package testbed

import (
	"context"
	"errors"
	"slices"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/advice"
	"github.com/pfcd/pfcd/internal/dcb/bridge"
	"github.com/pfcd/pfcd/internal/dcb/dcbx"
	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/job/send"
	"github.com/pfcd/pfcd/internal/port"
	"github.com/pfcd/pfcd/internal/snapshot"
)

// Local is a test bed on an engine of this process, whose host may be simulated.
type Local struct {
	engine *engine.Engine
	fabric Fabric
	// monitors has this machine's ports, by their places.
	monitors map[int]*port.Monitor
	// announcer sends what lets a bridge learn where each port is.
	announcer host.Fan

	// CaptureBudget may be replaced before Open, to share one.
	CaptureBudget *CaptureBudget
	// meters and captures are by place too. down has the ports whose links the test bed has taken down.
	meters   map[int]*port.Meter
	captures map[int]*capture
	down     []*port.Port
	devices  emulation
}

var _ Testbed = (*Local)(nil)

// NewLocal returns one with no port open yet.
func NewLocal(e *engine.Engine) *Local {
	return &Local{engine: e, CaptureBudget: new(CaptureBudget), meters: map[int]*port.Meter{}, captures: map[int]*capture{}}
}

// Open implements [Testbed].
func (l *Local) Open(fabric *Fabric) error {
	if err := job.CheckInterfaces(fabric.Interfaces()); err != nil {
		return err
	}
	for _, ports := range fabric.bySpeed() {
		// A job that sends pauses has every check that a port must pass.
		checked, err := job.New(fabric.common(ports), new(send.Settings))
		if err == nil {
			err = l.engine.Check(checked, false)
		}
		if err != nil {
			return err
		}
	}
	monitors, err := l.engine.Ports.Monitor(fabric.Interfaces())
	if err != nil {
		return err
	}
	l.fabric, l.monitors = *fabric, map[int]*port.Monitor{}
	for i := range fabric.Ports {
		if fabric.isHere(i) {
			l.monitors[i] = monitors[len(l.monitors)]
			l.meters[i] = l.monitors[i].Port().OpenMeter()
		}
	}
	l.announcer, err = l.engine.Host.OpenFan(host.TxConfig{})
	return err
}

// Close implements [Testbed].
func (l *Local) Close() {
	l.devices.stop(l.engine.Host)
	_ = l.DropCaptures() // it cannot fail
	hurried, hurry := context.WithCancel(context.Background())
	hurry()
	l.RestoreLinks(hurried)
	closing := host.NewGroup(l.engine.Host)
	defer closing.Wait()
	if l.announcer != nil {
		closing.Go(func() { _ = l.announcer.Close() })
	}
	for i := range l.fabric.Ports {
		if m := l.monitors[i]; m != nil {
			l.meters[i].Close()
			closing.Go(func() { m.Close() })
		}
	}
}

// Links implements [Testbed].
func (l *Local) Links() ([]Link, error) {
	found, err := host.Lookup(l.engine.Host, l.fabric.Interfaces()...)
	if err != nil {
		return nil, err
	}
	links := make([]Link, len(l.fabric.Ports))
	for i := range links {
		if l.fabric.isHere(i) {
			links[i], found = Link{found[0], advice.Port{Name: found[0].Name, Facts: l.monitors[i].Port().Inspect()}}, found[1:]
		}
	}
	return links, nil
}

// Offer implements [Testbed].
func (l *Local) Offer(port int, offer *dcbx.Config) {
	l.monitors[port].Negotiate(offer, l.fabric.Force)
}

// DCBX implements [Testbed].
func (l *Local) DCBX(port int) *snapshot.DCBX { return l.monitors[port].Port().Agent.Status() }

// Prepare implements [Testbed].
func (l *Local) Prepare(ctx context.Context, test *Test) (Run, error) {
	if !slices.EqualFunc(test.Ports, l.fabric.Ports, func(a, b Port) bool { return a.Interface == b.Interface && a.Host == b.Host }) {
		return nil, errors.New("the test has other ports than its test bed")
	}
	test = test.numbered()
	parts, err := test.parts()
	if err != nil {
		return nil, err
	}
	if err := l.checkPatient(test); err != nil {
		return nil, err
	}
	r := newLocalRun(l, test, parts)
	err = host.Parallel(r.host, parts, func(i int, p *part) (err error) {
		var observer port.Observer
		if p.role == watching {
			observer = r.observe
		}
		r.runs[i], err = l.engineFor(test).Prepare(ctx, p.job, observer)
		return err
	})
	if err == nil {
		err = r.pauseFlows.prepare(ctx)
	}
	if err != nil {
		r.discard()
		return nil, err
	}
	return r, nil
}

// announce lets bridges learn each port's address, in its own VLAN and in those that its flows name.
func (l *Local) announce(test *Test) {
	type station struct {
		port int
		vlan uint16
	}
	var stations []station
	for i, p := range test.Ports {
		stations = append(stations, station{i, p.VLAN})
	}
	for i := range test.Flows {
		f := &test.Flows[i]
		if s := (station{f.To, f.Frame.Tag.VLAN}); s.vlan != test.Ports[f.From].VLAN && !slices.Contains(stations, s) {
			stations = append(stations, s)
		}
	}
	for _, s := range stations {
		header := frame.Header{Dst: frame.MAC{0xff, 0xff, 0xff, 0xff, 0xff, 0xff}, Src: test.StationAddress(s.port), Tagged: s.vlan != 0, Tag: frame.Tag{VLAN: s.vlan}}
		if m := l.monitors[s.port]; m != nil {
			// A link that is down shows in the test.
			_, _ = l.announcer.Send([][]byte{append(header.Append(nil, bridge.TypeProbe), make([]byte, frame.MinLen)...)}, []int{m.Port().Link().Index})
		}
	}
}
