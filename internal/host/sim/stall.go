package sim

import (
	"container/heap"
	"math/rand/v2"
	"slices"
	"time"
)

// Threads is a set of kinds of timed thread.
type Threads uint8

// The kinds.
const (
	Workers Threads = 1 << iota
	Guards
	AllThreads = Workers | Guards
)

type stall struct {
	from, to time.Duration
	threads  Threads
}

// stalls is the times at which a host's threads cannot run.
type stalls struct {
	planned []stall
	// If random is set, another is drawn whenever time has come to drawnUntil.
	random       *rand.Rand
	gap, longest time.Duration
	drawnUntil   time.Duration
	// Until thaw, not even its goroutines run.
	thaw time.Duration
}

// Stall keeps some of the host's timed threads from running, from the given time on.
func (h *Host) Stall(threads Threads, from, length time.Duration) {
	h.stalls.planned = append(h.stalls.planned, stall{from, from + length, threads})
}

// Freeze stops every thread and goroutine of the host for a time, as SIGSTOP does. Its sockets
// go on filling. The caller must not be one of them.
func (h *Host) Freeze(length time.Duration) {
	h.stalls.thaw = max(h.stalls.thaw, h.Now()+length)
	for _, r := range h.world.timeline {
		r.wake = max(r.wake, r.thaw())
	}
	heap.Init(&h.world.timeline)
}

// thaw returns the time before which the routine cannot run.
func (r *routine) thaw() time.Duration {
	if r.host == nil {
		return 0
	}
	return r.host.stalls.thaw
}

// StallRandomly adds stalls from now on, the given time apart on average. Most are
// far shorter than the longest, and a third each stop the workers, the guards or both.
func (h *Host) StallRandomly(gap, longest time.Duration) {
	s := &h.stalls
	s.random, s.gap, s.longest, s.drawnUntil = rand.New(rand.NewPCG(h.Random(), 0)), gap, longest, h.Now()
}

// end returns the first time from now on at which a thread can run.
func (s *stalls) end(thread Threads, now time.Duration) time.Duration {
	for s.random != nil && s.drawnUntil <= now {
		from, share := s.drawnUntil+time.Duration(s.random.ExpFloat64()*float64(s.gap)), s.random.Float64()
		s.drawnUntil = from + time.Duration(share*share*share*float64(s.longest))
		s.planned = append(s.planned, stall{from, s.drawnUntil, Threads(1 + s.random.IntN(int(AllThreads)))})
	}
	if len(s.planned) > 0 && s.planned[0].to <= now {
		s.planned = slices.DeleteFunc(s.planned, func(over stall) bool { return over.to <= now })
	}
	for _, one := range s.planned {
		if one.threads&thread != 0 && one.from <= now && now < one.to {
			return one.to
		}
	}
	return now
}

// sitOut returns when the calling thread may run.
func (h *Host) sitOut(thread Threads) {
	for end := h.stalls.end(thread, h.Now()); end > h.Now(); end = h.stalls.end(thread, h.Now()) {
		h.world.park(end)
	}
}
