package flows

import (
	"bytes"
	"encoding/binary"
	"net/netip"
	"time"

	"github.com/pfcd/pfcd/frame"
)

// A signature lies at the start of the UDP or TCP payload, or in RoCEv2 after the BTH of an RC
// SEND Only. It holds a magic number (2 bytes), the flow (2), the sequence number (4) and the
// send time (6). A flow whose IP addresses step has a magic of its own, and adds its sender's
// number (4). Then comes the length of the frame's whole UDP payload (2), as [PutLength] writes it.
//
// A receiver relies on three things. A TCP header has no options, and has PSH set, so that GRO
// never merges its frames. A UDP frame that has a checksum, and so may be merged, has the length
// if there is room. The rest of the payload is zeros.
const (
	MagicFixed    = 0xfcd1
	MagicStepping = 0xfcd2

	// These are offsets in a signature.
	FlowAt     = 2
	SequenceAt = 4
	SentAt     = 8
	SenderAt   = 14

	// FixedLen and SteppingLen leave out the length, which takes LengthLen.
	FixedLen    = 14
	SteppingLen = 18
	LengthLen   = 2

	// HeadLen is how much of a frame a receiver must have: two tags, IPv6, TCP or UDP with a
	// BTH, the longer signature, and what tells where a merged frame ends.
	HeadLen = 104
	// DeepLen is the same for a frame with a [Marker].
	DeepLen = 256
)

// Marker comes just before a signature that lies anywhere else, as after the inner headers of a
// tunnel or in a frame without IP. That signature is of the kind with a sender.
const Marker = "\xfc\xd3pf"

var markerAndMagic = binary.BigEndian.AppendUint16([]byte(Marker), MagicStepping)

const (
	ipv4HeaderLen, ipv6HeaderLen, udpHeaderLen, tcpHeaderLen = 20, 40, 8, 20
	protocolTCP, protocolUDP                                 = 6, 17
	protocolICMP, protocolICMPv6                             = 1, 58
)

// SignatureLen returns [SteppingLen] or [FixedLen].
func SignatureLen(steps bool) int {
	if steps {
		return SteppingLen
	}
	return FixedLen
}

// PutSignature writes a signature at the start of b. The sender is left out unless the flow's addresses step.
func PutSignature(b []byte, p frame.Probe, steps bool, sender uint32) {
	binary.BigEndian.PutUint16(b, MagicFixed)
	binary.BigEndian.PutUint16(b[FlowAt:], p.Flow)
	PutStamp(b, p.Sequence, p.Sent)
	if steps {
		binary.BigEndian.PutUint16(b, MagicStepping)
		binary.BigEndian.PutUint32(b[SenderAt:], sender)
	}
}

// PutStamp changes the sequence number and the send time of the signature at the start of b.
func PutStamp(b []byte, sequence uint32, sent uint64) {
	binary.BigEndian.PutUint32(b[SequenceAt:], sequence)
	binary.BigEndian.PutUint16(b[SentAt:], uint16(sent>>32))
	binary.BigEndian.PutUint32(b[SentAt+2:], uint32(sent))
}

// PutLength writes the length of a frame's UDP payload, with any BTH and ICRC, after the signature at the start of b.
func PutLength(b []byte, steps bool, payload int) {
	binary.BigEndian.PutUint16(b[SignatureLen(steps):], uint16(payload))
}

// Address is an IP address of either family, in the form of [netip.Addr.As16]. It holds no pointer.
type Address [16]byte

// AddressOf converts an address.
func AddressOf(a netip.Addr) Address { return a.As16() }

// Addr converts it back.
func (a Address) Addr() netip.Addr { return netip.AddrFrom16(a).Unmap() }

func (a Address) String() string { return a.Addr().String() }

func putIPv4(a *Address, ip []byte) {
	binary.BigEndian.PutUint64(a[:], 0)
	binary.BigEndian.PutUint64(a[8:], 0xffff<<32|uint64(binary.BigEndian.Uint32(ip)))
}

// Signature is what a test frame says of itself.
type Signature struct {
	// Sent, Sequence and Flow are those of [frame.Probe].
	Sent     uint64
	Sequence uint32
	// A flow whose addresses step has a Sender, and any other SrcIP and DstIP. The rest is zero.
	Sender       uint32
	SrcIP, DstIP Address
	Flow         uint16
	Source       frame.MAC
}

// Probe returns the part that both signatures have.
func (s *Signature) Probe() frame.Probe {
	return frame.Probe{Flow: s.Flow, Sequence: s.Sequence, Sent: s.Sent}
}

// Age returns the time from the frame's sending to now, given in nanoseconds since the Unix epoch.
func (s *Signature) Age(now int64) time.Duration { return s.Probe().Age(now) }

// Read reports false for a frame that is no test frame, and then changes nothing.
func (s *Signature) Read(f *frame.Frame) bool {
	at, ok := locate(f)
	if !ok {
		return s.readMarked(f)
	}
	s.read(f, at)
	return true
}

func (s *Signature) readMarked(f *frame.Frame) bool {
	b := f.Payload[:min(len(f.Payload), DeepLen-frame.HeaderLen)]
	if len(b) < len(Marker)+SteppingLen || f.Type == frame.TypeControl {
		return false
	}
	at := bytes.Index(b[:len(b)-SteppingLen+FlowAt], markerAndMagic)
	// An ICMP error quotes the frame that caused it.
	if at < 0 || f.Type == frame.TypeIPv4 && b[9] == protocolICMP || f.Type == frame.TypeIPv6 && b[6] == protocolICMPv6 {
		return false
	}
	s.read(f, layout{signature: uint8(at + len(Marker)), steps: true})
	return true
}

func (s *Signature) read(f *frame.Frame, at layout) {
	ip := f.Payload
	b := ip[at.signature:]
	s.Flow, s.Sequence, s.Source = binary.BigEndian.Uint16(b[FlowAt:]), binary.BigEndian.Uint32(b[SequenceAt:]), f.Src
	s.Sent, s.Sender = binary.BigEndian.Uint64(b[SentAt-2:])&(1<<48-1), 0
	switch {
	case at.steps:
		s.Sender, s.SrcIP, s.DstIP = binary.BigEndian.Uint32(b[SenderAt:]), Address{}, Address{}
	case at.ipv4:
		putIPv4(&s.SrcIP, ip[12:])
		putIPv4(&s.DstIP, ip[16:])
	default:
		s.SrcIP, s.DstIP = Address(ip[8:]), Address(ip[24:])
	}
}

// layout gives the offsets of a test frame's parts, from its IP header.
type layout struct {
	transport, signature uint8
	ipv4, steps          bool
}

func locate(f *frame.Frame) (at layout, ok bool) {
	ip := f.Payload
	if len(ip) < ipv4HeaderLen+udpHeaderLen+FixedLen {
		return at, false
	}
	transport, protocol := ipv6HeaderLen, ip[6]
	if f.Type == frame.TypeIPv4 {
		transport, protocol = int(ip[0]&0x0f)*4, ip[9]
		isLaterFragment := binary.BigEndian.Uint16(ip[6:])&0x1fff != 0
		if ip[0]>>4 != 4 || transport < ipv4HeaderLen || isLaterFragment {
			return at, false
		}
	} else if f.Type != frame.TypeIPv6 || ip[0]>>4 != 6 {
		return at, false
	}
	start := transport + udpHeaderLen
	switch {
	case len(ip) < start+FixedLen:
		return at, false
	case protocol == protocolTCP && ip[transport+12]>>4 == tcpHeaderLen/4:
		start = transport + tcpHeaderLen
	case protocol != protocolUDP:
		return at, false
	// A plain UDP flow may go to the same port.
	case ip[start] == frame.OpcodeSendOnly && binary.BigEndian.Uint16(ip[transport+2:]) == frame.RoCEPort:
		start += frame.BTHLen
	}
	if len(ip) < start+FixedLen {
		return at, false
	}
	magic := binary.BigEndian.Uint16(ip[start:])
	at = layout{uint8(transport), uint8(start), f.Type == frame.TypeIPv4, magic == MagicStepping}
	return at, magic == MagicFixed || at.steps && len(ip) >= start+SteppingLen
}
