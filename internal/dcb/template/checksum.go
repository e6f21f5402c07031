package template

import (
	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/checksum"
)

// ChecksumKind tells how a checksum is made, and where it goes.
type ChecksumKind uint8

// The kinds of checksum.
const (
	IPv4Checksum ChecksumKind = iota
	UDPChecksum
	TCPChecksum
	// ICRC is RoCEv2's invariant CRC, in a frame's last four bytes.
	ICRC
)

const (
	ipv4Len, ipv6Len, udpLen, tcpLen             = 20, 40, 8, 20
	bthLen, icrcLen                              = frame.BTHLen, frame.ICRCLen
	ipv4ChecksumAt, udpChecksumAt, tcpChecksumAt = 10, 6, 16
	protocolTCP, protocolUDP                     = 6, 17
)

// Checksum is one that is made anew for each frame. That costs less than mending it field by
// field would, since the zeros after the head add nothing to a sum.
type Checksum struct {
	Kind ChecksumKind
	// Network and Transport are where the IP header begins and ends.
	Network, Transport int
	// Between counts any bytes of other headers from there to the UDP or TCP header.
	Between int
	// Bad makes it wrong, on purpose.
	Bad bool
}

func (c Checksum) put(data []byte, head int, crc *icrcMaker) {
	ip, transport := data[c.Network:c.Transport], data[c.Transport+c.Between:]
	head -= c.Transport + c.Between
	var (
		field []byte
		value uint16
	)
	switch c.Kind {
	case IPv4Checksum:
		field, value = ip[ipv4ChecksumAt:], ^checksum.Fold(checksum.Sum(ip))
	case UDPChecksum:
		field, value = transport[udpChecksumAt:], checksum.NonZero(sumOfSegment(ip, protocolUDP, transport, head))
	case TCPChecksum:
		field, value = transport[tcpChecksumAt:], ^checksum.Fold(sumOfSegment(ip, protocolTCP, transport, head))
	case ICRC:
		crc.put(ip, transport[:udpLen], transport[udpLen:], head-udpLen)
		return
	}
	if c.Bad { // one more in ones' complement, which is never zero
		value = value%0xffff + 1
	}
	be.PutUint16(field, value)
}

// sumOfSegment leaves out the zeros between the head and the place of an ICRC.
func sumOfSegment(ip []byte, protocol int, segment []byte, head int) uint64 {
	head = min(head+head&1, len(segment))
	tail := max(head, (len(segment)-icrcLen)&^1)
	return pseudoHeader(ip, protocol, len(segment)) + checksum.Sum(segment[:head]) + checksum.Sum(segment[tail:])
}

// isIPv6 goes by the header's length, since a test may give it any version.
func isIPv6(ip []byte) bool { return len(ip) == ipv6Len }

func pseudoHeader(ip []byte, protocol, length int) uint64 {
	addresses := ip[12:ipv4Len]
	if isIPv6(ip) {
		addresses = ip[8:ipv6Len]
	}
	return checksum.Sum(addresses) + uint64(protocol+length)
}
