package sizing

import "github.com/pfcd/pfcd/frame"

// MaxCell bounds the size of a cell, and the overhead of a frame.
const MaxCell = 16384

// Cells is how a switch stores frames: each takes whole cells of Size bytes, for
// its own bytes and Overhead more.
type Cells struct{ Size, Overhead int }

// Room returns the bytes of the buffer that a frame takes. A Size of 0 counts as a byte.
func (c Cells) Room(size int) int {
	cell := max(c.Size, 1)
	return (size + c.Overhead + cell - 1) / cell * cell
}

// WorstFrame returns the size of the frames that fill the buffer fastest. No mix
// of sizes fills it faster, since a mix fills it at a mean of their rates.
func (l Link) WorstFrame() int {
	worst := frame.MinSize
	if l.Cells.Size == 0 {
		return worst
	}
	for size := worst + 1; size <= l.MaxFrame; size++ {
		if l.Cells.Room(size)*(worst+frame.Overhead) > l.Cells.Room(worst)*(size+frame.Overhead) {
			worst = size
		}
	}
	return worst
}

// packing converts between bytes on the wire and in the buffer, for frames of one size.
type packing struct{ room, wire, cell int64 }

func (c Cells) packing(size int) packing {
	if c.Size == 0 { // without cells, a headroom is sized in bytes on the wire
		c = Cells{Size: 1, Overhead: frame.Overhead}
	}
	return packing{int64(c.Room(size)), int64(size + frame.Overhead), int64(c.Size)}
}

func (l Link) worstPacking() packing { return l.Cells.packing(l.WorstFrame()) }

// stored returns the whole cells, in bytes, that so many bytes on the wire take.
func (p packing) stored(wireBytes int64) int64 {
	return scaleUp(wireBytes, p.room, p.wire*p.cell) * p.cell
}

// held returns the most bytes on the wire that fit in a buffer.
func (p packing) held(bufferBytes int64) int64 {
	return scaleDown(bufferBytes/p.cell*p.cell, p.wire, p.room)
}
