package pacer

import (
	"time"

	"github.com/pfcd/pfcd/frame"
)

const (
	// RefreshesPerPause is how often a Hold step sends in the time that its
	// pause lasts, so a refresh may be three quarters of the pause late.
	RefreshesPerPause = 4
	// MaxBacklog bounds the lateness that a step with CatchUp makes up for.
	MaxBacklog = 10 * time.Millisecond

	// minRefresh is about what a system call takes. Tiny pauses cannot be held
	// anyway, and must not count millions of slots as missed.
	minRefresh = 2 * frame.Microsecond
)

// Action is the next thing that a [Schedule] wants done.
type Action struct {
	// At is when to do it. If that is still to come, ask again then.
	At time.Duration
	// Frames is how many copies of Control are due. It is zero when there is
	// only time to let pass.
	Frames  int64
	Control frame.Control
	// Paced is set if At is a deadline, and not just "as soon as possible".
	Paced bool
	// Stretch numbers the held stretch that the action belongs to, from 1, and
	// is zero outside one. The pause is to stay unbroken until the time Until.
	Stretch uint64
	Until   time.Duration
	// Refresh is set if more copies of Control, sent before Until, do no harm.
	Refresh bool
	// Release marks the XON that ends a step or the plan.
	Release bool
	// Done is set when the plan has ended.
	Done bool
}

// Schedule runs a [Plan] for one port. Deadlines lie on a grid counted from the
// start, so lateness never adds up. Only [NewSchedule] allocates.
type Schedule struct {
	plan    *Plan
	speed   frame.Speed
	round   frame.Duration
	walker  walker
	current activeStep
	// cursor is when the last step ended, and so when the next begins.
	cursor    time.Duration
	stretches uint64
	missed    uint64
	slip      slipMeter
	// paused holds the timers last sent XOFF, and expiry is when the last of
	// them runs out. That one is a pause of the length lasts.
	paused   frame.Priorities
	expiry   time.Duration
	lasts    time.Duration
	finalXON bool
	ended    bool
	stopped  bool
}

// activeStep is the state of the step that is running, if step is not nil.
type activeStep struct {
	step     *Step
	control  frame.Control
	interval frame.Duration
	slot     frame.Time
	left     int64
	end      time.Duration
	stretch  uint64
	sent     bool
}

// NewSchedule begins the plan at start. The plan must not change afterwards.
func NewSchedule(plan *Plan, speed frame.Speed, start time.Duration) *Schedule {
	return &Schedule{
		plan: plan, speed: speed, walker: newWalker(plan, start),
		cursor: start, expiry: start, finalXON: plan.FinalXON,
	}
}

// SetSpeed follows a change of the link's speed without losing the place.
func (s *Schedule) SetSpeed(speed frame.Speed) {
	s.speed = speed
	if s.current.step != nil {
		s.fitToSpeed()
	}
}

// Share tells the schedule, before it starts, that its caller serves other ports
// too, and needs this long for one frame on each.
func (s *Schedule) Share(round frame.Duration) { s.round = round }

// Refresh returns the schedule's [RefreshInterval].
func (s *Schedule) Refresh(pause frame.Duration) frame.Duration {
	return RefreshInterval(pause, s.round)
}

// RefreshInterval returns the time between the frames that hold a pause, for a caller
// who needs a round for one frame on each port. One who is always behind is later than
// one who refreshes less often, so it grows with the round, up to two fifths of the pause.
func RefreshInterval(pause, round frame.Duration) frame.Duration {
	return max(pause/RefreshesPerPause, min(round, pause/5*2), minRefresh)
}

// Missed returns how many paced frames and Hold steps were left out because
// the caller came too late for them.
func (s *Schedule) Missed() uint64 { return s.missed }

// Stop cuts the plan short. Go on calling [Schedule.Next] for the final XON.
func (s *Schedule) Stop(now time.Duration) {
	if s.stopped {
		return
	}
	if !s.ended && s.plan.XONOnStop && now < s.expiry {
		s.finalXON = true
	}
	s.leaveOut(now)
	s.current.step, s.cursor = nil, now
	s.ended, s.stopped = true, true
}

// Next returns what to do at or after now.
func (s *Schedule) Next(now time.Duration) Action {
	for !s.ended {
		if s.current.step == nil {
			s.begin()
		} else if action, ok := s.continueStep(now); ok {
			return action
		}
	}
	// The last pause belongs to the run, so the run lasts until it is over.
	end := s.cursor
	if s.paused != 0 && !s.stopped {
		end = max(end, min(s.expiry, s.walker.deadline))
	}
	if s.finalXON && s.paused != 0 {
		return release(s.paused, end, !s.stopped)
	}
	return Action{At: end, Done: now >= end}
}

// Sent records that n frames of the action had left by now.
func (s *Schedule) Sent(action *Action, n int64, now time.Duration) {
	if n <= 0 {
		return
	}
	xoff := action.Control.XOFF()
	s.paused = s.paused&^action.Control.Vector | xoff
	for p := range xoff.All() {
		if lasts := s.speed.PauseTime(action.Control.Quanta[p]).Std(); now+lasts > s.expiry {
			s.expiry, s.lasts = now+lasts, lasts
		}
	}
	if action.Release {
		// However late the XON, the pause has run out by itself.
		s.slip.end(min(now-min(action.At, s.walker.deadline), s.lasts))
	}
	c := &s.current
	if c.step == nil || action.Control != c.control {
		return
	}
	if !c.sent && c.step.Kind == Hold {
		s.slip.end(0)
		s.slip.began = now - s.cursor
	}
	c.sent = true
	c.left -= n
	switch {
	case c.interval == 0:
		c.slot = frame.At(now)
	case c.left == 0:
		c.slot = c.slot.Add(c.interval * frame.Duration(n-1))
	default:
		c.slot = c.slot.Add(c.interval * frame.Duration(n))
	}
	if c.left == 0 {
		c.end = min(c.end, c.slot.Ceil())
	}
}

// Left returns how many frames the current step may still send.
func (s *Schedule) Left() int64 { return s.current.left }

// Helped records a frame of the current step that a second sender has sent, which
// must not be its last.
func (s *Schedule) Helped() { s.current.left = max(s.current.left-1, min(s.current.left, 1)) }

func (s *Schedule) begin() {
	step := s.walker.next(s.cursor)
	if step == nil {
		s.ended = true
		return
	}
	count, end := s.walker.bounds(step, s.cursor)
	s.current = activeStep{step: step, slot: frame.At(s.cursor), left: count, end: end}
	if step.Kind == Wait {
		s.current.left = 0
	}
	s.fitToSpeed()
}

func (s *Schedule) fitToSpeed() {
	c := &s.current
	c.control, c.interval, c.stretch = c.step.ControlAt(s.speed), c.step.Interval, 0
	if c.step.Kind == Hold {
		c.interval = s.Refresh(c.step.PauseAt(s.speed))
	}
	if c.step.HoldsAt(s.speed) {
		s.stretches++
		c.stretch = s.stretches
	}
}

// continueStep returns the current step's next action, or ends the step.
func (s *Schedule) continueStep(now time.Duration) (Action, bool) {
	c := &s.current
	if c.left > 0 {
		frames := s.framesDue(now)
		if at := c.slot.Ceil(); at < c.end && now < c.end {
			return Action{
				At: at, Frames: frames, Control: c.control, Paced: c.interval > 0,
				Stretch: c.stretch, Until: c.until(), Refresh: c.step.Refreshes(),
			}, true
		}
	}
	// At the plan's deadline, FinalXON decides whether to release.
	if held := c.control.XOFF() & s.paused; c.step.Release && held != 0 && c.end < s.walker.deadline {
		return release(held, c.end, true), true
	}
	if now < c.end {
		return Action{At: c.end, Stretch: c.stretch, Until: c.until()}, true
	}
	if c.step.Kind == Hold && !c.sent {
		s.missed++
	}
	s.leaveOut(now)
	s.cursor, c.step = c.end, nil
	return Action{}, false
}

// framesDue drops the slots that are too old to use, and returns how many
// frames to send at the first one left.
func (s *Schedule) framesDue(now time.Duration) int64 {
	c := &s.current
	if c.interval == 0 {
		return c.left
	}
	late := frame.At(min(now, c.end-1)).Sub(c.slot)
	if late < c.interval {
		return 1
	}
	passed := int64(late / c.interval)
	owed := int64(0)
	if c.step.CatchUp && now < c.end {
		owed = min(passed, int64(frame.DurationOf(MaxBacklog)/c.interval))
	}
	c.slot = c.slot.Add(c.interval * frame.Duration(passed-owed))
	if c.step.Kind == Send {
		s.missed += uint64(passed - owed)
		s.slip.Short += (frame.Duration(passed-owed) * min(c.interval, s.speed.PauseTime(c.control.Shortest()))).Std()
	}
	return min(owed+1, c.left)
}

// until returns the end of the held stretch. A counted one ends with its last
// frame.
func (c *activeStep) until() time.Duration {
	if c.left == 1 {
		return c.slot.Ceil()
	}
	return c.end
}

// release returns the XON for a set of timers. PAUSE needs a frame of its own.
func release(set frame.Priorities, at time.Duration, paced bool) Action {
	if set.Has(frame.Link) {
		set = frame.LinkPause
	}
	return Action{At: at, Frames: 1, Control: frame.Control{Vector: set}, Paced: paced, Release: true}
}
