package respond

import (
	"math"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/snapshot"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/metrics"
	"github.com/pfcd/pfcd/pacer"
)

// counts is what a task counts for itself.
type counts struct {
	// progress holds that of each of the port's flows, and start is the run's. The line was
	// unused for so long by this host's fault.
	progress      []responder.Progress
	start, unused time.Duration
	// honored holds the timers that are obeyed, and classes is how the flows share the
	// line. DCBX may have changed both.
	honored frame.Priorities
	classes pacer.Classes
	tap     tapCounts
	// taken counts the changes that have been acted on. Once the task has finished, no more are.
	taken    uint64
	finished bool
}

// copyFrom allocates only the first time.
func (c *counts) copyFrom(other *counts) {
	own := c.progress[:0]
	own = append(own, other.progress...)
	*c = *other
	c.progress = own
}

type figures struct {
	counts
	flows    []Sent
	nicObeys bool
	// kernelDrops counts the TAP's frames that never reached pfcd.
	kernelDrops      uint64
	kernelDropsKnown bool
}

func (t *task) Describe(s *snapshot.Port) {
	t.endpoint.Describe(s)
	f, d := s.Work.(*figures), &s.Series.Device
	t.Read(s, func() { f.copyFrom(&t.published) })
	f.flows = f.sent(t.flows, s.Speed, s.Received.Window.Ceil())
	t.anticipate(f)
	if f.honored != frame.AllPriorities {
		s.Received.Configured = f.honored
	}
	for i := range t.flows {
		flow, sent := &t.flows[i], &f.flows[i]
		s.Received.Configured |= frame.SetOf(flow.Priority)
		s.Series.SentFlows = append(s.Series.SentFlows, metrics.SentFlow{ID: flow.ID, Name: flow.Name, Priority: flow.Priority, Frames: sent.Frames, Bytes: sent.Bytes})
	}
	if d.Classes = f.classes; t.tap != nil {
		f.kernelDrops, f.kernelDropsKnown = t.tap.kernelDrops()
		d.Outbound = f.tap.intake.Series(s.Received.Configured)
		d.Discards = map[string]uint64{"tap_kernel": f.kernelDrops, "tap_too_large": f.tap.tooLarge, "tap_undelivered": f.tap.undelivered}
	}
}

// ReportPort implements [job.Settings].
func (s *Settings) ReportPort(_ *job.Common, port *snapshot.Port, result *report.Interface) []string {
	s = s.on(port.Name)
	f, own := port.Work.(*figures), s.flowsOn(port.Name)
	if result.HonoredBy, result.Classes = "software", report.NewClasses(port, f.classes); f.nicObeys {
		result.HonoredBy = "nic"
	}
	var warnings value.Sentences
	for i, flow := range own {
		sent, seconds := &f.flows[i], port.Sent.Window.Seconds()
		if flow.Start > 0 || flow.Duration > 0 || s.Steered {
			seconds = sent.Active.Seconds()
		}
		result.Flows = append(result.Flows, report.Flow{
			ID: int(flow.ID), Name: flow.Name, Priority: int(flow.Priority), Protocol: flow.Frame.Protocol.String(),
			Size: int(math.Round(flow.MeanSize())), Sizes: flow.DescribeSizes(), Honors: f.honored&frame.SetOf(flow.Priority, frame.Link) != 0,
			Frames: sent.Frames, Bytes: sent.Bytes, NotOfferedFrames: sent.NotOffered, ActiveSeconds: sent.Active.Seconds(),
			OfferedBPS: int64(sent.Offered), SentBPS: report.WireRate(sent.Frames, sent.Bytes, seconds),
		})
		warnings.AddIf(flow.Start > 0 && !flow.Waits && sent.Ended() && sent.Active == 0, "flow %s sent nothing, since the run ended before its start.", flow.Label())
		warnings.AddIf(flow.Note != "", "flow %s: %s", flow.Label(), flow.Note)
	}
	percent, ignored := f.achievedPercent(own), port.Received.Addressed()&^f.honored
	warnings.AddIf(percent < 98 && s.Caps == nil && s.Tap == nil && !f.nicObeys,
		"the flows sent %.0f %% of what their rates and the pauses allowed. %s", percent, report.CauseOfGaps(port))
	warnings.AddIf(ignored != 0 && s.own == nil && (len(own) > 0 || s.Tap != nil), "pauses arrived for %s, which --pfc, --pause or DCBX did not ask to honor.", ignored)
	if s.Tap != nil {
		result.Tap = f.reportTap(s.Tap.Name, port, &warnings)
	}
	return warnings
}

// achievedPercent sets the bits that the flows sent against those that they could have.
func (f *figures) achievedPercent(own []Flow) float64 {
	var sent, missed float64
	for i, flow := range f.flows {
		sent += float64(flow.Bytes + flow.Frames*frame.Overhead)
		missed += float64(flow.NotOffered) * (own[i].MeanSize() + frame.Overhead)
	}
	if missed == 0 {
		return 100
	}
	return 100 * sent / (sent + missed)
}

func (f *figures) reportTap(name string, port *snapshot.Port, warnings *value.Sentences) *report.Tap {
	t, dropped := &f.tap, f.tap.intake.Total().Dropped
	result := &report.Tap{
		Name: name, Queues: []report.TapQueue{}, TooLargeFrames: t.tooLarge, DeliveredFrames: t.delivered, UndeliveredFrames: t.undelivered,
		DroppedFrames: dropped + f.kernelDrops + t.tooLarge + t.undelivered + port.DataDrops,
	}
	if f.kernelDropsKnown {
		result.KernelDroppedFrames = &f.kernelDrops
	}
	for p, q := range t.intake {
		if q.Received+q.Dropped > 0 {
			result.Queues = append(result.Queues, report.TapQueue{Priority: p, QueuedFrames: q.Received, SentFrames: t.sent[p], DroppedFrames: q.Dropped, PeakDepthBytes: q.Peak})
		}
	}
	warn := func(frames uint64, format string) { warnings.AddIf(frames > 0, format, value.Count(frames, "frame")) }
	warn(dropped, "the TAP's queues dropped %s; raise --tap-queue, or make the program keep less in flight.")
	warn(f.kernelDrops, "the kernel dropped %s before pfcd could read them from the TAP.")
	warnings.AddIf(!f.kernelDropsKnown, "the kernel's drops at the TAP could not be read.")
	warn(t.tooLarge, "%s from the TAP exceeded the port's MTU; lower the TAP's.")
	warn(t.undelivered, "%s could not be handed to the TAP; is it up?")
	return result
}
