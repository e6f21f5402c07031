package engine

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/port"
	"github.com/pfcd/pfcd/internal/port/agent"
	"github.com/pfcd/pfcd/internal/snapshot"
)

const (
	// startLead is the time from settling the start to the first frame, in which
	// every worker has to wake.
	startLead = 3 * time.Millisecond
	// threadLead is how long before its start a job takes threads and cores. Until then
	// it follows the wall clock, even if that is set.
	threadLead  = 250 * time.Millisecond
	flushPeriod = time.Second
	answerPoll  = 5 * time.Millisecond
)

// Run is a job that has been prepared.
type Run struct {
	Job *job.Job
	// BeforeStart, if set before Begin, is called a few milliseconds before the first frame.
	BeforeStart func()

	engine   *Engine
	host     host.Host
	common   *job.Common
	log      *zap.Logger
	startAt  time.Time
	lanes    []*lane
	window   *port.Window
	recorder *port.Recorder
	// frameCost is 0 unless it was measured.
	frameCost time.Duration
	// crew is nil until shortly before the start, and for a job without timed work.
	crew atomic.Pointer[crew]

	// working counts the lanes that have not failed.
	working      atomic.Int32
	stopped      context.Context
	stop         context.CancelFunc
	worked, done chan struct{}
	// scheduled is closed when the window has its start, or the job has ended without.
	scheduled chan struct{}
	// settled is raised when the job has only its start to wait for, or has ended without.
	settled host.Signal
	ready   atomic.Bool

	startedAt atomic.Pointer[time.Time]
	// reading keeps snapshots from lanes that are being closed.
	reading host.Lock
	final   atomic.Pointer[snapshot.Run]
}

// Start is [Engine.Prepare] and [Run.Begin] in one.
func (e *Engine) Start(ctx context.Context, j *job.Job, observer port.Observer) (*Run, error) {
	r, err := e.Prepare(ctx, j, observer)
	if err == nil {
		r.Begin(e.Log)
	}
	return r, err
}

// Prepare checks a job and opens all that it needs, but sends no pause or test
// frame. Begin or Discard must follow. ctx bounds only the preparing. The
// observer may be nil.
func (e *Engine) Prepare(ctx context.Context, j *job.Job, observer port.Observer) (*Run, error) {
	if err := e.Check(j, e.Persistent); err != nil {
		return nil, err
	}
	r := &Run{
		Job: j, engine: e, host: e.Host, common: j.Common(), window: port.NewWindow(),
		worked: make(chan struct{}), done: make(chan struct{}), scheduled: make(chan struct{}),
		settled: host.NewSignal(), reading: host.NewLock(e.Host),
	}
	use := port.Counting
	if r.common.Write != "" {
		use = port.Recording
	}
	ports, err := e.Ports.Acquire(j.Interfaces(), use)
	if err != nil {
		return nil, err
	}
	r.stopped, r.stop = context.WithCancel(context.Background())
	r.working.Store(int32(len(ports)))
	r.addLanes(ports)
	if err := r.open(ctx, observer); err != nil {
		r.Discard()
		return nil, err
	}
	if r.common.StartIn > 0 {
		r.common.StartAt = r.host.Wall().Add(r.common.StartIn).UTC()
	}
	return r, nil
}

// StartAt returns the time that the job was told to wait for, or zero.
func (r *Run) StartAt() time.Time { return r.common.StartAt }

func (r *Run) open(ctx context.Context, observer port.Observer) (err error) {
	if err := host.Parallel(r.host, r.lanes, func(_ int, l *lane) error { return l.open(ctx) }); err != nil {
		return err
	}
	if c := r.common; c.Write != "" {
		if r.recorder, err = port.OpenRecorder(r.host, c.Write, c.SnapLen, c.Trigger, r.stop); err != nil {
			return err
		}
	}
	for _, l := range r.lanes {
		if err := l.openBook(observer); err != nil {
			return err
		}
	}
	return nil
}

// Begin starts a prepared job, at its own time if it has one.
func (r *Run) Begin(log *zap.Logger) { r.BeginAt(log, r.common.StartAt) }

// BeginAt starts it at the given time, or at once if that is zero.
func (r *Run) BeginAt(log *zap.Logger, at time.Time) {
	r.log, r.startAt = log, at
	if r.engine.Began != nil {
		r.engine.Began(r)
	}
	r.host.Go(func() {
		defer close(r.done)
		err := r.work()
		if r.startedAt.Load() == nil {
			close(r.scheduled)
		}
		close(r.worked)
		r.settled.Raise()
		r.conclude(err)
	})
}

// Discard lets go of a prepared job, and leaves no trace of it.
func (r *Run) Discard() {
	if r.close(); r.recorder != nil {
		r.recorder.Discard()
	}
}

// Tasks returns those of the job's lanes, for a kind that can be steered while it runs.
func (r *Run) Tasks() (tasks []job.Task) {
	for _, l := range r.lanes {
		tasks = append(tasks, l.task)
	}
	return tasks
}

// Stop ends the job early, with XON for what it holds.
func (r *Run) Stop() { r.stop() }

// AwaitReady returns once the job counts frames, or has only a distant start to wait for.
// It reports false if the job ended before that. One goroutine may call it, once.
func (r *Run) AwaitReady() bool {
	host.Await(r.host, r.settled)
	if r.startedAt.Load() != nil {
		r.host.Wait(r.stopped, nil, r.window.Start())
	}
	return r.ready.Load()
}

func (r *Run) settle() {
	r.ready.Store(true)
	r.settled.Raise()
}

// Scheduled is closed when the job knows its start, or has ended without one.
func (r *Run) Scheduled() <-chan struct{} { return r.scheduled }

// Worked is closed when the job has sent its last frame.
func (r *Run) Worked() <-chan struct{} { return r.worked }

// Done is closed when the job has ended and let go of its ports.
func (r *Run) Done() <-chan struct{} { return r.done }

// work returns when the window has closed, or with why the job could not begin.
func (r *Run) work() error {
	ctx, cancel := context.WithCancel(r.stopped)
	helpers := host.NewGroup(r.host)
	defer helpers.Wait()
	defer cancel()
	if r.recorder != nil {
		if err := r.recorder.Begin(); err != nil {
			return err
		}
		helpers.Go(func() { r.keepFlushed(ctx) })
	}
	for _, l := range r.lanes {
		l.logAdvice(nil)
		helpers.Go(func() { l.follow(ctx) })
	}
	if err := r.negotiate(ctx); err != nil {
		return err
	}
	if err := r.measure(); err != nil {
		return err
	}
	r.awaitNICs(ctx)
	for wait := r.startAt.Sub(r.host.Wall()); wait > threadLead; wait = r.startAt.Sub(r.host.Wall()) {
		r.settle()
		if !host.Sleep(ctx, r.host, min(wait-threadLead, time.Second)) {
			return nil
		}
	}
	// Reading a NIC takes a while, so it is done before the threads are waiting.
	host.Each(r.host, r.lanes, func(_ int, l *lane) { l.book.Zero() })
	timed := slices.DeleteFunc(slices.Clone(r.lanes), func(l *lane) bool { return l.timed == nil })
	if len(timed) > 0 {
		helpers.Go(func() { r.watchFirstFrames(ctx, timed) })
		return r.employ(ctx, timed)
	}
	if start := r.openWindow(nil); r.common.Duration > 0 {
		r.window.CloseAt(start + r.common.Duration)
	}
	r.host.Wait(ctx, nil, r.window.End())
	return nil
}

// negotiate starts DCBX. A job that sends waits for the outcome, so that its very
// first frame is handled rightly.
func (r *Run) negotiate(ctx context.Context) error {
	if !r.common.Negotiates() {
		return nil
	}
	for _, l := range r.lanes {
		l.user = &agent.User{Offer: r.common.Offer, Force: r.common.Force, Changed: l.negotiated}
		l.Port.Agent.Replace(nil, l.user)
	}
	waiting := func(l *lane) bool { return !l.Agreed.Load().Settled }
	for end := r.host.Now() + r.Job.Traits().AwaitsDCBX; slices.ContainsFunc(r.lanes, waiting) && r.host.Now() < end && ctx.Err() == nil; {
		host.Sleep(ctx, r.host, answerPoll)
	}
	for _, l := range r.lanes {
		if task, ok := l.task.(job.Negotiator); ok {
			if err := task.Accept(l.Agreed.Load()); err != nil {
				return err
			}
		}
	}
	return nil
}

// openWindow settles when the job starts. align may be nil.
func (r *Run) openWindow(align func(time.Duration) time.Duration) time.Duration {
	if r.BeforeStart != nil {
		r.BeforeStart()
	}
	now, wall := r.readClocks()
	start := now + max(r.startAt.Sub(wall), startLead)
	if r.startAt.IsZero() && align != nil {
		start = align(start)
	}
	r.window.OpenAt(start)
	r.startedAt.Store(new(wall.Add(start - now)))
	close(r.scheduled)
	r.settle()
	return start
}

// readClocks reads again if it was held up between the two, which would make the job start early.
func (r *Run) readClocks() (now time.Duration, wall time.Time) {
	const tries, tolerance = 8, 100 * time.Microsecond
	for range tries {
		if now, wall = r.host.Now(), r.host.Wall(); r.host.Now()-now < tolerance {
			break
		}
	}
	return now, wall
}

// keepFlushed lets others read the capture while it grows, and tells of a full
// disk when it happens. The job goes on.
func (r *Run) keepFlushed(ctx context.Context) {
	for host.Sleep(ctx, r.host, flushPeriod) {
		if err := r.recorder.Flush(); err != nil {
			r.log.Error("recording has stopped", zap.Error(err))
			return
		}
	}
}

func (r *Run) conclude(err error) {
	r.window.CloseAt(r.host.Now())
	final := r.collect(func(l *lane) snapshot.Port { return l.conclude() })
	final.Err = errors.Join(err, final.Err)
	r.reading.Lock()
	r.final.Store(final)
	r.reading.Unlock()
	if r.close(); r.recorder != nil {
		whole := *final
		whole.Err = errors.Join(final.Err, r.recorder.Close())
		r.final.Store(&whole)
	}
}

func (r *Run) close() {
	r.stop()
	ports := make([]*port.Port, len(r.lanes))
	for i, l := range r.lanes {
		if ports[i] = l.Port; l.book != nil {
			l.book.Close() // in order, since each ends its part of the capture
		}
	}
	host.Each(r.host, r.lanes, func(_ int, l *lane) { l.close() })
	r.engine.Ports.Release(ports...)
}
