package page

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/analyze"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/ledger"
)

// chartData is the script's input; assets/analysis/data.js describes it. Its
// times are nanoseconds from the start of the window.
type chartData struct {
	Window   float64        `json:"window"`
	Bins     int            `json:"bins"`
	Stations []stationChart `json:"stations,omitempty"`
	Worst    []worstPause   `json:"worst,omitempty"`
}

type stationChart struct {
	Limit         float64 `json:"limit"`
	CompleteUntil float64 `json:"completeUntil"`
	Lanes         []lane  `json:"lanes"`
}

type lane struct {
	Priority  string       `json:"priority"`
	Paused    roundedBins  `json:"paused,omitempty"`
	Rate      roundedBins  `json:"rate,omitempty"`
	InFlight  []uint32     `json:"inFlight,omitempty"`
	Late      []uint32     `json:"late,omitempty"`
	Pauses    []chartPause `json:"pauses"`
	Marks     []chartMark  `json:"marks"`
	Lengths   []bucket     `json:"lengths"`
	Reactions []bucket     `json:"reactions"`
}

type chartPause struct {
	Priority     string  `json:"priority"`
	At           float64 `json:"at"`
	Length       float64 `json:"length"`
	Reaction     float64 `json:"reaction"`
	InFlight     uint64  `json:"inFlight"`
	Late         uint64  `json:"late"`
	EndedBy      string  `json:"endedBy"`
	XOFF         uint64  `json:"xoff"`
	LastInFlight uint64  `json:"last"`
	XON          uint64  `json:"xon"`
}

type worstPause struct {
	// Station is -1 for one without charts.
	Station int        `json:"station"`
	Pause   chartPause `json:"pause"`
}

type chartMark struct {
	At    float64 `json:"at"`
	Frame uint64  `json:"frame"`
	Late  bool    `json:"late,omitempty"`
}

// bucket counts the durations above From, up to To. The first has From 0.
type bucket struct {
	From  float64 `json:"from"`
	To    float64 `json:"to"`
	Count uint64  `json:"count"`
}

// roundedBins keeps four digits: more would not show, and would double the page.
type roundedBins []float32

// MarshalJSON implements [json.Marshaler].
func (r roundedBins) MarshalJSON() ([]byte, error) {
	text := []byte{'['}
	for i, v := range r {
		if i > 0 {
			text = append(text, ',')
		}
		text = strconv.AppendFloat(text, float64(v), 'g', 4, 32)
	}
	return append(text, ']'), nil
}

// nanoseconds keeps picoseconds, the ledger's unit, and drops the noise below.
func nanoseconds(seconds float64) float64 { return math.Round(seconds*1e12) / 1e3 }

func newStationChart(link *report.Link, detail *analyze.Detail) stationChart {
	chart := stationChart{Limit: nanoseconds(link.LimitSeconds), CompleteUntil: nanoseconds(detail.CompleteUntil), Lanes: []lane{}}
	for p, row := range link.Rows() {
		if isActive(p, row) {
			chart.Lanes = append(chart.Lanes, newLane(p, detail))
		}
	}
	return chart
}

func newLane(p frame.Priority, detail *analyze.Detail) lane {
	timer := &detail.Timers[p]
	l := lane{
		Priority: p.String(), Paused: timer.PausedShare, Rate: timer.DataBPS, InFlight: timer.InFlight, Late: timer.Late,
		Pauses: []chartPause{}, Marks: []chartMark{}, Lengths: buckets(&timer.PauseLengths), Reactions: buckets(&timer.Reactions),
	}
	for _, pause := range detail.Pauses {
		if pause.Priority == l.Priority {
			l.Pauses = append(l.Pauses, newChartPause(pause))
		}
	}
	for _, mark := range detail.Marks {
		if mark.Timer == p {
			l.Marks = append(l.Marks, chartMark{nanoseconds(mark.Seconds), mark.Frame, mark.Late})
		}
	}
	// The script bisects both.
	slices.SortStableFunc(l.Pauses, func(a, b chartPause) int { return cmp.Compare(a.At, b.At) })
	slices.SortStableFunc(l.Marks, func(a, b chartMark) int { return cmp.Compare(a.At, b.At) })
	return l
}

func newChartPause(p analyze.Pause) chartPause {
	return chartPause{
		Priority: p.Priority, At: nanoseconds(p.BeginSeconds), Length: nanoseconds(p.Seconds), Reaction: nanoseconds(p.ReactionSeconds),
		InFlight: p.InFlightFrames, Late: p.LateFrames, EndedBy: p.EndedBy,
		XOFF: p.XOFFFrame, LastInFlight: p.LastInFlightFrame, XON: p.XONFrame,
	}
}

// buckets returns the buckets that are not empty, cut where the histogram is exact.
func buckets(h *ledger.Histogram) []bucket {
	filled, from, seen := []bucket{}, 0.0, uint64(0)
	add := func(to float64, upTo uint64) {
		if upTo > seen {
			filled = append(filled, bucket{from, to, upTo - seen})
		}
		from, seen = to, upTo
	}
	for bound := range ledger.Bounds() {
		add(nanoseconds(bound.Seconds()), h.CountUpTo(bound))
	}
	add(nanoseconds(h.Max.Seconds()), h.Count)
	return filled
}
