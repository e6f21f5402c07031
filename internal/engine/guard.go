package engine

import (
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/timing"
	"github.com/pfcd/pfcd/pacer"
)

// guardReserve is the frames that a counted step must have left for its guard to
// help, so that the two together never send too many.
const guardReserve = 2 * timing.MaxUnread

// guard refreshes the holds of a worker, from another core, when that is late. It
// begins before the worker, whose first milliseconds are the runtime's busiest.
type guard struct {
	timedThread
	sentry timing.Sentry
}

func (g *guard) work() { g.sentry.Watch(g.thread) }

func (g *guard) stop() {
	g.sentry.Stop()
	g.waker.Wake()
}

// hold is a send task's side of its guard.
type hold struct {
	audit pacer.Audit
	post  timing.Post
}

// allowGuard lets the guard repeat the frame that was just sent. It gets at least two
// fifths of the pause for that, since it is slow on ports that it has not served lately.
func (t *sendTask) allowGuard(pause frame.Duration, until time.Duration) {
	interval := t.schedule.Refresh(pause)
	grace := max(min(pause/pacer.RefreshesPerPause, pause/5*3-interval), 0)
	t.hold.post.Allow(t.wire[:], interval.Std(), grace.Std(), until)
}

// revokeGuard returns when the guard has sent its last frame, and that is counted.
func (t *sendTask) revokeGuard() {
	t.hold.post.Revoke()
	t.hearGuard()
}

// hearGuard enters what the guard has sent.
func (t *sendTask) hearGuard() {
	for call, ok := t.hold.post.NextCall(); ok; call, ok = t.hold.post.NextCall() {
		if t.tally.stale = true; call.Errno != 0 {
			t.tally.live.SendErrors[causeOf(call.Errno)]++
			continue
		}
		t.hold.audit.Sent(pacer.Bracket{Before: call.Before, After: call.After})
		t.schedule.Helped()
		t.tally.live.ControlFrames++
		t.tally.live.GuardFrames++
	}
}
