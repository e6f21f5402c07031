package seeds

import (
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/host/sim"
	"github.com/pfcd/pfcd/internal/remote/far"
	"github.com/pfcd/pfcd/internal/service"
	"github.com/pfcd/pfcd/internal/suite/reference"
	"github.com/pfcd/pfcd/internal/testbed"
)

// patience is far more simulated time than any run needs.
const patience = 10 * time.Minute

// layout says which of the switch's two peers are ports of the far host. The others are the controller's.
type layout struct {
	farSender, farReceiver bool
	// service is set if the far ports are a service's, as they are for pfcd-otg.
	service bool
}

func (l layout) hasFar() bool { return l.farSender || l.farReceiver }

// process is one pfcd on a host of its own.
type process struct {
	*sim.Host
	// ctx ends with SIGTERM.
	ctx       context.Context
	terminate context.CancelFunc
	// A killed process winds up in the simulator, but nothing of that leaves it.
	killed bool
}

// scene is one run: a controller, a far host and a switch.
type scene struct {
	layout
	controller, far, device *process
	cables                  []*cable
	// there leads to the far host.
	there, back *sim.Pipe

	// began and ended bound the controller's work. struck is set if the fault came before the end.
	began, ended time.Duration
	struck       bool
	// decided and undecided count the verdicts and figures, and wrong tells what is amiss.
	decided, undecided int
	wrong              []string
}

// work is a test or a discovery.
type work interface {
	fmt.Stringer
	stage() (layout, *reference.Model)
	// do runs on the controller. It returns what compares the result with the truth, once all is quiet.
	do(s *scene, bed testbed.Testbed) (check func())
}

func (s *scene) wrongf(format string, args ...any) {
	s.wrong = append(s.wrong, fmt.Sprintf(format, args...))
}

// play runs some work in a new world. With no fault it is a rehearsal.
func play(seed uint64, w work, f *fault) *scene {
	world := sim.NewWorld(seed)
	start := func(config sim.Config) *process {
		ctx, cancel := context.WithCancel(context.Background())
		return &process{Host: world.NewHost(config), ctx: ctx, terminate: cancel}
	}
	layout, model := w.stage()
	s := &scene{
		layout: layout, controller: start(sim.Server("one")), far: start(sim.Server("two")), device: start(sim.Chip("switch")),
		there: world.NewPipe(300 * time.Microsecond), back: world.NewPipe(100 * time.Microsecond),
	}
	for i, isFar := range []bool{layout.farSender, layout.farReceiver} {
		owner := s.controller
		if isFar {
			owner = s.far
		}
		s.plug(owner, reference.Cables[i], model.Speed)
	}
	if left := world.Run(func() { s.direct(w, model, f) }); left > 0 {
		s.wrongf("%d goroutines were left running", left)
	}
	return s
}

// direct belongs to no process, so no fault touches it.
func (s *scene) direct(w work, model *reference.Model, f *fault) {
	switches := reference.Switches{Engine: s.device.newEngine(false)}
	defer host.Sleep(context.Background(), s.device, longestStall)
	defer switches.Engine.Close()
	defer switches.Stop()
	if err := switches.StartModel(s.device.ctx, model); err != nil {
		s.wrongf("the switch: %v", err)
		return
	}
	s.began = s.device.Now()
	controlled, served := make(chan struct{}), make(chan struct{})
	var check func()
	s.controller.Go(func() { defer close(controlled); check = s.control(w) })
	s.far.Go(func() { defer close(served); s.serve() })
	if f != nil && !s.device.Wait(context.Background(), controlled, s.began+f.at) {
		s.struck = true
		f.strike(s)
	}
	for _, done := range []chan struct{}{controlled, served} {
		if !s.device.Wait(context.Background(), done, s.began+patience) {
			s.wrongf("a process does not end")
			return
		}
	}
	s.wantXON()
	if !s.controller.killed {
		check()
	}
}

func (p *process) newEngine(persistent bool) *engine.Engine {
	return engine.New(engine.Config{Host: p.Host, Log: zap.NewNop(), Persistent: persistent})
}

func (s *scene) control(w work) (check func()) {
	e := s.controller.newEngine(false)
	defer e.Close()
	// Its streams close when it exits, whether or not it has dialled.
	stream := sim.Stream{In: s.back, Out: s.there}
	defer stream.Close()
	var bed testbed.Testbed = testbed.NewLocal(e)
	if s.hasFar() {
		bed = far.NewSpan(s.controller.ctx, e.Host, bed, func(ctx context.Context, clock host.Clock, _ string) (*far.Client, error) {
			return far.Connect(ctx, clock, stream)
		})
	}
	check = w.do(s, bed)
	s.ended = e.Host.Now()
	return check
}

func (s *scene) serve() {
	if !s.hasFar() {
		return
	}
	e := s.far.newEngine(s.service)
	defer e.Close()
	stream := sim.Stream{In: s.there, Out: s.back}
	if !s.service {
		_ = far.Serve(s.far.ctx, e.Host, stream, testbed.NewLocal(e)) // the controller tells
		return
	}
	// A service that is told to end stops its jobs before its connections.
	manager := service.New(s.far.ctx, e)
	connection, hangUp := context.WithCancel(context.Background())
	defer host.Background(e.Host, func(serving context.Context) {
		e.Host.Wait(serving, s.far.ctx.Done(), host.Never)
		manager.Close()
		hangUp()
	})()
	_ = far.Serve(connection, e.Host, stream, manager.Testbed(connection, service.TestbedOptions{}))
}
