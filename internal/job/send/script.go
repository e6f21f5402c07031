package send

import (
	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/snapshot"
	"github.com/pfcd/pfcd/pacer"
)

// script is the ready-made frames that a task sends in place of its plan's. Only an XON is its own.
type script struct {
	// ring holds a round of the frames, and a batch more, so that any batch is one slice of it.
	ring          [][]byte
	round, maxLen int
	// addressed holds the timers of any frame. longest has the longest pause of each, and held
	// the shortest of those that every frame renews before it has run out.
	addressed     frame.Priorities
	longest, held frame.Control
}

// newScript begins after so many frames.
func newScript(frames [][]byte, skipped uint64, interval frame.Duration, speed frame.Speed) *script {
	s := &script{round: len(frames)}
	for i := range uint64(s.round + host.MaxBatch) {
		s.ring = append(s.ring, frames[(skipped+i)%uint64(s.round)])
	}
	shortest := frame.NewControl(frame.AllTimers, frame.MaxQuanta)
	for _, wire := range frames {
		effect := effectOf(wire)
		s.maxLen, s.addressed, s.longest.Vector = max(s.maxLen, len(wire)), s.addressed|effect.Vector, s.longest.Vector|effect.XOFF()
		for p, q := range effect.Quanta {
			s.longest.Quanta[p], shortest.Quanta[p] = max(s.longest.Quanta[p], q), min(shortest.Quanta[p], q)
		}
	}
	for p := range s.longest.Vector.All() {
		if interval < speed.PauseTime(shortest.Quanta[p]) {
			s.held.Vector, s.held.Quanta[p] = s.held.Vector|frame.SetOf(p), shortest.Quanta[p]
		}
	}
	return s
}

// cue gets the frame of an action ready. The guard repeats the script's first, at the least size.
func (t *task) cue(action *pacer.Action) {
	switch s := t.settings.script; {
	case s == nil && action.Control == t.control:
	case s == nil:
		t.encode(action.Control)
	case action.Release:
		action.Control.Vector |= s.longest.Vector
		t.encode(action.Control)
	case !t.scripted || action.Control != t.control:
		t.encode(action.Control)
		copy(t.wire[:], s.ring[0])
		t.scripted, t.effect = true, s.held
	}
}

// nextBatch returns the frames for one system call.
func (t *task) nextBatch(frames int) [][]byte {
	if s := t.settings.script; t.scripted {
		return s.ring[t.live.scriptFrames%uint64(s.round):][:frames]
	}
	return t.batch[:frames]
}

func (t *task) countScripted(sent [][]byte) {
	if t.scripted {
		for _, wire := range sent {
			t.live.scriptFrames, t.live.scriptBytes = t.live.scriptFrames+1, t.live.scriptBytes+uint64(frame.SizeOf(len(wire)))
		}
	}
}

// Streamed is what the job of a [Stream] has done.
type Streamed struct {
	// Frames leaves out XONs of pfcd's own, and any that are known not to have left. Bytes
	// includes each frame's FCS. Missed counts the frames that this host was too late for.
	Frames, Bytes, Missed uint64
}

// StreamedBy takes the port of such a job.
func StreamedBy(port *snapshot.Port) Streamed {
	f := port.Work.(*figures)
	s := Streamed{f.scriptFrames + f.guardFrames, f.scriptBytes + f.guardFrames*frame.MinSize, f.missed}
	if lost := min(port.Departures[snapshot.PauseTraffic].Missing, s.Frames); lost > 0 {
		s.Frames, s.Bytes = s.Frames-lost, s.Bytes/s.Frames*(s.Frames-lost)
	}
	return s
}
