package send

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/pacer"
)

// MaxStreamFrames bounds the frames that a [Stream] goes round.
const MaxStreamFrames = 4096

const minPPS, maxPPS = 0.001, 2e9

// Stream is ready-made control frames at a steady rate. It is a hold, with the guard, the proof and
// a final XON, if it has no count and no bursts and never lets a pause run out. A hold sends at least
// four frames in each pause, even if its rate is lower. Any other stream sends only its own frames,
// and XON only when it is cut short.
type Stream struct {
	// Frames are sent in turn, round and round. Each is whole but for its FCS, so it has 60 bytes
	// or more. It has the type of MAC Control, and need not be valid otherwise.
	Frames [][]byte
	PPS    float64
	// Count and Duration each end the stream, unless they are zero.
	Count    uint64
	Duration time.Duration
	Bursts   responder.Bursts
}

// Check refuses a stream that cannot be sent on any port.
func (s *Stream) Check() error {
	isTime := func(d time.Duration) bool { return d >= 0 && d <= value.MaxTime.Std() }
	switch {
	case len(s.Frames) == 0 || len(s.Frames) > MaxStreamFrames:
		return fmt.Errorf("a pause flow goes round 1 to %d different frames, not %d", MaxStreamFrames, len(s.Frames))
	case !(s.PPS >= minPPS && s.PPS <= maxPPS):
		return fmt.Errorf("a pause flow sends from %g to %.0f frames a second, not %g", minPPS, maxPPS, s.PPS)
	case s.Count > option.MaxCount || s.Bursts.Frames > option.MaxCount:
		return fmt.Errorf("a pause flow counts at most %d frames", uint64(option.MaxCount))
	case !isTime(s.Duration) || !isTime(s.Bursts.Gap):
		return errors.New("a pause flow's duration and gap must be from 0 to 100 days")
	}
	var paused frame.Priorities
	for _, wire := range s.Frames {
		var f frame.Frame
		if size := len(wire) + frame.FCSLen; size < frame.MinSize || size > frame.MaxSize {
			return fmt.Errorf("a pause frame has from %d to %d bytes, not %d", frame.MinSize, frame.MaxSize, size)
		}
		if !f.Parse(wire) || f.Type != frame.TypeControl {
			return fmt.Errorf("a pause frame has the EtherType %#04x, not %#04x", frame.TypeControl, binary.BigEndian.Uint16(wire[frame.HeaderLen-2:]))
		}
		paused |= effectOf(wire).XOFF()
	}
	if paused.Has(frame.Link) && paused != frame.LinkPause {
		return errors.New("one pause flow cannot send both PAUSE and PFC; make a flow of each")
	}
	return nil
}

func (s *Stream) interval() frame.Duration {
	return frame.Duration(math.Round(float64(frame.Second) / s.PPS))
}

// RateAt returns how many frames a second a valid stream sends on a link of the given speed. That
// is above PPS for a hold with fewer than four frames in each pause.
func (s *Stream) RateAt(speed frame.Speed) float64 {
	if step := &s.Settings(speed, 0).Plan.Steps[0]; step.Kind == pacer.Hold {
		return float64(frame.Second) / float64(pacer.RefreshInterval(step.PauseAt(speed), 0))
	}
	return s.PPS
}

// Settings returns those of a job on one port that sends a valid stream, but for its first frames.
// Some of its count must be left. The duration is the job's to keep.
func (s *Stream) Settings(speed frame.Speed, skipped uint64) *Settings {
	frames := newScript(s.Frames, skipped, s.interval(), speed)
	step := pacer.Step{Control: cmp.Or(frames.held, frames.longest), Interval: s.interval(), CatchUp: true}
	own := &Settings{Schedule: "plan", script: frames, Plan: pacer.Plan{XONOnStop: true}}
	switch {
	case s.Bursts.Frames > 0:
		own.Plan.Steps = s.inBursts(step, skipped)
		return own
	case s.Count > 0:
		step.Count = pacer.Exactly(int64(s.Count - skipped))
	case frames.held.Vector != 0:
		own.Schedule, own.Plan.FinalXON = "hold", true
		// More frames than were asked for would lengthen any pause that is meant to run out.
		if step.Interval < pacer.RefreshInterval(step.PauseAt(speed), 0) {
			step.Guarded = true
		} else if frames.held.Vector == frames.longest.Vector {
			step = pacer.Step{Kind: pacer.Hold, Control: step.Control}
		}
	}
	own.Plan.Steps = []pacer.Step{step}
	return own
}

// inBursts returns the rest of the burst that has begun, the whole ones, and a last one that the count cuts short.
func (s *Stream) inBursts(send pacer.Step, skipped uint64) []pacer.Step {
	burst := func(frames uint64) pacer.Step {
		send.Count = pacer.Exactly(int64(frames))
		return send
	}
	size := s.Bursts.Frames
	gap := pacer.Step{Kind: pacer.Wait, For: pacer.Exactly(max(send.Interval.Std()+s.Bursts.Gap, time.Nanosecond))}
	first, whole := size-skipped%size, pacer.Step{Kind: pacer.Repeat, Steps: []pacer.Step{gap, burst(size)}}
	if s.Count == 0 {
		return []pacer.Step{burst(first), whole}
	}
	first = min(first, s.Count-skipped)
	steps, left := []pacer.Step{burst(first)}, s.Count-skipped-first
	if whole.Count = pacer.Exactly(int64(left / size)); left >= size {
		steps = append(steps, whole)
	}
	if left%size > 0 {
		steps = append(steps, gap, burst(left%size))
	}
	return steps
}
