package frame

import "github.com/pfcd/pfcd/internal/checksum"

// Checksum returns the Internet checksum (RFC 1071) of data, and of further 16-bit words whose sum is given.
func Checksum(data []byte, more uint32) uint16 {
	return ^checksum.Fold(checksum.Sum(data) + uint64(more))
}
