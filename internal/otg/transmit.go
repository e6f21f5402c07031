package otg

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/open-traffic-generator/snappi/gosnappi/otg"
	"go.uber.org/zap"

	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/otg/transport"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
)

const (
	// gatewayLimit stays below the ten seconds that a gRPC client waits by default.
	gatewayLimit, gatewayPoll = 5 * time.Second, 20 * time.Millisecond
	// catchUp is how many bytes a sender may make up for after a hiccup of its host.
	catchUp = 32 << 10
)

// traffic is the config's test on the test bed. It lasts from a start until a stop leaves no flow going.
type traffic struct {
	test    *testbed.Test
	run     testbed.Run
	startAt time.Time
	// cutShort is set once the service has ended the test by itself.
	cutShort     atomic.Bool
	stopWatching func()
}

func (t *traffic) finish(clock host.Clock) (*testbed.Result, error) {
	t.stopWatching()
	if t.cutShort.Load() {
		// Nothing is counted any more, so there is nothing to wait for.
		return t.run.Stop()
	}
	t.run.Halt()
	return testbed.Finish(context.Background(), clock, t.test, t.run)
}

func (s *session) transmit(ctx context.Context, request *otg.StateTrafficFlowTransmit) error {
	flows, err := s.pickFlows(request.GetFlowNames())
	if err != nil {
		return err
	}
	switch request.GetState() {
	case otg.StateTrafficFlowTransmit_State_start:
		if len(flows) == 0 {
			return transport.Refusef("the config has no flows to start")
		}
		return s.start(ctx, flows, true)
	case otg.StateTrafficFlowTransmit_State_stop:
		return s.stop(flows)
	case otg.StateTrafficFlowTransmit_State_pause:
		return s.steer(flows, respond.Suspend)
	case otg.StateTrafficFlowTransmit_State_resume:
		ended := slices.DeleteFunc(slices.Clone(flows), s.isGoing)
		if err := s.steer(flows, respond.Continue); err != nil || len(ended) == 0 {
			return err
		}
		return s.start(ctx, ended, false)
	}
	return transport.Refusef("traffic.flow_transmit.state must be start, stop, pause or resume")
}

// isGoing also holds for a flow that waits out its delay, or is paused.
func (s *session) isGoing(flow int) bool {
	return s.traffic != nil && s.flows[flow].state != responder.Ended
}

func (s *session) othersAreGoing(flows []int) bool {
	for i := range s.flows {
		if s.isGoing(i) && !slices.Contains(flows, i) {
			return true
		}
	}
	return false
}

// start begins flows from their beginnings. It uses a new test where it can, since only that has
// new extremes of latency, and tells its frames from those still on their way.
func (s *session) start(ctx context.Context, flows []int, clears bool) error {
	if !s.othersAreGoing(flows) {
		s.endTraffic()
		if err := s.beginTraffic(ctx, flows); err != nil {
			return err
		}
		if clears {
			for _, i := range flows {
				s.flows[i].clear(s.clock.Now())
			}
		}
		s.refresh()
		return nil
	}
	if clears {
		if err := s.clearAmidTraffic(flows); err != nil {
			return err
		}
	}
	return s.steer(flows, respond.Restart)
}

// clearAmidTraffic lets the flows' last frames arrive first, which would otherwise count for the next start.
func (s *session) clearAmidTraffic(flows []int) error {
	if slices.ContainsFunc(flows, s.isGoing) {
		if err := s.steer(flows, respond.End); err != nil {
			return err
		}
	}
	s.awaitArrivals(flows)
	s.tellShortfalls()
	for _, i := range flows {
		if asked := s.plan.Flows[i].Metrics; (asked.Latency || asked.Timestamps) && s.flows[i].inTest.received > 0 {
			s.notes.warnf("flow %s was started again while others ran, so its minimum and maximum latency and its first timestamp still cover its earlier start",
				value.Quote(s.plan.Flows[i].Name))
		}
		s.flows[i].clear(s.clock.Now())
	}
	return nil
}

// awaitArrivals gives flows that have ended a moment to be counted in full. A switch may hold their frames for longer.
func (s *session) awaitArrivals(flows []int) {
	const poll, polls = 10 * time.Millisecond, 10
	unsettled := func(i int) bool {
		f := &s.flows[i]
		return s.isGoing(i) || len(s.plan.Flows[i].Data) > 0 && f.total().received < f.total().sent
	}
	for n := 0; n < polls && s.traffic != nil && slices.ContainsFunc(flows, unsettled); n++ {
		host.Sleep(context.Background(), s.clock, poll)
		s.refresh()
	}
}

func (s *session) stop(flows []int) error {
	if !s.othersAreGoing(flows) {
		s.endTraffic()
		return nil
	}
	if err := s.steer(flows, respond.End); err != nil {
		return err
	}
	s.awaitArrivals(flows)
	s.tellShortfalls()
	return nil
}

// steer gives all flows one moment to count from, so that their delays keep them in step.
func (s *session) steer(flows []int, transmit respond.Transmit) error {
	if s.traffic == nil {
		return nil
	}
	defer s.refresh()
	change := respond.Change{Transmit: transmit}
	if transmit == respond.Restart {
		change.At = s.clock.Wall().Add(testbed.StartLead + time.Duration(len(flows))*time.Millisecond).Sub(s.traffic.startAt)
	}
	for _, i := range flows {
		parts := slices.Clone(s.plan.Flows[i].Data)
		for _, pause := range s.plan.Flows[i].Pauses {
			parts = append(parts, len(s.traffic.test.Flows)+pause)
		}
		for _, part := range parts {
			if err := s.traffic.run.Steer(part, change); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *session) beginTraffic(ctx context.Context, flows []int) error {
	if err := s.awaitGateways(ctx); err != nil {
		return err
	}
	test := s.testStarting(flows)
	run, err := s.bed.Prepare(ctx, test)
	if err != nil {
		return err
	}
	t := &traffic{test: test, run: run, startAt: testbed.Start(s.clock, run)}
	t.stopWatching = host.Background(s.clock, func(watching context.Context) {
		run.Await(watching)
		t.cutShort.Store(watching.Err() == nil)
	})
	s.traffic = t
	s.notes.log.Info("started traffic", zap.Int("flows", len(flows)))
	// The client's next call then finds the flows under way.
	host.Sleep(ctx, s.clock, t.startAt.Sub(s.clock.Wall()))
	return nil
}

// testStarting returns the config's test, in which all other flows wait.
func (s *session) testStarting(flows []int) *testbed.Test {
	test := s.plan.Test
	test.Steered, test.Sender, test.CatchUp = true, max(uint32(s.clock.Random()), 1), cmp.Or(test.CatchUp, catchUp)
	test.Patient = true // a client may take a link down under its traffic
	test.Flows, test.PauseFlows = slices.Clone(test.Flows), slices.Clone(test.PauseFlows)
	for i := range s.plan.Flows {
		waits := !slices.Contains(flows, i)
		for _, part := range s.plan.Flows[i].Data {
			test.Flows[part].Waits = waits
		}
		for _, part := range s.plan.Flows[i].Pauses {
			test.PauseFlows[part].Waits = waits
		}
	}
	return &test
}

func (s *session) awaitGateways(ctx context.Context) error {
	if !s.plan.NeedsGateways() {
		return nil
	}
	if !s.protocols {
		return transport.Refusef("flows between devices need their gateways' MAC addresses, but the protocols are stopped; start them with protocol.all")
	}
	for giveUp := s.clock.Now() + gatewayLimit; ; host.Sleep(ctx, s.clock, gatewayPoll) {
		neighbors, err := s.bed.Neighbors()
		if err != nil {
			return err
		}
		if err := s.plan.Resolve(neighbors); err == nil || ctx.Err() != nil || s.clock.Now() >= giveUp {
			return err
		}
	}
}

// endTraffic releases every pause, waits for the frames that the device holds, and keeps the figures.
func (s *session) endTraffic() {
	t := s.traffic
	if t == nil {
		return
	}
	result, err := t.finish(s.clock)
	s.enter(result)
	s.traffic = nil
	for i := range s.flows {
		s.flows[i].closeTest()
	}
	s.notes.log.Info("stopped traffic")
	if err != nil {
		s.notes.warnf("the traffic did not run as it was configured: %v", err)
	}
	s.tellShortfalls()
	s.tellDoubts(result)
}
