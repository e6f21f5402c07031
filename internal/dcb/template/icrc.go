package template

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/checksum"
)

// icrcMaker gives what [frame.ICRC] does, but allocates nothing, and takes the same time for a frame of any size.
type icrcMaker struct {
	headers checksum.ICRCHeaders
	// afterZeros[n] is what n bytes of zeros multiply the CRC's register by.
	afterZeros [frame.MaxSize]uint32
}

func (m *icrcMaker) init() {
	crc32.ChecksumIEEE(nil) // its first call makes tables
	factor := uint32(1 << 31)
	for n := range m.afterZeros {
		m.afterZeros[n], factor = factor, crc32.IEEETable[byte(factor)]^factor>>8
	}
}

// put ends a UDP payload with its ICRC. All of the payload after head is zeros.
func (m *icrcMaker) put(ip, udpHeader, payload []byte, head int) {
	headers := m.headers.Masked(ip, udpHeader, payload, isIPv6(ip))
	end := len(payload) - icrcLen
	head = min(bthLen+max(head-bthLen, 16), end) // the library is slow with fewer bytes
	register := ^crc32.Update(crc32.ChecksumIEEE(headers), crc32.IEEETable, payload[bthLen:head])
	binary.LittleEndian.PutUint32(payload[end:], ^multiply(register, m.afterZeros[end-head]))
}

// multiply takes two polynomials modulo that of the CRC. Their highest bits stand for x⁰.
func multiply(a, b uint32) (product uint32) {
	for ; a != 0; a <<= 1 {
		product ^= b & -(a >> 31)
		b = b>>1 ^ crc32.IEEE&-(b&1)
	}
	return product
}
