package otg

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"testing"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/pcapgo"
	"github.com/open-traffic-generator/snappi/gosnappi"

	"github.com/pfcd/pfcd/internal/host/lab/labtest"
)

// The names of the two ports in every config.
const (
	txPort = "Port 0"
	rxPort = "Port 1"
)

// tester is a client whose calls must succeed.
type tester struct {
	gosnappi.Api
	t      *testing.T
	server *server
	// links are the interfaces of txPort and rxPort.
	links [2]string
}

func newTester(t *testing.T, via transport, tx, rx string) *tester {
	return connect(t, via, startServer(t, startService(t, tx, rx)), [2]string{tx, rx})
}

func connect(t *testing.T, via transport, s *server, links [2]string) *tester {
	api := gosnappi.NewApi()
	via.connect(api, s)
	api.SetVersionCompatibilityCheck(true)
	t.Cleanup(func() { _ = api.Close() })
	return &tester{api, t, s, links}
}

// backToBack returns a tester whose two ports are joined by a cable.
func backToBack(t *testing.T, via transport) *tester {
	tx, rx := labtest.Veth(t)
	return newTester(t, via, tx, rx)
}

func (c *tester) newConfig(speed gosnappi.Layer1SpeedEnum) gosnappi.Config {
	config := gosnappi.NewConfig()
	config.Ports().Add().SetName(txPort).SetLocation(c.links[0])
	config.Ports().Add().SetName(rxPort).SetLocation(c.links[1])
	config.Layer1().Add().SetName("L1 config").SetPortNames([]string{txPort, rxPort}).SetSpeed(speed)
	return config
}

func addFlow(config gosnappi.Config, name, from, to string) gosnappi.Flow {
	flow := config.Flows().Add().SetName(name)
	flow.TxRx().Port().SetTxName(from).SetRxNames([]string{to})
	flow.Metrics().SetEnable(true).SetLoss(true)
	return flow
}

func addCapture(config gosnappi.Config, format gosnappi.CaptureFormatEnum) gosnappi.Capture {
	return config.Captures().Add().SetName("Capture").SetPortNames([]string{rxPort}).SetFormat(format)
}

func (c *tester) configure(config gosnappi.Config) (warnings []string) {
	c.t.Helper()
	answer, err := c.SetConfig(config)
	labtest.Must(c.t, err)
	return answer.Warnings()
}

func (c *tester) control(set func(gosnappi.ControlState)) (warnings []string) {
	c.t.Helper()
	state := gosnappi.NewControlState()
	set(state)
	answer, err := c.SetControlState(state)
	labtest.Must(c.t, err)
	return answer.Warnings()
}

var (
	transmit = gosnappi.StateTrafficFlowTransmitState
	states   = gosnappi.FlowMetricTransmit
	speeds   = gosnappi.Layer1Speed
)

// set changes the named flows, or all of them.
func (c *tester) set(state gosnappi.StateTrafficFlowTransmitStateEnum, flows ...string) (warnings []string) {
	c.t.Helper()
	return c.control(func(s gosnappi.ControlState) { s.Traffic().FlowTransmit().SetState(state).SetFlowNames(flows) })
}

func (c *tester) flows(names ...string) []gosnappi.FlowMetric {
	c.t.Helper()
	request := gosnappi.NewMetricsRequest()
	request.Flow().SetFlowNames(names)
	answer, err := c.GetMetrics(request)
	labtest.Must(c.t, err)
	rows := answer.FlowMetrics().Items()
	if len(names) > 0 && len(rows) != len(names) {
		c.t.Fatalf("%d rows for %q", len(rows), names)
	}
	return rows
}

func (c *tester) flow(name string) gosnappi.FlowMetric {
	c.t.Helper()
	return c.flows(name)[0]
}

func (c *tester) port(name string) gosnappi.PortMetric {
	c.t.Helper()
	request := gosnappi.NewMetricsRequest()
	request.Port().SetPortNames([]string{name})
	answer, err := c.GetMetrics(request)
	labtest.Must(c.t, err)
	return answer.PortMetrics().Items()[0]
}

// await waits until each of the named flows, or every flow, meets a condition.
func (c *tester) await(what string, met func(gosnappi.FlowMetric) bool, names ...string) {
	c.t.Helper()
	var rows []gosnappi.FlowMetric
	done := false
	defer func() {
		if !done {
			c.t.Log(rows)
		}
	}()
	labtest.Eventually(c.t, what, func() bool {
		rows = c.flows(names...)
		return !slices.ContainsFunc(rows, func(row gosnappi.FlowMetric) bool { return !met(row) })
	})
	done = true
}

func stopped(row gosnappi.FlowMetric) bool { return row.Transmit() == states.STOPPED }

func delivered(row gosnappi.FlowMetric) bool {
	return stopped(row) && row.FramesTx() > 0 && row.FramesRx() == row.FramesTx()
}

func (c *tester) startCapture() {
	c.t.Helper()
	c.control(func(s gosnappi.ControlState) {
		s.Port().Capture().SetState(gosnappi.StatePortCaptureState.START).SetPortNames([]string{rxPort})
	})
}

// record runs a config's flows to their end, and returns the given number of frames or more.
func (c *tester) record(config gosnappi.Config, format gosnappi.CaptureFormatEnum, frames int) []captured {
	c.t.Helper()
	addCapture(config, format)
	c.configure(config)
	c.startCapture()
	c.set(transmit.START)
	labtest.Eventually(c.t, "the frames", func() bool { return c.port(rxPort).FramesRx() >= uint64(frames) })
	c.await("the end", stopped)
	return c.capture(format)
}

// captured is a frame without its FCS, at a time in nanoseconds.
type captured struct {
	at    int64
	bytes []byte
}

// capture reads the file with gopacket, which shares nothing with pfcd's writer, and checks each FCS.
func (c *tester) capture(format gosnappi.CaptureFormatEnum) (frames []captured) {
	c.t.Helper()
	file, err := c.GetCapture(gosnappi.NewCaptureRequest().SetPortName(rxPort))
	labtest.Must(c.t, err)
	var reader gopacket.PacketDataSource
	if format == gosnappi.CaptureFormat.PCAP {
		reader, err = pcapgo.NewReader(bytes.NewReader(file))
	} else {
		reader, err = pcapgo.NewNgReader(bytes.NewReader(file), pcapgo.DefaultNgReaderOptions)
	}
	labtest.Must(c.t, err)
	for {
		data, info, err := reader.ReadPacketData()
		if errors.Is(err, io.EOF) {
			return frames
		}
		labtest.Must(c.t, err)
		body, fcs := data[:len(data)-4], data[len(data)-4:]
		if info.Length != len(data) || binary.LittleEndian.Uint32(fcs) != crc32.ChecksumIEEE(body) {
			c.t.Fatalf("frame %d of %d bytes has no valid FCS: %x", len(frames), info.Length, data)
		}
		frames = append(frames, captured{info.Timestamp.UnixNano(), body})
	}
}
