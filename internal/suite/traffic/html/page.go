// Package html writes the result of a traffic test as a page.
package html

import (
	"embed"
	"html/template"
	"io"
	"slices"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/page"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/suite/traffic"
)

// So many expectations are in sight. The rest are folded away.
const shownExpectations = 20

//go:embed assets
var assets embed.FS

// Write writes the page of a test that has ended.
func Write(w io.Writer, r *traffic.Result) error {
	b := &body{Result: r, Total: addUp(r.Flows), Pauses: pauseRows(r.Links), Charted: r.Timeline != nil && r.Timeline.StepSeconds > 0}
	b.Shown, b.Folded = sortExpectations(r.Expectations)
	formats := template.FuncMap{"latency": traffic.FormatLatency, "pointer": func(v float64) *float64 { return &v }}
	return page.Kind{Files: assets, Formats: formats}.Write(w, b, newCharts(r))
}

type body struct {
	*traffic.Result
	// Total has the sums of the counts, and the highest p99 latency and clock error.
	Total         traffic.Flow
	Shown, Folded []*traffic.Expectation
	Pauses        []pauseRow
	Charted       bool
}

func addUp(flows []traffic.Flow) (t traffic.Flow) {
	for i := range flows {
		f := &flows[i]
		t.Unknown = append(t.Unknown, f.Unknown...)
		t.TxFrames += f.TxFrames
		t.RxFrames += f.RxFrames
		t.LostFrames += f.LostFrames
		t.CEFrames += f.CEFrames
		t.MisroutedFrames += f.MisroutedFrames
		t.ReorderedFrames += f.ReorderedFrames
		t.DuplicateFrames += f.DuplicateFrames
		t.HostDroppedFrames += f.HostDroppedFrames
		t.NotOfferedFrames += f.NotOfferedFrames
		t.ClockErrorSeconds = max(t.ClockErrorSeconds, f.ClockErrorSeconds)
		if p99 := f.LatencyP99Seconds; p99 != nil && (t.LatencyP99Seconds == nil || *p99 > *t.LatencyP99Seconds) {
			t.LatencyP99Seconds = p99
		}
	}
	return t
}

// sortExpectations puts the failures first, and the passes last.
func sortExpectations(all []traffic.Expectation) (shown, folded []*traffic.Expectation) {
	for _, result := range []string{report.Fail, report.Inconclusive, report.Pass} {
		for i := range all {
			switch e := &all[i]; {
			case e.Result != result:
			case len(shown) < shownExpectations:
				shown = append(shown, e)
			default:
				folded = append(folded, e)
			}
		}
	}
	return shown, folded
}

type pauseRow struct {
	*report.Row
	Port  string
	Sent  bool
	Timer frame.Priority
}

// Knows reports whether the port's NIC can tell the figure with that key.
func (r pauseRow) Knows(key string) bool { return !slices.Contains(r.Unknown, key) }

func pauseRows(links []report.Link) (rows []pauseRow) {
	for i := range links {
		for timer, row := range links[i].Rows() {
			if row.Addressed() {
				rows = append(rows, pauseRow{row, links[i].Name, links[i].Direction == report.Sent, timer})
			}
		}
	}
	return rows
}
