package responder

import (
	"math"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/pacer"
)

// Config describes one port's transmit path.
type Config struct {
	// Speed is the line rate, which all flows together keep to.
	Speed frame.Speed
	// Honor holds the priorities with PFC, or frame.Link for 802.3x PAUSE.
	Honor frame.Priorities
	// ResponseDelay is how long a priority goes on sending after its pause began.
	ResponseDelay time.Duration
	// Delay and Queues are those of a [FlowControl].
	Delay  frame.Quanta
	Queues *[frame.NumPriorities]frame.Priority
	// Burst is how many bytes of its own lateness the shaper may make up for.
	// Zero means two of the largest frames.
	Burst int
	Flows []Flow
	// Pending makes each flow that is not queued wait for [Responder.Resume].
	Pending bool
	// Classes, unless it is zero, shares a full line by ETS.
	Classes pacer.Classes
	Caps    []pacer.Cap
}

// None is the flow that [Responder.Next] returns when no frame is due.
const None = -1

// Responder decides which flow sends next. Only [New] allocates.
type Responder struct {
	config   Config
	gates    [frame.NumTimers]gate
	flows    []flow
	progress []Progress
	lanes    [frame.NumPriorities]lane
	// waiting holds the priorities whose lane is not empty.
	waiting frame.Priorities
	line    pacer.Shaper
	// The line makes up for as much lateness as lineAllowance. The rest, up to lookedAt, is unused.
	lineAllowance, unused, lookedAt time.Duration
	ets                             *pacer.ETS
	// While idle, no flow has a frame due before idleUntil.
	idle      bool
	idleUntil time.Duration
	// unheeded holds the ends of the pauses that were asked for, whether they are obeyed or not.
	unheeded [frame.NumTimers]time.Duration
	delayed  delayLine
}

// New returns a responder whose flows begin at start.
func New(config Config, start time.Duration) *Responder {
	if config.Burst == 0 {
		for _, f := range config.Flows {
			config.Burst = max(config.Burst, 2*(f.Size+frame.Overhead))
		}
	}
	r := &Responder{config: config, flows: make([]flow, len(config.Flows)), ets: pacer.NewETS(config.Classes, config.Caps)}
	r.progress, r.idle, r.idleUntil = make([]Progress, len(r.flows)), config.Pending, pacer.Never
	if config.Delay > 0 {
		r.delayed.ring = make([]delayed, maxDelayed)
	}
	var counts, leaves [frame.NumPriorities]int
	for _, f := range config.Flows {
		counts[f.Priority]++
	}
	for p := range r.lanes {
		leaves[p] = r.lanes[p].makeRoom(counts[p])
	}
	for i, f := range config.Flows {
		timer := f.Priority
		if config.Honor.Has(frame.Link) {
			timer = frame.Link
		}
		burstFrames := max(int(math.Ceil(float64(f.Burst)/f.MeanSize())), 1)
		if f.Queued {
			f.Size = 0
		}
		if f.Queued || !config.Pending {
			r.progress[i] = Progress{State: Running, Since: start}
		}
		r.flows[i] = flow{Flow: f, Progress: &r.progress[i], gate: &r.gates[timer], leaf: leaves[f.Priority], burstFrames: burstFrames}
		r.lanes[f.Priority].gate = &r.gates[timer]
		leaves[f.Priority]++
	}
	r.Restart(config.Speed, start)
	return r
}

// Restart begins shaping anew, at the speed of a link that has changed. Flows
// keep their counts, and gates their timers.
func (r *Responder) Restart(speed frame.Speed, now time.Duration) {
	r.noteIdleLine(now)
	r.config.Speed = speed
	r.line, r.lineAllowance = pacer.NewShaper(speed, r.config.Burst, now), speed.BitTime(8*int64(r.config.Burst)).Std()
	r.ets.Restart(speed, r.config.Burst, now)
	for i := range r.flows {
		f := &r.flows[i]
		if f.State == Running {
			f.noteLateness(f.gate.openClock(now), 0)
		}
		f.shape(speed, r.config.Burst, f.gate.openClock(now))
		f.wireTime, f.Offered = speed.WireTime(f.nextBytes(1)).Std(), f.RateAt(speed)
		r.place(i)
	}
	r.fitRuns()
}

// place puts a flow that has changed in its order.
func (r *Responder) place(i int) {
	f, n := &r.flows[i], noFlow
	if !f.empty() {
		due := f.due()
		n = node{i, due, due - f.wireTime, f.sentAt}
	}
	l := &r.lanes[f.Priority]
	l.set(f.leaf, n)
	if r.waiting |= 1 << f.Priority; l.empty() {
		r.waiting &^= 1 << f.Priority
	}
}

// Reconfigure changes which priorities obey PFC, and how they share the line.
// A pause that is running counts from now if it is newly obeyed, and ends by
// itself if it no longer is.
func (r *Responder) Reconfigure(honor frame.Priorities, classes pacer.Classes, now time.Duration) {
	for p := range (honor &^ r.config.Honor).All() {
		if left := r.unheeded[p] - now; left > 0 {
			r.gates[r.queueOf(p)].set(now, frame.DurationOf(left), r.config.ResponseDelay)
		}
	}
	if r.config.Honor = honor; classes != r.config.Classes {
		r.config.Classes = classes
		r.ets.SetClasses(classes)
	}
	r.fitRuns()
}

// SetResponseDelay changes the delay of the pauses to come.
func (r *Responder) SetResponseDelay(delay time.Duration) { r.config.ResponseDelay = delay }

// SetHead gives the size of a queued flow's next frame, or 0 if it has none.
func (r *Responder) SetHead(i, size int) {
	if f := &r.flows[i]; f.Size != size {
		f.Size, f.wireTime = size, r.config.Speed.WireTime(size).Std()
		r.place(i)
	}
}

// Next returns the flow whose frame is to be sent now. If that is [None], wake
// is when to ask again, unless a control frame comes first; it is
// [pacer.Never] once every flow is halted or has an empty queue.
func (r *Responder) Next(now time.Duration) (next int, wake time.Duration) {
	next, wake = None, r.obeyDelayed(now)
	var (
		ready      frame.Priorities
		byPriority [frame.NumPriorities]int
		furthest   time.Duration
	)
	for p := range r.waiting.All() {
		l := &r.lanes[p]
		first := l.next(max(l.notBefore, r.ets.Due(p)), now)
		if wake = min(wake, first.at); first.at > now {
			continue
		}
		// When the line is full, a slow flow may fall furthest behind, so it
		// keeps its rate and the fast ones share the rest.
		if behind := l.gate.openClock(now) - first.due; next == None || behind > furthest || behind == furthest && first.flow < next {
			next, furthest = first.flow, behind
		}
		ready, byPriority[p] = ready|1<<p, first.flow
	}
	// An idle line saves nothing up: after a pause, flows resume at line rate. Only
	// a caller that comes back later than it was asked to may make up for that.
	r.noteIdleLine(now)
	r.idle, r.idleUntil = next == None, wake
	if due := r.line.Due(); due > now {
		return None, max(wake, due)
	}
	if ready.Len() > 1 && r.config.Classes != (pacer.Classes{}) {
		next = byPriority[r.ets.Pick(ready)]
	}
	return next, wake
}

// Sent charges the flow for the frame that Next asked for.
func (r *Responder) Sent(i int, now time.Duration) { r.SentRun(i, 1, now) }

// SentRun charges it for as many frames as [Responder.Run] allowed, or fewer.
func (r *Responder) SentRun(i, frames int, now time.Duration) {
	f := &r.flows[i]
	if f.paidFor == 0 {
		f.pay(max(f.burstFrames, frames), f.gate.openClock(now))
	}
	bytes := f.nextBytes(frames)
	f.Frames, f.Bytes, f.sentAt, f.paidFor = f.Frames+uint64(frames), f.Bytes+uint64(bytes), now, f.paidFor-frames
	r.line.Sent(asOneFrame(frames, bytes), now)
	r.ets.Sent(f.Priority, asOneFrame(frames, bytes), now)
	if f.Sizes.Mixed() {
		f.wireTime = r.config.Speed.WireTime(f.nextBytes(1)).Std()
	}
	if f.Count > 0 && f.SinceRewind() >= f.Count {
		// The last frame has its share of the time too.
		f.State, f.Active = Ended, f.Active+now-f.Since+max(f.shaper.Due()-f.gate.openClock(now), 0)
		f.Since = now
	} else if b := f.Bursts; b.Frames > 0 && f.SinceRewind()%b.Frames == 0 {
		f.shape(r.config.Speed, r.config.Burst, max(f.shaper.Due(), f.gate.openClock(now))+b.Gap)
	}
	r.place(i)
}

// Refused holds back every flow that shares the queue of flow i until the given
// time. The frame is still to be sent, and other priorities go on.
func (r *Responder) Refused(i int, until time.Duration) {
	r.lanes[r.flows[i].Priority].notBefore = until
}

// PausedUntil returns when the last pause that a timer has obeyed ends.
func (r *Responder) PausedUntil(p frame.Priority) time.Duration { return r.gates[p].opens }

// Frames returns how many frames a flow has sent, which is also the sequence
// number of its next.
func (r *Responder) Frames(i int) uint64 { return r.progress[i].Frames }

// Waiting reports whether a flow is held by a pause, so that an XON would have
// to be acted on at once.
func (r *Responder) Waiting(now time.Duration) bool {
	for p := range r.waiting.All() {
		if now < r.lanes[p].gate.opens {
			return true
		}
	}
	return false
}
