package verify

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/pfcd/pfcd/internal/dcb/dcbx"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/testbed"
)

const (
	// trialTries bounds the runs of a trial that pfcd itself has spoilt.
	trialTries = 4
	partTries  = 3
	// linkPatience is how long a link may take to come back.
	linkPatience = 15 * time.Second
)

// Try is one go at a case.
type Try struct {
	*Device
	ctx context.Context
	rig *rig

	checks       []Check
	charts       []Chart
	measurements []report.Measurement
	// If the try records, captures holds the file of each trial, and blamed those after
	// which a check failed.
	records          bool
	captures, blamed []string
	// doubt tells how this host has spoilt a trial. The try goes on measuring, as
	// evidence, but can neither pass nor fail on that.
	doubt string
}

// abort unwinds a try that cannot go on: with a doubt, or with an error that
// ends the whole run.
type abort struct {
	doubt string
	err   error
	// lack is what the case has turned out to need.
	lack string
}

// SkipIf ends the case as skipped if it lacks something, which only a trial could show. A
// failure or a spoilt trial before that still counts.
func (t *Try) SkipIf(lack string) {
	if lack != "" {
		panic(abort{lack: lack})
	}
}

// Require ends the try, as inconclusive, unless its stimulus was as it should be.
func (t *Try) Require(ok bool, format string, args ...any) {
	if !ok {
		panic(abort{doubt: fmt.Sprintf(format, args...)})
	}
}

func (t *Try) must(err error) {
	if err != nil {
		panic(abort{err: err})
	}
}

// Judge records a check, and returns its result. One that is neither good nor surely bad
// lies within what this host's own delays could explain.
func (t *Try) Judge(what, expected, measured string, good, surelyBad bool) (result string) {
	check := Check{what, expected, measured, report.Inconclusive}
	if good {
		check.Result = report.Pass
	} else if surelyBad && t.doubt == "" {
		check.Result = report.Fail
		t.blamed = append(t.blamed, t.captures[max(len(t.captures)-1, 0):]...)
	}
	t.checks = append(t.checks, check)
	return check.Result
}

// Expect records a check that no delay can change.
func (t *Try) Expect(what, expected, measured string, good bool) {
	t.Judge(what, expected, measured, good, true)
}

// Measure records figures of the device, for comparing runs. Each range must allow for this
// host's delays. Figures of one name are pooled. Those of a spoilt try are left out, and so
// is one whose range has no end.
func (t *Try) Measure(measurements ...report.Measurement) {
	for _, m := range measurements {
		if width := m.High - m.Low + m.Value; t.doubt == "" && !math.IsNaN(width) && !math.IsInf(width, 0) {
			t.measurements = append(t.measurements, m)
		}
	}
}

// Plot adds a table and its plot.
func (t *Try) Plot(chart Chart) { t.charts = append(t.charts, chart) }

// nextCapture returns the file for a trial's frames, or "" unless the try records.
func (t *Try) nextCapture() string {
	if !t.records {
		return ""
	}
	t.captures = append(t.captures, filepath.Join(t.rig.scratch, strconv.Itoa(len(t.captures))+".pcapng"))
	return t.captures[len(t.captures)-1]
}

// Run runs a trial, again if pfcd itself has spoilt it, or if one of the proofs
// returns what was wrong with the stimulus.
func (t *Try) Run(trial Trial, proofs ...func(*Trace) string) *Trace {
	capture := t.nextCapture()
	var spoilt *Trace
	for tries := 1; ; tries++ {
		trace, doubt := t.runOnce(trial, capture)
		trace.Runs = tries
		var unproven string
		for _, proof := range proofs {
			if unproven == "" {
				unproven = proof(trace)
			}
		}
		if unproven == "" {
			if doubt == "" || t.doubt != "" {
				return trace
			}
			spoilt = trace
		}
		if doubt = cmp.Or(doubt, unproven); tries == trialTries {
			t.Require(spoilt != nil, "%s", doubt)
			t.doubt = doubt
			return spoilt
		}
	}
}

func (t *Try) runOnce(trial Trial, capture string) (trace *Trace, doubt string) {
	var before []testbed.Link
	if trial.MayFlap {
		before = t.links()
	}
	trace, doubt, err := t.rig.run(t.ctx, trial, capture)
	if trial.MayFlap && t.ctx.Err() == nil {
		t.failOnFlap(before)
	}
	t.must(err)
	return trace, doubt
}

func (t *Try) links() []testbed.Link {
	links, err := t.rig.bed.Links()
	t.must(err)
	return links
}

// failOnFlap ends the try if a link has lost its carrier, once that is back.
func (t *Try) failOnFlap(before []testbed.Link) {
	for i, link := range t.links() {
		if link.Enabled && link.CarrierChanges != before[i].CarrierChanges {
			t.Expect("the link of "+link.Name+" while every lossless priority is paused", "it stays up", "it went down", false)
			t.Await(linkPatience, func() bool {
				return !slices.ContainsFunc(t.links(), func(l testbed.Link) bool { return l.Problem() != nil })
			})
			panic(abort{})
		}
	}
}

// Settle runs a part of a case, again while this host's delays leave it undecided and
// nothing in it has failed. A case of many parts would otherwise need them all
// undisturbed in one try.
func (t *Try) Settle(part func()) {
	before, measured := len(t.checks), len(t.measurements)
	for tries := 1; ; tries++ {
		t.checks, t.measurements = t.checks[:before], t.measurements[:measured]
		part()
		if result, _ := judge(t.checks[before:], ""); result != report.Inconclusive || t.doubt != "" || tries == partTries {
			return
		}
	}
}

// Await reports whether a condition came true in time.
func (t *Try) Await(patience time.Duration, condition func() bool) bool {
	clock := t.rig.clock
	for end := clock.Now() + patience; !condition(); {
		if host.Sleep(t.ctx, clock, min(patience/50, 20*time.Millisecond)); clock.Now() > end {
			return condition()
		}
		t.must(t.ctx.Err())
	}
	return true
}

// Offer changes what the last port says by DCBX, and returns once that has left.
func (t *Try) Offer(wishes dcbx.Wishes) {
	bed, port := t.rig.bed, t.Target()
	before := bed.DCBX(port).Sent
	t.rig.offer(port, wishes)
	t.Await(2*time.Second, func() bool { return bed.DCBX(port).Sent > before })
	silenced := bed.DCBX(port).Silenced
	t.Require(silenced == "", "%s", silenced)
}

// Negotiation returns where the last port's DCBX stands.
func (t *Try) Negotiation() *dcbx.State {
	if state := t.rig.bed.DCBX(t.Target()).State; state != nil {
		return state
	}
	return new(dcbx.State)
}
