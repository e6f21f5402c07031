// Package sim is a simulated host: its time, threads, NICs and cables. The real jobs
// and cases run on it, at any speed and through any stall, and the same seed gives
// the same run. It shows that pfcd is right given this model, and no more.
package sim

import (
	"container/heap"
	"context"
	"iter"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pfcd/pfcd/internal/host"
)

// pollPeriod bounds how long a signal that a timed thread has raised goes unnoticed.
// Looking after each of their steps would take most of the simulator's time.
const pollPeriod = 200 * time.Microsecond

// World is some hosts, with one time and one source of chance. It runs one goroutine
// at a time, and time passes only while all of them wait.
type World struct {
	now    time.Duration
	random *rand.Rand

	running  *routine
	timeline timeline
	// waiters wait for a signal or a context, which can only be polled.
	waiters  []*routine
	polledAt time.Duration
	// serial keeps routines that wake together in the order in which they came.
	serial uint64
	alive  int
}

// NewWorld returns an empty world.
func NewWorld(seed uint64) *World {
	// A time of 0 stands for "not yet" in many places.
	return &World{now: time.Second, random: rand.New(rand.NewPCG(seed, 0))}
}

// routine is a goroutine of the world.
type routine struct {
	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	wake   time.Duration
	serial uint64
	// host is nil for the first routine, and for what hardware does.
	host *Host
	// place is that in the timeline.
	place int
	// timed is set while it is a worker or a guard.
	timed bool
	// core is 0 unless it has been one.
	core Threads
	// call is set in place of a goroutine, for what hardware does.
	call func()

	signal, cancel <-chan struct{}
	signaled       bool
}

// Run calls f, and returns when that has. All use of the hosts belongs inside. The
// result counts the goroutines that f has left running.
func (w *World) Run(f func()) (leftOver int) {
	returned := false
	w.start(nil, func() { f(); returned = true })
	for mayHaveSignaled := false; !returned || w.timeline.next() == w.now; {
		if mayHaveSignaled && w.timeline.next()-w.polledAt >= pollPeriod {
			w.poll()
		}
		if w.timeline.next() == host.Never {
			panic("sim: every goroutine waits for another")
		}
		r := heap.Pop(&w.timeline).(*routine)
		w.running, w.now = r, max(w.now, r.wake)
		if r.call != nil {
			r.call()
			mayHaveSignaled = true
			continue
		}
		if _, alive := r.resume(); !alive {
			w.alive--
		}
		if mayHaveSignaled = r.timed; !r.timed {
			w.poll()
		}
	}
	return w.alive
}

func (w *World) start(on *Host, f func()) {
	r := &routine{host: on}
	r.resume, _ = iter.Pull(func(yield func(struct{}) bool) {
		r.yield = yield
		f()
	})
	w.alive++
	w.schedule(r, w.now)
}

// at calls f, which must not wait, at the given time.
func (w *World) at(when time.Duration, f func()) { w.schedule(&routine{call: f}, when) }

func (w *World) schedule(r *routine, at time.Duration) {
	w.serial++
	r.wake, r.serial = max(at, w.now, r.thaw()), w.serial
	heap.Push(&w.timeline, r)
}

// hasten wakes a routine that waits for a later time.
func (w *World) hasten(r *routine, at time.Duration) {
	if at = max(at, r.thaw()); at < r.wake {
		r.wake = max(at, w.now)
		heap.Fix(&w.timeline, r.place)
	}
}

// park lets time pass, up to the given time at most.
func (w *World) park(until time.Duration) {
	r := w.running
	if r.timed && until < w.timeline.next() && until-w.polledAt < pollPeriod {
		w.now = max(w.now, until) // nobody else has a turn before
		return
	}
	w.schedule(r, until)
	r.yield(struct{}{})
}

func (w *World) wait(ctx context.Context, signal <-chan struct{}, until time.Duration) bool {
	r := w.running
	r.signal, r.cancel, r.signaled = signal, ctx.Done(), false
	if r.isDone() {
		return r.signaled
	}
	timed := r.timed
	w.waiters, r.timed = append(w.waiters, r), false
	w.park(until)
	w.waiters, r.timed = slices.DeleteFunc(w.waiters, func(other *routine) bool { return other == r }), timed
	return r.signaled
}

func (w *World) poll() {
	w.polledAt = w.now
	for _, r := range w.waiters {
		if !r.signaled && r.isDone() {
			w.hasten(r, w.now)
		}
	}
}

// isDone asks in a fixed order, since one select would choose by chance.
func (r *routine) isDone() bool {
	select {
	case <-r.signal:
		r.signaled = true
		return true
	default:
	}
	select {
	case <-r.cancel:
		return true
	default:
		return false
	}
}

// timeline is a heap of the routines that are not running.
type timeline []*routine

func (t timeline) next() time.Duration {
	if len(t) == 0 {
		return host.Never
	}
	return t[0].wake
}

func (t timeline) Len() int { return len(t) }

func (t timeline) Less(i, j int) bool {
	return t[i].wake < t[j].wake || t[i].wake == t[j].wake && t[i].serial < t[j].serial
}

func (t timeline) Swap(i, j int) {
	t[i], t[j] = t[j], t[i]
	t[i].place, t[j].place = i, j
}

func (t *timeline) Push(item any) {
	r := item.(*routine)
	r.place, *t = len(*t), append(*t, r)
}

func (t *timeline) Pop() any {
	r := (*t)[len(*t)-1]
	*t = (*t)[:len(*t)-1]
	return r
}
