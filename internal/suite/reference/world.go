package reference

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/host/sim"
)

const (
	maxSimulatedRate = 10 * frame.Gbps
	// cableDelay is that of three meters.
	cableDelay = 15 * time.Nanosecond
)

// CheckSimulatedRate refuses a rate at which the simulator would take too long.
func CheckSimulatedRate(rate frame.Speed) error {
	if rate > maxSimulatedRate {
		return fmt.Errorf("--host-rate: the simulated server sends at most %s, since each frame is simulated; lower it", maxSimulatedRate)
	}
	return nil
}

// World is a simulated server, beside the host of a reference switch that keeps up with its ports.
type World struct {
	Server, Switch *sim.Host
	// Ports holds the server's.
	Ports []*sim.NIC
	world *sim.World
}

// NewWorld returns one without cables. The server sends at most hostRate on a port, unless that is 0.
func NewWorld(seed uint64, hostRate frame.Speed) *World {
	server, world := sim.Server("server"), sim.NewWorld(seed)
	server.Rate = hostRate
	return &World{Server: world.NewHost(server), Switch: world.NewHost(sim.Chip("switch")), world: world}
}

// World returns one with a cable from each of the device's ports to the model's, and a server that keeps to the device's HostRate.
func (m *Model) World(seed uint64) *World {
	d := m.Device
	var limit frame.Speed
	if d.HostRate < d.Speed {
		limit = d.HostRate
	}
	w := NewWorld(seed, limit)
	for i, p := range d.Ports {
		w.Cable([2]string{p.Interface, m.Ports[i].Interface}, d.Speed)
	}
	return w
}

// RunModel is [World.Run] with the model as the switch. f is not called if that cannot start.
func (w *World) RunModel(ctx context.Context, log *zap.Logger, m *Model, f func(tester *engine.Engine, switches *Switches)) (err error) {
	w.Run(log, func(tester, other *engine.Engine) {
		switches := &Switches{Engine: other}
		defer switches.Stop()
		if err = switches.StartModel(ctx, m); err == nil {
			f(tester, switches)
		}
	})
	return err
}

// Cable joins a new port of the server to one of the switch.
func (w *World) Cable(ends [2]string, speed frame.Speed) {
	port, _ := sim.Connect(w.Server, ends[0], w.Switch, ends[1], sim.Cable{Speed: speed, Delay: cableDelay})
	w.Ports = append(w.Ports, port)
}

// Trunk joins two new ports of the switch's host.
func (w *World) Trunk(ends [2]string, speed frame.Speed) {
	sim.Connect(w.Switch, ends[0], w.Switch, ends[1], sim.Cable{Speed: speed, Delay: cableDelay})
}

// Run calls f in simulated time, with an engine on each of the two hosts.
func (w *World) Run(log *zap.Logger, f func(tester, switches *engine.Engine)) {
	w.world.Run(func() {
		tester, switches := engine.New(engine.Config{Host: w.Server, Log: log}), engine.New(engine.Config{Host: w.Switch, Log: log})
		defer tester.Close()
		defer switches.Close()
		f(tester, switches)
	})
}
