package send

import (
	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/witness"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/snapshot"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/ledger"
	"github.com/pfcd/pfcd/pacer"
)

// counts is what a task counts beside the frames that it has handed over.
type counts struct {
	// guardFrames counts those that the guard sent, and missed the frames and holds that
	// were left out because pfcd was late.
	guardFrames, missed uint64
	// slip is known once the job has ended.
	slip pacer.Slip
	// scriptFrames counts those of a script that the worker sent.
	scriptFrames, scriptBytes uint64
	// pacingError holds the time from each deadline to the end of the system call that met it.
	pacingError ledger.Histogram
	// witness names what has followed the frames beyond the driver, once the job has ended.
	// remedy is that of its link's sight.
	witness, remedy string
	findings        witness.Findings
}

type figures struct {
	counts
	proof pacer.Proof
}

func (t *task) Describe(s *snapshot.Port) {
	f := new(figures)
	s.Activity = t.tally.Read(func() { f.counts = t.published })
	if t.settings.Unpaced {
		f.missed = 0
	}
	s.Work, s.Series.PacingError, s.Series.MissedFrames = f, &f.pacingError, f.missed
	for _, n := range s.SendErrors {
		s.Offered[snapshot.PauseTraffic].Refused += n
	}
	if f.proof = t.audit.Proof(); f.proof.Stretches == 0 {
		s.Cuts = snapshot.Lapses{}
	}
	if s.Sent.Configured = frame.Priorities(t.timers.Load()); t.settings.script != nil {
		s.Sent.Configured = t.settings.script.held.Vector
	}
	if t.bypass != nil {
		s.Sent.Clock = snapshot.ClockSyscall
	}

	if f.witness == "" {
		if f.witness = report.WitnessCapture; t.bypass != nil {
			f.witness = report.WitnessSyscall
		}
	}
	// The ledger cannot tell a lapse from a gap that the plan asked for. Where
	// there is no such gap, it is a second witness: it misses frames that the
	// kernel accepted and then lost.
	gapless := t.settings.Schedule != "plan" && f.proof.Stretches > 0 && s.RingDrops == 0
	ownLapses := f.proof.Lapses
	for p := range s.Sent.Configured.All() {
		row := &s.Sent.Rows[p]
		if !gapless {
			row.Lapses, row.LongestLapse = 0, frame.Time{}
		}
		if f.witness != report.WitnessCompletions {
			f.proof.Lapses[p], f.proof.LongestLapse[p] = max(f.proof.Lapses[p], f.findings.Gaps[p]), max(f.proof.LongestLapse[p], f.findings.Longest[p])
			s.HeldUpInNIC = s.HeldUpInNIC || f.witness == report.WitnessNIC && f.findings.Gaps[p] > ownLapses[p]
		}
		s.Lapses.Count[p], s.Lapses.Longest[p] = f.proof.Lapses[p]+s.Cuts.Count[p], max(f.proof.LongestLapse[p], s.Cuts.Longest[p])
		row.Lapses = max(row.Lapses, f.proof.Lapses[p]) + s.Cuts.Count[p]
		row.LongestLapse = row.LongestLapse.Max(frame.At(s.Lapses.Longest[p]))
	}
}

// Slip returns by how much the pauses that a job has sent on a port differed from their plan.
func Slip(port *snapshot.Port) pacer.Slip {
	if f, sends := port.Work.(*figures); sends {
		return f.slip
	}
	return pacer.Slip{}
}

// ReportPort implements [job.Settings].
func (s *Settings) ReportPort(_ *job.Common, port *snapshot.Port, result *report.Interface) []string {
	f, frames := port.Work.(*figures), port.Offered[snapshot.PauseTraffic].Handed
	result.Send = &report.Send{
		Schedule: s.Schedule, Frames: frames, DepartedFrames: report.Departed(port, snapshot.PauseTraffic),
		FramesPerSecond: report.PerSecond(frames, port.Sent.Window.Seconds()),
		GuardFrames:     f.guardFrames, MissedFrames: f.missed, HeldStretches: f.proof.Stretches,
	}
	if f.proof.Stretches > 0 {
		result.Send.LongestGapSeconds, result.Send.Witness = new(f.proof.LongestGap.Seconds()), report.Word(f.witness)
	}
	if h := &f.pacingError; h.Count > 0 {
		result.Send.PacingError = &report.Spread{
			Mean: h.Sum.Seconds() / float64(h.Count), P50: h.Quantile(0.5).Seconds(), P99: h.Quantile(0.99).Seconds(), Max: h.Max.Seconds(),
		}
	}
	var warnings value.Sentences
	warnings.AddIf(f.missed > 0, "pfcd left out %s of the schedule. %s", value.Count(f.missed, "slot"), report.CauseOfGaps(port))
	warnings.AddIf(f.unproven(port) != "", "%s.", f.unproven(port))
	return warnings
}

// Conclude implements [job.Settings].
func (s *Settings) Conclude(run *snapshot.Run, r *report.Report) {
	if s.Check {
		r.Check = checkLapses(run)
	}
}
