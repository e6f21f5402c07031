package send

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/event"
	"github.com/pfcd/pfcd/internal/dcb/witness"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/host/guard"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/port"
	"github.com/pfcd/pfcd/internal/snapshot"
	"github.com/pfcd/pfcd/pacer"
)

// stuckLimit is how long a queue may refuse every frame.
const stuckLimit = 5 * time.Second

// task runs a plan of pause frames on one port.
type task struct {
	job.Sockets
	lane     *job.Lane
	settings *Settings
	// plan is that of the settings, unless DCBX has narrowed it to the timers.
	plan   *pacer.Plan
	timers atomic.Uint32
	// The guard's socket is nil unless the plan refreshes a pause.
	senders [witness.NumSockets]host.Tx
	pauser  *port.Pauser
	// bypass is nil unless the frames go around the capture ring.
	bypass *port.BypassLog

	tally           job.Tally
	live, published counts
	audit           pacer.Audit
	witnessing
	membership
	team *team
	// hold is what the guard repeats while guarded is set.
	hold           guard.Hold
	guarded        bool
	guardLookDelay time.Duration
	// round is how long the worker takes for a frame on each of its ports, or 0 if that is little.
	round time.Duration
	// interval is the time between its refreshes, while guarded is set.
	interval time.Duration
	// guardSentAt is 0 once the guard's last frame is known to have left.
	guardSentAt time.Duration

	link     *job.Attachment
	schedule *pacer.Schedule
	done     bool
	// paused holds the timers that were last sent XOFF. The port knows that the task needs
	// those of needed, until neededUntil.
	paused, needed frame.Priorities
	neededUntil    time.Duration
	// control is the frame that every entry of batch points to.
	// effect is what a receiver makes of it.
	control, effect frame.Control
	wire            [frame.MinLen]byte
	batch           [host.MaxBatch][]byte
	batchLimit      int64
	// scripted is set while the script's frames stand in for the batch.
	scripted bool
	// pause is the shortest of the effect.
	pause time.Duration
	// stretch is the open held stretch, or 0. It lasts until the given time.
	stretch uint64
	audited bool
	until   time.Duration
	// awaited is the deadline that the task last waited for, or host.Never.
	awaited time.Duration
	// While the queue is full, the task tries again at retryAt, until giveUpAt.
	retryAt, giveUpAt time.Duration
	stopping          bool
}

// Tasks implements [job.Settings].
func (s *Settings) Tasks(lanes []*job.Lane) (tasks []job.Task) {
	all := new(team)
	for _, l := range lanes {
		t := &task{team: all, Sockets: job.Sockets{Host: l.Host}, lane: l, settings: s, plan: &s.Plan, awaited: host.Never, giveUpAt: host.Never}
		t.timers.Store(uint32(s.Timers()))
		t.wall = l.Host.NewWallClock()
		t.tally.Copy = func() { t.published = t.live }
		for i := range t.batch {
			t.batch[i] = t.wire[:]
		}
		tasks, all.tasks = append(tasks, t), append(all.tasks, t)
	}
	return tasks
}

func (t *task) Open() (err error) {
	t.pauser = t.lane.Port.NewPauser()
	config := host.TxConfig{Method: t.lane.Job.Timing.Transmit, Priority: host.ControlPriority, MaxLen: frame.MinLen, Bypass: t.settings.Bypass}
	if s := t.settings.script; s != nil {
		config.MaxLen = s.maxLen
	}
	holds := false
	t.plan.Each(func(step *pacer.Step) {
		config.Bypass = config.Bypass || isFlood(step)
		holds = holds || step.Refreshes()
	})
	if config.Bypass {
		t.bypass = t.lane.Port.OpenBypassLog(len(t.lane.Job.Interfaces))
	}
	if t.senders[witness.Worker], err = t.OpenTx(config); err != nil || !holds {
		return err
	}
	guardSender, err := t.OpenTx(host.TxConfig{Priority: host.ControlPriority, Bypass: config.Bypass})
	if err == nil {
		t.senders[witness.Guard], t.hold.WorkerSocket = guardSender, t.senders[witness.Worker].Fd()
		t.hold.Open(guardSender.Fd())
	}
	return err
}

func (t *task) Close() {
	if t.pauser != nil {
		t.pauser.Close()
	}
	if t.bypass != nil {
		t.bypass.Close()
	}
	closing := host.NewGroup(t.Host)
	defer closing.Wait()
	if t == t.team.tasks[0] {
		closing.Go(func() { host.Each(t.Host, t.team.fans, func(_ int, fan host.Fan) { _ = fan.Close() }) })
	}
	t.Sockets.Close()
}

func (t *task) Sends(kind snapshot.Traffic) bool { return kind == snapshot.PauseTraffic }

func (t *task) Owns(e *event.Event) bool { return job.OwnsPauses(frame.Priorities(t.timers.Load()), e) }

// Accept implements [job.Negotiator].
func (t *task) Accept(agreed *job.Agreement) error {
	if !t.settings.FromPeer {
		return nil
	}
	if !agreed.Settled || agreed.Lossless == 0 {
		return fmt.Errorf("%s: the peer has named no lossless priority by DCBX; see why with: pfcd dcbx -i %[1]s, or give --priority", t.lane.Port.Name)
	}
	narrowed := *t.settings
	narrowed.Plan.Steps, t.plan = narrow(t.plan.Steps, agreed.Lossless), &narrowed.Plan
	t.timers.Store(uint32(narrowed.Timers()))
	return nil
}

// narrow returns a copy of the steps of one schedule that pauses only some priorities.
func narrow(steps []pacer.Step, priorities frame.Priorities) []pacer.Step {
	steps = slices.Clone(steps)
	for i := range steps {
		c := &steps[i].Control
		*c, steps[i].Steps = frame.NewControl(c.Vector&priorities, c.Shortest()), narrow(steps[i].Steps, priorities)
	}
	return steps
}

func (t *task) Begin(shift *job.Shift) {
	t.schedule = pacer.NewSchedule(t.plan, job.AssumedSpeed, shift.Start)
	if t.round = time.Duration(shift.Tasks) * t.team.frameCost; t.rota == nil {
		t.round *= witnessCost
	}
	// A worker that is always behind is later than one that refreshes less often.
	t.schedule.Share(frame.DurationOf(t.round + t.round/4))
	t.adopt(t.lane.Link.Load())
}

func (t *task) adopt(link *job.Attachment) {
	t.leaveRota()
	t.revokeGuard()
	if link.Withdrawn && t.link != nil && t.link.Usable {
		t.release(t.Host.Now())
	}
	t.link, t.control, t.retryAt = link, frame.Control{}, 0
	if !link.Usable {
		return
	}
	t.sight, t.hold.AsksCompletions, t.hold.Index = link.Own.(sight), t.witness != nil, int32(link.Index)
	if t.rota != nil {
		t.hold.Fan, t.hold.Batch = t.rota.guardFan.Fd(), t.rota.batch
	}
	t.schedule.SetSpeed(link.Speed)
	t.guardLookDelay = time.Second
	t.plan.Each(func(step *pacer.Step) {
		if step.Refreshes() {
			t.guardLookDelay = min(t.guardLookDelay, step.PauseAt(link.Speed).Std()/pacer.RefreshesPerPause)
		}
	})
}

func (t *task) Stop(now time.Duration) {
	if !t.stopping {
		t.leaveRota()
		t.stopping, t.awaited = true, host.Never
		t.until = min(t.until, now)
		t.giveUpAt = now + job.WindUpLimit
		t.schedule.Stop(now)
	}
}

func (t *task) Step(now time.Duration) (time.Duration, bool) {
	if link := t.lane.Link.Load(); link != t.link {
		t.adopt(link)
	}
	if t.inRota {
		return host.Never, false
	}
	t.hearGuard(now)
	if t.schedule.Left() < guardReserve {
		t.revokeGuard()
	}
	action := t.schedule.Next(now)
	if action.Frames > 0 && now >= max(action.At, t.retryAt) && t.link.Usable {
		now = t.send(&action, now)
		t.pauser.Sent()
		action = t.schedule.Next(now)
	}
	wake := max(action.At, t.retryAt)
	switch {
	case action.Frames == 0 && action.Stretch != t.stretch:
		t.revokeGuard()
		t.closeStretch(min(now, t.until))
		t.need(t.needed, now)
	case action.Frames == 0:
	case t.link.Usable:
		if action.Paced && t.awaited == host.Never {
			t.awaited = action.At
		}
	case action.Release && now >= action.At:
		t.schedule.Sent(&action, 1, now) // a link that goes down forgets its pauses
	default:
		wake = max(wake, now+job.LinkDownPoll)
	}
	t.done, wake = action.Done, t.lookBetween(now, wake)
	t.hold.LookAt(min(wake, now+time.Second) + t.guardLookDelay)
	if missed := t.schedule.Missed(); missed != t.live.missed {
		t.live.missed, t.tally.Stale = missed, true
	}
	if wake = t.tally.Publish(now, wake); t.offer(&action) {
		return host.Never, false
	}
	return wake, t.done
}

func (t *task) Finish(now time.Duration) {
	t.leaveRota()
	t.revokeGuard()
	t.closeStretch(min(now, t.until))
	if !t.done && t.schedule != nil && t.link.Usable {
		t.release(now) // the lane failed or the worker panicked
	}
	if t.schedule != nil {
		t.live.slip = t.schedule.Slip()
	}
	t.tally.PublishNow()
}
