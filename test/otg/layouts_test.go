package otg

import (
	"encoding/binary"
	"math/big"
	"net"
	"net/netip"
)

// This file knows the headers from their standards, and shares no code with pfcd.

type field struct {
	// path is the field's place in the header's JSON. A field without one cannot be set.
	path string
	bits int
	// usual is what the field holds if the config leaves it out.
	usual uint64
	// structural fields tell how to read the frame, so most are computed if left out.
	structural bool
}

func free(path string, bits int, usual uint64) field { return field{path, bits, usual, false} }

func structural(path string, bits int, usual uint64) field { return field{path, bits, usual, true} }

const pauseAddress = 0x0180c2000001

var layouts = map[string][]field{
	"ethernet": {free("dst", 48, 0), free("src", 48, 0), structural("ether_type", 16, 0xffff)},
	// The type at the end of a tag is the model's tpid.
	"vlan":     {free("priority", 3, 0), free("cfi", 1, 0), free("id", 12, 0), structural("tpid", 16, 0xffff)},
	"ipv4":     ipv4With(free("priority.dscp.phb", 6, 0), free("priority.dscp.ecn", 2, 0)),
	"ipv4 raw": ipv4With(free("priority.raw", 8, 0)),
	"ipv4 tos": ipv4With(free("priority.tos.precedence", 3, 0), free("priority.tos.delay", 1, 0), free("priority.tos.throughput", 1, 0),
		free("priority.tos.reliability", 1, 0), free("priority.tos.monetary", 1, 0), free("priority.tos.unused", 1, 0)),
	"ipv6": {
		structural("version", 4, 6), free("traffic_class", 8, 0), free("flow_label", 20, 0), structural("payload_length", 16, 0),
		structural("next_header", 8, 59), free("hop_limit", 8, 64), free("src", 128, 0), free("dst", 128, 0),
	},
	"udp": {free("src_port", 16, 0), free("dst_port", 16, 0), structural("length", 16, 0), {bits: 16}},
	"tcp": {
		free("src_port", 16, 0), free("dst_port", 16, 0), free("seq_num", 32, 0), free("ack_num", 32, 0), structural("data_offset", 4, 5), {bits: 3},
		free("ecn_ns", 1, 0), free("ecn_cwr", 1, 0), free("ecn_echo", 1, 0), free("ctl_urg", 1, 0), free("ctl_ack", 1, 0), free("ctl_psh", 1, 0),
		free("ctl_rst", 1, 0), free("ctl_syn", 1, 0), free("ctl_fin", 1, 0), free("window", 16, 0), {bits: 16}, {bits: 16},
	},
	"vxlan":  {free("flags", 8, 8), free("reserved0", 24, 0), free("vni", 24, 0), free("reserved1", 8, 0)},
	"custom": {{bits: 48, usual: 0xc0ffee00beef}},
	"pfcpause": {
		free("dst", 48, pauseAddress), free("src", 48, 0), structural("ether_type", 16, 0x8808), structural("control_op_code", 16, 0x0101),
		free("class_enable_vector", 16, 0), free("pause_class_0", 16, 0), free("pause_class_1", 16, 0), free("pause_class_2", 16, 0),
		free("pause_class_3", 16, 0), free("pause_class_4", 16, 0), free("pause_class_5", 16, 0), free("pause_class_6", 16, 0), free("pause_class_7", 16, 0),
	},
	"ethernetpause": {
		free("dst", 48, pauseAddress), free("src", 48, 0), structural("ether_type", 16, 0x8808), structural("control_op_code", 16, 1), free("time", 16, 0),
	},
}

func ipv4With(priority ...field) []field {
	fields := append([]field{structural("version", 4, 4), structural("header_length", 4, 5)}, priority...)
	return append(fields, structural("total_length", 16, 0), free("identification", 16, 0), free("reserved", 1, 0), free("dont_fragment", 1, 0),
		structural("more_fragments", 1, 0), structural("fragment_offset", 13, 0), free("time_to_live", 8, 64), structural("protocol", 8, 61),
		field{bits: 16}, free("src", 32, 0), free("dst", 32, 0))
}

var (
	etherTypes = map[string]int{"vlan": 0x8100, "ipv4": 0x0800, "ipv6": 0x86dd}
	protocols  = map[string]int{"ipv4": 4, "tcp": 6, "udp": 17, "ipv6": 41}
)

// unset returns the value of a field that the config leaves out. The frame
// has rest bytes from the start of this header, without the FCS.
func (f field) unset(header, next string, rest int) *big.Int {
	computed := map[string]int{
		"ether_type": etherTypes[next], "tpid": etherTypes[next], "protocol": protocols[next], "next_header": protocols[next],
		"total_length": rest, "length": rest, "payload_length": rest - 40,
	}
	if header == "udp" && next == "vxlan" {
		computed["dst_port"] = 4789
	}
	if value := computed[f.path]; value != 0 {
		return big.NewInt(int64(value))
	}
	return new(big.Int).SetUint64(f.usual)
}

// text returns a value as the JSON has it.
func (f field) text(value *big.Int) any {
	raw := value.FillBytes(make([]byte, (f.bits+7)/8))
	switch {
	case f.path != "src" && f.path != "dst":
		return value.Uint64()
	case f.bits == 48:
		return net.HardwareAddr(raw).String()
	}
	address, _ := netip.AddrFromSlice(raw)
	return address.StringExpanded()
}

// checksum is that of RFC 1071.
func checksum(b []byte) uint16 {
	sum := 0
	for i, octet := range b {
		sum += int(octet) << (8 * (1 - i%2))
	}
	for sum > 0xffff {
		sum = sum>>16 + sum&0xffff
	}
	return ^uint16(sum)
}

// putChecksum fills in the checksum of the header that begins b. The one before it begins outer.
func putChecksum(header string, b []byte, outerHeader string, outer []byte) {
	if header == "ipv4" {
		binary.BigEndian.PutUint16(b[10:], checksum(b[:20]))
	}
	at, has := map[string]int{"udp": 6, "tcp": 16}[header]
	if !has {
		return
	}
	addresses := outer[12:20]
	if outerHeader == "ipv6" {
		addresses = outer[8:40]
	}
	pseudo := append([]byte{0, byte(protocols[header]), byte(len(b) >> 8), byte(len(b))}, addresses...)
	sum := checksum(append(pseudo, b...))
	if sum == 0 && header == "udp" {
		sum = 0xffff
	}
	binary.BigEndian.PutUint16(b[at:], sum)
}
