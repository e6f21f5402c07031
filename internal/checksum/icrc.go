package checksum

import "encoding/binary"

const (
	// prefixLen bytes of ones stand for InfiniBand's local route header.
	prefixLen                 = 8
	longestIP, udpLen, bthLen = 60, 8, 12
)

// ICRCHeaders has room for the headers of a RoCEv2 packet as its invariant CRC sees them.
type ICRCHeaders [prefixLen + longestIP + udpLen + bthLen]byte

// Masked joins the headers, with ones in the fields that a router or a congested switch may change.
func (h *ICRCHeaders) Masked(ip, udp, bth []byte, ipv6 bool) []byte {
	headers := append(append(append(binary.BigEndian.AppendUint64(h[:0], 1<<64-1), ip...), udp[:udpLen]...), bth[:bthLen]...)
	ip, udp = headers[prefixLen:], headers[prefixLen+len(ip):]
	if ipv6 { // the traffic class, flow label and hop limit
		ip[0], ip[1], ip[2], ip[3], ip[7] = ip[0]|0x0f, 0xff, 0xff, 0xff, 0xff
	} else { // the type of service, TTL and checksum
		ip[1], ip[8], ip[10], ip[11] = 0xff, 0xff, 0xff, 0xff
	}
	// UDP's checksum, and the BTH's byte with FECN and BECN.
	udp[6], udp[7], udp[udpLen+4] = 0xff, 0xff, 0xff
	return headers
}
