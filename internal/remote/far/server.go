package far

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
)

const (
	// SilenceLimit is how long a test goes on without a sign of its controller. It lets
	// TCP send a segment again three times.
	SilenceLimit = 2 * time.Second
	// idleLimit is the same between tests, when nothing is sent.
	idleLimit = 30 * time.Second
	// maxQueued bounds the requests that wait. A client has one at a time, and a start.
	maxQueued = 4
)

// server is one connection. The fields after queued belong to the goroutine of [Serve].
type server struct {
	*link
	// greeted and cancel belong to the link's reader.
	greeted  bool
	cancel   context.CancelFunc
	requests chan request
	queued   host.Signal

	bed    testbed.Testbed
	opened bool
	// fabric is nil unless the opening has succeeded.
	fabric *testbed.Fabric
	test   *testbed.Test
	run    testbed.Run
	// stopAwaiting is nil until the run has started.
	stopAwaiting func()
}

type request struct {
	*message
	ctx context.Context
}

// Serve runs tests on bed for the client at the other end of stream. When that client
// leaves or falls silent, or ctx ends, it stops the test, with XON, and closes the stream,
// and bed if it was opened. It returns why, or nil if the client had finished.
func Serve(ctx context.Context, clock host.Clock, stream io.ReadWriteCloser, bed testbed.Testbed) (err error) {
	s := &server{link: newLink(ctx, clock, stream), bed: bed, cancel: func() {}, requests: make(chan request, maxQueued), queued: host.NewSignal()}
	defer func() {
		if s.run != nil {
			err = fmt.Errorf("%w, so the far end sent XON and stopped", err)
		}
		s.release()
		s.send(compose(0, opGoodbye, nil, err))
		s.close()
	}()
	s.send(compose(0, opHello, ownHello(), nil))
	s.listen(requestLimits, s.receive)
	s.beat(idleLimit)
	for s.alive.Err() == nil {
		select {
		case r := <-s.requests:
			if s.answer(r); r.Op == opClose {
				return nil
			}
		default:
			clock.Wait(s.alive, s.queued, host.Never)
		}
	}
	if ctx.Err() != nil {
		return errors.New("pfcd was told to end there")
	}
	return context.Cause(s.alive)
}

func (s *server) receive(m *message) error {
	r := request{m, s.alive}
	switch {
	case !s.greeted:
		s.greeted = true
		_, err := readHello(m)
		return err
	case m.Op == opClock:
		s.send(compose(m.ID, "", s.clock.Wall(), nil))
		return nil
	case m.Op == opCancel:
		s.cancel()
		return nil
	case m.Op == opPrepare:
		s.cancel()
		r.ctx, s.cancel = context.WithCancel(s.alive)
	}
	select {
	case s.requests <- r:
		s.queued.Raise()
		return nil
	default:
		return fmt.Errorf("more than %d requests were sent without waiting for an answer", maxQueued)
	}
}

func (s *server) answer(r request) {
	if document, err := s.do(r); r.Op != opStart || err != nil {
		s.send(compose(r.ID, "", document, err))
	}
}

func (s *server) do(r request) (document any, err error) {
	switch r.Op {
	case opOpen:
		return nil, s.open(r)
	case opClose:
		s.release()
		return nil, nil
	case opLinks, opOffer, opDCBX, opPrepare:
		if s.fabric == nil {
			return nil, errors.New("no ports are open")
		}
		return s.onPorts(r)
	case opStart, opRead, opSteer, opHalt, opStop:
		if s.run == nil {
			return nil, errors.New("no test is prepared")
		}
		return s.onRun(r)
	case opPorts:
		return s.ports()
	}
	if controlOps[r.Op] != nil {
		return s.control(r)
	}
	return nil, fmt.Errorf("there is no operation %s", value.Quote(r.Op))
}

func (s *server) open(r request) error {
	fabric := new(testbed.Fabric)
	if s.opened {
		return errors.New("a connection opens ports only once")
	}
	if err := r.decode(fabric); err != nil {
		return err
	}
	if err := checkFabric(fabric); err != nil {
		return err
	}
	s.opened = true
	if err := s.bed.Open(fabric); err != nil {
		return err
	}
	s.fabric = fabric
	return nil
}

func (s *server) onPorts(r request) (any, error) {
	switch r.Op {
	case opLinks:
		return s.links()
	case opPrepare:
		return nil, s.prepare(r)
	}
	var offer offerRequest
	if err := r.decode(&offer); err != nil {
		return nil, err
	}
	if err := checkOffer(s.fabric, &offer); err != nil {
		return nil, err
	}
	if r.Op == opOffer {
		s.bed.Offer(offer.Port, offer.Offer)
	}
	return s.bed.DCBX(offer.Port), nil
}

func (s *server) links() ([]wireLink, error) {
	links, err := s.bed.Links()
	plain := make([]wireLink, len(links))
	for i, link := range links {
		if plain[i].Link = link.Link; link.NIC.Facts != nil && link.NIC.Answers != nil {
			plain[i].Answers = *link.NIC.Answers
		}
	}
	return plain, err
}

func (s *server) prepare(r request) error {
	test := new(testbed.Test)
	if s.run != nil {
		return errors.New("a test is prepared already; stop it first")
	}
	if err := r.decode(test); err != nil {
		return err
	}
	if err := checkTest(s.fabric, test); err != nil {
		return err
	}
	run, err := s.bed.Prepare(r.ctx, test)
	if err == nil {
		s.test, s.run = test, run
	}
	return err
}

func (s *server) onRun(r request) (any, error) {
	switch {
	case r.Op == opStop:
		result, err := s.stop()
		return sparse(result), err
	case r.Op == opStart:
		return nil, s.start(r)
	case s.stopAwaiting == nil:
		return nil, errors.New("the test has not started")
	case r.Op == opRead:
		return sparse(s.run.Read()), nil
	case r.Op == opHalt:
		s.run.Halt()
		return nil, nil
	}
	var steer steerRequest
	if err := r.decode(&steer); err != nil {
		return nil, err
	}
	if err := checkSteer(s.test, &steer); err != nil {
		return nil, err
	}
	return nil, s.run.Steer(steer.Flow, steer.Change)
}

func (s *server) start(r request) error {
	var at time.Time
	if s.stopAwaiting != nil {
		return errors.New("the test has started already")
	}
	if err := r.decode(&at); err != nil {
		return err
	}
	if at.Sub(s.clock.Wall()).Abs() > value.MaxTime.Std() {
		return errors.New("the start is more than 100 days from now")
	}
	run := s.run
	s.patience.Store(int64(SilenceLimit))
	run.Start(at)
	s.stopAwaiting = host.Background(s.clock, func(ctx context.Context) {
		run.Await(ctx)
		s.send(compose(r.ID, "", nil, nil))
	})
	return nil
}

func (s *server) stop() (*testbed.Result, error) {
	s.patience.Store(int64(idleLimit))
	result, err := s.run.Stop()
	if s.stopAwaiting != nil {
		s.stopAwaiting()
	}
	s.test, s.run, s.stopAwaiting = nil, nil, nil
	return result, err
}

func (s *server) release() {
	if s.run != nil {
		_, _ = s.stop() // nobody is left to tell
	}
	if s.opened {
		s.bed.Close()
		s.opened = false
	}
}
