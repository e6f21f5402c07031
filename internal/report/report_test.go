package report_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/flows"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/snapshot"
	"github.com/pfcd/pfcd/ledger"
)

var update = flag.Bool("update", false, "write the files in testdata anew")

func wantFile(t *testing.T, name, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile("testdata/"+name, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile("testdata/" + name)
	if diff := cmp.Diff(string(want), got); err != nil || diff != "" {
		t.Errorf("%s: %v\n%s", name, err, diff)
	}
}

func marshal(t *testing.T, v any) string {
	t.Helper()
	text, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// sinkReport is of one second at 10G. Priority 3 was paused for a quarter of it by
// frames that pfcd saw, and the NIC counted 40 frames that went the other way.
func sinkReport() *report.Report {
	second := frame.At(time.Second)
	port := &snapshot.Port{Name: "eth1", RingDrops: 2}
	for _, pauses := range []*snapshot.Pauses{&port.Sent, &port.Received} {
		pauses.Config.Speed, pauses.Window = 10*frame.Gbps, second
	}
	port.Sent.Source, port.Sent.Clock, port.Received.Source = "frames", snapshot.ClockSoftware, snapshot.SourceNIC
	seen, counted := &port.Sent.Rows[3], &port.Received.Rows[3]
	seen.XOFFFrames, seen.XONFrames, seen.Pauses, seen.Paused = 7, 5, 5, frame.At(250*time.Millisecond)
	seen.DataFrames, seen.DataBytes, seen.InFlightFrames, seen.LateFrames = 100_000, 123_000_000, 9, 1
	counted.Undivided, counted.UndividedFrames = true, 40
	counted.Unknown = ledger.XOFFCount | ledger.XONCount | ledger.PauseCount | ledger.PausedTime | ledger.Stretches | ledger.Reactions

	flow := &flows.Flow{Key: flows.Key{SrcIP: flows.AddressOf(netip.MustParseAddr("10.0.0.1")), DstIP: flows.AddressOf(netip.MustParseAddr("10.0.1.1")), ID: 2, Priority: 3}, Source: frame.MAC{2, 0, 0, 0, 0, 9}}
	flow.Skipped, flow.MissedBefore, flow.CE, seen.CEFrames = 6, 4, 2, 8
	flow.Arrived(1230, 10*time.Microsecond, false)
	flow.Arrived(1230, 30*time.Microsecond, true)

	r := report.FromRun(&snapshot.Run{Command: "sink", Window: second, StartedAt: time.Date(2030, 1, 31, 10, 0, 0, 0, time.FixedZone("", 3600))})
	r.Version, r.Warnings = "test", report.PortWarnings(port)
	r.Links = []report.Link{report.LiveLink(port, report.Sent), report.LiveLink(port, report.Received)}
	r.Interfaces = []report.Interface{report.NewInterface(port)}
	r.Interfaces[0].ReceivedFlows = []report.ReceivedFlow{report.NewReceivedFlow(flow, 0, 1)}
	r.Check = &report.Check{Result: report.Fail, Reason: "6 frames were lost"}
	return r
}

func TestTheDocumentAndTheTextOfAJob(t *testing.T) {
	var document, text strings.Builder
	r := sinkReport()
	for i := range r.Links {
		r.Links[i].Priorities = r.Links[i].Priorities[3:4] // the idle ones would only fill the file
	}
	if err := errors.Join(report.WriteJSON(&document, r), r.WriteText(&text)); err != nil {
		t.Fatal(err)
	}
	wantFile(t, "sink.json", document.String())
	wantFile(t, "sink.txt", text.String())
}

func TestARunThatNeverBeganHasNoTimes(t *testing.T) {
	r := report.FromRun(&snapshot.Run{Command: "send", Err: errors.New("no such port")})
	r.Version = "test"
	const want = `{"schema":1,"command":"send","version":"test","started_at":null,"clock_error_seconds":null,"window_seconds":0,` +
		`"links":null,"warnings":[],"error":"no such port"}`
	if got := marshal(t, r); got != want {
		t.Errorf("got %s", got)
	}
}

func TestEveryFigureOfARowHasItsKeyAndItsPlace(t *testing.T) {
	row := report.Row{
		XOFFFrames: 1, XONFrames: 2, Pauses: 3, PausedSeconds: 4, PausedPercent: 5, MeanPauseSeconds: 6e-9, LongestPauseSeconds: 7,
		InFlightFrames: 8, MaxInFlightFrames: 9, LateFrames: 10, MaxReactionSeconds: 11, P99ReactionSeconds: 12, Lapses: 13, LongestLapseSeconds: 14,
		CEFrames: 20, DataFrames: 15, DataBytes: 1<<64 - 1, DataBPS: 17, DataPercent: 18, DiscardedFrames: new(uint64), Queue: &report.Queue{DroppedFrames: 19},
	}
	const members = `"xoff_frames":1,"xon_frames":2,"pauses":3,"paused_seconds":4,"paused_percent":5,"mean_pause_seconds":6e-9,"longest_pause_seconds":7,` +
		`"in_flight_frames":8,"max_in_flight_frames":9,"late_frames":10,"max_reaction_seconds":11,"p99_reaction_seconds":12,"lapses":13,"longest_lapse_seconds":14,` +
		`"ce_frames":20,"data_frames":15,"data_bytes":18446744073709551615,"data_bps":17,"data_percent":18,"discarded_frames":0,` +
		`"lossless":false,"received_frames":0,"dropped_frames":19,"stall_dropped_frames":0,"lost_frames":null,"reordered_frames":null,"duplicate_frames":null,` +
		`"depth_bytes":0,"peak_depth_bytes":0,"headroom_used_bytes":0}`
	wantLines(t, []string{marshal(t, row), marshal(t, report.PriorityRow{Row: row})}, "{"+members, `{"priority":0,`+members)
}

func TestJustTheUnknownFiguresAreNull(t *testing.T) {
	for unknown, keys := range map[ledger.Figures]string{
		ledger.XOFFCount:  "xoff_frames",
		ledger.XONCount:   "xon_frames",
		ledger.PauseCount: "pauses mean_pause_seconds",
		ledger.PausedTime: "paused_seconds paused_percent mean_pause_seconds",
		ledger.Stretches:  "longest_pause_seconds lapses longest_lapse_seconds",
		ledger.Reactions:  "in_flight_frames max_in_flight_frames late_frames max_reaction_seconds p99_reaction_seconds",
	} {
		var figures ledger.Snapshot
		figures.Rows[frame.Link].Unknown = unknown
		var nulls []string
		for member := range strings.SplitSeq(marshal(t, report.NewLink(&figures, new(frame.Classifier)).LinkPause), ",") {
			if key, isNull := strings.CutSuffix(member, ":null"); isNull {
				nulls = append(nulls, strings.Trim(key, `{"`))
			}
		}
		wantLines(t, nulls, strings.Fields(keys)...)
	}
}

func TestAStoredRowKeepsItsNulls(t *testing.T) {
	var row report.PriorityRow
	if err := json.Unmarshal([]byte(`{"priority":3,"xoff_frames":7,"xon_frames":null,"unknown":["xon_frames"]}`), &row); err != nil {
		t.Fatal(err)
	}
	if got := marshal(t, row); !strings.HasPrefix(got, `{"priority":3,"xoff_frames":7,"xon_frames":null,"pauses":0,`) {
		t.Errorf("got %s", got)
	}
}

func TestAPauseThatMatchesNoDataIsPointedOut(t *testing.T) {
	link := sinkReport().Links[0]
	before := fmt.Sprint(link.Warnings())
	link.Priorities[4].Pauses = 1
	wantLines(t, append(link.Warnings(), before),
		"eth1: paused priority 4 matches no data by PCP; the data is on 3. If that is a surprise, check --classify and --dscp-map.", "[]")
}

func TestASwitchsOwnChatterIsNoReasonToDoubtTheClassification(t *testing.T) {
	for _, c := range []struct {
		frames, size uint64
		warnings     int
	}{{1, 105, 0}, {12, 300, 0}, {3, 1500, 1}, {1000, 64, 1}} {
		link := report.Link{WindowSeconds: 5, Priorities: []report.PriorityRow{
			{Priority: 0, Row: report.Row{DataFrames: c.frames, DataBytes: c.frames * c.size}},
			{Priority: 3, Row: report.Row{Pauses: 1}},
		}}
		if got := link.Warnings(); len(got) != c.warnings {
			t.Errorf("%d frames of %d bytes: got %q", c.frames, c.size, got)
		}
	}
}
