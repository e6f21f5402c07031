package translate_test

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/template"
	"github.com/pfcd/pfcd/internal/otg/translate"
	"github.com/pfcd/pfcd/internal/testbed"
)

var buffer = template.NewBuffer()

// wire returns frame n of a flow of the test, as the flow 9 of the sender 5 at the time 6.
func wire(p *translate.Plan, place int, n uint64) []byte {
	f := &p.Test.Flows[place]
	t := f.Stack.Template(f.AllSizes(), 9, 5)
	return slices.Clone(buffer.Frames(&t, n, 1, 6)[0])
}

// matches takes hexadecimal digits, of which a dot stands for any. Zeros follow them.
func matches(t *testing.T, what string, data []byte, want string) {
	t.Helper()
	got := []byte(hex.EncodeToString(data))
	want = strings.Join(strings.Fields(want), "")
	want += strings.Repeat("0", max(len(got)-len(want), 0))
	for i := range got {
		if want[i] == '.' {
			got[i] = '.'
		}
	}
	equal(t, what, string(got), want)
}

const (
	noMACs    = "000000000000 000000000000 "
	noIPv4s   = " 00000000 00000000 "
	signature = " fcd2 0009 00000000 000000000006 00000005 "
	marked    = " fcd37066" + signature
	tunnel    = `'size': {'fixed': 160}, 'packet': [{'ethernet': {}}, {'ipv4': {}}, {'udp': {}}, {'vxlan': {'vni': {'increment': {'start': 4660, 'count': 3}}}},
		{'ethernet': {}}, {'ipv6': {'src': {'value': '2001:db8::1'}}}, {'tcp': {}}]`
)

var stacks = []struct{ config, want string }{
	{`'size': {}`, noMACs + "ffff" + marked},
	{ipv4UDP, noMACs + "0800 4500 002e 0000 0000 4011 7ac0" + noIPv4s + "0000 0000 001a 02d4" + signature},
	{`'size': {'fixed': 100}, 'packet': [{'ethernet': {'dst': {'value': '02:00:00:00:00:02'}, 'src': {'value': '02:00:00:00:00:01'}}},
		{'vlan': {'priority': {'value': 3}, 'cfi': {'value': 1}, 'id': {'value': 5}}},
		{'ipv4': {'priority': {'dscp': {'phb': {'value': 26}, 'ecn': {'value': 2}}}, 'identification': {'value': 258}, 'dont_fragment': {'value': 1},
			'time_to_live': {'value': 9}, 'src': {'value': '10.0.0.1'}, 'dst': {'value': '10.0.0.2'}, 'header_checksum': {'custom': 48879}}},
		{'tcp': {'src_port': {'value': 1}, 'dst_port': {'value': 2}, 'seq_num': {'value': 3}, 'ack_num': {'value': 4294967295}, 'ecn_ns': {'value': 1},
			'ecn_echo': {'value': 1}, 'ctl_ack': {'value': 1}, 'ctl_syn': {'value': 1}, 'window': {'value': 7}}}]`,
		"020000000002 020000000001 8100 7005 0800 456a 004e 0102 4000 0906 beef 0a000001 0a000002 0001 0002 00000003 ffffffff 5152 0007 .... 0000" + signature},
	{`'size': {'fixed': 90}, 'packet': [{'ethernet': {}}, {'ipv6': {'traffic_class': {'value': 171}, 'flow_label': {'value': 74565}, 'dst': {'value': '::2'}}}, {'udp': {}}]`,
		noMACs + "86dd 6ab12345 0020 1140" + strings.Repeat("00", 31) + "02 0000 0000 0020 ...." + signature + "0018"},
	{`'packet': [{'ethernet': {}}, {'ipv4': {'priority': {'tos': {'precedence': {'value': 5}, 'reliability': {'value': 1}}}, 'total_length': {'value': 7}}}]`,
		noMACs + "0800 45a4 0007 0000 0000 403d ...." + noIPv4s + marked},
	{tunnel, noMACs + "0800 4500 008e 0000 0000 4011 ...." + noIPv4s + "0000 12b5 007a .... 08000000 00123400" +
		noMACs + "86dd 60000000 0034 0640 20010db8" + strings.Repeat("00", 11) + "01" + strings.Repeat("00", 16) + "0000 0000 00000000 00000000 5000 0000 .... 0000" + marked},
	// A tpid is the tag's own type where it is one, and otherwise the next EtherType.
	{`'packet': [{'ethernet': {}}, {'vlan': {'tpid': {'value': 34984}}}, {'vlan': {'tpid': {'value': 33024}}}]`, noMACs + "88a8 0000 8100 0000 ffff" + marked},
	{`'packet': [{'ethernet': {'ether_type': {'value': 33024}}}, {'vlan': {'tpid': {'value': 24583}}}, {'custom': {'bytes': '0xC0FFEE'}}]`, noMACs + "8100 0000 6007 c0ffee" + marked},
	{`'payload': {'choice': 'decrement_word'}, 'packet': [{'custom': {'bytes': '` + strings.Repeat("11", 55) + `'}}]`, strings.Repeat("11", 55) + "ffff fffe ff"},
	{`'metrics': {'enable': true}, 'payload': {'choice': 'increment_byte'}`, noMACs + "ffff" + marked + "161718191a1b1c1d1e1f202122232425262728292a2b2c2d"},
	{`'payload': {'fixed': {'pattern': 'abcd', 'repeat': false}}`, noMACs + "ffff abcd"},
}

func TestEachHeaderHasItsBytes(t *testing.T) {
	for _, c := range stacks {
		matches(t, c.config, wire(plan(t, ports, flow(oneWay, c.config)), 0, 0), c.want)
	}
}

// verifies reports whether the ones' complement sum of some bytes is all ones.
func verifies(parts ...[]byte) bool {
	sum := 0
	for i, b := range slices.Concat(parts...) {
		sum += int(b) << (8 * (1 - i%2))
	}
	return sum%0xffff == 0
}

func TestChecksumsHoldInEveryFrameOfATunnelUnlessTheyAreToBeBad(t *testing.T) {
	varied := strings.Replace(tunnel, `'size': {'fixed': 160}`, `'size': {'increment': {'start': 150, 'end': 160}}, 'metrics': {'enable': true}, 'payload': {'choice': 'increment_byte'}`, 1)
	bad := strings.NewReplacer(`'ipv4': {}`, `'ipv4': {'header_checksum': {'generated': 'bad'}}`, `'udp': {}`, `'udp': {'checksum': {'generated': 'bad'}}`,
		`'tcp': {}`, `'tcp': {'checksum': {'generated': 'bad'}}`).Replace(varied)
	for config, good := range map[string]bool{varied: true, bad: false} {
		p := plan(t, ports, flow(oneWay, config))
		for n := range uint64(33) {
			b := wire(p, 0, n)
			udp, tcp := b[34:], b[104:]
			got := [3]bool{verifies(b[14:34]), verifies(b[26:34], []byte{0, 17, 0, byte(len(udp))}, udp), verifies(b[72:104], []byte{0, 6, 0, byte(len(tcp))}, tcp)}
			equal(t, fmt.Sprint("frame ", n), got, [3]bool{good, good, good})
		}
	}
}

func TestPatternsStepOnceAFrameAndWrap(t *testing.T) {
	for _, c := range []struct {
		header   string
		at, size int
		want     string
	}{
		{`{'ipv4': {'src': {'values': ['1.1.1.1', '2.2.2.2']}}}`, 26, 4, "01010101 02020202 01010101 02020202"},
		{`{'ipv4': {'dst': {'increment': {'start': '10.0.0.255', 'count': 3}}}}`, 30, 4, "0a0000ff 0a000100 0a000101 0a0000ff"},
		{`{'ipv4': {'identification': {'increment': {'start': 65530, 'step': 7, 'count': 64511}}}}`, 18, 2, "fffa 0001 0008 000f"},
		{`{'ipv4': {'time_to_live': {'decrement': {'count': 9}}}}`, 22, 1, "40 3f 3e 3d"},
		{`{'ipv4': {'time_to_live': {'increment': {}}}}`, 22, 1, "40 40 40 40"},
		{`{'ipv4': {'priority': {'dscp': {'phb': {'values': [3, 4]}, 'ecn': {'decrement': {'start': 1, 'count': 3}}}}}}`, 15, 1, "0d 10 0f 11"},
		{`{'ipv6': {'dst': {'decrement': {'start': '0:0:0:1::', 'step': '::1', 'count': 2}}}}`, 45, 2, "0100 00ff 0100 00ff"},
	} {
		p, got := plan(t, ports, flow(oneWay, `'packet': [{'ethernet': {}}, `+c.header+`]`)), []string{}
		for n := range uint64(4) {
			got = append(got, hex.EncodeToString(wire(p, 0, n)[c.at:][:c.size]))
		}
		equal(t, c.header, strings.Join(got, " "), c.want)
	}
}

const randomPorts = `'packet': [{'ethernet': {}}, {'ipv4': {}}, {'udp': {'src_port': {'random': {'min': 10, 'max': 13, 'count': 50}}}}]`

func TestRandomValuesFillTheirRangeAndFollowTheSeed(t *testing.T) {
	p, again, seen := plan(t, ports, flow(oneWay, randomPorts)), plan(t, ports, flow(oneWay, randomPorts)), map[uint16]bool{}
	for n := range uint64(50) {
		seen[binary.BigEndian.Uint16(wire(p, 0, n)[34:])] = true
		equal(t, "the next round of another translation", wire(again, 0, n+50)[34:36], wire(p, 0, n)[34:36])
	}
	equal(t, "ports", seen, map[uint16]bool{10: true, 11: true, 12: true, 13: true})
}

const storm = `'rate': {'percentage': 15}, 'duration': {'fixed_packets': {'packets': 7}},
	'packet': [{'pfcpause': {'class_enable_vector': {'value': 24}, 'pause_class_3': {'values': [65535, 0]}, 'pause_class_4': {'increment': {'start': 1, 'count': 3}}}}]`

func TestAPauseFlowHasEveryFrameOfItsPatterns(t *testing.T) {
	p := plan(t, ports, flow(oneWay, storm))
	f := p.Test.PauseFlows[0]
	equal(t, "frames, count and rate", fmt.Sprintf("%d %d %.0f", len(f.Frames), f.Count, f.PPS), "6 7 223214")
	equal(t, "data flows and pause flows", [2]int{len(p.Test.Flows), len(p.Flows[0].Pauses)}, [2]int{0, 1})
	for n, times := range []string{"ffff 0001", "0000 0002", "ffff 0003", "0000 0001"} {
		matches(t, "PFC", f.Frames[n], "0180c2000001 000000000000 8808 0101 0018 0000 0000 0000"+times)
	}
	for _, packet := range []string{`{'ethernetpause': {}}`, `{'custom': {'bytes': '0180c200000100000000000088080001'}}`} {
		frames := plan(t, ports, flow(oneWay, `'packet': [`+packet+`]`)).Test.PauseFlows[0].Frames
		equal(t, "length", len(frames[0]), 60)
		matches(t, packet, frames[0], "0180c2000001 000000000000 8808 0001")
	}
}

const bothWays = `'tx_rx': {'device': {'tx_names': ['a1'], 'rx_names': ['a2', 'a3'], 'bidirectional': true}}, 'size': {'fixed': 70},
	'duration': {'fixed_packets': {'packets': 5}}, 'packet': [{'ethernet': {}}, {'ipv4': {}}, {'udp': {'src_port': {'increment': {'count': 100}}, 'dst_port': {'value': 255}}}]`

func TestFlowsBetweenDevicesTakeTheirAddressesTagsAndGateways(t *testing.T) {
	p := plan(t, ports, devices, flow(bothWays))
	gateway := func(device, address int) testbed.Neighbor {
		return testbed.Neighbor{Device: device, Address: address, MAC: frame.MAC{2, 4: byte(device), 5: 0xf0 + byte(address)}, Resolved: true}
	}
	neighbors := []testbed.Neighbor{gateway(0, 0), gateway(1, 0), {Device: 1, Address: 1}}
	if err := p.Resolve(neighbors); err == nil || !strings.Contains(err.Error(), `the gateway 10.0.3.1 of "e2" has not answered`) {
		t.Errorf("with a silent gateway: %v", err)
	}
	neighbors[2] = gateway(1, 1)
	equal(t, "error", p.Resolve(neighbors), nil)
	metrics := translate.Metrics{RxPerTx: 1}
	equal(t, "rows", p.Flows, []translate.Flow{
		{Name: "f", Tx: []int{0}, Rx: []int{1}, Data: []int{0, 1}, Metrics: metrics}, {Name: "f", Tx: []int{1}, Rx: []int{0}, Data: []int{2, 3}, Metrics: metrics},
	})
	const forth, back = " 020000000001 0800 4500 0034 0000 0000 4011 .... ", " 020000000002 88a8 6007 0800 4500 0030 0000 0000 4011 .... "
	for i, want := range []string{
		"0200000000f0" + forth + "0a000102 0a000202 0002 00ff", "0200000000f0" + forth + "0a000102 0a000302 0003 00ff",
		"0200000001f0" + back + "0a000202 0a000102 00ff 0002", "0200000001f1" + back + "0a000302 0a000102 00ff 0003",
	} {
		matches(t, fmt.Sprint("the second frame of part ", i), wire(p, i, 1)[:38+i/2*4], want)
		f := p.Test.Flows[i]
		equal(t, "rate, count and start", fmt.Sprint(f.PPS, f.Count, f.Start), []string{"500 3 0s", "500 2 1ms"}[i%2])
	}

	p = plan(t, ports, devices, flow(`'tx_rx': {'device': {'tx_names': ['b1', 'e1'], 'rx_names': ['b2', 'e2'], 'mode': 'one_to_one'}}, 'size': {'fixed': 80}`))
	equal(t, "needs gateways", p.NeedsGateways(), false)
	matches(t, "without a packet", wire(p, 0, 0), "0200000000aa 020000000001 86dd 60000000 0016 3b40 20010db8000000000000000000000002 20010db8000200000000000000000002"+marked)
	matches(t, "between Ethernet interfaces", wire(p, 1, 0), "020000000002 020000000001 ffff"+marked)
}

const twoQueues = `'packet': [{'ethernet': {'pfc_queue': {'values': [3, 4]}}}, {'ipv4': {'priority': {'raw': {'values': [12, 16]}}}}]`

func TestEachQueueOfAFlowGetsItsOwnFrames(t *testing.T) {
	p := plan(t, ports, flow(oneWay, twoQueues))
	for i, f := range p.Test.Flows {
		equal(t, "queue and DSCPs", []byte{byte(f.Priority), wire(p, i, 0)[15] >> 2, wire(p, i, 1)[15] >> 2}, slices.Repeat([]byte{3 + byte(i)}, 3))
	}
	equal(t, "parts", p.Flows[0].Data, []int{0, 1})
}
