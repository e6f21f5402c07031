package translate

import (
	"slices"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/flows"
	"github.com/pfcd/pfcd/internal/dcb/template"
)

const vxlanPort, tcpWords, udpLen = 4789, 5, 8

var (
	etherTypes = map[string]uint64{vlan: uint64(frame.TypeVLAN), ipv4: uint64(frame.TypeIPv4), ipv6: uint64(frame.TypeIPv6)}
	protocols  = map[string]uint64{ipv4: 4, tcp: 6, udp: 17, ipv6: 41}
	// guides are the fields by which a receiver finds its way to a UDP or TCP payload.
	guides = []string{"ether_type", "tpid", "version", "header_length", "fragment_offset", "protocol", "next_header", "data_offset"}
)

// share is the frames of a flow that one of its parts sends: each so many, from one on.
type share struct{ every, first uint64 }

// layout is a packet's bytes.
type layout struct {
	template.Stack
	// period is after how many frames the headers come again, or anything above maxPeriod.
	period uint64
	// wanders is set if the way to the payload differs from frame to frame.
	wanders bool
	// udpPayload is where that of the first UDP header begins, or 0.
	udpPayload int
}

const maxPeriod = 1 << 16

// implied returns the value that a field takes from the next header, if it is not given.
func implied(h *header, s *slot, next string) (v uint64, ok bool) {
	switch {
	case s.name == "ether_type" || s.name == "tpid":
		v, ok = etherTypes[next]
	case s.name == "protocol" || s.name == "next_header":
		v, ok = protocols[next]
	case s.name == "dst_port" && h.kind == udp:
		return vxlanPort, next == vxlan
	case s.name == "data_offset":
		return tcpWords, true
	}
	return v, ok
}

func (h *header) length() int {
	bits := 0
	for i := range h.slots {
		bits += h.slots[i].bits
	}
	return bits/8 + len(h.bytes)
}

func (p packet) layOut(part share) *layout {
	l := &layout{period: 1}
	var ip template.Checksum
	for i := range p {
		h, start := &p[i], len(l.Head)
		l.Head = append(append(l.Head, h.bytes...), make([]byte, h.length()-len(h.bytes))...)
		if h.isIP() {
			ip = template.Checksum{Network: start, Transport: len(l.Head)}
		}
		if h.kind == udp && l.udpPayload == 0 {
			l.udpPayload = start + udpLen
		}
		offset := 8 * start
		for _, s := range h.slots {
			if v, ok := implied(h, &s, p.kindAt(i+1)); ok && !s.given {
				s.pattern = number(v)
			}
			if s.given || !l.compute(h, s.name, offset/8, start, ip) {
				l.put(&s, offset, part)
			}
			// A receiver tells RoCEv2, whose BTH can be a custom header, by its port.
			l.wanders = l.wanders || s.varies() && (slices.Contains(guides, s.name) || s.name == "dst_port" && p.kindAt(i+1) == custom)
			offset += s.bits
		}
	}
	l.padTo(frame.HeaderLen)
	// An outer checksum covers the inner ones.
	slices.Reverse(l.Checksums)
	return l
}

// compute arranges for a length or a checksum, and reports whether the field is one. The header
// begins at start, and ip is the nearest IP header.
func (l *layout) compute(h *header, name string, at, start int, ip template.Checksum) bool {
	ip.Bad = h.badChecksum
	switch name {
	case "total_length", "length":
		l.Lengths = append(l.Lengths, template.Length{At: at, From: start})
	case "payload_length":
		l.Lengths = append(l.Lengths, template.Length{At: at, From: ip.Transport})
	case "header_checksum":
		l.Checksums = append(l.Checksums, ip)
	case "checksum":
		if ip.Kind, ip.Between = template.UDPChecksum, start-ip.Transport; h.kind == tcp {
			ip.Kind = template.TCPChecksum
		}
		l.Checksums = append(l.Checksums, ip)
	default:
		return false
	}
	return true
}

func (l *layout) put(s *slot, offset int, part share) {
	f := template.Field{Offset: offset, Width: s.bits, Sequence: s.Sequence}
	if part.every > 1 {
		f.Every, f.From = part.every, part.first
	}
	if f.Put(l.Head, 0); part.every%s.period() != 0 {
		l.Fields, l.period = append(l.Fields, f), commonPeriod(l.period, s.period(), maxPeriod)
	}
}

func (l *layout) padTo(length int) {
	l.Head = append(l.Head, make([]byte, max(length-len(l.Head), 0))...)
}

func (l *layout) isControl() bool {
	return !l.wanders && l.first().Type == frame.TypeControl
}

// first parses the headers of the first frame.
func (l *layout) first() *frame.Frame {
	f := new(frame.Frame)
	f.Parse(append(slices.Clone(l.Head), make([]byte, frame.TagLen)...))
	return f
}

// sign adds a signature after the headers. If it cannot, it returns the size that the
// frames would need, or 0 where no size would do.
func (l *layout) sign(sizes template.Sizes, buffer *template.Buffer) (ok bool, needs int) {
	for _, marker := range []string{"", flows.Marker} {
		signed := l.Stack
		signed.SignatureAt = len(l.Head) + len(marker)
		signed.Head = slices.Concat(l.Head, []byte(marker), make([]byte, flows.SteppingLen))
		end := len(signed.Head)
		if marker == "" && l.wanders || end > flows.DeepLen || !l.isLegible(&signed, buffer) {
			continue
		}
		if needs = end + frame.FCSLen; needs > sizes.Least {
			return false, needs
		}
		if marker == "" && l.udpPayload > 0 { // a receiver reads the payload's length next, to undo GRO
			signed.Head = append(signed.Head, make([]byte, flows.LengthLen)...)
			if needs+flows.LengthLen <= sizes.Least {
				signed.Lengths = append(signed.Lengths, template.Length{At: end, From: l.udpPayload})
			}
		}
		l.Stack = signed
		return true, 0
	}
	return false, 0
}

// isLegible lets the receiver's own code try a signed stack's frames.
func (l *layout) isLegible(signed *template.Stack, buffer *template.Buffer) bool {
	const sample, sender = 256, 1
	t, frames := signed.Template(template.Fixed(max(len(signed.Head)+frame.FCSLen, frame.MinSize)), 0, sender), uint64(1)
	if l.wanders {
		frames = min(l.period, sample)
	}
	for n := range frames {
		var (
			f         frame.Frame
			signature flows.Signature
		)
		if !f.Parse(buffer.Frames(&t, n, 1, 0)[0]) || !signature.Read(&f) || signature.Sender != sender {
			return false
		}
	}
	return true
}

// payload gives the byte at each place after the headers. It is nil for zeros.
type payload func(at int) byte

func readPayload(n *node) payload {
	word := func(v, at int) byte { return byte(v >> (8 * (1 - at%2))) }
	switch n.choice("fixed", "increment_byte", "decrement_byte", "increment_word", "decrement_word") {
	case "increment_byte":
		return func(at int) byte { return byte(at) }
	case "decrement_byte":
		return func(at int) byte { return ^byte(at) }
	case "increment_word":
		return func(at int) byte { return word(at/2, at) }
	case "decrement_word":
		return func(at int) byte { return ^word(at/2, at) }
	}
	fixed := n.child("fixed")
	bytes, repeats := fixed.bytes("pattern", "00"), fixed.flag("repeat", true)
	if slices.Max(bytes) == 0 {
		return nil
	}
	return func(at int) byte {
		if at >= len(bytes) && !repeats {
			return 0
		}
		return bytes[at%len(bytes)]
	}
}

// fill appends a payload that begins at the given place, less what the signature has taken of it.
func (l *layout) fill(p payload, from int, sizes template.Sizes) {
	for at := len(l.Head); p != nil && at < sizes.Most-frame.FCSLen; at++ {
		l.Head = append(l.Head, p(at-from))
	}
}

func (l *layout) weight() int {
	weight := byteWeight*len(l.Head) + fieldWeight*(len(l.Fields)+len(l.Checksums))
	for i := range l.Fields {
		weight += valueWeight * len(l.Fields[i].List)
	}
	return weight
}
