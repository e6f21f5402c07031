package ledger

import (
	"iter"
	"math"
	"slices"

	"github.com/pfcd/pfcd/frame"
)

const numBounds = 101

// bounds holds ten steps a decade from 100 ns to 1000 s.
var bounds = func() (b [numBounds]frame.Duration) {
	steps := [...]frame.Duration{100, 125, 160, 200, 250, 320, 400, 500, 630, 800}
	unit := frame.Nanosecond
	for i := range b {
		if i > 0 && i%len(steps) == 0 {
			unit *= 10
		}
		b[i] = steps[i%len(steps)] * unit
	}
	return b
}()

// Bounds yields the upper edge of each bucket of a [Histogram] but the last, which has none.
func Bounds() iter.Seq[frame.Duration] { return slices.Values(bounds[:]) }

// Histogram counts durations in buckets that are about a quarter apart, from
// 100 ns to 1000 s. The zero value is empty, and assignment copies it.
type Histogram struct {
	Count uint64
	Sum   frame.Time
	Max   frame.Time
	// The last bucket has no upper bound.
	buckets [numBounds + 1]uint64
}

// Observe counts one duration.
func (h *Histogram) Observe(d frame.Time) {
	i, _ := slices.BinarySearch(bounds[:], d.Duration())
	h.buckets[i]++
	h.Count++
	h.Sum = h.Sum.Plus(d)
	h.Max = h.Max.Max(d)
}

// Merge adds the counts of other.
func (h *Histogram) Merge(other *Histogram) {
	for i, n := range other.buckets {
		h.buckets[i] += n
	}
	h.Count += other.Count
	h.Sum = h.Sum.Plus(other.Sum)
	h.Max = h.Max.Max(other.Max)
}

// Quantile returns a duration that at least the share q of the observations do
// not exceed: the upper edge of a bucket, so it errs on the high side.
func (h *Histogram) Quantile(q float64) frame.Duration {
	rank, seen := uint64(math.Ceil(q*float64(h.Count))), uint64(0)
	for i, bound := range bounds {
		if seen += h.buckets[i]; seen >= rank {
			return min(bound, h.Max.Duration())
		}
	}
	return h.Max.Duration()
}

// CountUpTo returns how many observations are known to be at most bound. It is
// exact for 1, 2, 2.5 and 5 times a power of ten.
func (h *Histogram) CountUpTo(bound frame.Duration) uint64 {
	var n uint64
	for i := 0; i < numBounds && bounds[i] <= bound; i++ {
		n += h.buckets[i]
	}
	return n
}
