package template

import (
	"net/netip"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/flows"
)

// Protocol is what a flow's IP packets carry.
type Protocol uint8

// The protocols, in the order of ProtocolNames.
const (
	UDP Protocol = iota
	TCP
	RoCE
)

// ProtocolNames holds them as users write them.
var ProtocolNames = []string{"udp", "tcp", "roce"}

func (p Protocol) String() string { return ProtocolNames[p] }

const (
	// PSH keeps a receiver's GRO from merging segments.
	tcpPushAck  = 0x18
	bthMigrated = 0x40
)

// Addresses is a range of IP addresses. Last equals First for one address.
type Addresses struct{ First, Last netip.Addr }

// Address returns the range that holds only a.
func Address(a netip.Addr) Addresses { return Addresses{a, a} }

// Ports is a range of UDP or TCP ports.
type Ports struct{ First, Last uint16 }

// Port returns the range that holds only p.
func Port(p uint16) Ports { return Ports{p, p} }

// Headers describes those of a flow of test frames. Each range steps once a frame, and wraps.
type Headers struct {
	frame.Header
	SrcIP, DstIP     Addresses
	DSCP, ECN, TTL   uint8
	Protocol         Protocol
	SrcPort, DstPort Ports
	// QP is the queue pair that RoCEv2 frames go to.
	QP uint32
}

// IsIPv6 reports whether either address is of that family.
func (h *Headers) IsIPv6() bool { return h.SrcIP.First.Is6() || h.DstIP.First.Is6() }

// namesSender reports whether the signature has to, since the addresses cannot.
func (h *Headers) namesSender() bool {
	return h.SrcIP.First != h.SrcIP.Last || h.DstIP.First != h.DstIP.Last
}

// hasUDPChecksum reports whether every frame has one. A receiver's GRO may merge such frames,
// so each gives its length after the signature.
func (h *Headers) hasUDPChecksum() bool { return h.Protocol != TCP && h.IsIPv6() }

// LeastSize returns that of the smallest frame with room for the headers and the signature.
func (h *Headers) LeastSize() int {
	size := frame.HeaderLen + ipv4Len + [...]int{UDP: udpLen, TCP: tcpLen, RoCE: udpLen + bthLen + icrcLen}[h.Protocol] +
		flows.SignatureLen(h.namesSender()) + frame.FCSLen
	if h.Tagged {
		size += frame.TagLen
	}
	if h.IsIPv6() {
		size += ipv6Len - ipv4Len
	}
	if h.hasUDPChecksum() {
		size += flows.LengthLen
	}
	return max(h.SizeAtMost(size+h.SizeStep()-1), frame.MinSize)
}

// SizeStep returns how far apart the possible sizes are. InfiniBand counts in words of four bytes.
func (h *Headers) SizeStep() int {
	if h.Protocol == RoCE {
		return 4
	}
	return 1
}

// SizeAtMost rounds a size down to one that is possible.
func (h *Headers) SizeAtMost(size int) int {
	return size - (size-frame.HeaderLen-frame.FCSLen)%h.SizeStep()
}

// Template returns that of a flow's test frames. Both addresses must be of one family, and
// the sizes possible and at least [Headers.LeastSize].
func (h *Headers) Template(sizes Sizes, flow uint16, sender uint32) Template {
	t := Template{Sizes: sizes}
	network := t.appendNetwork(h)
	transport := len(t.Head)
	t.appendTransport(h)
	t.appendSignature(h, flow, sender)
	lengthAt := len(t.Head)
	if h.hasUDPChecksum() {
		t.Head = append(t.Head, 0, 0)
		t.Lengths = append(t.Lengths, Length{At: lengthAt, From: transport + udpLen})
	}

	check := func(kind ChecksumKind, needed bool) {
		if needed {
			t.Checksums = append(t.Checksums, Checksum{Kind: kind, Network: network, Transport: transport})
		}
	}
	check(IPv4Checksum, !h.IsIPv6())
	check(ICRC, h.Protocol == RoCE)
	check(TCPChecksum, h.Protocol == TCP)
	check(UDPChecksum, h.hasUDPChecksum())
	// RoCEv2 always has room for the length, in what fills the signature's last word.
	payload := transport + udpLen
	if h.Protocol != TCP && t.Fields[0].Offset >= 8*payload && !sizes.Mixed() && lengthAt+flows.LengthLen+frame.FCSLen <= sizes.Least {
		t.Merge = Merge{network, payload, lengthAt, h.Protocol == RoCE}
	}
	return t
}

// appendRange appends the first value, and a field unless that is also the last.
func (t *Template) appendRange(first, last []byte) {
	if span := ValueOf(last).Minus(ValueOf(first)); span != (Value{}) {
		s := Sequence{First: ValueOf(first), Step: Value{Low: 1}}
		if span.High == 0 { // no flow lasts until a longer range wraps
			s.Count = span.Low + 1
		}
		t.Fields = append(t.Fields, Field{8 * len(t.Head), 8 * len(first), s})
	}
	t.Head = append(t.Head, first...)
}

// appendCounter appends a field that holds the frame's number.
func (t *Template) appendCounter(bytes int) {
	t.Fields = append(t.Fields, Field{8 * len(t.Head), 8 * bytes, Sequence{Step: Value{Low: 1}}})
	t.Head = append(t.Head, make([]byte, bytes)...)
}

// appendNetwork returns where the IP header begins.
func (t *Template) appendNetwork(h *Headers) (at int) {
	class, protocol := h.DSCP<<2|h.ECN&3, byte(protocolUDP)
	if h.Protocol == TCP {
		protocol = protocolTCP
	}
	if h.IsIPv6() {
		t.Head = h.Append(nil, frame.TypeIPv6)
		at = len(t.Head)
		t.Head = append(t.Head, 0x60|class>>4, class<<4, 0, 0, 0, 0, protocol, h.TTL)
		t.Lengths = append(t.Lengths, Length{At: at + 4, From: at + ipv6Len})
	} else {
		const dontFragment = 0x40 // which allows a constant identification
		t.Head = h.Append(nil, frame.TypeIPv4)
		at = len(t.Head)
		t.Head = append(t.Head, 0x45, class, 0, 0, 0, 0, dontFragment, 0, h.TTL, protocol, 0, 0)
		t.Lengths = append(t.Lengths, Length{At: at + 2, From: at})
	}
	t.appendRange(h.SrcIP.First.AsSlice(), h.SrcIP.Last.AsSlice())
	t.appendRange(h.DstIP.First.AsSlice(), h.DstIP.Last.AsSlice())
	return at
}

func (t *Template) appendTransport(h *Headers) {
	at := len(t.Head)
	for _, ports := range []Ports{h.SrcPort, h.DstPort} {
		t.appendRange(be.AppendUint16(nil, ports.First), be.AppendUint16(nil, ports.Last))
	}
	if h.Protocol == TCP {
		// The sequence number, the acknowledgment, the header's length, the flags and the window.
		t.Head = append(t.Head, 0, 0, 0, 0, 0, 0, 0, 1, tcpLen/4<<4, tcpPushAck, 0xff, 0xff, 0, 0, 0, 0)
		t.Lengths = append(t.Lengths, Length{At: at + 4, From: at + tcpLen, Running: true})
		return
	}
	t.Head = append(t.Head, 0, 0, 0, 0)
	t.Lengths = append(t.Lengths, Length{At: at + 4, From: at})
	if h.Protocol == RoCE {
		// The partition key is the default one, no acknowledgment is asked for, and the PSN comes last.
		t.Head = append(be.AppendUint32(append(t.Head, frame.OpcodeSendOnly, bthMigrated, 0xff, 0xff), h.QP&0xffffff), 0)
		t.appendCounter(3)
	}
}

func (t *Template) appendSignature(h *Headers, flow uint16, sender uint32) {
	at := len(t.Head)
	t.Head = append(t.Head, make([]byte, flows.SequenceAt)...)
	t.appendCounter(flows.SentAt - flows.SequenceAt)
	t.Head, t.TimeAt = append(t.Head, make([]byte, flows.SignatureLen(h.namesSender())-flows.SentAt)...), at+flows.SentAt
	flows.PutSignature(t.Head[at:], frame.Probe{Flow: flow}, h.namesSender(), sender)
}
