package ring

import (
	"encoding/binary"
	"hash/crc32"

	"golang.org/x/sys/unix"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/checksum"
)

// offloadLen is the length of struct virtio_net_hdr.
const offloadLen = 10

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// offload is the work that the kernel has left to a NIC.
type offload struct {
	needsChecksum, udp bool
	// segmentLen is 0 unless the frame stands for several, each with that much payload.
	segmentLen int
	// The checksum covers all from checksumStart, and lies checksumOffset after it.
	checksumStart, checksumOffset int
}

func readOffload(header []byte) offload {
	field := func(at int) int { return int(binary.NativeEndian.Uint16(header[at:])) }
	return offload{
		needsChecksum: header[0]&unix.VIRTIO_NET_HDR_F_NEEDS_CSUM != 0, udp: header[1] == unix.VIRTIO_NET_HDR_GSO_UDP_L4,
		segmentLen: field(4), checksumStart: field(6), checksumOffset: field(8),
	}
}

// finishChecksum relies on the field holding the sum of the pseudo-header.
func (o offload) finishChecksum(data []byte) {
	const sctpOffset = 8 // where no Internet checksum lies
	switch at := o.checksumStart + o.checksumOffset; {
	case !o.needsChecksum || at+2 > len(data):
	case o.checksumOffset == sctpOffset && at+4 <= len(data):
		binary.LittleEndian.PutUint32(data[at:], crc32.Checksum(data[o.checksumStart:], castagnoli))
	default:
		putChecksum(data[at:], checksum.Sum(data[o.checksumStart:]))
	}
}

func putChecksum(field []byte, total uint64) {
	binary.BigEndian.PutUint16(field, checksum.NonZero(total))
}

// segmenter cuts a merged TCP or UDP frame into those that it stands for.
type segmenter struct {
	offload
	buffer []byte
	// headers and rest point into the merged frame.
	headers, rest []byte
	network       int
	count         int
	time          int64
}

const (
	ipv4Len, ipv6Len, tcpLen, udpLen = 20, 40, 20, 8
	// The first segment alone keeps CWR, and the last FIN and PSH.
	tcpFirstOnly, tcpLastOnly = 0x80, 0x09
)

// begin reports whether p is to be cut up.
func (s *segmenter) begin(p *Packet, work offload) bool {
	var f frame.Frame
	if work.segmentLen == 0 || !f.Parse(p.Data) || !f.Marks().IP {
		return false
	}
	network := len(p.Data) - len(f.Payload)
	shortest := network + ipv6Len
	if f.Type == frame.TypeIPv4 {
		shortest = network + max(int(f.Payload[0]&0x0f)*4, ipv4Len)
	}
	if !work.needsChecksum {
		work.checksumStart = shortest
	}
	end := work.checksumStart + udpLen
	if work.checksumStart < shortest || work.checksumStart+tcpLen > len(p.Data) {
		return false
	} else if !work.udp {
		end = work.checksumStart + max(int(p.Data[work.checksumStart+12]>>4)*4, tcpLen)
	}
	// Inside a tunnel there are more lengths to mend than are known here.
	const hopByHop, destinationOptions = 0, 60
	hasOptions := f.Type == frame.TypeIPv6 && (f.Payload[6] == hopByHop || f.Payload[6] == destinationOptions)
	if end >= len(p.Data) || work.checksumStart != shortest && !hasOptions {
		return false
	}
	s.offload, s.headers, s.rest, s.network, s.count, s.time = work, p.Data[:end], p.Data[end:], network, 0, p.Time
	return true
}

func (s *segmenter) next(p *Packet) bool {
	if len(s.rest) == 0 {
		return false
	}
	be, n := binary.BigEndian, min(s.segmentLen, len(s.rest))
	data := append(append(s.buffer[:0], s.headers...), s.rest[:n]...)
	s.rest = s.rest[n:]

	ip, transport := data[s.network:], data[s.checksumStart:]
	pseudoHeader := uint64(len(transport))
	if be.Uint16(data[s.network-2:]) == frame.TypeIPv4 {
		be.PutUint16(ip[2:], uint16(len(ip)))
		be.PutUint16(ip[4:], be.Uint16(ip[4:])+uint16(s.count))
		clear(ip[10:12])
		putChecksum(ip[10:], checksum.Sum(ip[:s.checksumStart-s.network]))
		pseudoHeader += checksum.Sum(ip[12:ipv4Len])
	} else {
		be.PutUint16(ip[4:], uint16(len(ip)-ipv6Len))
		pseudoHeader += checksum.Sum(ip[8:ipv6Len])
	}
	field, protocol := transport[6:8], unix.IPPROTO_UDP
	if s.udp {
		be.PutUint16(transport[4:], uint16(len(transport)))
	} else {
		field, protocol = transport[16:18], unix.IPPROTO_TCP
		be.PutUint32(transport[4:], be.Uint32(transport[4:])+uint32(s.count*s.segmentLen))
		if s.count > 0 {
			transport[13] &^= tcpFirstOnly
		}
		if len(s.rest) > 0 {
			transport[13] &^= tcpLastOnly
		}
	}
	clear(field)
	putChecksum(field, pseudoHeader+uint64(protocol)+checksum.Sum(transport))
	s.count++
	*p = Packet{Data: data, Length: len(data), Time: s.time}
	return true
}
