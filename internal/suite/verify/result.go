package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/suite/compare"
	"github.com/pfcd/pfcd/internal/suite/device"
	"github.com/pfcd/pfcd/internal/suite/reference"
	"github.com/pfcd/pfcd/internal/text/value"
)

// Skipped is the result of a case that the device or its description does not allow.
const Skipped = "skipped"

// Result is the outcome of a whole run.
type Result struct {
	report.Heading
	Device string `json:"device"`
	report.Bench
	reference.Origin
	Marking []Marking  `json:"marking"`
	Cases   []*Outcome `json:"cases"`
	// NotRun counts the cases that an interrupt or an error left out, and NotRunCases names them.
	NotRun      int      `json:"not_run"`
	NotRunCases []string `json:"not_run_cases"`
	// Error is what ended the run early, unless that was an interrupt.
	Error    string       `json:"error,omitempty"`
	Warnings []string     `json:"warnings"`
	Check    report.Check `json:"check"`
	// Untested holds the suites that were asked for by name, and wholly skipped.
	Untested []string `json:"untested_suites,omitempty"`
	// Baseline is the comparison with an earlier run, if one was given. Check includes its verdict.
	Baseline *compare.Result `json:"baseline,omitempty"`
}

// Outcome is that of one case.
type Outcome struct {
	Name   string `json:"name"`
	Result string `json:"result"`
	// Reason is empty for a pass.
	Reason   string  `json:"reason"`
	Stimulus string  `json:"stimulus"`
	Expected string  `json:"expected"`
	Measured []Check `json:"measured"`
	// Measurements holds the figures behind those sentences.
	Measurements []report.Measurement `json:"measurements"`
	Charts       []Chart              `json:"charts,omitempty"`
	Captures     []string             `json:"captures,omitempty"`
	Tries        int                  `json:"tries"`
	Seconds      float64              `json:"seconds"`
	// KnownFailure is set if the description expects the case to fail, whatever its result.
	KnownFailure bool   `json:"known_failure"`
	KnownReason  string `json:"known_failure_reason,omitempty"`
	// LeftOut is set if it was skipped on request.
	LeftOut bool `json:"left_out,omitempty"`
	// Runs is nil unless it was repeated.
	Runs *Runs `json:"runs,omitempty"`
}

// Excused reports whether a known failure has not passed. One that was inconclusive is excused
// too, since neither a pass nor a failure would have counted against the run.
func (o *Outcome) Excused() bool {
	return o.KnownFailure && (o.Result == report.Fail || o.Result == report.Inconclusive)
}

// Suite returns the first part of the case's name.
func (o *Outcome) Suite() string { return SuiteOf(o.Name) }

// SuiteOf returns the first part of a case's name.
func SuiteOf(name string) string {
	suite, _, _ := strings.Cut(name, ".")
	return suite
}

// Check is one finding, in words.
type Check struct {
	What     string `json:"what"`
	Expected string `json:"expected"`
	Measured string `json:"measured"`
	Result   string `json:"result"`
}

func (c Check) String() string {
	return fmt.Sprintf("%s: %s (expected: %s)", c.What, c.Measured, c.Expected)
}

// Count returns how many cases had a result, apart from those that are excused.
func (r *Result) Count(result string) (n int) {
	for _, o := range r.Cases {
		if o.Result == result && !o.Excused() {
			n++
		}
	}
	return n
}

func newResult(options Options) *Result {
	r := &Result{
		Heading: report.NewHeading("verify", options.Now(), 0), Device: device.Unnamed,
		Marking: []Marking{}, Cases: []*Outcome{}, NotRunCases: []string{},
	}
	if options.Device != nil {
		r.Device, r.Bench = options.Device.Name, options.Device.Bench("", nil)
	}
	r.Origin, r.Warnings = reference.NewOrigin(options.Fault, options.Seed)
	return r
}

func (r *Result) whollySkipped(suite string) bool {
	seen := false
	for _, o := range r.Cases {
		if o.Suite() == suite {
			if seen = true; o.Result != Skipped {
				return false
			}
		}
	}
	return seen && !slices.ContainsFunc(r.NotRunCases, func(name string) bool { return SuiteOf(name) == suite })
}

// soFar returns a concluded copy of a result that has not been concluded.
func (r *Result) soFar(options Options) *Result {
	interim := *r
	interim.Cases, interim.Warnings = slices.Clone(r.Cases), slices.Clone(r.Warnings)
	interim.conclude(options, nil)
	return &interim
}

func (r *Result) conclude(options Options, err error) {
	for _, c := range options.Cases[len(r.Cases):] {
		r.NotRunCases = append(r.NotRunCases, c.Name)
	}
	if err != nil {
		r.Error = err.Error()
	}
	for _, suite := range options.NamedSuites {
		if r.whollySkipped(suite) {
			r.Untested = append(r.Untested, suite)
		}
	}
	r.Seconds, r.NotRun = options.Now().Sub(r.StartedAt).Seconds(), len(r.NotRunCases)
	r.Check.Reason = fmt.Sprintf("%d passed, %d failed, %d inconclusive, %d skipped",
		r.Count(report.Pass), r.Count(report.Fail), r.Count(report.Inconclusive), r.Count(Skipped))
	excused := 0
	for _, o := range r.Cases {
		if o.Excused() {
			excused++
		} else if o.KnownFailure && o.Result == report.Pass {
			r.Warnings = append(r.Warnings, o.Name+" is listed in known-failures, but passed; take it off that list.")
		}
	}
	if excused > 0 {
		r.Check.Reason += ", " + value.Count(excused, "known failure")
	}
	if r.NotRun > 0 {
		r.Check.Reason += fmt.Sprintf(", %d not run", r.NotRun)
	}
	if len(r.Untested) > 0 {
		r.Check.Reason += "; nothing of " + strings.Join(r.Untested, " or ") + " was tested, though it was asked for"
	}
	switch {
	case r.Count(report.Fail) > 0:
		r.Check.Result = report.Fail
	case r.Count(report.Inconclusive)+r.NotRun+len(r.Untested) > 0 || r.Count(report.Pass)+excused == 0:
		r.Check.Result = report.Inconclusive
	default:
		r.Check.Result = report.Pass
	}
}

// Compare adds what has changed since an earlier run to a concluded result, and to its verdict.
func (r *Result) Compare(baseline *compare.Document, tolerance float64) error {
	own, err := compare.Of(r)
	if err != nil {
		return err
	}
	if r.Baseline, err = compare.Runs(baseline, own, tolerance); err != nil {
		return err
	}
	r.Check.Reason += "; against the baseline, " + r.Baseline.Check.Reason
	if r.Check.Result != report.Fail && r.Baseline.Check.Result != report.Pass {
		r.Check.Result = r.Baseline.Check.Result
	}
	return nil
}
