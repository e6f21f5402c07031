package send

import (
	"fmt"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/witness"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/port"
	"github.com/pfcd/pfcd/internal/snapshot"
	"github.com/pfcd/pfcd/pacer"
)

// send makes one system call for the action, and returns the time after it.
func (t *task) send(action *pacer.Action, now time.Duration) time.Duration {
	t.cue(action)
	if action.Stretch != t.stretch {
		t.revokeGuard()
	}
	until := action.Until
	if action.Stretch == 0 {
		until = now + t.pause
	}
	if t.guardMayOvertake(now) || !t.need(t.effect.XOFF(), until) {
		t.retryAt = now + job.RetryDelay
		return now
	}
	if !t.letGo(action.Release, now) {
		t.enter(action, pacer.Bracket{Before: now, After: now})
		t.schedule.Sent(action, 1, now)
		t.awaited = host.Never
		return now
	}
	if t.bypass != nil && !t.bypass.Reserve(now) {
		t.retryAt = now + port.BypassPoll/4
		return now
	}
	frames := min(action.Frames, host.MaxBatch)
	if action.Stretch != 0 {
		frames = min(frames, t.batchLimit)
	}
	n, call, err := t.transmit(int(frames), now)
	if err != nil {
		t.backOff(err, call.After)
		return call.After
	}
	if !t.stopping {
		t.giveUpAt = host.Never
	}
	t.enter(action, call)
	t.schedule.Sent(action, int64(n), call.After)
	t.count(action, n, call.After)
	return t.witnessCall(call, n)
}

// need tells the port's other senders which pauses they must not end. It reports false
// while an XON of theirs is on its way.
func (t *task) need(timers frame.Priorities, until time.Duration) bool {
	if timers != t.needed || until != t.neededUntil {
		if !t.pauser.Hold(timers, until) {
			return false
		}
		t.needed, t.neededUntil = timers, until
	}
	return true
}

// letGo comes before the encoded frame is sent. An XON that only ends the job's own pause
// leaves out the timers that another job holds, and false means that none is left.
func (t *task) letGo(ownOnly bool, now time.Duration) bool {
	withheld := t.pauser.Release(t.effect.Vector&^t.effect.XOFF(), now)
	if withheld == 0 || !ownOnly {
		return true
	}
	t.encode(frame.Control{Vector: t.control.Vector &^ withheld})
	return t.control.Vector != 0
}

// transmit makes the system call. A bypass log has reserved room for it.
func (t *task) transmit(frames int, now time.Duration) (int, pacer.Bracket, error) {
	xon := t.effect.Vector &^ t.effect.XOFF()
	t.pauser.Announce(xon, frames, now)
	batch := t.nextBatch(frames)
	n, err := t.senders[witness.Worker].Send(batch)
	call := pacer.Bracket{Before: now, After: t.Host.Now()}
	if n < frames {
		t.pauser.Announce(xon, n-frames, now)
	}
	if t.bypass != nil {
		t.bypass.Add(call, n, t.wire[:])
	}
	t.countScripted(batch[:n])
	t.tally.Live.Offered[snapshot.PauseTraffic].Handed += uint64(n)
	t.tally.Stale = true
	return n, call, err
}

func (t *task) encode(c frame.Control) {
	t.control, t.scripted = c, false
	t.effect = effectOf(t.settings.Overrides.encode(t.wire[:0], c, t.link.MAC))
	// The audit cannot see into a system call, so two batches must fit well
	// within the pause.
	t.batchLimit = max(int64(t.link.Speed.PauseTime(c.Shortest()).Std()/(4*t.team.cost())), 1)
	t.pause = t.link.Speed.PauseTime(t.effect.Shortest()).Std()
}

func (t *task) backOff(err error, now time.Duration) {
	// Among many ports, one that tried all the time would hold up the others.
	t.retryAt = now + max(t.lane.Refused(&t.tally, err), t.round)
	t.giveUpAt = min(t.giveUpAt, now+stuckLimit)
	if now >= t.giveUpAt && (t.stopping || !t.lane.Patient) {
		t.lane.Fail(fmt.Errorf("%s takes no more frames: %w", t.lane.Port.Name, err))
	}
}

// enter puts a system call that sent frames in the proof.
func (t *task) enter(action *pacer.Action, call pacer.Bracket) {
	t.hold.Refreshed(call.Before)
	t.paused = t.paused&^action.Control.Vector | action.Control.XOFF()
	t.hearGuard(call.After)
	switch action.Stretch {
	case t.stretch:
		if t.audited {
			t.audit.Sent(call)
		}
	case 0:
		t.closeStretch(min(call.After, t.until))
	default:
		// One stretch that follows another at once continues its pause.
		t.closeStretch(call.After)
		if t.stretch, t.audited = action.Stretch, t.effect.XOFF() != 0; !t.audited {
			break
		}
		t.audit.Begin(t.effect, t.link.Speed, call)
		if t.witness != nil {
			t.witness.Begin(call, t.pause, shortestOf(t.effect))
		}
		if action.Refresh && t.schedule.Left() >= guardReserve {
			t.allowGuard(t.link.Speed.PauseTime(t.effect.Shortest()), call.After, action.Until)
		}
	}
	t.until = action.Until
}

// shortestOf returns the timers whose pause runs out first.
func shortestOf(c frame.Control) (timers frame.Priorities) {
	for p := range c.XOFF().All() {
		if c.Quanta[p] == c.Shortest() {
			timers |= frame.SetOf(p)
		}
	}
	return timers
}

// closeStretch needs the guard revoked.
func (t *task) closeStretch(until time.Duration) {
	if t.audited {
		t.audit.End(until)
	}
	if t.audited && t.witness != nil {
		t.witness.End(until)
	}
	t.stretch, t.audited = 0, false
}

func (t *task) count(action *pacer.Action, frames int, sentBy time.Duration) {
	if action.Paced {
		// After a stall the schedule has moved on to a later slot. The error is
		// that of the one we waited for.
		late := frame.At(sentBy - min(action.At, t.awaited))
		for range frames {
			t.live.pacingError.Observe(late)
		}
	}
	t.awaited = host.Never
}

// release leaves no pause behind on a port that the task must let go of.
func (t *task) release(now time.Duration) {
	for _, timers := range [...]frame.Priorities{t.paused & frame.LinkPause, t.paused & frame.AllPriorities} {
		if timers == 0 || !t.plan.XONOnStop {
			continue
		}
		t.cue(&pacer.Action{Control: frame.Control{Vector: timers}, Release: true})
		if t.letGo(true, now) && (t.bypass == nil || t.bypass.Reserve(now)) {
			if n, call, err := t.transmit(1, now); err == nil { // or the pause runs out by itself
				t.witnessCall(call, n)
			}
		}
		t.pauser.Sent()
	}
	t.paused, t.needed = 0, 0
}
