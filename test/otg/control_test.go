package otg

import (
	"encoding/binary"
	"net"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/open-traffic-generator/snappi/gosnappi"

	"github.com/pfcd/pfcd/internal/host/lab/labtest"
	"github.com/pfcd/pfcd/ring"
)

// addData adds a flow of 1000 frames a second that goes on until it is stopped.
func addData(config gosnappi.Config, name string, queue uint32) gosnappi.Flow {
	flow := addFlow(config, name, txPort, rxPort)
	flow.Packet().Add().Ethernet().PfcQueue().SetValue(queue)
	flow.Packet().Add().Ipv4()
	flow.Packet().Add().Udp()
	flow.Size().SetFixed(128)
	return flow
}

func addHold(config gosnappi.Config, from, to string) {
	flow := addFlow(config, storm, from, to)
	pause := flow.Packet().Add().Pfcpause()
	pause.ClassEnableVector().SetValue(1 << lossless)
	pause.PauseClass3().SetValue(65535)
	flow.Rate().SetPps(20)
}

// awaitMore waits until each of the flows has delivered a further hundred frames.
func (c *tester) awaitMore(names ...string) {
	c.t.Helper()
	for _, name := range names {
		before := c.flow(name).FramesRx()
		c.await("more frames", func(row gosnappi.FlowMetric) bool { return row.FramesRx() >= before+100 }, name)
	}
}

// wantStill checks that one flow sends nothing while another goes on.
func (c *tester) wantStill(still, moving string, state gosnappi.FlowMetricTransmitEnum) {
	c.t.Helper()
	c.awaitMore(moving)
	before := c.flow(still).FramesTx()
	c.awaitMore(moving)
	if row := c.flow(still); row.FramesTx() != before || row.Transmit() != state {
		c.t.Errorf("want %d frames and %s: %v", before, state, row)
	}
}

func TestFlowsStartPauseResumeAndStopOneByOne(t *testing.T) {
	onBoth(t, func(t *testing.T, via transport) {
		c := backToBack(t, via)
		config := c.newConfig(speeds.SPEED_100_FD_MBPS)
		addData(config, "a", 0)
		addData(config, "b", 0)
		c.configure(config)
		c.set(transmit.START, "a")
		c.wantStill("b", "a", states.STOPPED)
		c.set(transmit.START, "b")
		c.awaitMore("b", "b", "b")
		c.set(transmit.PAUSE, "b")
		c.wantStill("b", "a", states.PAUSED)
		paused := c.flow("b").FramesTx()
		c.set(transmit.RESUME, "b")
		if row := c.flow("b"); row.FramesTx() < paused || row.Transmit() != states.STARTED {
			t.Errorf("after %d frames, a pause and a resume: %v", paused, row)
		}
		c.awaitMore("b")
		c.set(transmit.STOP, "a")
		c.wantStill("a", "b", states.STOPPED)
		c.set(transmit.STOP)
		c.await("every frame", delivered)
	})
}

func TestAStartClearsTheCountsAndEveryNumberIsPresent(t *testing.T) {
	onBoth(t, func(t *testing.T, via transport) {
		c := backToBack(t, via)
		config := c.newConfig(speeds.SPEED_100_FD_MBPS)
		flow := addData(config, "a", 0)
		flow.Duration().FixedPackets().SetPackets(50)
		flow.Metrics().SetTimestamps(true).Latency().SetEnable(true)
		c.configure(config)
		// The client's getters panic on a number that is missing.
		row, port := c.flow("a"), c.port(rxPort)
		counts := row.FramesTx() + row.FramesRx() + row.BytesTx() + row.BytesRx() + port.FramesTx() + port.FramesRx() + port.BytesTx() + port.BytesRx()
		rates := row.FramesTxRate() + row.FramesRxRate() + row.Loss() + row.TxRateBps() + row.RxRateBps() + row.TxL1RateBps() + row.RxL1RateBps() +
			port.FramesTxRate() + port.FramesRxRate() + port.BytesTxRate() + port.BytesRxRate()
		if counts != 0 || rates != 0 || row.Latency().AverageNs() != 0 || !stopped(row) {
			t.Errorf("before the start: %v%v", row, port)
		}
		for range 2 {
			c.set(transmit.START)
			c.await("the frames", delivered)
			row = c.flow("a")
			latency := row.Latency()
			if row.FramesRx() != 50 || row.BytesRx() != 50*128 || row.PortTx() != txPort || row.PortRx() != rxPort ||
				latency.MaximumNs() <= 0 || latency.MinimumNs() > latency.AverageNs() || latency.AverageNs() > latency.MaximumNs() ||
				row.Timestamps().FirstTimestampNs() >= row.Timestamps().LastTimestampNs() {
				t.Errorf("after the flow: %v", row)
			}
		}
		labtest.Eventually(t, "the ports' counts", func() bool {
			tx, rx := c.port(txPort), c.port(rxPort)
			return tx.FramesTx() >= 50 && rx.FramesRx() == tx.FramesTx() && rx.BytesRx() == 128*rx.FramesRx() && tx.BytesTx() == rx.BytesRx()
		})
	}, overStreams)
}

func TestAPortObeysWhatItsFlowControlSays(t *testing.T) {
	onBoth(t, func(t *testing.T, via transport) {
		c := backToBack(t, via)
		run := func(flowControl func(gosnappi.Layer1)) {
			config := c.newConfig(speeds.SPEED_10_FD_MBPS)
			flowControl(config.Layer1().Items()[0])
			addData(config, "queue 1", 1)
			addData(config, "queue 3", 3)
			addHold(config, rxPort, txPort)
			c.configure(config)
			c.set(transmit.START)
			c.await("the storm", func(row gosnappi.FlowMetric) bool { return row.FramesTx() > 1 }, storm)
		}
		run(func(gosnappi.Layer1) {})
		c.awaitMore("queue 1", "queue 3")
		run(func(l gosnappi.Layer1) { l.FlowControl().Ieee8023X() })
		c.awaitMore("queue 1", "queue 3")
		run(func(l gosnappi.Layer1) { l.FlowControl().Ieee8021Qbb() })
		c.wantStill("queue 3", "queue 1", states.STARTED)
		run(func(l gosnappi.Layer1) { l.FlowControl().Ieee8021Qbb().SetPfcClass3(1).SetPfcDelay(1023) })
		c.wantStill("queue 1", "queue 3", states.STARTED)
		c.set(transmit.STOP, storm)
		c.awaitMore("queue 1")
	})
}

func TestPAUSEStopsEveryQueue(t *testing.T) {
	onBoth(t, func(t *testing.T, via transport) {
		c := backToBack(t, via)
		config := c.newConfig(speeds.SPEED_10_FD_MBPS)
		config.Layer1().Items()[0].FlowControl().Ieee8023X()
		addData(config, "queue 5", 5)
		addData(config, "back", 0).TxRx().Port().SetTxName(rxPort).SetRxNames([]string{txPort})
		addFlow(config, storm, rxPort, txPort).Packet().Add().Ethernetpause().Time().SetValue(65535)
		c.configure(config)
		c.set(transmit.START)
		c.wantStill("queue 5", "back", states.STARTED)
		c.set(transmit.STOP, storm)
		c.awaitMore("queue 5")
	})
}

func TestAnUpdateChangesARunningFlowsRate(t *testing.T) {
	onBoth(t, func(t *testing.T, via transport) {
		c := backToBack(t, via)
		config := c.newConfig(speeds.SPEED_100_FD_MBPS)
		flow := addData(config, "a", 0)
		flow.Rate().SetPps(1) // too slow for a hundred frames before the wait gives up
		c.configure(config)
		c.set(transmit.START)
		flow.Rate().SetPps(1000)
		update := gosnappi.NewConfigUpdate()
		update.Flows().SetPropertyNames([]gosnappi.FlowsUpdatePropertyNamesEnum{gosnappi.FlowsUpdatePropertyNames.RATE}).Flows().Append(flow)
		_, err := c.UpdateConfig(update)
		labtest.Must(t, err)
		c.awaitMore("a")
	})
}

func TestALinkGoesDownAndComesBack(t *testing.T) {
	onBoth(t, func(t *testing.T, via transport) {
		c := backToBack(t, via)
		config := c.newConfig(speeds.SPEED_100_FD_MBPS)
		addData(config, "a", 0)
		c.configure(config)
		c.set(transmit.START)
		c.awaitMore("a")
		for _, state := range []gosnappi.StatePortLinkStateEnum{gosnappi.StatePortLinkState.DOWN, gosnappi.StatePortLinkState.UP} {
			c.control(func(s gosnappi.ControlState) { s.Port().Link().SetPortNames([]string{rxPort}).SetState(state) })
			labtest.Eventually(t, "the far end to be "+string(state), func() bool { return string(c.port(txPort).Link()) == string(state) })
		}
		c.awaitMore("a")
	})
}

func TestSizesAndBursts(t *testing.T) {
	onBoth(t, func(t *testing.T, via transport) {
		c := backToBack(t, via)
		sizesOf := func(frames int, shape func(gosnappi.Flow)) (sizes []int, times []int64) {
			config := c.newConfig(speeds.SPEED_1_GBPS)
			flow := addData(config, "a", 0)
			flow.Duration().FixedPackets().SetPackets(uint32(frames))
			shape(flow)
			for _, f := range c.record(config, gosnappi.CaptureFormat.PCAP, frames) {
				if length := int(binary.BigEndian.Uint16(f.bytes[16:])); length != len(f.bytes)-14 || checksum(f.bytes[14:34]) != 0 {
					t.Errorf("a wrong length or checksum: %x", f.bytes)
				}
				sizes, times = append(sizes, len(f.bytes)+4), append(times, f.at)
			}
			if len(sizes) != frames {
				t.Fatalf("%d frames, want %d", len(sizes), frames)
			}
			return sizes, times
		}
		if got, _ := sizesOf(5, func(f gosnappi.Flow) { f.Size().Increment().SetStart(100).SetEnd(300).SetStep(100) }); !slices.Equal(got, []int{100, 200, 300, 100, 200}) {
			t.Errorf("increment: %v", got)
		}
		if got, _ := sizesOf(50, func(f gosnappi.Flow) { f.Size().Random().SetMin(200).SetMax(400) }); slices.Min(got) < 200 || slices.Max(got) > 400 || slices.Max(got)-slices.Min(got) < 100 {
			t.Errorf("random: %v", got)
		}
		got, _ := sizesOf(12, func(f gosnappi.Flow) {
			f.Size().WeightPairs().SetPredefined(gosnappi.FlowSizeWeightPairsPredefined.IMIX)
		})
		if slices.Sort(got); !slices.Equal(got, []int{64, 64, 64, 64, 64, 64, 64, 570, 570, 570, 570, 1518}) {
			t.Errorf("IMIX: %v", got)
		}
		_, times := sizesOf(6, func(f gosnappi.Flow) {
			f.Duration().Burst().SetBursts(2).SetPackets(3).InterBurstGap().SetMicroseconds(600_000)
		})
		if gap := times[3] - times[2]; gap < 300e6 {
			t.Errorf("the bursts are %d ns apart", gap)
		}
	})
}

// A timed flow never sends more than its rate allows, and a host would have to stall for long to halve it.
func TestEveryUnitOfRate(t *testing.T) {
	onBoth(t, func(t *testing.T, via transport) {
		c := backToBack(t, via)
		config := c.newConfig(speeds.SPEED_10_FD_MBPS)
		const size, wireBits, pps = 1230, 8 * (1230 + 20), 100
		for name, set := range map[string]func(gosnappi.FlowRate){
			"pps":        func(r gosnappi.FlowRate) { r.SetPps(pps) },
			"bps":        func(r gosnappi.FlowRate) { r.SetBps(pps * wireBits) },
			"kbps":       func(r gosnappi.FlowRate) { r.SetKbps(pps * wireBits / 1e3) },
			"mbps":       func(r gosnappi.FlowRate) { r.SetMbps(pps * wireBits / 1e6) },
			"percentage": func(r gosnappi.FlowRate) { r.SetPercentage(100 * pps * wireBits / 10e6) },
		} {
			flow := addData(config, name, 0)
			flow.Size().SetFixed(size)
			flow.Duration().FixedSeconds().SetSeconds(2)
			set(flow.Rate())
		}
		c.configure(config)
		c.set(transmit.START)
		c.await("the end", delivered)
		for _, row := range c.flows() {
			if row.FramesTx() < pps || row.FramesTx() > 2*pps+4 {
				t.Errorf("%s: %d frames, want %d", row.Name(), row.FramesTx(), 2*pps)
			}
		}
	})
}

func TestASmallFlowIsCountedByPortWithAWarning(t *testing.T) {
	onBoth(t, func(t *testing.T, via transport) {
		c := backToBack(t, via)
		config := c.newConfig(speeds.SPEED_1_GBPS)
		flow := addFlow(config, "small", txPort, rxPort)
		flow.Packet().Add().Ethernet()
		flow.Packet().Add().Ipv4()
		flow.Packet().Add().Tcp()
		flow.Duration().FixedPackets().SetPackets(20)
		if warnings := strings.Join(c.configure(config), "\n"); !strings.Contains(warnings, `"small"`) {
			t.Errorf("the warnings are %q", warnings)
		}
		c.set(transmit.START)
		c.await("the frames", delivered)
	})
}

func TestRefusalsNameTheirCauseAndLeaveTheConfig(t *testing.T) {
	onBoth(t, func(t *testing.T, via transport) {
		c := backToBack(t, via)
		unlisted, _ := labtest.Veth(t)
		good := c.newConfig(speeds.SPEED_1_GBPS)
		addData(good, "kept", 0)
		c.configure(good)
		c.set(transmit.START)
		refused := func(cause string, err error) {
			t.Helper()
			if refusal, is := gosnappi.FromError(err); !is || refusal.Code()/100 == 5 || !refusal.HasKind() ||
				refusal.Kind() != gosnappi.ErrorKind.VALIDATION || !strings.Contains(strings.Join(refusal.Errors(), " "), cause) {
				t.Errorf("want a refusal of %s, got %v", cause, err)
			}
		}
		for cause, spoil := range map[string]func(gosnappi.Config){
			"bgp":     func(c gosnappi.Config) { c.Devices().Add().SetName("router").Bgp().SetRouterId("192.0.2.1") },
			"lags":    func(c gosnappi.Config) { c.Lags().Add().SetName("bundle") },
			"gtpv1":   func(c gosnappi.Config) { addData(c, "a", 0).Packet().Add().Gtpv1() },
			"twice":   func(c gosnappi.Config) { addData(c, "twice", 0); addData(c, "twice", 0) },
			"nowhere": func(c gosnappi.Config) { addData(c, "a", 0).TxRx().Port().SetTxName("nowhere") },
			unlisted:  func(c gosnappi.Config) { c.Ports().Items()[0].SetLocation(unlisted) },
		} {
			config := c.newConfig(speeds.SPEED_1_GBPS)
			spoil(config)
			_, err := c.SetConfig(config)
			refused(cause, err)
		}
		request := gosnappi.NewMetricsRequest()
		request.Flow().SetFlowNames([]string{"absent"})
		_, err := c.GetMetrics(request)
		refused("absent", err)
		_, err = c.GetCapture(gosnappi.NewCaptureRequest().SetPortName(rxPort))
		refused(rxPort, err)
		c.awaitMore("kept")
	}, overStreams)
}

func TestTheServersDeathEndsItsTrafficWithXON(t *testing.T) {
	onBoth(t, func(t *testing.T, via transport) {
		c := backToBack(t, via)
		far, err := net.InterfaceByName(c.links[1])
		labtest.Must(t, err)
		socket, err := ring.OpenControl()
		labtest.Must(t, err)
		defer socket.Close()
		labtest.Must(t, socket.Bind(far.Index))
		for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
			config := c.newConfig(speeds.SPEED_10_FD_MBPS)
			addData(config, "a", 0)
			addHold(config, txPort, rxPort)
			c.configure(config)
			c.set(transmit.START)
			c.awaitMore("a")
			labtest.Must(t, c.server.Process.Signal(signal))
			var quanta []uint16
			labtest.Eventually(t, "XON", func() bool {
				for packet := new(ring.Packet); socket.Next(packet); {
					quanta = append(quanta, binary.BigEndian.Uint16(packet.Data[18+2*lossless:]))
				}
				return slices.Contains(quanta, 0)
			})
			if quanta[0] != 65535 || quanta[len(quanta)-1] != 0 {
				t.Errorf("at %v, the pauses were %v", signal, quanta)
			}

			// The next server gets the ports, and nothing but its own frames crosses them.
			c = connect(t, via, startServer(t, c.server.control), c.links)
			config = c.newConfig(speeds.SPEED_10_FD_MBPS)
			flow := addData(config, "next", 0)
			flow.Duration().FixedPackets().SetPackets(200)
			if frames := c.record(config, gosnappi.CaptureFormat.PCAP, 200); len(frames) != 200 {
				t.Errorf("%d frames after %v", len(frames), signal)
			}
		}
	})
}
