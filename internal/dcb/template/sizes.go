package template

// Sizes gives each frame of a flow its size, FCS included: those of List in turn, or else
// from Least to Most by Step, and then from Least again. Least and Most also bound a list.
type Sizes struct {
	Least, Most, Step int
	List              []int
}

// Fixed returns the sizes of frames that are all alike.
func Fixed(size int) Sizes { return Sizes{Least: size, Most: size, Step: 1} }

// Mixed reports whether there is more than one size.
func (s *Sizes) Mixed() bool { return s.Least != s.Most }

// Period returns after how many frames the sizes come again.
func (s *Sizes) Period() uint64 {
	if len(s.List) > 0 {
		return uint64(len(s.List))
	}
	return uint64((s.Most-s.Least)/s.Step + 1)
}

// At returns the size of frame n.
func (s *Sizes) At(n uint64) int {
	switch {
	case !s.Mixed():
		return s.Least
	case len(s.List) > 0:
		return s.List[n%s.Period()]
	}
	return s.Least + s.Step*int(n%s.Period())
}

// Sum returns the bytes of some consecutive frames.
func (s *Sizes) Sum(first, frames uint64) uint64 {
	if !s.Mixed() {
		return frames * uint64(s.Least)
	}
	period := s.Period()
	if frames < uint64(len(s.List)) {
		var sum uint64
		for n := range frames {
			sum += uint64(s.At(first + n))
		}
		return sum
	}
	first %= period
	end := first + frames
	return end/period*s.sumOfFirst(period) + s.sumOfFirst(end%period) - s.sumOfFirst(first)
}

// sumOfFirst takes at most one period.
func (s *Sizes) sumOfFirst(frames uint64) (sum uint64) {
	if len(s.List) == 0 {
		return frames*uint64(s.Least) + frames*(frames-1)/2*uint64(s.Step)
	}
	for _, size := range s.List[:frames] {
		sum += uint64(size)
	}
	return sum
}

// Mean returns the mean size.
func (s *Sizes) Mean() float64 {
	if !s.Mixed() {
		return float64(s.Least)
	}
	return float64(s.sumOfFirst(s.Period())) / float64(s.Period())
}
