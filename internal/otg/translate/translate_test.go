package translate_test

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/open-traffic-generator/snappi/gosnappi/otg"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/otg/translate"
	"github.com/pfcd/pfcd/internal/testbed"
)

// The configs of these tests are JSON with single quotes.
const (
	ports   = `'ports': [{'name': 'p1', 'location': 'x'}, {'name': 'p2', 'location': 'y'}, {'name': 'p3', 'location': 'z'}]`
	oneWay  = `'tx_rx': {'port': {'tx_name': 'p1', 'rx_names': ['p2']}}`
	ipv4UDP = `'packet': [{'ethernet': {}}, {'ipv4': {}}, {'udp': {}}]`
	devices = `'devices': [
		{'name': 'd1', 'ethernets': [{'name': 'e1', 'mac': '02:00:00:00:00:01', 'connection': {'port_name': 'p1'},
			'ipv4_addresses': [{'name': 'a1', 'address': '10.0.1.2', 'gateway': '10.0.1.1'}],
			'ipv6_addresses': [{'name': 'b1', 'address': '2001:db8::2', 'gateway': '2001:db8::1', 'gateway_mac': {'value': '02:00:00:00:00:aa'}}]}]},
		{'name': 'd2', 'ethernets': [{'name': 'e2', 'mac': '02:00:00:00:00:02', 'connection': {'port_name': 'p2'},
			'vlans': [{'name': 'v2', 'id': 7, 'priority': 3, 'tpid': 'x88A8'}],
			'ipv4_addresses': [{'name': 'a2', 'address': '10.0.2.2', 'gateway': '10.0.2.1', 'prefix': 31}, {'name': 'a3', 'address': '10.0.3.2', 'gateway': '10.0.3.1'}],
			'ipv6_addresses': [{'name': 'b2', 'address': '2001:db8:2::2', 'gateway': '2001:db8:2::1'}]}]}]`
)

// locate knows three gigabit links, any number whose names begin with "many", and one that does not tell its speed.
func locate(location string) (translate.Link, error) {
	switch {
	case slices.Contains([]string{"x", "y", "z"}, location), strings.HasPrefix(location, "many"):
		return translate.Link{Interface: location, Speed: frame.Gbps, MTU: 1500}, nil
	case location == "down":
		return translate.Link{Interface: location}, nil
	}
	return translate.Link{}, errors.New("use x, y or z")
}

func parse(t testing.TB, parts ...string) *otg.Config {
	t.Helper()
	config := new(otg.Config)
	if err := protojson.Unmarshal([]byte(strings.ReplaceAll("{"+strings.Join(parts, ",")+"}", "'", `"`)), config); err != nil {
		t.Fatal(err)
	}
	return config
}

func plan(t *testing.T, parts ...string) *translate.Plan {
	t.Helper()
	p, err := translate.Config(parse(t, parts...), locate)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// flow returns a list of one, named f.
func flow(parts ...string) string {
	return `'flows': [{'name': 'f', ` + strings.Join(parts, ",") + `}]`
}

func repeat(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = strings.ReplaceAll(format, "#", fmt.Sprint(i))
	}
	return strings.Join(items, ",")
}

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// refusals holds a part of a config with three ports, and how its only reason begins.
var refusals = [][2]string{
	{`'lags': [{'name': 'l'}]`, `lags: pfcd does not support this`},
	{`'devices': [{'name': 'd', 'bgp': {}}]`, `devices["d"].bgp: pfcd does not support this`},
	{`'devices': [{'name': 'p2'}]`, `devices["p2"].name: is a duplicate of ports["p2"].name`},
	{`'devices': [{}]`, `devices[0].name: is required`},
	{`'devices': [{'name': 'a\u001b'}]`, `devices["a\x1b"].name: must have at most 256 characters, all of them printable`},
	{`'devices': [{'name': 'd', 'ethernets': [{'name': 'e', 'mac': '02:00:00:00:00:01', 'connection': {'lag_name': 'l'}}]}]`,
		`devices["d"].ethernets["e"].connection: pfcd does not support lag_name`},
	{`'devices': [{'name': 'd', 'ethernets': [{'name': 'e', 'mac': '01:00:00:00:00:01', 'connection': {'port_name': 'p1'}}]}]`,
		`devices["d"].ethernets["e"].mac: 01:00:00:00:00:01 is not the address of a station`},
	{`'options': {'port_options': {'data_integrity': true}}`, `options.port_options.data_integrity: pfcd does not support this`},
	{`'layer1': [{'name': 'a', 'port_names': ['p1']}, {'name': 'b', 'port_names': ['p1']}]`, `layer1["b"].port_names: the port "p1" is already in layer1["a"]`},
	{`'layer1': [{'name': 'a', 'port_names': ['p1'], 'flow_control': {'directed_address': '01:80:c2:00:00:02'}}]`, `layer1["a"].flow_control.directed_address: pfcd obeys only`},
	{`'layer1': [{'name': 'a', 'port_names': ['p1'], 'flow_control': {'ieee_802_1qbb': {'pfc_class_2': 8}}}]`, `layer1["a"].flow_control.ieee_802_1qbb.pfc_class_2: 8 is out of range; use 0 to 7`},
	{`'captures': [{'name': 'c', 'port_names': ['p9']}]`, `captures["c"].port_names: there is no port named "p9"`},
	{`'captures': [{'name': 'c', 'port_names': ['p1'], 'filters': [{'custom': {'value': '1ff'}}]}]`, `captures["c"].filters[0].custom.value: has more than the 8 bits`},
	{flow(`'tx_rx': {'port': {'tx_name': 'p9'}}`), `flows["f"].tx_rx.port.tx_name: there is no port named "p9"`},
	{flow(`'size': {}`), `flows["f"].tx_rx.port.tx_name: needs the name of a port`},
	{devices + "," + flow(`'tx_rx': {'device': {'tx_names': ['a1'], 'rx_names': ['d2']}}`), `flows["f"].tx_rx.device.rx_names: no device has an Ethernet interface or an IP address named "d2"`},
	{devices + "," + flow(`'tx_rx': {'device': {'tx_names': ['a1'], 'rx_names': ['a1']}}`), `flows["f"].tx_rx.device.rx_names: an end would send to itself`},
	{devices + "," + flow(`'tx_rx': {'device': {'tx_names': ['a1'], 'rx_names': ['b2']}}`), `flows["f"].tx_rx.device.rx_names: must be of the same kind`},
	{devices + "," + flow(`'tx_rx': {'device': {'tx_names': ['b1'], 'rx_names': ['b2']}}`, ipv4UDP), `flows["f"].packet: has an ipv4 header, but the flow's ends are ipv6`},
	{flow(oneWay, `'packet': [{'ethernet': {}}, {'choice': 'gre'}]`), `flows["f"].packet[1]: pfcd does not support gre`},
	{flow(oneWay, `'packet': [{'ethernet': {}}, {'ipv4': {'options': [{}]}}]`), `flows["f"].packet[1].ipv4.options: pfcd does not support this`},
	{flow(oneWay, `'packet': [{'ethernet': {}}, {'ipv4': {'src': {'choice': 'auto'}}}]`), `flows["f"].packet[1].ipv4.src: pfcd does not support auto`},
	{flow(oneWay, `'packet': [{'ethernet': {'src': {'metric_tags': [{'name': 't'}]}}}]`), `flows["f"].packet[0].ethernet.src.metric_tags: pfcd does not support this`},
	{flow(oneWay, `'packet': [{'ethernet': {'src': {'value': '2:0'}}}]`), `flows["f"].packet[0].ethernet.src.value: "2:0" is not a MAC address`},
	{flow(oneWay, `'packet': [{'ethernet': {'src': {'choice': 'values'}}}]`), `flows["f"].packet[0].ethernet.src.values: needs at least one`},
	{flow(oneWay, `'packet': [{'ethernet': {}}, {'vlan': {'id': {'values': [1, 4096]}}}]`), `flows["f"].packet[1].vlan.id.values: 4096 is out of range; use 0 to 4095`},
	{flow(oneWay, `'packet': [{'ipv4': {}}]`), `flows["f"].packet[0].ipv4: cannot begin a frame`},
	{flow(oneWay, `'packet': [{'ethernet': {}}, {'udp': {}}]`), `flows["f"].packet[1].udp: needs an ipv4 or ipv6 header`},
	{flow(oneWay, `'packet': [{'pfcpause': {}}, {'ipv4': {}}]`), `flows["f"].packet[0].pfcpause: is a whole frame`},
	{flow(oneWay, `'packet': [{'pfcpause': {'pause_class_0': {'increment': {'count': 4097}}}}]`), `flows["f"].packet: the patterns and sizes of a pause flow must repeat within 4096 frames`},
	{flow(oneWay, `'packet': [{'custom': {'bytes': 'abc'}}]`), `flows["f"].packet[0].custom.bytes: "abc" is not 1 to 9216 bytes`},
	{flow(oneWay, `'packet': [{'ethernet': {}}, {'ipv6': {}}, {'tcp': {}}]`), `flows["f"].size: 64 bytes are too few for the headers and the FCS; use 78 or more`},
	{flow(oneWay, `'egress_packet': [{'ethernet': {}}]`), `flows["f"].egress_packet: pfcd does not support this`},
	{flow(oneWay, `'size': {'fixed': 1519}`), `flows["f"].size: 1519 bytes do not fit the MTU of x, which is 1500; use 1518 or less`},
	{flow(oneWay, `'size': {'fixed': 1523}, 'packet': [{'ethernet': {}}, {'vlan': {}}]`), `flows["f"].size: 1523 bytes do not fit the MTU of x, which is 1500; use 1522 or less`},
	{flow(oneWay, `'size': {'fixed': 1522}, 'packet': [{'ethernet': {}}, {'vlan': {'tpid': {'value': 34984}}}]`), `flows["f"].size: 1522 bytes do not fit`},
	{flow(oneWay, `'size': {'choice': 'random', 'fixed': 100}`), `flows["f"].size.fixed: is set, but the choice is random`},
	{flow(oneWay, `'size': {'increment': {'start': 200, 'end': 100}}`), `flows["f"].size.increment.start: 200 is above end`},
	{flow(oneWay, `'rate': {'pps': 1488096}`), `flows["f"].rate: asks for 1488096 frames a second, and a 1G line carries at most 1488095`},
	{flow(oneWay, `'rate': {'percentage': 'NaN'}`), `flows["f"].rate.percentage: NaN is out of range`},
	{flow(oneWay, `'duration': {'fixed_packets': {'packets': 0}}`), `flows["f"].duration.fixed_packets.packets: 0 is out of range`},
	{`'flows': [` + repeat(65, `{'name': 'f#', `+oneWay+`, 'packet': [{'pfcpause': {}}]}`) + `]`, `flows["f64"]: a config has at most 64 pause flows`},
	{`'flows': [` + repeat(2, `{'name': 'f#', `+oneWay+`, 'duration': {'choice': 'fixed_packets'}, 'packet': [{'ethernet': {'pfc_queue': {'increment': {'count': 2049}}}}]}`) + `]`,
		`flows["f1"]: a config has at most 4096 flows`},
	{`'flows': [` + repeat(4097, `{}`) + `]`, `flows: has 4097 entries, and the limit is 4096`},
	{`'flows': [` + repeat(200, `{'name': 'f#', `+oneWay+`, 'size': {'random': {}}}`) + `]`, `flows["f173"]: the flows up to this one are too large together`},
}

func reasonsFor(config *otg.Config) []string {
	_, err := translate.Config(config, locate)
	if refusal, ok := errors.AsType[*translate.Refusal](err); ok {
		return refusal.Reasons
	}
	return nil
}

func TestWhatCannotRunIsRefusedByName(t *testing.T) {
	for _, c := range refusals {
		if got := reasonsFor(parse(t, ports, c[0])); len(got) != 1 || !strings.HasPrefix(got[0], c[1]) {
			t.Errorf("got %q\nwant %s", got, c[1])
		}
	}
}

func TestARefusalHasEveryReasonAndTheUnsupportedFirst(t *testing.T) {
	config := parse(t, `'ports': [{'name': 'a', 'location': 'eth9'}, {'name': 'b', 'location': 'down'}, {'name': 'c', 'location': 'down'}], 'lldp': [{}]`,
		flow(`'tx_rx': {'port': {'tx_name': 'b'}}, 'duration': {'continuous': {'delay': {'bytes': 100}}}`))
	config.ProtoReflect().SetUnknown(protowire.AppendVarint(protowire.AppendTag(nil, 999, protowire.VarintType), 1))
	equal(t, "reasons", reasonsFor(config), []string{
		"lldp: pfcd does not support this; leave it out",
		"a field is from a newer model than pfcd knows; leave it out",
		`ports["a"].location: use x, y or z`,
		`ports["c"].location: down is already the port "b"`,
		`flows["f"].duration.continuous.delay.bytes: needs the port's speed, which its link does not tell; set speed in layer1`,
	})
	if got := reasonsFor(parse(t, `'devices': [`+repeat(100, `{}`)+`]`)); len(got) != 33 || got[32] != "and more" {
		t.Errorf("a hundred faults give %q", got)
	}
}

func TestWhatDoesNotApplyInFullGivesAWarning(t *testing.T) {
	layer1 := func(fields string) string { return `'layer1': [{'name': 'l', 'port_names': ['p1'], ` + fields + `}]` }
	for _, c := range [][2]string{
		{flow(oneWay, ipv4UDP), ""},
		{layer1(`'speed': 'speed_1_gbps', 'mtu': 1500, 'promiscuous': true`), ""},
		{layer1(`'auto_negotiate': false, 'auto_negotiation': {'rs_fec': true}`), `layer1["l"]: pfcd leaves the PHY as it is, and does not apply auto_negotiate, auto_negotiation`},
		{layer1(`'speed': 'speed_100_gbps'`), `layer1["l"].speed: x stays at 1G; 100G only sets`},
		{layer1(`'mtu': 9000`), `layer1["l"].mtu: x keeps its MTU of 1500`},
		{flow(oneWay, `'packet': [{'ethernet': {}}, {'ipv4': {}}, {'tcp': {}}]`), `flows["f"].size: 64 bytes leave no room for the signature`},
		{flow(oneWay, `'packet': [{'ethernet': {}}, {'ipv4': {'protocol': {'values': [2, 1]}}}]`), `flows["f"].packet: a receiver would not find a signature`},
		{flow(oneWay, `'size': {'weight_pairs': {'predefined': 'ipv6_imix'}}`), `flows["f"].size.weight_pairs.predefined: its 60-byte frames have 64 bytes`},
		{flow(oneWay, `'rate': {'percentage': 100}, 'duration': {'continuous': {'gap': 8}}`), `flows["f"].rate: the flow runs at line rate and no faster`},
		{flow(oneWay, `'rate': {'pps': 59}, 'packet': [{'ethernetpause': {'time': {'value': 65535}}}]`), `flows["f"].rate: this flow is a hold, which pfcd refreshes 119 times a second and not 59`},
		{`'flows': [` + repeat(2, `{'name': 'f#', `+oneWay+`, 'rate': {'percentage': 60}}`) + `]`, `flows: those of the port "p1" ask for 120 % of its line`},
	} {
		if got := plan(t, ports, c[0]).Warnings; len(got) != min(len(c[1]), 1) || !strings.HasPrefix(strings.Join(got, ""), c[1]) {
			t.Errorf("got %q\nwant %s", got, c[1])
		}
	}
}

const layer1s = `'layer1': [
	{'name': 'a', 'port_names': ['p1'], 'speed': 'speed_100_fd_mbps', 'flow_control': {'ieee_802_1qbb': {'pfc_delay': 1023, 'pfc_class_2': 0, 'pfc_class_4': 2}}},
	{'name': 'b', 'port_names': ['p2'], 'speed': 'speed_400_gbps', 'flow_control': {'choice': 'ieee_802_3x'}}]`

func TestLayer1SetsEachPortsSpeedAndFlowControl(t *testing.T) {
	equal(t, "ports", plan(t, ports, layer1s).Test.Ports, []testbed.Port{
		{Interface: "x", Speed: 100 * frame.Mbps, FlowControl: &responder.FlowControl{Honor: frame.AllPriorities, Delay: 1023, Queues: &[8]frame.Priority{0, 1, 0, 3, 2, 5, 6, 7}}},
		{Interface: "y", Speed: 400 * frame.Gbps, FlowControl: &responder.FlowControl{Honor: frame.SetOf(frame.Link)}},
		{Interface: "z", FlowControl: &responder.FlowControl{}},
	})
}

const captures = `'captures': [{'name': 'plain', 'port_names': ['p3']},
	{'name': 'c', 'port_names': ['p1', 'p2'], 'format': 'pcapng', 'overwrite': false, 'packet_size': 128, 'filters': [
		{'ethernet': {'src': {'value': '0000faceface', 'mask': '0000000000ff'}}},
		{'vlan': {'id': {'value': '64', 'negate': true}}},
		{'ipv6': {'traffic_class': {'value': '0xA8'}}},
		{'custom': {'offset': 403, 'bit_length': 2, 'value': '2'}}]}]`

func TestACapturesFiltersCompareTheirFieldsBits(t *testing.T) {
	settings := testbed.CaptureSettings{SnapLen: 128, Filters: []testbed.CaptureFilter{
		{Offset: 6, Value: []byte{0, 0, 0xfa, 0xce, 0xfa, 0}, Mask: []byte{0xff, 0xff, 0xff, 0xff, 0xff, 0}},
		{Layer: testbed.LayerVLAN, Value: []byte{0, 100}, Mask: []byte{0x0f, 0xff}, Negate: true},
		{Layer: testbed.LayerIPv6, Value: []byte{0x0a, 0x80}, Mask: []byte{0x0f, 0xf0}},
		{Offset: 50, Value: []byte{0x10}, Mask: []byte{0x18}},
	}}
	equal(t, "captures", plan(t, ports, captures).Captures, []translate.Capture{
		{Name: "plain", Port: 2, CaptureSettings: testbed.CaptureSettings{Overwrite: true}},
		{Name: "c", Port: 0, PCAPNG: true, CaptureSettings: settings}, {Name: "c", Port: 1, PCAPNG: true, CaptureSettings: settings},
	})
}

func TestAFlowGoesToEveryPortThatItNamesOrElseToAny(t *testing.T) {
	for txRx, want := range map[string][]int{`'rx_name': 'p3'`: {2}, `'rx_names': ['p3', 'p2']`: {2, 1}, `'rx_names': []`: {1, 2, 0}} {
		f := plan(t, ports, flow(`'tx_rx': {'port': {'tx_name': 'p1', `+txRx+`}}`)).Test.Flows[0]
		equal(t, txRx, slices.Insert(f.AlsoTo, 0, f.To), want)
	}
}
