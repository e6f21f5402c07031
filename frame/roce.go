package frame

import (
	"hash/crc32"

	"github.com/pfcd/pfcd/internal/checksum"
)

// What a RoCEv2 frame has after its UDP header.
const (
	// RoCEPort is the UDP destination port.
	RoCEPort = 4791
	// BTHLen is the length of the base transport header.
	BTHLen = 12
	// ICRCLen is that of the checksum at the packet's end.
	ICRCLen = 4
	// OpcodeSendOnly is the first byte of the BTH of a message that fits one frame, on a reliable connection.
	OpcodeSendOnly = 0x04
)

// ICRC returns the invariant CRC of a RoCEv2 packet, which goes on the wire low byte first.
// The packet is given from its IPv4 or IPv6 header to the end of its pad, and must hold a whole BTH.
func ICRC(packet []byte) uint32 {
	ipv6, ipLen := packet[0]>>4 != 4, 40
	if !ipv6 {
		ipLen = int(packet[0]&0x0f) * 4
	}
	headers := new(checksum.ICRCHeaders).Masked(packet[:ipLen], packet[ipLen:], packet[ipLen+udpLen:], ipv6)
	return crc32.Update(crc32.ChecksumIEEE(headers), crc32.IEEETable, packet[ipLen+udpLen+BTHLen:])
}
