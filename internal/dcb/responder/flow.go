package responder

import (
	"math"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/template"
	"github.com/pfcd/pfcd/pacer"
)

// Flow is a stream of frames at a steady rate.
type Flow struct {
	Priority frame.Priority
	// Rate counts preamble and gap. If it is zero, the flow takes a Share of the
	// line rate instead. PPS, unless it is zero, overrides both: it spaces the
	// frames evenly, whatever their sizes.
	Rate       frame.Speed
	Share, PPS float64
	// Size includes the FCS. Sizes is zero unless the frames differ, and then Size is the largest.
	Size  int
	Sizes template.Sizes
	// Count ends the flow after that many frames, unless it is zero.
	Count uint64
	// Burst, if not zero, sends that many bytes back to back, and then waits as
	// long as the rate requires.
	Burst int
	// Bursts, unless it is zero, puts gaps between frames that otherwise keep the rate.
	Bursts Bursts
	// Queued marks a flow whose frames come from a queue, each with a size of
	// its own, of which Size is the largest. See [Responder.SetHead].
	Queued bool
}

// Bursts is a Gap after every so many Frames, on top of the time that the rate gives the last of them.
type Bursts struct {
	Frames uint64
	Gap    time.Duration
}

// QueuedFlows returns a flow at line rate for each priority, in order.
func QueuedFlows(largest int) []Flow {
	flows := make([]Flow, frame.NumPriorities)
	for p := range flows {
		flows[p] = Flow{Priority: frame.Priority(p), Share: 1, Size: largest, Queued: true}
	}
	return flows
}

// AllSizes returns the sizes of the frames, also where there is only one.
func (f *Flow) AllSizes() template.Sizes {
	if f.Sizes.Mixed() {
		return f.Sizes
	}
	return template.Fixed(f.Size)
}

// MeanSize includes the FCS.
func (f *Flow) MeanSize() float64 {
	if f.Sizes.Mixed() {
		return f.Sizes.Mean()
	}
	return float64(f.Size)
}

// meanBits is what a frame takes of the line.
func (f *Flow) meanBits() float64 { return 8 * (f.MeanSize() + frame.Overhead) }

// RateAt returns the flow's rate on a link of the given speed.
func (f *Flow) RateAt(speed frame.Speed) frame.Speed {
	if f.PPS > 0 {
		return frame.Speed(math.Ceil(f.PPS * f.meanBits()))
	}
	return pacer.Cap{Rate: f.Rate, Share: f.Share}.RateAt(speed)
}

// evenFrameBytes is what a shaper is charged for any frame of a flow with a packet rate. It is
// a million bits, so that the shaper's rate resolves a millionth of a frame per second.
const evenFrameBytes = 125_000

type flow struct {
	Flow
	*Progress
	gate *gate
	// shaper runs on the gate's open clock. The flow makes up for as much lateness as allowance.
	shaper    pacer.Shaper
	allowance time.Duration
	perSecond float64
	sentAt    time.Duration
	// leaf is the flow's place in its lane, and run the most frames that it sends at once.
	leaf, run int
	// wireTime is that of its next frame.
	wireTime time.Duration
	// A burst has burstFrames, and the shaper has been charged in advance for paidFor of them.
	burstFrames, paidFor int
	burstAt              time.Duration
}

// shape begins shaping anew, with the next frame due at a time of the open clock.
func (f *flow) shape(speed frame.Speed, burst int, due time.Duration) {
	rate := f.RateAt(speed)
	f.perSecond, f.allowance = float64(rate)/f.meanBits(), rate.BitTime(8*int64(burst)).Std()
	if f.PPS > 0 {
		rate, burst = frame.Speed(math.Round(f.PPS*8*evenFrameBytes)), int(float64(burst)*8/f.meanBits()*evenFrameBytes)
	}
	f.shaper = pacer.NewShaper(rate, burst, due)
}

// nextBytes returns the size of the next frames together, with their FCS.
func (f *flow) nextBytes(frames int) int {
	if f.Sizes.Mixed() {
		return int(f.Sizes.Sum(f.SinceRewind(), uint64(frames)))
	}
	return frames * f.Size
}

// asOneFrame returns the size of a frame that takes the line for as long as several do.
func asOneFrame(frames, bytes int) int { return bytes + (frames-1)*frame.Overhead }

// pay charges the shaper for the next frames.
func (f *flow) pay(frames int, openClock time.Duration) {
	f.noteLateness(openClock, f.allowance)
	f.paidFor, f.burstAt = frames, openClock
	if f.PPS > 0 {
		f.shaper.Sent(frames*evenFrameBytes-frame.Overhead, openClock)
	} else {
		f.shaper.Sent(asOneFrame(frames, f.nextBytes(frames)), openClock)
	}
}

// noteLateness counts the frames that are overdue by more than can be made up for.
func (f *flow) noteLateness(openClock, allowance time.Duration) {
	if lost := openClock - allowance - f.shaper.Due(); lost > 0 {
		f.Forfeited += lost.Seconds() * f.perSecond
	}
}

func (f *flow) due() time.Duration {
	if f.paidFor > 0 {
		return f.burstAt
	}
	return f.shaper.Due()
}

func (f *flow) empty() bool { return f.Size == 0 || f.State != Running }
