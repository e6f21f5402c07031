package otg

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/open-traffic-generator/snappi/gosnappi"

	"github.com/pfcd/pfcd/internal/host/lab/labtest"
	"github.com/pfcd/pfcd/internal/report"
)

// These tests have the configs, calls and checks of SONiC's, at speeds that a busy host keeps up with.

const (
	lossless, lossy = 3, 0
	dataSize        = 1024
	storm           = "Pause Storm"
)

var (
	macs      = [2]string{"00:11:22:33:44:00", "00:11:22:33:44:01"}
	addresses = [2]string{"192.0.2.1", "192.0.2.2"}
	dscps     = map[uint32][]uint32{lossless: {3}, lossy: {0, 1, 2, 6}}
)

// bed is a tester with pfcd's switch between its ports.
type bed struct {
	*tester
	config gosnappi.Config
	dut    *process
	// ingress is the switch's port that faces txPort.
	ingress string
}

func newBed(t *testing.T, via transport, speed gosnappi.Layer1SpeedEnum, flags string) *bed {
	tx, ingress := labtest.Veth(t)
	rx, egress := labtest.Veth(t)
	b := &bed{ingress: ingress}
	b.dut = start(t, labtest.Program(), "switch -i %s,%s --speed %sM --pfc 3 --classify dscp --dscp-map 0=0,1=0,2=0,3=3,6=0 --timing sleep --json %s",
		ingress, egress, strings.Split(string(speed), "_")[1], flags)
	b.tester = newTester(t, via, tx, rx)
	b.config = b.newConfig(speed)
	b.config.Options().PortOptions().SetLocationPreemption(true)
	layer1 := b.config.Layer1().Items()[0].SetIeeeMediaDefaults(false).SetAutoNegotiate(false)
	layer1.AutoNegotiation().SetLinkTraining(true).SetRsFec(true)
	layer1.FlowControl().Ieee8021Qbb().SetPfcDelay(0).SetPfcClass0(0).SetPfcClass1(1).SetPfcClass2(2).SetPfcClass3(3).
		SetPfcClass4(4).SetPfcClass5(5).SetPfcClass6(6).SetPfcClass7(7)
	for i, port := range []string{txPort, rxPort} {
		ethernet := b.config.Devices().Add().SetName("Device " + port).Ethernets().Add().SetName("Ethernet " + port).SetMac(macs[i])
		ethernet.Connection().SetPortName(port)
		ethernet.Ipv4Addresses().Add().SetName("Ipv4 " + port).SetAddress(addresses[i]).SetGateway(addresses[1-i]).SetPrefix(24)
		ethernet.Ipv6Addresses().Add().SetName("Ipv6 " + port).SetAddress(fmt.Sprint("2001:db8::", 1+i)).SetGateway(fmt.Sprint("2001:db8::", 2-i))
	}
	return b
}

func (b *bed) addFlow(name, from, to string) gosnappi.Flow {
	flow := b.config.Flows().Add().SetName(name)
	flow.TxRx().Port().SetTxName(from).SetRxName(to) // SONiC uses the deprecated form
	flow.Metrics().SetEnable(true).SetLoss(true)
	return flow
}

func (b *bed) addData(name string, priority uint32, percent float32) gosnappi.Flow {
	flow := b.addFlow(name, txPort, rxPort)
	ethernet := flow.Packet().Add().Ethernet()
	ethernet.Src().SetValue(macs[0])
	ethernet.Dst().SetValue(macs[1])
	ethernet.PfcQueue().SetValue(priority)
	ipv4 := flow.Packet().Add().Ipv4()
	ipv4.Src().SetValue(addresses[0])
	ipv4.Dst().SetValue(addresses[1])
	ipv4.Priority().Dscp().Phb().SetValues(dscps[priority])
	ipv4.Priority().Dscp().Ecn().SetValue(2)
	flow.Packet().Add().Udp().SrcPort().Increment().SetStart(5000).SetStep(1).SetCount(4)
	flow.Size().SetFixed(dataSize)
	flow.Rate().SetPercentage(percent)
	return flow
}

func (b *bed) addTimedData(name string, priority uint32, percent, delay, seconds float32) {
	b.addData(name, priority, percent).Duration().FixedSeconds().SetSeconds(seconds).Delay().SetNanoseconds(delay * 1e9)
}

func (b *bed) addStorm(name string, pps uint64) gosnappi.Flow {
	flow := b.addFlow(name, rxPort, txPort)
	pause := flow.Packet().Add().Pfcpause()
	pause.Src().SetValue("00:00:fa:ce:fa:ce")
	pause.Dst().SetValue("01:80:C2:00:00:01")
	pause.ClassEnableVector().SetValue(1 << lossless)
	pause.PauseClass3().SetValue(65535)
	flow.Size().SetFixed(64)
	flow.Rate().SetPps(pps)
	return flow
}

// apply sets the config, and waits for exactly one resolved neighbor for each address that comes back.
func (b *bed) apply() {
	b.t.Helper()
	b.configure(b.config)
	config, err := b.GetConfig()
	labtest.Must(b.t, err)
	var want []string
	for i, device := range config.Devices().Items() {
		ethernet := device.Ethernets().Items()[0]
		want = append(want, ethernet.Name()+ethernet.Ipv4Addresses().Items()[0].Gateway()+macs[1-i],
			ethernet.Name()+ethernet.Ipv6Addresses().Items()[0].Gateway()+macs[1-i])
	}
	var got []string
	labtest.Eventually(b.t, "ARP and ND", func() bool {
		got = b.neighbors()
		return len(got) >= 4
	})
	if slices.Sort(want); !slices.Equal(got, want) {
		b.t.Fatalf("the neighbors are %q, want %q", got, want)
	}
}

func (b *bed) neighbors() (resolved []string) {
	v4, v6 := gosnappi.NewStatesRequest(), gosnappi.NewStatesRequest()
	v4.Ipv4Neighbors()
	v6.Ipv6Neighbors()
	answer, err := b.GetStates(v4)
	labtest.Must(b.t, err)
	for _, n := range answer.Ipv4Neighbors().Items() {
		if n.HasLinkLayerAddress() {
			resolved = append(resolved, n.EthernetName()+n.Ipv4Address()+n.LinkLayerAddress())
		}
	}
	answer, err = b.GetStates(v6)
	labtest.Must(b.t, err)
	for _, n := range answer.Ipv6Neighbors().Items() {
		if n.HasLinkLayerAddress() {
			resolved = append(resolved, n.EthernetName()+n.Ipv6Address()+n.LinkLayerAddress())
		}
	}
	return slices.Sorted(slices.Values(resolved))
}

func TestAStormStopsTheTestFlowAndSparesTheBackground(t *testing.T) {
	onBoth(t, func(t *testing.T, via transport) {
		const test, background, xoff, buffer = "Test Flow Prio 3", "Background Flow Prio 0", 46_000, 500_000
		b := newBed(t, via, speeds.SPEED_10_FD_MBPS, fmt.Sprintf("--buffer %d --xoff %d", buffer, xoff))
		b.addStorm(storm, 5).Duration().Continuous()
		b.addTimedData(test, lossless, 45, 1, 2) // twice what the buffer holds
		b.addTimedData(background, lossy, 45, 1, 2)
		b.apply()
		b.control(func(s gosnappi.ControlState) { s.Protocol().All().SetState(gosnappi.StateProtocolAllState.START) })
		b.set(transmit.START)
		b.await("the end of the paused flow", stopped, test)
		b.await("the background", delivered, background)
		if row := b.flow(storm); row.Transmit() != states.STARTED {
			t.Errorf("the storm has ended: %v", row)
		}
		if row := b.flow(test); row.FramesRx() != 0 || row.BytesTx() < xoff || row.BytesTx() >= buffer || row.BytesTx() != row.FramesTx()*dataSize || row.Loss() != 100 {
			t.Errorf("under the storm: %v", row)
		}
		b.set(transmit.STOP)

		const expected = 0.45 * 10e6 * 2 / (8 * dataSize)
		if row := b.flow(background); float64(row.FramesRx()) < 0.95*expected || float64(row.FramesRx()) > expected || row.Loss() != 0 {
			t.Errorf("want %.0f frames within 5 %%: %v", expected, row)
		}
		if row := b.flow(storm); !stopped(row) || row.FramesTx() == 0 || row.FramesRx() != 0 {
			t.Errorf("the storm: %v", row)
		}
		// The XON lets the switch's queue out, and those frames still count.
		b.await("the released queue", delivered, test)
		if row := b.dut.report().Link(b.ingress, report.Sent).Priorities[lossless]; row.XOFFFrames == 0 || row.DroppedFrames > 0 {
			t.Errorf("the switch sent %d XOFF and dropped %d frames", row.XOFFFrames, row.DroppedFrames)
		}
	}, overStreams)
}

func TestTheWatchdogDropsInALongStormAlone(t *testing.T) {
	onBoth(t, func(t *testing.T, via transport) {
		const warmUp, during, after, pps = "Warm Up Traffic", "Data Flow 1", "Data Flow 2", 20
		b := newBed(t, via, speeds.SPEED_100_FD_MBPS, "--buffer 2MB --xoff 46kB --watchdog 1s --watchdog-restore 400ms")
		run := func(pauses uint32, seconds float32) gosnappi.FlowMetric {
			b.config.Flows().Clear()
			b.addStorm(storm, pps).Duration().FixedPackets().SetPackets(pauses).Delay().SetNanoseconds(0.5e9)
			b.addTimedData(warmUp, lossless, 4, 0, 0.2)
			b.addTimedData(during, lossless, 4, 0.7, seconds)
			b.addTimedData(after, lossless, 4, 2.2+seconds, 0.3)
			b.apply()
			b.set(transmit.START)
			b.await("the end", stopped)
			b.await("the flows outside the storm", delivered, warmUp, after)
			b.set(transmit.STOP)
			if row := b.flow(storm); row.FramesTx() != uint64(pauses) || row.FramesRx() != 0 {
				t.Errorf("want %d pauses: %v", pauses, row)
			}
			return b.flow(during)
		}
		if row := run(4, 0.5); !delivered(row) {
			t.Errorf("in a short storm: %v", row)
		}
		row := run(2*pps, 1.8)
		lost := row.FramesTx() - row.FramesRx()
		if row.Loss() < 70 || row.Loss() != float32(100*float64(lost)/float64(row.FramesTx())) {
			t.Errorf("in a long storm: %v", row)
		}
		var storms, dropped uint64
		for _, port := range b.dut.report().Interfaces {
			for _, watchdog := range port.Switch.Watchdog {
				storms, dropped = storms+watchdog.Storms, dropped+watchdog.DroppedFrames
			}
		}
		if storms != 1 || dropped != lost {
			t.Errorf("the flow lost %d frames, and the watchdog dropped %d in %d storms", lost, dropped, storms)
		}
	})
}

// The burst test has 15 storms on one port, told apart by their delays.
func TestBurstsOfPausesAreSentExactlyAndLoseNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, via transport) {
		const bursts, pauses = 15, 3
		b := newBed(t, via, speeds.SPEED_100_FD_MBPS, "--buffer 2MB --xoff 46kB")
		for i := range bursts {
			flow := b.addStorm(fmt.Sprint(storm, " ", i), 100)
			flow.Packet().Items()[0].Pfcpause().PauseClass3().SetValue(5000)
			flow.Duration().FixedPackets().SetPackets(pauses).Delay().SetNanoseconds(float32(i) * 1e8)
		}
		b.addTimedData("Data Flow", lossless, 4, 0, 1.5)
		b.apply()
		b.set(transmit.START)
		b.await("the end", stopped)
		b.await("the data", delivered, "Data Flow")
		b.set(transmit.STOP)
		r := b.dut.report()
		if row := r.Link(r.Interfaces[1].Name, report.Received).Priorities[lossless]; row.XOFFFrames != bursts*pauses || row.XONFrames != 0 {
			t.Errorf("the switch got %d XOFF and %d XON", row.XOFFFrames, row.XONFrames)
		}
	})
}

func TestAReleasedQueueIsMarkedAtItsHeadAndNotAtItsTail(t *testing.T) {
	onBoth(t, func(t *testing.T, via transport) {
		const frames, kmin, kmax, data = 101, 20, 50, "Data Flow"
		b := newBed(t, via, speeds.SPEED_10_FD_MBPS, fmt.Sprintf("--buffer 1MB --xoff 500kB --ecn-min %d --ecn-max %d", kmin*dataSize, kmax*dataSize))
		b.addStorm(storm, 5).Duration().FixedSeconds().SetSeconds(2)
		b.addData(data, lossless, 100).Duration().FixedPackets().SetPackets(frames).Delay().SetNanoseconds(0.5e9)
		addCapture(b.config, gosnappi.CaptureFormat.PCAPNG).SetOverwrite(true)
		b.apply()
		b.startCapture()
		b.set(transmit.START)
		b.await("the data", delivered, data)
		b.control(func(s gosnappi.ControlState) { s.Port().Capture().SetState(gosnappi.StatePortCaptureState.STOP) })
		b.set(transmit.STOP)

		var marks string
		for _, f := range b.capture(gosnappi.CaptureFormat.PCAPNG) {
			if len(f.bytes) == dataSize-4 {
				marks += fmt.Sprint(f.bytes[15] & 3)
			}
		}
		if len(marks) != frames || !strings.HasPrefix(marks, strings.Repeat("3", frames-kmax)) || !strings.HasSuffix(marks, strings.Repeat("2", kmin)) {
			t.Errorf("the ECN fields of %d frames are %s", len(marks), marks)
		}
	}, overStreams)
}

func TestFlowsBetweenDevicesTakeTheirAddresses(t *testing.T) {
	onBoth(t, func(t *testing.T, via transport) {
		b := newBed(t, via, speeds.SPEED_100_FD_MBPS, "")
		for _, family := range []string{"Ipv4", "Ipv6"} {
			flow := b.config.Flows().Add().SetName(family)
			flow.TxRx().Device().SetTxNames([]string{family + " " + txPort}).SetRxNames([]string{family + " " + rxPort})
			flow.Packet().Add().Ethernet()
			if header := flow.Packet().Add(); family == "Ipv4" {
				header.Ipv4()
			} else {
				header.Ipv6()
			}
			flow.Size().SetFixed(200)
			flow.Duration().FixedPackets().SetPackets(1)
			flow.Metrics().SetEnable(true)
		}
		addCapture(b.config, gosnappi.CaptureFormat.PCAP)
		b.apply()
		b.startCapture()
		b.set(transmit.START)
		b.await("the frames", delivered)
		var all string
		for _, f := range b.capture(gosnappi.CaptureFormat.PCAP) {
			if len(f.bytes) == 196 {
				all += fmt.Sprintf("%x\n", f.bytes)
			}
		}
		const ethernet, prefix = "001122334401001122334400", "20010db80000000000000000000000"
		for _, want := range []string{ethernet + "0800", "c0000201c0000202", ethernet + "86dd", prefix + "01" + prefix + "02"} {
			if !strings.Contains(all, want) {
				t.Errorf("no %s in:\n%s", want, all)
			}
		}
	})
}
