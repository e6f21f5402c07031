package flows

import (
	"cmp"
	"encoding/binary"

	"github.com/pfcd/pfcd/frame"
)

// MaxRun is the most frames that every kernel cuts a super-frame into.
const MaxRun = 64

// Run is the frames that one packet stands for. A super-frame is one set of headers before the
// UDP payloads of several test frames. The kernel or a NIC cuts it up, and GRO may merge it
// again. Each payload gives its own length after the signature, so the first bytes tell it all.
type Run struct {
	// Frames is 1 for all but a super-frame. Length is that of each, without the FCS.
	Frames, Length int
	// Tail is the length of one more frame, which is shorter, or 0. GRO ends a packet with such a one.
	Tail int
	// network is where the IP header begins.
	network int32
	at      layout
}

// ReadRun reads the signature of a packet's first frame, as [Signature.Read] does. The packet
// has the given length and was parsed from data, which may be only its beginning.
func (s *Signature) ReadRun(f *frame.Frame, data []byte, length int) (run Run, ok bool) {
	run, ip := Run{Frames: 1, Length: length}, f.Payload
	at, ok := locate(f)
	if !ok {
		return run, s.readMarked(f)
	}
	s.read(f, at)
	network, start := len(data)-len(ip), int(at.transport)+udpHeaderLen
	// A trailer, such as a switch's timestamp, lies beyond the IP packet.
	all := min(length-network, at.packetLen(ip)) - start
	payload := at.payloadLen(ip)
	if payload == 0 || all <= payload {
		return run, true
	}
	merged := Run{Frames: all / payload, Length: network + start + payload, network: int32(network), at: at}
	if rest := all % payload; rest > 0 {
		// In IPv4 the identification keeps GRO to the frames of one super-frame, which are equal.
		if at.ipv4 || start+rest < int(at.signature)+SignatureLen(at.steps) {
			return run, true
		}
		merged.Tail = network + start + rest
	}
	return merged, true
}

func (at layout) packetLen(ip []byte) int {
	if at.ipv4 {
		return int(binary.BigEndian.Uint16(ip[2:]))
	}
	return ipv6HeaderLen + int(binary.BigEndian.Uint16(ip[4:]))
}

func (at layout) isTCP(ip []byte) bool {
	return at.ipv4 && ip[9] == protocolTCP || !at.ipv4 && ip[6] == protocolTCP
}

// isRoCE takes a UDP frame.
func (at layout) isRoCE() bool { return at.signature > at.transport+udpHeaderLen }

// payloadLen returns 0 if the frame does not tell.
func (at layout) payloadLen(ip []byte) int {
	end, start := int(at.signature)+SignatureLen(at.steps), int(at.transport)+udpHeaderLen
	if len(ip) < end+LengthLen || at.isTCP(ip) {
		return 0
	}
	magic, stated, least := binary.BigEndian.Uint16(ip[at.signature:]), binary.BigEndian.Uint16(ip[end:]), end+LengthLen-start
	// Where a frame has no room for its length, the next one's signature follows.
	switch {
	case at.isRoCE():
		least += frame.ICRCLen
	case stated == magic:
		return end - start
	case len(ip) > end+LengthLen && ip[end] == 0 && binary.BigEndian.Uint16(ip[end+1:]) == magic:
		return end + 1 - start
	}
	if int(stated) < least {
		return 0
	}
	return int(stated)
}

// All counts the frames, the tail too.
func (r *Run) All() int { return r.Frames + min(r.Tail, 1) }

// LengthOf returns the length of one of them.
func (r *Run) LengthOf(i int) int {
	if i == r.Frames {
		return r.Tail
	}
	return r.Length
}

// AppendFrame appends frame i of a super-frame as it is on the wire. Where data lacks that
// frame, it is the first with its numbers stepped.
func (r *Run) AppendFrame(b, data []byte, i int) []byte {
	start, headers := len(b), int(r.network)+int(r.at.transport)+udpHeaderLen
	from, payload := headers+i*(r.Length-headers), r.LengthOf(i)-headers
	whole := from+payload <= len(data)
	b = append(b, data[:headers]...)
	if whole {
		b = append(b, data[from:from+payload]...)
	} else {
		b = append(b, data[headers:min(len(data), headers+payload)]...)
		b = append(b, make([]byte, start+headers+payload-len(b))...)
	}
	ip := b[start+int(r.network):]
	r.at.setLengths(ip, uint16(i))
	if !whole {
		r.at.step(ip, uint32(i))
	}
	r.at.setUDPChecksum(ip)
	return b
}

// setLengths mends the IP and UDP headers of a frame that was cut from a super-frame.
func (at layout) setLengths(ip []byte, place uint16) {
	binary.BigEndian.PutUint16(ip[at.transport+4:], uint16(len(ip)-int(at.transport)))
	if !at.ipv4 {
		binary.BigEndian.PutUint16(ip[4:], uint16(len(ip)-ipv6HeaderLen))
		return
	}
	binary.BigEndian.PutUint16(ip[2:], uint16(len(ip)))
	binary.BigEndian.PutUint16(ip[4:], binary.BigEndian.Uint16(ip[4:])+place)
	clear(ip[10:12])
	binary.BigEndian.PutUint16(ip[10:], frame.Checksum(ip[:at.transport], 0))
}

// step makes a later frame of the first.
func (at layout) step(ip []byte, by uint32) {
	signature := ip[at.signature:]
	binary.BigEndian.PutUint32(signature[SequenceAt:], binary.BigEndian.Uint32(signature[SequenceAt:])+by)
	if len(signature) >= SignatureLen(at.steps)+LengthLen {
		PutLength(signature, at.steps, len(ip)-int(at.transport)-udpHeaderLen)
	}
	if at.isRoCE() {
		const psnBits = 1<<24 - 1
		word, end := binary.BigEndian.Uint32(ip[at.signature-4:]), len(ip)-frame.ICRCLen
		binary.BigEndian.PutUint32(ip[at.signature-4:], word&^psnBits|(word+by)&psnBits)
		binary.LittleEndian.PutUint32(ip[end:], frame.ICRC(ip[:end]))
	}
}

func (at layout) setUDPChecksum(ip []byte) {
	udp, addresses := ip[at.transport:], ip[12:ipv4HeaderLen]
	if !at.ipv4 {
		addresses = ip[8:at.transport]
	}
	clear(udp[6:8])
	sum := frame.Checksum(udp, uint32(^frame.Checksum(addresses, uint32(protocolUDP+len(udp)))))
	// To UDP, a checksum of zero means that there is none.
	binary.BigEndian.PutUint16(udp[6:], cmp.Or(sum, 0xffff))
}
