package bridge

import (
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/dcb/sizing"
	"github.com/pfcd/pfcd/pacer"
)

// Profile is the buffer settings of one priority, on every port.
type Profile struct {
	// Buffer, unless it is zero, replaces that of the [Config].
	Buffer responder.Buffer
	// Cell is the unit in which frames take room, or 0 for a byte.
	Cell int
	ECN  ECN
}

// Chip holds the habits of real switch chips that get in the way of a measurement. The zero value has none.
type Chip struct {
	// Overhead is the bytes that each frame takes in the buffer besides its own, before rounding to cells.
	Overhead int
	// Leak is how many frames an egress queue still sends after each pause has begun, however late they come.
	Leak int
	// Parked is how many frames at the head of each egress queue have left the counted buffer. They
	// count towards no threshold, and dequeue marking has read the depth for them already.
	Parked int
	// NoXON lets the switch's own pauses run out.
	NoXON bool
	// Poll, unless it is 0, is the period at which the watchdog acts.
	Poll time.Duration
}

func (b *Bridge) room(priority frame.Priority, size int) int {
	return sizing.Cells{Size: b.config.Profiles[priority].Cell, Overhead: b.config.Chip.Overhead}.Room(size)
}

// leak is what a port may still send in spite of its pauses.
type leak struct {
	frames [frame.NumPriorities]int
	// lineFreeAt is when the last of them has left.
	lineFreeAt time.Duration
}

// renewLeaks comes before a port obeys a control frame. A refresh lets nothing more out.
func (b *Bridge) renewLeaks(p *port, c frame.Control, at time.Duration) {
	for priority := range (c.XOFF() & frame.AllPriorities).All() {
		if at >= p.egress.PausedUntil(priority) {
			p.leak.frames[priority] = b.config.Chip.Leak
		}
	}
}

func (p *port) leaks(priority frame.Priority, now time.Duration) bool {
	return p.leak.frames[priority] > 0 && now < p.egress.PausedUntil(priority)
}

// nextLeak is [responder.Responder.Next] for the frames that leak.
func (p *port) nextLeak(now time.Duration) (next int, wake time.Duration) {
	for priority := range frame.AllPriorities.All() {
		switch {
		case !p.leaks(priority, now) || p.leaving[priority].waiting == 0:
		case now < p.leak.lineFreeAt:
			return responder.None, p.leak.lineFreeAt
		default:
			return int(priority), now
		}
	}
	return responder.None, pacer.Never
}

// park moves frames out of the counted buffer while there is room beyond it, those of port in first.
func (b *Bridge) park(out int, priority frame.Priority, in int) {
	o := &b.ports[out].leaving[priority]
	for tried := 0; o.parked < b.config.Chip.Parked && tried < len(b.ports); {
		first := o.counted[in]
		if first == 0 {
			in, tried = (in+1)%len(b.ports), tried+1
			continue
		}
		if b.draws(out, priority, Dequeue) {
			b.store.frames[first].marks |= 1 << out
		}
		b.uncount(out, priority, in)
		o.parked++
	}
}

// tick returns the first time, from t on, at which the watchdog acts.
func (w *watchdog) tick(t time.Duration) time.Duration {
	if w.poll == 0 {
		return t
	}
	return (t + w.phase + w.poll - 1).Truncate(w.poll) - w.phase
}
