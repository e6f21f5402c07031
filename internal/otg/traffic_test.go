package otg

import (
	"errors"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/open-traffic-generator/snappi/gosnappi/otg"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/host/sim"
	"github.com/pfcd/pfcd/internal/otg/translate"
	"github.com/pfcd/pfcd/internal/testbed"
)

func near(got float32, want float64) bool { return math.Abs(float64(got)-want) <= want/50 }

func wantEveryScalar(t *testing.T, row proto.Message) {
	t.Helper()
	m := row.ProtoReflect()
	for i := range m.Descriptor().Fields().Len() {
		if field := m.Descriptor().Fields().Get(i); field.Kind() != protoreflect.MessageKind && !m.Has(field) {
			t.Errorf("%s is not set", field.FullName())
		}
	}
}

func TestAFlowIsCountedFromItsStartAndKeptAfterItsStop(t *testing.T) {
	simulate(t, func(s *scene) {
		s.configure("", dataFlow("f", 1000, packets(1200)))
		s.wantFlow("f", "stopped 0/0")
		before := s.flow("f")
		for _, row := range []proto.Message{before, before.Latency, before.Timestamps, s.metrics("{}").PortMetrics[0]} {
			wantEveryScalar(t, row)
		}
		for range 2 {
			s.transmit("start")
			s.sleep(1100 * ms)
			if m := s.flow("f"); !near(m.GetFramesTxRate(), 1000) || !near(m.GetRxRateBps(), 1.6e6) || !near(m.GetTxL1RateBps(), 1.76e6) {
				t.Errorf("under way: %v", m)
			}
			s.sleep(200 * ms)
			s.wantFlow("f", "stopped 1200/1200")
			if warnings := s.transmit("stop"); warnings != "" {
				t.Error(warnings)
			}
			m := s.flow("f")
			latency, span := m.Latency, m.Timestamps.GetLastTimestampNs()-m.Timestamps.GetFirstTimestampNs()
			if m.GetBytesRx() != 240_000 || m.GetLoss() != 0 || m.GetFramesRxRate() != 0 || !near(float32(span), 1.199e9) ||
				latency.GetMinimumNs() <= 0 || latency.GetMinimumNs() > latency.GetAverageNs() || latency.GetAverageNs() > latency.GetMaximumNs() {
				t.Errorf("after the stop: %v", m)
			}
		}
		// A hardware tester sends no frame of its own.
		if p := s.metrics("port: {port_names: [b], column_names: [frames_rx]}").PortMetrics[0]; p.GetFramesRx() != 2400 || p.BytesRx != nil {
			t.Errorf("port b: %v", p)
		}
	})
}

func TestFlowsAreSteeredApart(t *testing.T) {
	simulate(t, func(s *scene) {
		s.configure("", dataFlow("long", 100, packets(100)), dataFlow("short", 1000, packets(10)))
		s.transmit("start", "long")
		s.wantFlow("short", "stopped 0/0")
		for again := range 2 {
			if warnings := s.transmit("start", "short"); strings.Contains(warnings, "latency") != (again == 1) {
				t.Errorf("start %d warns: %s", again, warnings)
			}
			s.sleep(100 * ms)
			s.wantFlow("short", "stopped 10/10")
		}
		s.transmit("pause", "long")
		s.sleep(2 * time.Second)
		if m := s.flow("long"); m.GetTransmit() != otg.FlowMetric_Transmit_paused || m.GetFramesTx() > 30 {
			t.Errorf("paused: %v", m)
		}
		s.transmit("resume")
		s.sleep(time.Second)
		s.wantFlow("long", "stopped 100/100")
		s.wantFlow("short", "stopped 20/20")

		// These get tests of their own.
		s.transmit("resume", "short")
		s.sleep(100 * ms)
		s.wantFlow("short", "stopped 30/30")
		s.transmit("start", "short")
		s.sleep(100 * ms)
		s.wantFlow("short", "stopped 10/10")
		s.wantFlow("long", "stopped 100/100")
	})
}

func TestAStormStopsAFlowUntilItIsStopped(t *testing.T) {
	simulate(t, func(s *scene) {
		s.configure(obeysPFC, storm, dataFlow("f", 1000, "duration: {fixed_packets: {packets: 50, delay: {microseconds: 10000}}}"))
		s.transmit("start")
		s.sleep(300 * ms)
		s.wantFlow("f", "started 0/0")
		s.transmit("stop", "storm")
		s.sleep(100 * ms)
		s.wantFlow("f", "stopped 50/50")
		if m := s.flow("storm"); m.GetFramesTx() == 0 || m.GetFramesRx() != 0 {
			t.Errorf("the storm: %v", m)
		}
	})
}

func TestALapseIsLoggedAtOnceAndToldOnce(t *testing.T) {
	simulate(t, func(s *scene) {
		s.configure("", storm, dataFlow("f", 1000, ""))
		s.transmit("start")
		s.host.Stall(sim.Workers|sim.Guards, s.host.Now()+100*ms, 300*ms)
		s.sleep(1200 * ms)
		const lapse, slow = `flow "storm" let its pause run out: 1 lapse`, `flow "f" did not reach its rate`
		if s.logged.FilterMessageSnippet(lapse).Len() != 1 {
			t.Errorf("the log has %v", s.logged.All())
		}
		if warnings := s.transmit("stop"); strings.Count(warnings, lapse) != 1 || strings.Count(warnings, slow) != 1 {
			t.Errorf("the client is told: %s", warnings)
		}
		if warnings := s.transmit("stop"); warnings != "" {
			t.Errorf("and then: %s", warnings)
		}
	})
}

func TestUnsignedFlowsShareTheirPortsCount(t *testing.T) {
	simulate(t, func(s *scene) {
		small := func(name string, count int) string {
			return strings.NewReplacer("fixed: 200", "fixed: 64", "udp", "tcp", ", latency: {enable: true}", "").Replace(dataFlow(name, 1000, packets(count)))
		}
		s.configure("", small("x", 30), small("y", 70), dataFlow("signed", 1000, packets(50)))
		s.transmit("start")
		s.sleep(200 * ms)
		s.wantFlow("x", "stopped 30/30")
		s.wantFlow("y", "stopped 70/70")
		s.wantFlow("signed", "stopped 50/50")
	})
}

func TestLossIsInPercentAndDuplicatesDoNotHideIt(t *testing.T) {
	f := figures{sent: 200, received: 200, duplicates: 50}
	if one, two := f.lossPercent(1), f.lossPercent(2); one != 25 || two != 50 || new(figures).lossPercent(1) != 0 {
		t.Errorf("got %v and %v", one, two)
	}
}

func TestNoFrameArrivesBeforeItIsSent(t *testing.T) {
	result := &testbed.Result{Flows: []testbed.FlowResult{
		{State: responder.Running, Sent: 8, SentBytes: 800, Arrivals: []testbed.Arrivals{{Frames: 10, Bytes: 1000}}},
	}}
	if f := dataFigures(result, 0, new(translate.Flow)); f.sent != 10 || f.sentBytes != 1000 || f.received != 10 {
		t.Errorf("got %+v", f)
	}
}

func TestARateChangesWhileItsFlowRuns(t *testing.T) {
	simulate(t, func(s *scene) {
		update := func(property string) error {
			_, err := s.UpdateConfig(t.Context(), read(s, new(otg.ConfigUpdate), "flows: {property_names: ["+property+"], flows: [{name: f, rate: {pps: 500}, size: {fixed: 300}}]}"))
			return err
		}
		s.configure("", dataFlow("f", 100, ""))
		s.transmit("start")
		s.check(update("rate"))
		s.wantError(update("size"), "stop all flows first")
		s.sleep(1500 * ms)
		if m, f := s.flow("f"), s.GetConfig().Flows[0]; !near(m.GetFramesTxRate(), 500) || f.Rate.GetPps() != 500 || f.Size.GetFixed() != 200 {
			t.Errorf("%v by %v", m, f)
		}
		s.transmit("stop")
		s.check(update("size"))
		s.transmit("start")
		s.sleep(50 * ms)
		if m := s.flow("f"); m.GetFramesTx() == 0 || m.GetBytesTx() != 300*m.GetFramesTx() {
			t.Errorf("with the new size: %v", m)
		}
	})
}

func TestTheClientHearsWhenTheServiceEndsItsTraffic(t *testing.T) {
	simulate(t, func(s *scene) {
		s.configure("", dataFlow("f", 100, ""))
		s.transmit("start")
		s.sleep(100 * ms)
		j, err := s.service.Find("testbed-1")
		s.check(err)
		j.Stop()
		stopped := s.host.Now()
		s.sleep(100 * ms)
		if m := s.flow("f"); m.GetTransmit() != otg.FlowMetric_Transmit_stopped || m.GetFramesRx() == 0 || s.host.Now()-stopped > 200*ms {
			t.Errorf("after %s: %v", s.host.Now()-stopped, m)
		}
		if warnings := s.transmit("start"); !strings.Contains(warnings, "the service has stopped the test") {
			t.Errorf("the client is told: %s", warnings)
		}

		s.gone = errors.New("EOF")
		_, err = s.GetMetrics(t.Context(), new(otg.MetricsRequest))
		s.wantError(err, "call set_config again")
		s.wantError(s.tryConfig(ports), "EOF")
		s.gone = nil
		s.configure("", dataFlow("f", 100, ""))
		s.wantFlow("f", "stopped 0/0")
	})
}
