package send

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/advice"
	"github.com/pfcd/pfcd/internal/dcb/dcbx"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/pacer"
)

// Settings describes the pauses that each port of a job sends.
type Settings struct {
	job.Passive
	// Schedule names the option that gave the plan: count, hold and so on.
	Schedule string
	Plan     pacer.Plan
	// FromPeer narrows the plan to the priorities that the peer has lossless, by DCBX.
	FromPeer bool
	// Unpaced is set if the plan's intervals only stand for "at once", so none can be missed.
	Unpaced bool
	// Check makes a lapse a failed verdict.
	Check bool
	// Bypass sends every frame as a flood's are sent.
	Bypass    bool
	Overrides Overrides
	// script is nil unless the settings are those of a [Stream].
	script *script
}

// Name implements [job.Settings].
func (*Settings) Name() string { return "send" }

// Complete implements [job.Settings].
func (s *Settings) Complete(c *job.Common) (job.Settings, error) {
	if s.Overrides.Vector != nil && s.Plan.Timers().Has(frame.Link) {
		return nil, option.Errorf("vector", "is a field of PFC frames, and PAUSE frames have none")
	}
	complete := *s
	complete.Plan.For = c.Duration
	if dst := s.Overrides.Dst; dst != nil && *dst == frame.ControlGroup() {
		complete.Overrides.Dst = nil
	}
	return &complete, nil
}

// Timers returns the timers that the job's frames address on the wire.
func (s *Settings) Timers() (set frame.Priorities) {
	if s.script != nil {
		return s.script.addressed
	}
	s.Plan.Each(func(step *pacer.Step) { set |= effectOf(s.Overrides.encode(nil, step.Control, frame.MAC{})).Vector })
	return set
}

// Summarize implements [job.Settings].
func (s *Settings) Summarize(parts *value.Sentences) {
	*parts = append(*parts, "pausing "+s.Plan.Timers().String(), s.describeSchedule())
}

func (s *Settings) describeSchedule() string {
	switch step := &s.Plan.Steps[0]; {
	case s.Schedule == "count":
		return value.Count(step.Count.Min, "frame")
	case s.Schedule == "rate":
		return fmt.Sprintf("%.6g frames a second", float64(frame.Second)/float64(step.Interval))
	case s.Schedule == "duty" && len(step.Steps) == 2:
		on, off := step.Steps[0].For.Min, step.Steps[1].For.Min
		return value.FormatSeconds(on.Seconds()) + " of every " + value.FormatSeconds((on + off).Seconds())
	}
	return "by " + s.Schedule
}

// Traits implements [job.Settings].
func (s *Settings) Traits() job.Traits {
	traits := job.Traits{Lossless: s.Timers(), SendsPauses: true, NeedsDuration: true, AwaitsDCBX: job.AnswerPatience}
	if s.FromPeer {
		traits.AwaitsDCBX += dcbx.Period // a peer that does not answer is still heard by then
	}
	return traits
}

// Claims implements [job.Settings].
func (s *Settings) Claims(*job.Common, string) job.Claims { return job.Claims{Pauses: s.Timers()} }

// Fit implements [job.Settings].
func (s *Settings) Fit(_ string, speed frame.Speed, _ int) (err error) {
	s.Plan.Each(func(step *pacer.Step) { err = cmp.Or(err, CheckPauseTime("time", step.Time, speed)) })
	return err
}

// Vet implements [job.Settings].
func (*Settings) Vet(c *job.Common, nic advice.Port) ([]advice.Finding, error) {
	sending := nic.Sending()
	if sending.Level == advice.Fail && !c.Force {
		return nil, fmt.Errorf("%s To try all the same, add --force", sending)
	}
	return nic.Pausing(), nil
}

// Demand implements [job.Settings].
func (s *Settings) Demand(speed frame.Speed) host.Demand {
	d := host.Demand{Cycle: host.Never}
	s.Plan.Each(func(step *pacer.Step) {
		switch pause := step.PauseAt(speed).Std(); {
		case step.Kind == pacer.Hold:
			d.Cycle = min(d.Cycle, pause/pacer.RefreshesPerPause, cmp.Or(step.For.Min, host.Never))
			d.Guarded = d.Guarded || step.For.Max == 0 || step.For.Max > pause/2
		case step.Interval > 0 || isFlood(step):
			d.Guarded = d.Guarded || step.Guarded
			d.Cycle = min(d.Cycle, step.Interval.Std())
		}
	})
	return d
}

// isFlood reports whether a step sends more frames back to back than the
// capture ring is sure to hold.
func isFlood(step *pacer.Step) bool {
	const ringSafe = 4096
	return step.Kind == pacer.Send && step.Interval == 0 && (step.Count.Max == 0 || step.Count.Max > ringSafe)
}

// CheckPauseTime refuses a pause that is longer than one frame can ask for.
func CheckPauseTime(key string, pause frame.Duration, speed frame.Speed) error {
	if speed.QuantaFor(pause) <= int64(frame.MaxQuanta) {
		return nil
	}
	asked := value.FormatSeconds(pause.Seconds())
	return option.Errorf(key, "one frame can pause a %s link for at most %s, not %s; to pause for longer, use: send --hold --duration %s",
		speed, value.FormatSeconds(speed.PauseTime(frame.MaxQuanta).Seconds()), asked,
		strings.NewReplacer(" ", "", "µ", "u").Replace(asked))
}
