// Package station is what the kinds of job that act like a network device have in common:
// the sockets and loop of their tasks, and their receive buffers.
package station

import (
	"cmp"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/flows"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/snapshot"
)

const (
	// ControlFramesPerStep keeps a flood on one port from starving the others.
	ControlFramesPerStep = 64
	// DataFramesPerStep is few, because an XOFF may be waiting behind them.
	DataFramesPerStep = 16
	// queueBytes bounds what a priority has queued in the kernel, where a pause
	// cannot stop it. Less would not keep a fast NIC busy between interrupts.
	queueBytes     = 64 << 10
	mendPeriod     = 250 * time.Millisecond
	wallSyncPeriod = time.Millisecond
	// pollAfterFrame is how long a worker goes on polling for the next frame. One
	// that sleeps in between may stay real-time, which spares it longer stalls.
	pollAfterFrame = 15 * time.Microsecond
)

// Station is the base of a task.
type Station struct {
	job.Sockets
	Lane  *job.Lane
	Tally job.Tally
	// control and data are nil for a task that reads no such frames.
	control, data host.Rx
	// The rings' counts at the start. What overflowed before is no loss.
	controlDropsBefore, dataDropsBefore atomic.Uint64
	// Each priority has its own socket, so one with a full queue blocks no other.
	senders [frame.NumPriorities]host.Tx
	sends   [snapshot.NumTraffic]bool
	runs    runs
	backpressure

	// The rest belongs to the worker. Packet is the frame that was read last.
	Shift            *job.Shift
	Link             *job.Attachment
	Agreed           *job.Agreement
	Packet           host.Packet
	Wall             host.WallClock
	Start, End       time.Duration
	batch            [1][]byte
	syncedAt, mendAt time.Duration
	// A worker that polls sees a frame at once; any other is woken by it.
	MayPoll   bool
	pollUntil time.Duration
}

// Init comes first.
func (s *Station) Init(l *job.Lane) {
	s.Host, s.Lane, s.Link, s.Wall, s.End, s.mendAt = l.Host, l, new(job.Attachment), l.Host.NewWallClock(), host.Never, host.Never
}

// OpenControl lets the task read pauses.
func (s *Station) OpenControl() error {
	control, err := s.Host.OpenControl()
	if err == nil {
		s.control = control
	}
	return s.Keep(control, err)
}

// OpenData lets it read data, or only its headers. The ring lasts through a stall of
// tens of milliseconds.
func (s *Station) OpenData(whole bool) error {
	config := host.DataConfig{Bytes: dataRingBytes(len(s.Lane.Job.Interfaces), whole), MaxLen: flows.HeadLen, Whole: whole}
	if whole {
		s.mendAt, config.MaxLen = 0, LargestFrame(s.Lane.Port.Link().MTU)
	}
	data, err := s.Host.OpenData(config)
	if err == nil {
		s.data = data
	}
	return s.Keep(data, err)
}

// dataRingBytes sizes the ring of one of a job's ports. Its workers read no more frames for having more
// ports, so many ports share a budget. Whole frames need eight times the room of headers, or more.
func dataRingBytes(ports int, whole bool) int {
	const usual, headersBudget, wholeBudget = 4 << 20, 128 << 20, 256 << 20
	switch {
	case !whole:
		return min(usual, headersBudget/ports)
	case ports <= 4:
		return 4 * usual
	}
	return min(usual, wholeBudget/ports)
}

// LargestFrame returns the size of a tagged frame that fills an MTU, if that is known.
func LargestFrame(mtu int) int {
	return min(cmp.Or(mtu, frame.MaxSize), frame.MaxSize) + frame.HeaderLen + frame.TagLen + frame.FCSLen
}

// OpenSenders lets the task send data on some priorities. The shorter the frames, the more
// a transmit ring holds.
func (s *Station) OpenSenders(priorities frame.Priorities, maxLen int) (err error) {
	s.sends[snapshot.DataTraffic] = true
	for p := range priorities.All() {
		config := host.TxConfig{Method: s.Lane.Job.Timing.Transmit, Priority: p, QueueBytes: queueBytes, MaxLen: maxLen}
		if s.senders[p], err = s.OpenTx(config); err != nil {
			return err
		}
	}
	return nil
}

// Sends implements [job.Timed].
func (s *Station) Sends(kind snapshot.Traffic) bool { return s.sends[kind] }

// Begin implements [job.Timed].
func (s *Station) Begin(shift *job.Shift) {
	s.Shift, s.Start, s.MayPoll = shift, shift.Start, shift.Worker.Describe().Spins
	if length := s.Lane.Job.Duration; length > 0 {
		s.End = s.Start + length
	}
	if s.Lane.Job.Timing.Mode == host.ModeSpin {
		s.pollUntil = host.Never
	}
	if s.control != nil {
		shift.Worker.WakeOn(s.control)
		s.controlDropsBefore.Store(s.control.Drops())
	}
	if s.data != nil {
		shift.Worker.WakeOn(s.data)
		s.dataDropsBefore.Store(s.data.Drops())
	}
}

// Stop implements [job.Timed].
func (s *Station) Stop(now time.Duration) { s.End = min(s.End, now) }

// Finish implements [job.Timed].
func (s *Station) Finish(time.Duration) {
	s.release()
	s.Tally.PublishNow()
}

// Follow keeps up with the wall clock and the link, and reports whether that changed.
func (s *Station) Follow(now time.Duration) bool {
	if now-s.syncedAt > wallSyncPeriod {
		s.Wall.Sync()
		s.syncedAt = now
	}
	before, link := s.Link, s.Lane.Link.Load()
	if link != before && link.Withdrawn {
		s.release()
	}
	s.Link = link
	return link != before
}

// Renegotiated reports whether Agreed has changed.
func (s *Station) Renegotiated() bool {
	before := s.Agreed
	if s.Agreed = s.Lane.Agreed.Load(); s.Agreed == before {
		return false
	}
	s.Tally.Stale = true
	return true
}

// NextControl reads a control frame into Packet, and returns when it arrived.
func (s *Station) NextControl() (arrived time.Duration, ok bool) {
	if !s.control.Next(&s.Packet) {
		return 0, false
	}
	return s.Wall.Monotonic(s.Packet.Time), true
}

// NextData does the same for a data frame. Those from before the start are passed over.
func (s *Station) NextData(now time.Duration) (arrived time.Duration, ok bool) {
	for s.data.Next(&s.Packet) {
		if arrived = s.Wall.Monotonic(s.Packet.Time); arrived >= s.Start {
			s.Tally.Stale = true
			s.Shift.Stalls.Late(arrived, now)
			if s.MayPoll {
				s.pollUntil = max(s.pollUntil, now+pollAfterFrame)
			}
			return arrived, true
		}
	}
	return 0, false
}

func (s *Station) send(sender host.Tx, data []byte) error {
	s.batch[0] = data
	_, err := sender.Send(s.batch[:])
	s.Tally.Stale = true
	return err
}

// offer sends a frame that the port's witness is to look for.
func (s *Station) offer(kind snapshot.Traffic, sender host.Tx, data []byte) error {
	err := s.send(sender, data)
	s.count(kind, 1, err)
	return err
}

func (s *Station) count(kind snapshot.Traffic, frames int, err error) {
	if offered := &s.Tally.Live.Offered[kind]; err == nil {
		offered.Handed += uint64(frames)
	} else if host.CauseOf(err) != snapshot.TooLarge {
		offered.Refused++
	}
}

// SendData sends a frame of the task's own.
func (s *Station) SendData(p frame.Priority, data []byte) error {
	return s.offer(snapshot.DataTraffic, s.senders[p], data)
}

// Relay sends another station's frame. The port's witness knows those by their source.
func (s *Station) Relay(p frame.Priority, data []byte) error {
	if frame.MAC(data[len(frame.MAC{}):]) == s.Link.MAC {
		return s.send(s.senders[p], data)
	}
	return s.SendData(p, data)
}

// Wait publishes the counts if that is due, and returns when to step again.
func (s *Station) Wait(now, wake time.Duration) time.Duration {
	if now < s.pollUntil {
		wake = now
	}
	if now >= s.mendAt {
		s.mendAt = now + mendPeriod
		if err := s.data.Mend(); err != nil {
			s.Lane.Fail(fmt.Errorf("%s: cannot renew the data ring: %w", s.Lane.Port.Name, err))
		}
	}
	return s.Tally.Publish(now, min(wake, s.End, s.mendAt))
}

// Read fills in the task's activity, and calls own as [job.Tally.Read] does.
func (s *Station) Read(p *snapshot.Port, own func()) {
	if p.Activity = s.Tally.Read(own); p.Received.Window == (frame.Time{}) {
		return
	}
	if s.control != nil {
		p.ControlDrops = s.control.Drops() - s.controlDropsBefore.Load()
	}
	if s.data != nil {
		p.DataDrops = s.data.Drops() - s.dataDropsBefore.Load()
	}
}

// Close implements [job.Task].
func (s *Station) Close() {
	if s.pauser != nil {
		s.pauser.Close()
	}
	s.Sockets.Close()
}
