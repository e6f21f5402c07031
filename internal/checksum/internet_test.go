package checksum

import (
	"encoding/binary"
	"testing"

	"pgregory.net/rapid"
)

func TestTheExampleOfRFC1071(t *testing.T) {
	if got := Fold(Sum([]byte{0x00, 0x01, 0xf2, 0x03, 0xf4, 0xf5, 0xf6, 0xf7})); got != 0xddf2 {
		t.Errorf("got %#04x", got)
	}
}

func TestASumIsThatOfAddingWordByWord(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data, want := rapid.SliceOf(rapid.Byte()).Draw(t, "data"), 0
		for i, b := range data {
			want += int(b) << (8 - i%2*8)
			want = want&0xffff + want>>16
		}
		if got := Fold(Sum(data)); int(got) != want {
			t.Fatalf("got %#04x, want %#04x", got, want)
		}
	})
}

func TestUDPNeverGetsAChecksumOfZero(t *testing.T) {
	for total, want := range map[uint64]uint16{0xffff: 0xffff, 0x1fffe: 0xffff, 0xfffe: 1, 0x10000: 0xfffe} {
		if got := NonZero(total); got != want {
			t.Errorf("for %#x: got %#04x, want %#04x", total, got, want)
		}
	}
}

// The simpler formula of RFC 1141 gives 0xffff here.
func TestTheUpdateInRFC1624(t *testing.T) {
	field := []byte{0xdd, 0x2f}
	Update(field, 0x5555, 0x3285)
	if got := binary.BigEndian.Uint16(field); got != 0 {
		t.Errorf("got %#04x", got)
	}
}
