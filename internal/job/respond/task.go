package respond

import (
	"cmp"
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/advice"
	"github.com/pfcd/pfcd/internal/dcb/event"
	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/dcb/template"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/job/station"
	"github.com/pfcd/pfcd/internal/snapshot"
)

// task sends one port's flows, and holds them while they are paused.
type task struct {
	station.Station
	endpoint *endpoint
	settings *Settings
	flows    []Flow
	// tap is nil without a TAP device. Its queues follow the flows in the responder.
	tap             *tapRelay
	live, published counts

	responder            *responder.Responder
	nicObeys, dodgesTags bool
	steering
	timetable
	// ended is how many of the first flows are known to have ended.
	ended     int
	templates []template.Template
	// heldBack is for how long the kernel has refused frames, other than for a pause.
	heldBack time.Duration
	// marks holds each flow's, by its id less firstID. Those of another port's flow are zero.
	marks   []ownMarks
	firstID uint16
	// unsigned is set if the frames of some flow have no signature.
	unsigned bool
}

// ownMarks are those of a flow's frames. Ready-made headers may have any.
type ownMarks struct {
	frame.Marks
	any bool
}

func newTask(e *endpoint, own []Flow) *task {
	t := &task{endpoint: e, settings: e.settings, flows: own, firstID: math.MaxUint16}
	t.Init(e.lane)
	t.plan(own)
	t.changes, t.expected = make([]atomic.Pointer[[]Change], len(own)), make([]expectation, len(own))
	t.live.progress, t.live.honored = make([]responder.Progress, len(own)), t.settings.Honor
	for i := range own {
		if t.firstID = min(t.firstID, own[i].ID); own[i].Waits {
			t.live.progress[i].State = responder.Ended
		}
	}
	for i := range own {
		flow, place := &own[i], int(own[i].ID-t.firstID)
		var f frame.Frame
		f.Parse(flow.template(0).Head)
		t.marks = append(t.marks, make([]ownMarks, max(place+1-len(t.marks), 0))...)
		t.marks[place], t.unsigned = ownMarks{f.Marks(), flow.Stack != nil}, t.unsigned || flow.Unsigned()
	}
	t.Tally.Copy = func() {
		if t.tap != nil {
			t.tap.gather()
		}
		if t.responder != nil {
			t.live.unused = t.responder.Unused() + t.heldBack
		}
		t.published.copyFrom(&t.live)
	}
	t.Tally.PublishNow()
	return t
}

func (t *task) Open() error {
	s := t.settings
	config := responder.Config{Speed: job.AssumedSpeed, Honor: s.Honor, ResponseDelay: s.ResponseDelay, Burst: s.Burst, Classes: s.Classes, Caps: s.Caps, Pending: true}
	if c := s.own; c != nil {
		config.Delay, config.Queues = c.Delay, c.Queues
	}
	for _, flow := range t.flows {
		config.Flows = append(config.Flows, flow.Flow)
	}
	if s.Tap != nil {
		config.Flows = append(config.Flows, responder.QueuedFlows(station.LargestFrame(t.Lane.Port.Link().MTU))...)
		if err := t.openTap(); err != nil {
			return err
		}
	}
	t.responder = responder.New(config, 0)
	t.live.progress = t.responder.Progress()[:len(t.flows)]
	for i := range t.flows {
		if t.flows[i].Waits {
			t.responder.Halt(i, responder.Ended, 0)
		}
	}
	sends := s.Claims(t.Lane.Job, t.Lane.Port.Name).Sends
	if plain, _ := s.plainOn(t.Lane.Port.Name); plain != 0 {
		sends |= frame.SetOf(host.ControlPriority)
	}
	maxLen := 0
	for _, flow := range config.Flows {
		maxLen = max(maxLen, flow.Size)
	}
	if s.Tap != nil {
		maxLen = station.LargestFrame(0)
	}
	t.OpenRuns()
	return cmp.Or(t.OpenControl(), t.OpenSenders(sends, maxLen))
}

func (t *task) Attach(ctx context.Context, nic advice.Port, link *job.Attachment) error {
	if err := t.Station.Attach(ctx, nic, link); err != nil {
		return err
	}
	return t.endpoint.Attach(ctx, nic, link)
}

func (t *task) Close() {
	if t.tap != nil {
		t.tap.release()
	}
	t.endpoint.Close()
	t.Station.Close()
}

func (t *task) Begin(shift *job.Shift) {
	t.Station.Begin(shift)
	if t.tap != nil {
		shift.Worker.WakeOn(t.tap.device)
	}
	t.Follow(t.Start)
	t.adopt(t.Start)
	t.live.start = t.Start
	t.followCues(t.Start)
}

func (t *task) Finish(now time.Duration) {
	end := min(now, t.End)
	t.followCues(end)
	for i := range t.flows {
		t.responder.Halt(i, responder.Ended, end)
	}
	t.live.finished = true
	t.Station.Finish(now)
}

func (t *task) adopt(now time.Duration) {
	found := pathOf(t.Link)
	t.nicObeys, t.dodgesTags, t.Agreed = found.nicObeys, found.dodgesTags, nil // the agreement is applied anew
	if !t.Link.Usable {
		return
	}
	t.templates = found.templates
	t.responder.Restart(t.Link.Speed, max(now, t.Start))
}

func (t *task) Step(now time.Duration) (time.Duration, bool) {
	if t.Follow(now) {
		t.adopt(now)
	}
	if t.Renegotiated() {
		if t.live.honored = t.Agreed.Lossless; t.settings.own != nil {
			t.live.honored = t.settings.Honor
		}
		gated := t.live.honored
		if t.nicObeys {
			gated = 0
		}
		t.responder.Reconfigure(gated, t.Agreed.Classes, now)
		t.fitQueues()
		t.live.classes = t.Agreed.Classes
	}
	if now >= t.End {
		return now, true
	}
	cueAt := t.followCues(now)
	if t.posted.Load() != t.live.taken {
		t.takeChanges(now)
		cueAt = t.followCues(now)
	}
	relayed := false
	if t.tap != nil {
		now, relayed = t.tap.relay(now)
	}
	// Nothing but the choice of a flow stands between this look and the send.
	if emptied := t.readControl(); !emptied {
		return now, false
	}
	if !t.Link.Usable {
		return t.Tally.Publish(now, min(t.End, cueAt)), t.done()
	}
	next, wake := t.responder.Next(now)
	switch {
	case next >= len(t.flows):
		t.tap.send(frame.Priority(next-len(t.flows)), now)
		wake = now
	case next != responder.None:
		t.sendFlow(next, now)
		wake = now
	case wake == host.Never && t.done():
		return now, true
	case relayed || t.MayPoll && t.responder.Waiting(now):
		wake = now
	}
	return t.Wait(now, min(wake, cueAt)), false
}

// readControl obeys the control frames that have arrived, and reports whether
// it got through all of them.
func (t *task) readControl() bool {
	for range station.ControlFramesPerStep {
		arrived, ok := t.NextControl()
		if !ok {
			return true
		}
		var f frame.Frame
		if !f.Parse(t.Packet.Data) {
			continue
		}
		if c, fault := f.Control(t.Link.MAC); fault == frame.Valid {
			t.responder.Control(arrived, c)
		}
	}
	return false
}

func (t *task) sendFlow(i int, now time.Duration) {
	progress := &t.live.progress[i]
	if progress.Earlier > 0 {
		t.templates[i].Renumber(progress.Earlier)
	}
	sent, err := t.SendRun(t.socketOf(&t.flows[i]), station.Run{
		Template: &t.templates[i], First: progress.SinceRewind(), Frames: t.responder.Run(i), Sent: uint64(t.Wall.UnixNano(now)),
	})
	if err != nil {
		t.responder.Refused(i, now+t.refused(err))
		return
	}
	t.responder.SentRun(i, sent, now)
}

func (t *task) socketOf(flow *Flow) frame.Priority {
	if t.dodgesTags && !flow.Frame.Tagged {
		return host.ControlPriority
	}
	return flow.Priority
}

// fitQueues sizes by their rate the sockets that hold nothing which this task has to stop.
func (t *task) fitQueues() {
	var (
		rates   [frame.NumPriorities]frame.Speed
		obeying frame.Priorities
	)
	for i := range t.flows {
		p := t.socketOf(&t.flows[i])
		if rates[p] = min(rates[p]+t.responder.Rate(i), t.Link.Speed); t.responder.Obeys(i) || t.tap != nil {
			obeying |= frame.SetOf(p)
		}
	}
	for p := range frame.AllPriorities.All() {
		if obeying.Has(p) {
			rates[p] = 0
		}
		t.FitQueue(p, rates[p])
	}
}

// refused returns how long a priority is to wait. Where the NIC obeys, a full
// queue is how a pause shows, and no error.
func (t *task) refused(err error) time.Duration {
	if t.nicObeys && host.CauseOf(err) == snapshot.QueueFull {
		return job.RetryDelay
	}
	wait := t.Lane.Refused(&t.Tally, err)
	t.heldBack += wait
	return wait
}

// Owns allows for a filter that has changed one of a flow's two marks.
func (t *task) Owns(e *event.Event) bool {
	var marks ownMarks
	if place := int(e.Flow - t.firstID); e.IsProbe && place < len(t.marks) {
		marks = t.marks[place]
	}
	if marks.any || t.unsigned && !e.IsProbe && !e.IsControl {
		return true
	}
	return marks.IP && (e.Marks.PCP == marks.PCP || e.Marks.DSCP == marks.DSCP) || t.tap != nil && e.Relayed && !e.IsControl
}
