package traffic

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"go.uber.org/zap"

	"github.com/pfcd/pfcd/frame"
	core "github.com/pfcd/pfcd/internal/dcb/bridge"
	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job/arp"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/snapshot"
	"github.com/pfcd/pfcd/internal/suite/reference"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

// labSpeed is the most that links of the lab run at unasked, since its switch is software.
const labSpeed = frame.Gbps

// Lab joins a test's ports by the reference switch, on veth links or in the simulator.
type Lab struct {
	// Speed, unless it is 0, replaces those of the file.
	Speed frame.Speed
	Fault core.Fault
	// Seed is nil unless the lab is simulated. HostRate is then the most that the server sends on a port, or 0.
	Seed     *uint64
	HostRate frame.Speed
	// Cables joins each port of the test, and a spare if it has only one, to one of the switch.
	Cables [][2]string

	file     *File
	switches reference.Switches
	// drops is the switch's count when it was last asked.
	drops uint64
}

// Adopt moves the ports of a file to the lab's cables.
func (l *Lab) Adopt(file *File) error {
	t := &file.Test
	switch {
	case len(t.Ports) > core.MaxPorts:
		return file.PortErrorf(core.MaxPorts, "the reference switch has %d ports; run this test on a device, or leave some ports out", core.MaxPorts)
	case l.Seed != nil && file.Endless():
		return &yamlfile.Error{File: file.path, Line: 1, Message: `a simulated test needs an end; add a "duration", such as 1s`}
	}
	l.file, l.HostRate = file, cmp.Or(l.HostRate, file.Device.HostRate)
	for i := range max(len(t.Ports), 2) {
		l.Cables = append(l.Cables, [2]string{fmt.Sprint("host", i+1), fmt.Sprint("port", i+1)})
	}
	for i := range t.Ports {
		t.Ports[i].Interface, t.Ports[i].Host = l.Cables[i][0], ""
	}
	if err := l.settleSpeed(); err != nil {
		return err
	}
	d, fastest := file.Device, t.Speed
	for i := range t.Ports {
		fastest = max(fastest, t.SpeedOf(i))
	}
	d.Speed, d.MTU = fastest, cmp.Or(d.MTU, frame.MaxSize)
	d.SettleHeadroom(max(reference.Buffer.Size-reference.Buffer.XOFF, d.RequiredHeadroom()))
	if l.Seed != nil {
		if err := reference.CheckSimulatedRate(min(l.HostRate, fastest)); err != nil {
			return option.Errorf("", "%v", err)
		}
	}
	return nil
}

func (l *Lab) settleSpeed() error {
	f, t := l.file, &l.file.Test
	if l.Speed != 0 {
		return f.SetSpeed(l.Speed)
	}
	t.Speed = cmp.Or(t.Speed, reference.Speed)
	if l.Seed != nil {
		return f.fit(nil)
	}
	speed := t.SpeedOf(0)
	for i := range t.Ports {
		if min(t.SpeedOf(i), labSpeed) != min(speed, labSpeed) {
			return f.PortErrorf(i, "in the lab all ports have one speed; give it with --speed, or use --sim")
		}
	}
	if speed > labSpeed {
		f.notes = append(f.notes, fmt.Sprintf("the lab's links ran at %s in place of %s, since its switch is software; --speed sets another.", labSpeed, speed))
	}
	return f.SetSpeed(min(speed, labSpeed))
}

// Simulate is [Lab.Run] in a new simulated world.
func (l *Lab) Simulate(ctx context.Context, log *zap.Logger, follow func(*Running)) (err error) {
	l.world().Run(log, func(tester, switches *engine.Engine) { err = l.Run(ctx, tester, switches, follow) })
	return err
}

func (l *Lab) world() *reference.World {
	var limit frame.Speed
	if l.HostRate < l.file.Device.Speed {
		limit = l.HostRate
	}
	world, t := reference.NewWorld(*l.Seed, limit), &l.file.Test
	for i, ends := range l.Cables {
		world.Cable(ends, t.SpeedOf(min(i, len(t.Ports)-1)))
	}
	return world
}

// Run runs the switch on one engine and the test on another, or on the same. The cables must be there.
// follow is given the test, unless there is an error, and returns when that is done.
func (l *Lab) Run(ctx context.Context, tester, switches *engine.Engine, follow func(*Running)) error {
	l.switches.Engine = switches
	defer l.switches.Stop()
	model := reference.Model{Device: l.file.Device, Fault: l.Fault}
	if l.Seed == nil {
		model.Speed = l.file.Test.Speed
	}
	for _, ends := range l.Cables {
		model.Ports = append(model.Ports, reference.Port{Interface: ends[1]})
	}
	if err := l.route(tester.Host, &model); err != nil {
		return err
	}
	if err := l.switches.StartModel(ctx, &model); err != nil {
		return err
	}
	bed := testbed.NewLocal(tester)
	defer bed.Close()
	running, err := start(ctx, tester.Host, bed, l.file, l)
	if err == nil {
		follow(running)
	}
	return err
}

// route makes the switch the gateway of each routed flow, with a static route to the flow's port.
func (l *Lab) route(tester host.Host, model *reference.Model) error {
	t := &l.file.Test
	links, err := host.Lookup(tester, t.Interfaces()...)
	if err != nil {
		return err
	}
	for i := range t.Flows {
		f := &t.Flows[i]
		if !f.Gateway.IsValid() {
			continue
		}
		gateways, gateway := &model.Ports[f.From].Addresses, arp.Address{IP: f.Gateway, VLAN: f.Frame.Tag.VLAN}
		if !slices.Contains(*gateways, gateway) {
			*gateways = append(*gateways, gateway)
		}
		route := core.Route{First: f.Frame.DstIP.First, Last: f.Frame.DstIP.Last, Port: f.To, MAC: links[f.To].MAC, VLAN: t.Ports[f.To].VLAN}
		if !slices.Contains(model.Routes, route) {
			model.Routes = append(model.Routes, route)
		}
	}
	return nil
}

// The rest take a nil Lab for a real device.

// trouble returns the switch's stalls and drops since the last call.
func (l *Lab) trouble() (snapshot.Stalls, uint64) {
	if l == nil {
		return snapshot.Stalls{}, 0
	}
	stalls, drops := l.switches.Trouble()
	drops, l.drops = drops-l.drops, drops
	return stalls, drops
}

// outlastsHeadroom reports whether a stall of the switch lets a port send more than the switch has room for.
func (l *Lab) outlastsHeadroom(stall time.Duration) bool {
	if l == nil || l.Seed != nil {
		return false
	}
	loads := make([]frame.Speed, len(l.Cables))
	for i := range l.file.Test.Flows {
		f := &l.file.Test.Flows[i]
		loads[f.From] += f.RateAt(l.file.Test.Speed)
	}
	return stall.Seconds()*float64(min(slices.Max(loads), l.file.Test.Speed))/8 > float64(l.file.Device.Headroom)
}

func (l *Lab) describe(r *Result) {
	if l == nil {
		return
	}
	if r.Device = "the reference switch"; l.Seed != nil {
		r.Device = fmt.Sprintf("the simulated reference switch (seed %d)", *l.Seed)
	}
	r.Origin, r.Warnings = reference.NewOrigin(l.Fault, l.Seed)
}
