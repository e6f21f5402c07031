package template

import "math/bits"

// Value is the content of a field, of up to 128 bits.
type Value struct{ High, Low uint64 }

// ValueOf reads up to 16 big-endian bytes.
func ValueOf(data []byte) Value {
	var all [16]byte
	copy(all[len(all)-len(data):], data)
	return Value{be.Uint64(all[:]), be.Uint64(all[8:])}
}

// Minus wraps around at zero. Value{}.Minus(step) is the step of a sequence that counts down.
func (v Value) Minus(other Value) Value {
	low, borrow := bits.Sub64(v.Low, other.Low, 0)
	return Value{v.High - other.High - borrow, low}
}

// Sequence gives a field one value for each frame: those of List in turn, or else First and then
// a Step more each time.
type Sequence struct {
	List        []Value
	First, Step Value
	// Count is how many values come before First again. With zero, only the field's width limits them.
	Count uint64
	// Every, unless it is zero, takes only each so many values, beginning with the one at From.
	// That deals one sequence out to several flows.
	Every, From uint64
}

// At returns the value for frame n.
func (s *Sequence) At(n uint64) Value {
	if s.Every > 0 {
		n = n*s.Every + s.From
	}
	if len(s.List) > 0 {
		return s.List[n%uint64(len(s.List))]
	}
	if s.Count > 0 {
		n %= s.Count
	}
	high, low := bits.Mul64(s.Step.Low, n)
	low, carry := bits.Add64(low, s.First.Low, 0)
	return Value{s.First.High + s.Step.High*n + high + carry, low}
}

// Field is a big-endian part of the head that changes from frame to frame. It holds the low bits of each value.
type Field struct {
	// Offset and Width are in bits.
	Offset, Width int
	Sequence
}

// Put writes the value of frame n into that frame.
func (f *Field) Put(data []byte, n uint64) { f.put(data, 0, n) }

// put writes the value of frame n into data, which begins at the given byte of a frame.
func (f *Field) put(data []byte, from int, n uint64) {
	v, start := f.At(n), f.Offset-8*from
	if f.Width == 32 && start%8 == 0 {
		be.PutUint32(data[start/8:], uint32(v.Low))
		return
	}
	for end := start + f.Width; end > start; {
		below := uint(-end & 7)
		width := min(8-below, uint(end-start))
		mask, b := byte(1<<width-1)<<below, &data[(end-1)/8]
		*b = *b&^mask | byte(v.Low)<<below&mask
		v, end = Value{v.High >> width, v.Low>>width | v.High<<(64-width)}, end-int(width)
	}
}
