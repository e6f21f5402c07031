package otg

import (
	"bytes"
	"errors"
	"hash/crc32"
	"strings"
	"testing"

	"github.com/open-traffic-generator/snappi/gosnappi/otg"

	"github.com/pfcd/pfcd/internal/otg/transport"
	"github.com/pfcd/pfcd/internal/testbed"
)

func TestBadRequestsAreRefusedByNameAndLeaveTheTraffic(t *testing.T) {
	simulate(t, func(s *scene) {
		refused := func(err error, want string) {
			t.Helper()
			if s.wantError(err, want); !errors.As(err, new(*transport.Refusal)) {
				t.Errorf("%v is laid to the server", err)
			}
		}
		_, err := s.tryControl("traffic: {flow_transmit: {state: start}}")
		refused(err, "call set_config first")
		s.configure("", dataFlow("flow", 100, ""))
		s.transmit("start")
		for request, want := range map[string]string{
			"{}":                                              "needs a choice",
			"{choice: traffic}":                               "traffic needs a choice: flow_transmit",
			"{choice: port, traffic: {}}":                     "names both port and traffic",
			"traffic: {choice: flow_transmit}":                "state must be start, stop",
			"port: {choice: link}":                            "must be up or down",
			"port: {choice: capture}":                         "must be start or stop",
			"protocol: {bgp: {}}":                             "protocol.bgp is not supported",
			"port: {capture: {state: start}}":                 `port "a" has no capture`,
			"port: {link: {state: down, port_names: [a, c]}}": `no port named "c"`,
			"traffic: {flow_transmit: {state: stop, flow_names: [flaw]}}": `did you mean "flow"`,
		} {
			_, err := s.tryControl(request)
			refused(err, want)
		}
		_, err = s.GetMetrics(t.Context(), read(s, new(otg.MetricsRequest), "choice: lacp"))
		refused(err, "metrics_request.lacp is not supported")
		_, err = s.GetStates(t.Context(), read(s, new(otg.StatesRequest), "bgp_prefixes: {}"))
		refused(err, "bgp_prefixes is not supported")
		refused(s.tryConfig("ports: [{name: a, location: eth2}]"), "use one of eth0, eth1, chassis;1;2")
		if s.flow("flow").GetTransmit() != otg.FlowMetric_Transmit_started || len(s.GetConfig().Flows) != 1 {
			t.Error("a refused call has changed the traffic or the config")
		}
	})
}

func TestALinkThatWasTakenDownIsUpForTheNextConfig(t *testing.T) {
	simulate(t, func(s *scene) {
		s.configure("")
		s.control("port: {link: {state: down, port_names: [a]}}")
		if p := s.metrics("{}").PortMetrics[1]; p.GetLink() != otg.PortMetric_Link_down || p.GetLastChange() == 0 || p.GetSpeed() != 125_000 {
			t.Errorf("the other end: %v", p)
		}
		s.configure("", dataFlow("f", 1000, packets(5)))
		s.transmit("start")
		s.sleep(50 * ms)
		s.wantFlow("f", "stopped 5/5")
	})
}

func TestDevicesResolveTheirGatewaysWhileProtocolsRun(t *testing.T) {
	simulate(t, func(s *scene) {
		s.configure(`devices:
- {name: x, ethernets: [{name: ex, connection: {port_name: a}, mac: "02:00:00:00:00:0a", ipv4_addresses: [{name: ix, address: 10.0.0.1, gateway: 10.0.0.2}]}]}
- {name: y, ethernets: [{name: ey, connection: {port_name: b}, mac: "02:00:00:00:00:0b", ipv4_addresses: [{name: iy, address: 10.0.0.2, gateway: 10.0.0.1}]}]}`,
			strings.Replace(dataFlow("f", 1000, packets(5)), "port: {tx_name: a, rx_names: [b]}", "device: {tx_names: [ix], rx_names: [iy]}", 1))
		s.control("protocol: {all: {state: stop}}")
		_, err := s.tryControl("traffic: {flow_transmit: {state: start}}")
		s.wantError(err, "the protocols are stopped")
		s.control("protocol: {all: {state: start}}")
		s.transmit("start")
		s.sleep(50 * ms)
		s.wantFlow("f", "stopped 5/5")
		v4, err := s.GetStates(t.Context(), read(s, new(otg.StatesRequest), "ipv4_neighbors: {ethernet_names: [ex]}"))
		if rows := v4.GetIpv4Neighbors(); len(rows) != 1 || rows[0].GetIpv4Address() != "10.0.0.2" || rows[0].GetLinkLayerAddress() != "02:00:00:00:00:0b" {
			t.Errorf("got %v: %v", v4, err)
		}
		if v6, err := s.GetStates(t.Context(), read(s, new(otg.StatesRequest), "choice: ipv6_neighbors")); err != nil || v6.Ipv4Neighbors != nil || v6.Ipv6Neighbors != nil {
			t.Errorf("got %v: %v", v6, err)
		}
	})
}

func TestACaptureHasItsFramesWithTheirFCS(t *testing.T) {
	simulate(t, func(s *scene) {
		get := func(request string) ([]byte, error) {
			return s.GetCapture(t.Context(), read(s, new(otg.CaptureRequest), request))
		}
		s.configure("captures: [{name: c, port_names: [b]}]", dataFlow("f", 1000, packets(10)))
		_, err := get("port_name: b")
		s.wantError(err, "has not been started")
		s.control("port: {capture: {state: start}}")
		s.transmit("start")
		s.sleep(50 * ms)
		const header, record, residue = 24, 16 + 200, 0x2144df1c
		file, err := get("port_name: b")
		if err != nil || len(file) != header+10*record || crc32.ChecksumIEEE(file[len(file)-200:]) != residue {
			t.Fatalf("got %d bytes: %v", len(file), err)
		}
		slice, err := get("{port_name: b, packets: {slice: {initial: {start: 3, count: 2}}}}")
		if err != nil || !bytes.Equal(slice[header:], file[header+2*record:header+4*record]) {
			t.Errorf("a slice has %d bytes: %v", len(slice), err)
		}
		s.control("port: {capture: {state: stop}}")

		s.configure("captures: [{name: c, port_names: [b], format: pcapng}]")
		s.control("port: {capture: {state: start}}")
		const speedAndFCS = "\x0d\x00\x01\x00\x04\x00\x00\x00" + "\x08\x00\x08\x00\x00\xca\x9a\x3b\x00\x00\x00\x00"
		if file, err := get("port_name: b"); !bytes.Contains(file, []byte(speedAndFCS)) {
			t.Errorf("pcapng does not state an FCS of 4 bytes and 1G: % x: %v", file, err)
		}
	})
}

func TestAFrameThatIsCutShortGetsNoFalseFCS(t *testing.T) {
	for _, c := range []struct{ kept, snapLen, want int }{{60, 0, 64}, {60, 62, 62}, {20, 20, 20}, {20, 0, 20}} {
		f := testbed.CapturedFrame{Length: 60, Data: make([]byte, c.kept)}
		if addFCS(&f, c.snapLen); len(f.Data) != c.want || f.Length != 64 {
			t.Errorf("%+v: %d of %d bytes", c, len(f.Data), f.Length)
		}
	}
}
