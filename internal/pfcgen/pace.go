package pfcgen

import (
	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/value"
)

const (
	// scriptFrameTime makes a million frames take 15 s. SONiC's timer test needs
	// them to outlast a detection and to end within 32 s.
	scriptFrameTime = 15 * frame.Microsecond
	// shortestHold is the shortest pause that any pace could keep running.
	shortestHold = 4 * frame.Microsecond
	// inTurn is an interval that is always over. At 0 each port would send a whole
	// batch while the others' pauses ran out.
	inTurn = frame.Nanosecond
)

// interval returns the time between two frames of one port, given how long a
// frame pauses the fastest port.
func (r *Request) interval(ports int, pause frame.Duration) frame.Duration {
	round := frame.Duration(ports) * scriptFrameTime
	if pause >= shortestHold {
		round = min(round, engine.Refresh(pause, ports))
	}
	switch {
	case r.Gap > 0:
		// The script sleeps on top of its sending, so -s never speeds it up.
		asked := min(r.Gap*float64(ports)*float64(frame.Second), float64(value.MaxTime))
		return max(frame.Duration(asked+0.5), round)
	case r.FlatOut && ports == 1:
		return 0
	case r.FlatOut:
		return inTurn
	}
	return round
}
