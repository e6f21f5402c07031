package traffic

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/text/value"
)

// shownPasses is how many expectations are listed before only those that did not pass are.
const shownPasses = 40

// column is one of the table of flows. One that is rare shows only if some flow has a count in it.
type column struct {
	heading string
	cell    func(*Flow) any
	rare    bool
}

func (r *Result) columns() []column {
	lost := "LOST"
	if r.Running {
		lost = "MISSING"
	}
	return []column{
		{"FLOW", func(f *Flow) any { return f.Name }, false},
		{"PATH", func(f *Flow) any { return f.From + ">" + f.To }, false},
		{"PRIO", func(f *Flow) any { return f.Priority }, false},
		{"TX", func(f *Flow) any { return f.Cell("tx_frames", f.TxFrames) }, false},
		{"RX", func(f *Flow) any { return f.Cell("rx_frames", f.RxFrames) }, false},
		{lost, func(f *Flow) any { return f.Cell("lost_frames", f.LostFrames) }, false},
		{"LOSS", (*Flow).loss, false},
		{"TX RATE", func(f *Flow) any { return f.Cell("tx_bps", value.FormatRate(f.TxBPS)) }, false},
		{"RX RATE", func(f *Flow) any { return f.Cell("rx_bps", value.FormatRate(f.RxBPS)) }, false},
		{"LATENCY P50", func(f *Flow) any { return FormatLatency(f.LatencyP50Seconds) }, false},
		{"P99", func(f *Flow) any { return FormatLatency(f.LatencyP99Seconds) }, false},
		{"MAX", func(f *Flow) any { return FormatLatency(f.LatencyMaxSeconds) }, false},
		{"CLOCKS", (*Flow).clockError, true},
		{"CE", func(f *Flow) any { return f.CEFrames }, true},
		{"MISROUTED", func(f *Flow) any { return f.MisroutedFrames }, true},
		{"REORDERED", func(f *Flow) any { return f.ReorderedFrames }, true},
		{"DUPLICATE", func(f *Flow) any { return f.DuplicateFrames }, true},
		{"HOST DROPPED", func(f *Flow) any { return f.HostDroppedFrames }, true},
		{"NOT OFFERED", func(f *Flow) any { return f.NotOfferedFrames }, true},
	}
}

func (f *Flow) loss() any {
	return f.Cell("loss_percent", strings.Replace(value.FormatPercent(f.LossPercent), ".000", "", 1))
}

func (f *Flow) clockError() any {
	if f.ClockErrorSeconds == 0 {
		return uint64(0)
	}
	return "±" + FormatLatency(&f.ClockErrorSeconds)
}

// FormatLatency writes three digits of a latency, or a dash for none.
func FormatLatency(seconds *float64) string {
	if seconds == nil {
		return "-"
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(*seconds, 'g', 3, 64), 64)
	return value.FormatSeconds(rounded)
}

func (r *Result) flowTable(flows []Flow) *report.Table {
	columns := slices.DeleteFunc(r.columns(), func(c column) bool {
		return c.rare && !slices.ContainsFunc(flows, func(f Flow) bool { return c.cell(&f) != uint64(0) })
	})
	table, cells := &report.Table{Left: 2}, make([]any, len(columns))
	for i, c := range columns {
		cells[i] = c.heading
	}
	table.Add(cells...)
	for n := range flows {
		for i, c := range columns {
			cells[i] = c.cell(&flows[n])
		}
		table.Add(cells...)
	}
	return table
}

func (r *Result) pauseTable() *report.Table {
	table := &report.Table{Left: 3}
	table.Add("PORT", "PAUSES", "PRIO", "PAUSED", "LONGEST", "LAPSES", "XOFF", "XON")
	for i := range r.Links {
		link := &r.Links[i]
		for timer, row := range link.Rows() {
			if row.XOFFFrames+row.XONFrames == 0 && row.PausedSeconds == 0 && (row.PauseFrames == nil || *row.PauseFrames == 0) {
				continue
			}
			cells := []any{link.Name, report.DirectionWords[string(link.Direction)], timer}
			for _, key := range []string{"paused_seconds", "longest_pause_seconds", "lapses", "xoff_frames", "xon_frames"} {
				cells = append(cells, formatFigure(key, rowFigure(row, key)))
			}
			table.Add(cells...)
		}
	}
	return table
}

// rowFigure is nil for a key that the port's NIC cannot tell.
func rowFigure(row *report.Row, key string) any {
	if slices.Contains(row.Unknown, key) {
		return nil
	}
	return rowKeys.figure(row, key)
}

// Live returns the view of a test that runs. Its rates are those since the previous result.
func (r *Result) Live(previous *Result) []string {
	flows, seconds := slices.Clone(r.Flows), r.WindowSeconds-previous.WindowSeconds
	for i := range previous.Flows {
		f, before := &flows[i], &previous.Flows[i]
		f.TxBPS = report.WireRate(f.TxFrames-min(before.TxFrames, f.TxFrames), f.TxBytes-min(before.TxBytes, f.TxBytes), seconds)
		f.RxBPS = report.WireRate(f.RxFrames-min(before.RxFrames, f.RxFrames), f.RxBytes-min(before.RxBytes, f.RxBytes), seconds)
	}
	var t report.Text
	t.Printf("The test has run for %.1f s through %s. Ctrl-C ends it.", r.WindowSeconds, value.Printable(r.Device))
	t.Table(r.flowTable(flows))
	t.Gap()
	t.Table(r.pauseTable())
	return t.Lines()
}

// WriteText writes the result for people.
func (r *Result) WriteText(w io.Writer) error {
	var t report.Text
	r.AddText(&t)
	return t.Write(w)
}

// AddText adds what WriteText writes.
func (r *Result) AddText(t *report.Text) {
	t.Wrap("Test:", fmt.Sprintf("%s, for %s through %s", r.Name, value.FormatSeconds(r.WindowSeconds), r.Device))
	if r.Bench.AddText(t); r.Fault != "" {
		t.Printf("Fault: %s", r.Fault)
	}
	r.addHosts(t)
	for _, table := range []*report.Table{r.flowTable(r.Flows), r.pauseTable(), r.expectationTable()} {
		t.Gap()
		t.Table(table)
	}
	t.Gap()
	r.addReasons(t)
	(&report.Report{Check: r.Check, Warnings: r.Warnings}).WriteEnding(t)
	if r.Check == nil && !r.Running {
		t.Wrap("Check:", `none, because the file has no "expect".`)
	}
}

// addReasons explains the first few expectations that did not pass, failures first.
func (r *Result) addReasons(t *report.Text) {
	const shown = 10
	n := 0
	for _, result := range []string{report.Fail, report.Inconclusive} {
		for i := range r.Expectations {
			if e := &r.Expectations[i]; e.Result == result {
				if n++; n <= shown {
					t.Wrap(fmt.Sprintf("Line %d:", e.Line), e.Subject()+": "+e.Reason+".")
				}
			}
		}
	}
	if n > shown {
		t.Printf("--json and --junit give the reasons for the other %d.", n-shown)
	}
}

func (r *Result) expectationTable() *report.Table {
	table := &report.Table{Left: 5}
	table.Add("EXPECT", "KEY", "EXPECTED", "MEASURED", "RESULT")
	for i := range r.Expectations {
		switch e := &r.Expectations[i]; {
		case e.Result != report.Pass:
			table.Add(e.Subject(), e.Key, e.Expected(), e.Figure(), strings.ToUpper(e.Result))
		case len(r.Expectations) <= shownPasses:
			table.Add(e.Subject(), e.Key, e.Expected(), e.Figure(), e.Result)
		}
	}
	return table
}

// WriteJUnit writes a case for each expectation, and one for the run if there is none or the run went wrong.
func (r *Result) WriteJUnit(w io.Writer) error {
	document := report.NewJUnit(r.Name + " through " + r.Device)
	document.Describe(r.Bench)
	for i := range r.Expectations {
		e := &r.Expectations[i]
		c := report.JUnitCase{Name: fmt.Sprintf("%s: %s: %s", e.Subject(), e.Key, e.Expected()), Output: e.finding()}
		c.Judge(e.Result, e.Reason)
		document.Add(r.Name, c)
	}
	if r.Error != "" || len(r.Expectations) == 0 {
		c := report.JUnitCase{Name: "run", Seconds: r.Seconds}
		if r.Error != "" {
			c.Error = &report.JUnitMessage{Message: r.Error}
		} else {
			c.Skipped = &report.JUnitMessage{Message: "the test ran, and its file expects nothing"}
		}
		document.Add(r.Name, c)
	}
	return document.Write(w)
}
