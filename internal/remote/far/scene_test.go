package far

import (
	"context"
	"testing"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/host/sim"
	"github.com/pfcd/pfcd/internal/job/jobtest"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/job/send"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/pacer"
)

// skewed is a host whose wall clock is ahead.
type skewed struct {
	*sim.Host
	by *time.Duration
}

func (s skewed) Wall() time.Time              { return s.Host.Wall().Add(*s.by) }
func (s skewed) NewWallClock() host.WallClock { return skewedClock{s.Host.NewWallClock(), s.by} }

type skewedClock struct {
	host.WallClock
	by *time.Duration
}

func (s skewedClock) UnixNano(at time.Duration) int64 { return s.WallClock.UnixNano(at + *s.by) }

// scene is a controller with the port a, and the host "two" with the port b.
type scene struct {
	*jobtest.Bench
	skew        time.Duration
	there, back *sim.Pipe
	fabric      testbed.Fabric
	// served is closed when the far end has finished, with why.
	served chan struct{}
	why    error
	// terminate is a signal to the far end.
	terminate context.CancelFunc
}

func inScene(t *testing.T, f func(*scene)) {
	t.Helper()
	jobtest.Run(t, 1, 100*frame.Mbps, func(b *jobtest.Bench) {
		s := &scene{
			Bench: b, served: make(chan struct{}),
			// The directions differ, so the middle of a round trip is not the truth.
			there: b.World.NewPipe(300 * time.Microsecond),
			back:  b.World.NewPipe(100 * time.Microsecond),
			fabric: testbed.Fabric{
				Ports: []testbed.Port{{Interface: "a"}, {Interface: "b", Host: "two"}},
				Speed: 100 * frame.Mbps, Lossless: frame.SetOf(3), Classifier: frame.Classifier{Map: frame.RoCEMap()}, Sender: 7,
			},
		}
		b.Wrap = func(h *sim.Host) host.Host {
			if h == b.Far {
				return skewed{h, &s.skew}
			}
			return h
		}
		far := b.Engine(b.Far)
		ctx, cancel := context.WithCancel(context.Background())
		s.terminate = cancel
		b.Far.Go(func() {
			s.why = Serve(ctx, far.Host, sim.Stream{In: s.there, Out: s.back}, testbed.NewLocal(far))
			close(s.served)
		})
		f(s)
		cancel()
		host.Await(b.Near, s.served)
		s.there.Close()
		s.back.Close()
	})
}

func (s *scene) must(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

func (s *scene) dial(ctx context.Context, clock host.Clock, _ string) (*Client, error) {
	return Connect(ctx, clock, sim.Stream{In: s.back, Out: s.there})
}

func (s *scene) span() *Span {
	span := NewSpan(s.T.Context(), s.Near, testbed.NewLocal(s.Engine(s.Near)), s.dial)
	s.must(span.Open(&s.fabric))
	return span
}

func (s *scene) prepare(bed testbed.Testbed, test *testbed.Test) testbed.Run {
	s.T.Helper()
	run, err := bed.Prepare(s.T.Context(), test)
	s.must(err)
	return run
}

func (s *scene) flow(from, to int, priority frame.Priority) testbed.Flow {
	f := s.fabric.NewFlow(from, to, priority)
	f.SetRate(respond.Rate{PPS: 1000})
	return f
}

func storm(port int, start, length time.Duration) testbed.Pauses {
	hold := pacer.Step{Kind: pacer.Hold, Control: frame.NewControl(frame.SetOf(3), frame.MaxQuanta)}
	return testbed.Pauses{Port: port, Start: start, Length: length, Settings: send.Settings{
		Schedule: "hold", Plan: pacer.Plan{Steps: []pacer.Step{hold}, XONOnStop: true},
	}}
}
