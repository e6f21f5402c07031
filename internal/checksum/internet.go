// Package checksum holds the arithmetic of the Internet checksum and of RoCEv2's ICRC,
// for the packages that make, cut up or change frames.
package checksum

import "encoding/binary"

// Sum adds up the 16-bit words of data (RFC 1071). The sums of parts that begin at even places may be added.
func Sum(data []byte) (total uint64) {
	for ; len(data) >= 4; data = data[4:] {
		total += uint64(binary.BigEndian.Uint32(data))
	}
	var last [4]byte
	copy(last[:], data)
	return total + uint64(binary.BigEndian.Uint32(last[:]))
}

// Fold reduces a sum to 16 bits, in ones' complement. The checksum is the inverse of that.
func Fold(total uint64) uint16 {
	if total == 0 {
		return 0
	}
	return uint16((total-1)%0xffff + 1)
}

// NonZero returns the checksum for a sum, as 0xffff in place of 0, which to UDP means that there is none.
func NonZero(total uint64) uint16 { return uint16(0xffff - total%0xffff) }

// Update mends the checksum in field after one word has changed (RFC 1624). A wrong one stays wrong.
func Update(field []byte, before, after uint16) {
	total := uint64(^binary.BigEndian.Uint16(field)) + uint64(^before) + uint64(after)
	binary.BigEndian.PutUint16(field, ^Fold(total))
}
