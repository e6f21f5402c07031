package bridge

import (
	"encoding/binary"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/checksum"
)

// MarkPoint is when the depth of an egress queue is read for a frame's ECN mark.
type MarkPoint uint8

// The points.
const (
	Dequeue MarkPoint = iota
	Enqueue
)

// MarkPoints names each point.
var MarkPoints = []string{"dequeue", "enqueue"}

func (m MarkPoint) String() string { return MarkPoints[m] }

// ECN is a marking curve. It is off while Max is 0.
type ECN struct {
	// Min and Max are Kmin and Kmax, in bytes of the buffer.
	Min, Max int
	// PMax is the chance of a mark at Max, from 0 to 1.
	PMax float64
	At   MarkPoint
}

// Chance returns that of a mark at some depth, which includes the frame itself.
func (e ECN) Chance(depth int) float64 {
	switch {
	case e.Max == 0 || depth <= e.Min:
		return 0
	case depth > e.Max:
		return 1
	}
	return e.PMax * float64(depth-e.Min) / float64(e.Max-e.Min)
}

// draws reports whether the frame that passes a point of an egress queue now is to be marked.
func (b *Bridge) draws(out int, priority frame.Priority, at MarkPoint) bool {
	p, curve := &b.ports[out], &b.config.Profiles[priority].ECN
	if curve.At != at || p.lossless&frame.SetOf(priority, frame.Link) == 0 {
		return false
	}
	chance := curve.Chance(p.leaving[priority].depth)
	return chance > 0 && b.dice.Float64() < chance
}

// markCE reports whether it has changed a frame, which only one with ECT allows.
func markCE(data []byte) bool {
	var f frame.Frame
	if !f.Parse(data) || f.ECN() == frame.NotECT || f.ECN() == frame.CE {
		return false
	}
	return setECN(&f, frame.CE)
}

// setECN reports false for a frame without a whole IP header.
func setECN(f *frame.Frame, bits frame.ECN) bool {
	switch ip := f.Payload; {
	case f.Type == frame.TypeIPv6 && len(ip) >= ipv6Len:
		ip[1] = ip[1]&^0x30 | byte(bits)<<4
	case f.Type == frame.TypeIPv4 && len(ip) >= ipv4Len:
		before := binary.BigEndian.Uint16(ip)
		ip[1] = ip[1]&^3 | byte(bits)
		checksum.Update(ip[ipv4Checksum:], before, binary.BigEndian.Uint16(ip))
	default:
		return false
	}
	return true
}
