package port

import (
	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/event"
	"github.com/pfcd/pfcd/internal/dcb/incident"
	"github.com/pfcd/pfcd/internal/port/keeper"
	"github.com/pfcd/pfcd/ledger"
)

// stormFeed connects a book to a reel. It belongs to the port's lock.
type stormFeed struct {
	reel    *keeper.Reel
	port    int
	snapLen int
	// countsDrops is set unless the file gets the ring's drops in another way.
	countsDrops bool
	// heard holds, by direction, the timers whose running pause is known to be a storm.
	heard [2]frame.Priorities
}

func (f *stormFeed) packet(e *event.Event, data []byte, length int) {
	f.reel.Add(keeper.Frame{Port: f.port, At: e.At, Data: data[:min(len(data), f.snapLen)], Length: length, Outgoing: e.Outgoing}, e.IsControl)
}

func (b *Book) tellReel(direction int, i incident.Incident) {
	f := b.stormFeed
	if f == nil || i.Kind != incident.Storm {
		return
	}
	// The end of the window is not that of the storm.
	i.Ongoing = i.Ongoing || i.Begin+i.Length >= b.Window.End()
	if f.heard[direction] &^= frame.SetOf(i.Timer); i.Ongoing {
		f.heard[direction] |= frame.SetOf(i.Timer)
	}
	f.reel.Hear(f.port, direction, i)
}

// advanceReel comes after each turn of the reader.
func (b *Book) advanceReel() {
	f := b.stormFeed
	if f == nil {
		return
	}
	progress := keeper.Progress{Horizon: b.port.horizon, Undecided: b.port.horizon}
	if f.countsDrops {
		progress.Drops = b.port.drops()
	}
	for direction, l := range [...]*ledger.Ledger{sent: b.sent, received: b.received} {
		if l == nil {
			break
		}
		for p := range (frame.AllTimers &^ f.heard[direction]).All() {
			if pause, running := l.Running(p); running {
				progress.Undecided = min(progress.Undecided, pause.Begin.Floor())
			}
		}
	}
	f.reel.Advance(f.port, progress)
}
