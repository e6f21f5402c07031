package responder

import (
	"time"

	"github.com/pfcd/pfcd/frame"
)

// State tells whether a flow sends.
type State uint8

// The states. A flow is Pending until it first starts, and leaves Ended only by [Responder.Rewind].
const (
	Pending State = iota
	Running
	Stopped
	Ended
)

func (s State) String() string { return [...]string{"pending", "running", "stopped", "ended"}[s] }

// Progress is what a flow has done so far.
type Progress struct {
	// Frames is also the number of the next one. Bytes includes each frame's FCS.
	Frames, Bytes uint64
	// Earlier counts the frames from before the last rewind, which are no part of the flow's count.
	Earlier uint64
	State   State
	// Active is for how long it has run, paused or not. If it is running, that is up to Since.
	// Otherwise Since is when it last ran.
	Active, Since time.Duration
	// Forfeited counts the frames that its rate and the pauses allowed, and that it will not make
	// up for. It was late, or the line was full.
	Forfeited float64
	// Offered is the rate that it asks for now.
	Offered frame.Speed
}

// SinceRewind is also the place of the next frame in the flow's patterns and sizes.
func (p *Progress) SinceRewind() uint64 { return p.Frames - p.Earlier }

// Progress returns that of every flow. The responder goes on writing to it.
func (r *Responder) Progress() []Progress { return r.progress }

// Resume lets a flow that is pending or stopped send from the given time on.
func (r *Responder) Resume(i int, at time.Duration) {
	f := &r.flows[i]
	if f.State == Running || f.State == Ended {
		return
	}
	due := f.gate.openClock(at)
	if f.State == Stopped {
		due = max(due, f.shaper.Due())
	}
	f.State, f.Since, f.burstAt = Running, at, f.gate.openClock(at)
	f.shape(r.config.Speed, r.config.Burst, due)
	r.idleUntil = min(r.idleUntil, at)
	r.place(i)
}

// Halt leaves a flow stopped or ended from the given time on.
func (r *Responder) Halt(i int, state State, at time.Duration) {
	f := &r.flows[i]
	if f.State == Ended {
		return
	}
	if f.State == Running && at > f.Since {
		r.noteIdleLine(at)
		f.noteLateness(f.gate.openClock(at), 0) // it can no longer catch up
		f.Active, f.Since = f.Active+at-f.Since, at
	}
	f.State = state
	r.place(i)
}

// Rewind makes a flow pending again, with all of its count to send.
func (r *Responder) Rewind(i int, at time.Duration) {
	r.Halt(i, Ended, at)
	f := &r.flows[i]
	f.State, f.Earlier, f.paidFor = Pending, f.Frames, 0
}

// SetRate gives a flow the Rate, Share and PPS of another. What is left of the wait for its next
// frame shrinks or grows in proportion.
func (r *Responder) SetRate(i int, other *Flow, now time.Duration) {
	f := &r.flows[i]
	openClock, before := f.gate.openClock(now), f.RateAt(r.config.Speed)
	if f.State == Running {
		f.noteLateness(openClock, 0)
	}
	f.Rate, f.Share, f.PPS = other.Rate, other.Share, other.PPS
	f.Offered = f.RateAt(r.config.Speed)
	wait := float64(max(f.shaper.Due()-openClock, 0)) * float64(before) / float64(f.Offered)
	f.shape(r.config.Speed, r.config.Burst, openClock+time.Duration(min(wait, float64(frame.MaxDuration.Std()))))
	r.idleUntil = min(r.idleUntil, now)
	r.fitRun(i)
	r.place(i)
}

// Unused returns for how long the line has stood idle although a frame was due, beyond what was made
// up for. It tells the frames that flows forfeit by the caller's lateness from those of a full line.
func (r *Responder) Unused() time.Duration { return r.unused }

func (r *Responder) noteIdleLine(now time.Duration) {
	if r.idle {
		r.line.Forfeit(min(now, r.idleUntil))
	}
	if r.waiting != 0 && now > r.lookedAt {
		r.unused += max(now-max(r.line.Due()+r.lineAllowance, r.lookedAt), 0)
		r.lookedAt = now
	}
}
