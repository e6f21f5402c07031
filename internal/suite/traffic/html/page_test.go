package html

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/suite/reference"
	"github.com/pfcd/pfcd/internal/suite/traffic"
)

const hostile = "<script>alert(1)</script>\x1b"

// storm lasts for a second, and is paused from 300 to 600 ms. Flow n has lost n frames.
func storm(flows int) *traffic.Result {
	const bins = 100
	paused, rate, latency := make([]float64, bins), make([]float64, bins), make([]*float64, bins)
	for bin := range bins {
		if bin >= 30 && bin < 60 {
			paused[bin] = 100
		} else {
			rate[bin], latency[bin] = 20e6, new(25e-6)
		}
	}
	latency[60] = new(0.3)
	r := &traffic.Result{
		Name: "storm " + hostile, Device: "leaf", WindowSeconds: 1, Origin: reference.Origin{Simulated: true, Seed: new(uint64(7))}, Warnings: []string{"mind " + hostile},
		Ports: []traffic.Port{{Name: "a", Interface: "eth1"}, {Name: "b", Interface: "eth2", Host: hostile}},
		Links: []report.Link{{Name: "b", Direction: report.Sent, Priorities: []report.PriorityRow{
			{Priority: 3, Row: report.Row{XOFFFrames: 1200, PausedSeconds: 0.3, Unknown: []string{"lapses"}}},
		}}},
		Expectations: []traffic.Expectation{
			{Flow: "f0", Key: "lost_frames", Max: new(0.0), Measured: 0.0, Result: report.Pass},
			{Flow: "f1", Key: "lost_frames", Max: new(0.0), Measured: 1.0, Result: report.Fail},
			{Flow: hostile, Key: "tx_frames", Min: new(9.0), Measured: 5.0, Result: report.Inconclusive, Reason: "this host was late"},
		},
		Check:    &report.Check{Result: report.Fail, Reason: "1 passed, 1 failed, 1 inconclusive"},
		Timeline: &traffic.Timeline{StepSeconds: 0.01, Pauses: []traffic.PauseCourse{{Port: "b", Direction: report.Sent, Priority: new(3), PausedPercent: paused}}},
	}
	for n := range flows {
		r.Flows = append(r.Flows, traffic.Flow{
			Name: fmt.Sprint("f", n), From: "a", To: "b", Priority: 3 + n%2, TxFrames: 5000, RxFrames: uint64(5000 - n), LostFrames: uint64(n), TxBPS: 14e6, RxBPS: 13e6,
			LatencyMinSeconds: new(20e-6), LatencyP50Seconds: new(25e-6), LatencyP99Seconds: new(0.29), LatencyMaxSeconds: new(0.3),
		})
		if n < 64 {
			r.Timeline.Flows = append(r.Timeline.Flows, traffic.FlowCourse{TxBPS: rate, RxBPS: rate, LatencyMeanSeconds: latency, LatencyMaxSeconds: latency})
		}
	}
	return r
}

func written(t *testing.T, r *traffic.Result) string {
	t.Helper()
	var page strings.Builder
	if err := Write(&page, r); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func TestThePageReadsWithoutScriptsAndKeepsNamesAsText(t *testing.T) {
	r := storm(2)
	r.Flows[1].Name, r.Flows[1].CEFrames, r.Flows[1].ClockErrorSeconds = hostile, 1234, 80e-6
	page := written(t, r)
	for _, want := range []string{
		"<title>Simulated · ", "with seed 7. No real device", "<h2>fail</h2>", "<td>4,999", "<td>290 ms", "<th>CE marks", "<td>1,234", "±80 µs",
		"this host was late.", "<td>1,200", "<td>unknown",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	if strings.Contains(page, "<script>alert") || strings.Contains(page, "\x1b") || strings.Contains(page, "<th>Misrouted") {
		t.Error("the page has a name as markup, or a column without a count")
	}
	if strings.Index(page, "<b>fail</b>") > strings.Index(page, "<b>pass</b>") {
		t.Error("a pass comes before a failure")
	}
}

func TestARealTestThatNeverBeganHasAPage(t *testing.T) {
	page := written(t, &traffic.Result{Name: "storm", Error: "eth1 is down"})
	if !strings.Contains(page, "did not run to its end") || !strings.Contains(page, "eth1 is down") || strings.Contains(page, "No real device") {
		t.Error(page)
	}
}
