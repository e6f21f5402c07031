package translate

import (
	"fmt"
	"math"
	"slices"

	"github.com/pfcd/pfcd/frame"
)

// The kinds of header, by the model's names.
const (
	ethernet, vlan, vxlan, ipv4, ipv6 = "ethernet", "vlan", "vxlan", "ipv4", "ipv6"
	udp, tcp, custom                  = "udp", "tcp", "custom"
	pfcPause, ethernetPause           = "pfcpause", "ethernetpause"
)

const (
	maxHeaders   = 16
	controlGroup = 0x0180c2000001
)

// field is a part of a header. One without a name is not in the model, and holds zeros.
type field struct {
	name     string
	bits     int
	standard uint64
}

// layouts holds each header's fields in their order on the wire, with the model's defaults.
var layouts = map[string][]field{
	ethernet: {{"dst", macBits, 0}, {"src", macBits, 0}, {"ether_type", 16, 0xffff}},
	vlan:     {{"priority", 3, 0}, {"cfi", 1, 0}, {"id", 12, 0}, {"tpid", 16, 0xffff}},
	vxlan:    {{"flags", 8, 8}, {"reserved0", 24, 0}, {"vni", 24, 0}, {"reserved1", 8, 0}},
	ipv4: {
		{"version", 4, 4}, {"header_length", 4, 5}, {"priority", 8, 0}, {"total_length", 16, 46},
		{"identification", 16, 0}, {"reserved", 1, 0}, {"dont_fragment", 1, 0}, {"more_fragments", 1, 0}, {"fragment_offset", 13, 0},
		{"time_to_live", 8, 64}, {"protocol", 8, 61}, {"header_checksum", 16, 0}, {"src", ipv4Bits, 0}, {"dst", ipv4Bits, 0},
	},
	ipv6: {
		{"version", 4, 6}, {"traffic_class", 8, 0}, {"flow_label", 20, 0}, {"payload_length", 16, 0},
		{"next_header", 8, 59}, {"hop_limit", 8, 64}, {"src", ipv6Bits, 0}, {"dst", ipv6Bits, 0},
	},
	udp: {{"src_port", 16, 0}, {"dst_port", 16, 0}, {"length", 16, 0}, {"checksum", 16, 0}},
	tcp: {
		{"src_port", 16, 0}, {"dst_port", 16, 0}, {"seq_num", 32, 0}, {"ack_num", 32, 0},
		{"data_offset", 4, 0}, {"", 3, 0}, {"ecn_ns", 1, 0}, {"ecn_cwr", 1, 0}, {"ecn_echo", 1, 0},
		{"ctl_urg", 1, 0}, {"ctl_ack", 1, 0}, {"ctl_psh", 1, 0}, {"ctl_rst", 1, 0}, {"ctl_syn", 1, 0}, {"ctl_fin", 1, 0},
		{"window", 16, 0}, {"checksum", 16, 0}, {"", 16, 0},
	},
	pfcPause:      pfcLayout(),
	ethernetPause: append(controlLayout(0x0001), field{"time", 16, 0}),
}

// priorityLayouts holds the three ways to write IPv4's second byte, but for raw.
var priorityLayouts = map[string][]field{
	"dscp": {{"phb", 6, 0}, {"ecn", 2, 0}},
	"tos":  {{"precedence", 3, 0}, {"delay", 1, 0}, {"throughput", 1, 0}, {"reliability", 1, 0}, {"monetary", 1, 0}, {"unused", 1, 0}},
}

func controlLayout(opcode uint64) []field {
	return []field{{"dst", macBits, controlGroup}, {"src", macBits, 0}, {"ether_type", 16, uint64(frame.TypeControl)}, {"control_op_code", 16, opcode}}
}

func pfcLayout() []field {
	fields := append(controlLayout(0x0101), field{"class_enable_vector", 16, 0})
	for p := range frame.NumPriorities {
		fields = append(fields, field{fmt.Sprint("pause_class_", p), 16, 0})
	}
	return fields
}

// slot is a field with its values.
type slot struct {
	field
	pattern
}

// header is one of a flow's. A custom one has bytes in place of slots.
type header struct {
	kind        string
	slots       []slot
	bytes       []byte
	badChecksum bool
}

// slot returns nil if there is none of the name.
func (h *header) slot(name string) *slot {
	if i := slices.IndexFunc(h.slots, func(s slot) bool { return s.name == name }); i >= 0 {
		return &h.slots[i]
	}
	return nil
}

// typeSlot returns the one that holds the EtherType of what follows, or nil.
func (h *header) typeSlot() *slot {
	if h.kind == vlan {
		return h.slot("tpid")
	}
	return h.slot("ether_type")
}

func (h *header) isPause() bool { return h.kind == pfcPause || h.kind == ethernetPause }

func (h *header) isIP() bool { return h.kind == ipv4 || h.kind == ipv6 }

func newHeader(kind string) header {
	h := header{kind: kind}
	for _, f := range layouts[kind] {
		h.slots = append(h.slots, slot{f, number(f.standard)})
	}
	return h
}

// packet is a flow's headers, the outermost first.
type packet []header

func (p packet) clone() packet {
	p = slices.Clone(p)
	for i := range p {
		p[i].slots = slices.Clone(p[i].slots)
	}
	return p
}

// kindAt returns "" beyond the last header.
func (p packet) kindAt(i int) string {
	if i < len(p) {
		return p[i].kind
	}
	return ""
}

// readPacket also returns the transmit queue, which the model has in the Ethernet header.
func readPacket(flow *node) (p packet, queue pattern) {
	queue = number(0)
	nodes := flow.children("packet", maxHeaders)
	for i, item := range nodes {
		kind := item.choice(ethernet, vlan, ipv4, ipv6, udp, tcp, vxlan, pfcPause, ethernetPause, custom)
		n := item.child(kind)
		h := readHeader(n, kind)
		if kind == ethernet {
			if own := readPattern(n.child("pfc_queue"), field{bits: 3}); i == 0 {
				queue = own
			} else if !own.is(0) {
				n.refuse("pfc_queue", "only the first header picks the queue")
			}
		}
		switch {
		case h.isPause() && len(nodes) > 1:
			item.refuse(kind, "is a whole frame, and must be the flow's only header")
		case i == 0 && kind != ethernet && kind != custom && !h.isPause():
			item.refuse(kind, "cannot begin a frame; put an ethernet header before it")
		case (kind == udp || kind == tcp) && !h.slot("checksum").given && !slices.ContainsFunc(p, func(h header) bool { return h.isIP() }) && !flow.failed:
			item.refuse(kind, "needs an ipv4 or ipv6 header before it for its checksum, or else a custom checksum")
		}
		p = append(p, h)
	}
	p.moveTPIDs()
	return p, queue
}

func readHeader(n *node, kind string) header {
	h := header{kind: kind}
	if kind == custom {
		h.bytes = n.bytes("bytes", "")
	}
	for _, f := range layouts[kind] {
		switch {
		case f.name == "":
			h.slots = append(h.slots, slot{f, number(0)})
		case f.name == "checksum" || f.name == "header_checksum":
			p, checksum := number(0), n.child(f.name)
			if checksum.choice("generated", custom) == custom {
				p.First.Low, p.given = checksum.number(custom, 0, 0, math.MaxUint16), true
			}
			h.slots, h.badChecksum = append(h.slots, slot{f, p}), checksum.enum("generated", "good") == "bad"
		case f.name == "priority" && kind == ipv4:
			h.slots = append(h.slots, readPriority(n.child(f.name), f)...)
		default:
			h.slots = append(h.slots, slot{f, readPattern(n.child(f.name), f)})
		}
	}
	return h
}

func readPriority(priority *node, whole field) (slots []slot) {
	form := priority.choice("dscp", "tos", "raw")
	n := priority.child(form)
	if form == "raw" {
		return []slot{{whole, readPattern(n, whole)}}
	}
	for _, f := range priorityLayouts[form] {
		slots = append(slots, slot{f, readPattern(n.child(f.name), f)})
	}
	return slots
}

// moveTPIDs serves both readings of a VLAN header's tpid that scripts have. The model puts the
// field after the VLAN id, where the next EtherType is. But many set it to the tag's own type.
func (p packet) moveTPIDs() {
	for i := 1; i < len(p); i++ {
		own, before := p[i].slot("tpid"), p[i-1].typeSlot()
		if own == nil || before == nil || !slices.ContainsFunc([]uint64{0x8100, 0x88a8, 0x9100, 0x9200, 0x9300}, own.is) {
			continue
		}
		if !before.given || before.is(own.At(0).Low) && p.kindAt(i+1) != vlan {
			before.pattern, own.pattern = own.pattern, number(own.standard)
		}
	}
}
