package template

import (
	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/checksum"
	"github.com/pfcd/pfcd/internal/dcb/flows"
)

// maxRunBytes stays below the 64 KiB of an IP packet.
const maxRunBytes = 65000

// Merge tells how frames of one size make a super-frame: one set of headers before the UDP payloads
// of several, which the kernel or a NIC cuts up. No field of those headers may step.
type Merge struct {
	// Network and Payload are where the IP header and the UDP payload begin.
	Network, Payload int
	// LengthAt is where each payload gives its own length, so that the first bytes of a
	// super-frame tell what it stands for.
	LengthAt int
	// ICRC is set if each payload ends with one.
	ICRC bool
}

// CanMerge reports whether [Buffer.Merged] takes the template.
func (t *Template) CanMerge() bool { return t.Merge != Merge{} }

// LongestRun returns how many frames a [Buffer] is sure to hold.
func (t *Template) LongestRun() int { return min(maxRunBytes/t.Sizes.Most, flows.MaxRun) }

// Buffer lays out consecutive frames of any flow, and allocates nothing. It writes only their
// ends, since the rest is zeros. What it returns is valid until the next call.
type Buffer struct {
	bytes  [maxRunBytes]byte
	frames [flows.MaxRun][]byte
	// written holds the parts that may not be zeros.
	written [2*flows.MaxRun + 1][]byte
	parts   int
	crc     icrcMaker
}

// NewBuffer returns an empty one.
func NewBuffer() *Buffer {
	b := new(Buffer)
	b.crc.init()
	return b
}

func (b *Buffer) wipe() {
	for _, part := range b.written[:b.parts] {
		clear(part)
	}
	b.parts = 0
}

func (b *Buffer) note(part []byte) {
	b.written[b.parts] = part
	b.parts++
}

// Frames returns some frames from the given number on, all with one send time.
func (b *Buffer) Frames(t *Template, first uint64, frames int, sent uint64) [][]byte {
	b.wipe()
	rest := b.bytes[:]
	for i := range frames {
		n := first + uint64(i)
		data := rest[:t.Sizes.At(n)-frame.FCSLen]
		b.note(data[:copy(data, t.Head)])
		b.note(data[len(data)-icrcLen:])
		t.fill(data, n, sent, &b.crc)
		b.frames[i], rest = data, rest[len(data):]
	}
	return b.frames[:frames]
}

// Merged returns the same as one super-frame, with the lengths of its headers and of each payload.
func (b *Buffer) Merged(t *Template, first uint64, frames int, sent uint64) (data []byte, headers, payload int) {
	b.wipe()
	m := &t.Merge
	headers, payload = m.Payload, t.Sizes.Least-frame.FCSLen-m.Payload
	data = b.bytes[:headers+frames*payload]
	b.note(data[:copy(data, t.Head[:headers])])
	ip, udp := data[m.Network:headers-udpLen], data[headers-udpLen:]
	t.putLengths(data, headers+payload)
	for i := range frames {
		own := data[headers+i*payload:][:payload]
		copy(own, t.Head[headers:])
		b.note(own[:m.LengthAt+flows.LengthLen-headers])
		for f := range t.Fields {
			t.Fields[f].put(own, headers, first+uint64(i))
		}
		putTime(own[t.TimeAt-headers:], sent)
		be.PutUint16(own[m.LengthAt-headers:], uint16(payload))
		if m.ICRC { // it covers the headers that this frame is going to get
			identify(ip, first, i)
			b.crc.put(ip, udp[:udpLen], own, m.LengthAt+flows.LengthLen-headers)
			b.note(own[payload-icrcLen:])
		}
	}
	t.putLengths(data, len(data))
	identify(ip, first, 0)
	if !isIPv6(ip) {
		be.PutUint16(ip[ipv4ChecksumAt:], ^checksum.Fold(checksum.Sum(ip)))
	}
	be.PutUint16(udp[udpChecksumAt:], checksum.Fold(pseudoHeader(ip, protocolUDP, len(udp))))
	return data, headers, payload
}

// putLengths writes those in a super-frame's headers as for a frame of the given length.
func (t *Template) putLengths(data []byte, length int) {
	for _, l := range t.Lengths {
		if l.At < t.Merge.Payload {
			be.PutUint16(data[l.At:], uint16(length-l.From))
		}
	}
}

// identify writes the IPv4 identification of a run's frame. It steps within a run and jumps between
// two. So GRO merges only frames that follow each other and have one send time.
func identify(ip []byte, first uint64, place int) {
	if !isIPv6(ip) {
		be.PutUint16(ip[4:], uint16(2*first)+uint16(place))
	}
}
