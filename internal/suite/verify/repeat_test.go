package verify

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/pfcd/pfcd/internal/report"
)

func TestTheWorstRunCountsAndAllAreMeasured(t *testing.T) {
	run := func(result string, xoff float64) *Outcome {
		return &Outcome{Result: result, Reason: result, Tries: 1, Measurements: []report.Measurement{report.Between("xoff_bytes", xoff-1, xoff+1)}}
	}
	want := &Outcome{
		Result: report.Fail, Reason: "in 1 of 3 runs: fail", Tries: 3, Runs: &Runs{1, 1, 1},
		Measurements: []report.Measurement{{ID: "xoff_bytes", Value: 20, Low: 9, High: 91, Unit: "bytes"}},
	}
	if diff := cmp.Diff(want, worstOf([]*Outcome{run(report.Inconclusive, 90), run(report.Fail, 10), run(report.Pass, 20)})); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyFiguresThatHoldTheTruthAreKept(t *testing.T) {
	try, parts := new(Try), 0
	try.Measure(report.Between("open_bytes", 1, math.Inf(1)), report.Exactly("none_percent", math.NaN()))
	try.Settle(func() {
		parts++
		try.Judge("", "", "", parts == 2, false)
		try.Measure(report.Exactly("settled_frames", float64(parts)))
	})
	try.doubt = "a lapse"
	try.Measure(report.Exactly("spoilt_frames", 1))
	if diff := cmp.Diff([]report.Measurement{report.Exactly("settled_frames", 2)}, try.measurements); diff != "" {
		t.Error(diff)
	}
}
