// Package template describes a flow's frames as one set of headers with fields that step, and
// writes any of those frames with its lengths and checksums. Frame n depends only on n and its
// send time, so a frame that the kernel refused can be written again.
package template

import (
	"encoding/binary"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/flows"
)

var be = binary.BigEndian

// Template is all that is needed to write a flow's frames. Offsets are from a frame's first byte.
type Template struct {
	// Head is how every frame begins, with zeros in its checksums. The rest of a frame is zeros.
	// Each size must have room for the head, any ICRC, and the FCS.
	Head  []byte
	Sizes Sizes
	// These are written in this order. A checksum has to come after any that it covers.
	Fields    []Field
	Lengths   []Length
	Checksums []Checksum
	// TimeAt, unless it is zero, is where the low 48 bits of the send time go.
	TimeAt int
	// Merge is zero unless frames can share their headers in a super-frame.
	Merge Merge
}

// Length is a field that counts a frame's bytes from an offset to its end.
type Length struct {
	At, From int
	// Running makes it a 32-bit sum over all earlier frames, as in TCP. Otherwise it has 16 bits.
	Running bool
}

// Renumber makes the signature of frame 0 carry the given sequence number. A flow can then begin its
// patterns anew, without frames that a receiver would take for duplicates.
func (t *Template) Renumber(first uint64) {
	for i := range t.Fields {
		if f := &t.Fields[i]; t.TimeAt != 0 && f.Offset == 8*(t.TimeAt-flows.SentAt+flows.SequenceAt) {
			f.First.Low = first
		}
	}
}

// fill turns a copy of the head, followed by zeros, into frame n.
func (t *Template) fill(data []byte, n, sent uint64, crc *icrcMaker) {
	for i := range t.Fields {
		t.Fields[i].put(data, 0, n)
	}
	for _, l := range t.Lengths {
		if l.Running {
			be.PutUint32(data[l.At:], uint32(t.Sizes.Sum(0, n)-n*uint64(l.From+frame.FCSLen)))
		} else {
			be.PutUint16(data[l.At:], uint16(len(data)-l.From))
		}
	}
	if t.TimeAt != 0 {
		putTime(data[t.TimeAt:], sent)
	}
	for _, c := range t.Checksums {
		c.put(data, len(t.Head), crc)
	}
}

func putTime(field []byte, sent uint64) {
	be.PutUint16(field, uint16(sent>>32))
	be.PutUint32(field[2:], uint32(sent))
}
