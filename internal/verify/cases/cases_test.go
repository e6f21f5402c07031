package cases

import (
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/bridge"
	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/lab/labtest"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/verify"
)

func TestMain(m *testing.M) {
	labtest.Enter()
	os.Exit(m.Run())
}

func TestEveryCaseHasAFaultAndEveryFaultACase(t *testing.T) {
	caught := map[bridge.Fault]bool{}
	for _, c := range all {
		if len(c.CaughtFaults) == 0 || c.Stimulus == "" || c.Expected == "" || !slices.Contains(Suites, suiteOf(c)) {
			t.Errorf("%s lacks a fault, a description or a suite", c.Name)
		}
		for _, fault := range c.CaughtFaults {
			caught[fault] = true
		}
	}
	for i, name := range bridge.FaultNames()[1:] {
		if !caught[bridge.Fault(i+1)] {
			t.Errorf("no case catches %s", name)
		}
	}
}

// A busy host may leave a case inconclusive, but never with the wrong verdict.
// make bench runs every pair of case and fault, and allows no doubt.
func TestTheTableOfFaults(t *testing.T) {
	labtest.Names(t)
	// Under the race detector, two cores could not fill a link.
	pfcd := filepath.Join(t.TempDir(), "pfcd")
	labtest.Tool(t, "", "go", "build", "-o", pfcd, "../../../cmd/pfcd")
	byFault := map[bridge.Fault][]string{bridge.NoFault: nil}
	for _, c := range all {
		byFault[c.CaughtFaults[0]] = append(byFault[c.CaughtFaults[0]], c.Name)
	}
	decided := 0
	for fault, names := range byFault {
		want := map[bool]string{true: report.Pass, false: report.Fail}[fault == bridge.NoFault]
		output, _ := exec.CommandContext(t.Context(), pfcd, append([]string{"verify", "--lab", "--json", "--captures", t.TempDir(), "--fault", fault.String()}, names...)...).Output()
		var r verify.Result
		labtest.Must(t, json.Unmarshal(output, &r))
		for _, o := range r.Cases {
			switch o.Result {
			case want:
				decided++
			case report.Inconclusive:
				t.Logf("%s with the fault %s is inconclusive: %s", o.Name, fault, o.Reason)
			default:
				t.Errorf("%s with the fault %s: %s, want %s: %s %+v", o.Name, fault, o.Result, want, o.Reason, o.Measured)
			}
		}
	}
	if decided < len(all)/2 {
		t.Errorf("only %d of %d runs came to a verdict", decided, 2*len(all))
	}
}

func TestOnlyWhatThisHostCannotExplainIsSurelyOff(t *testing.T) {
	spans := verify.Span{To: time.Second}.Slices(100 * ms)
	eightPoints := func(verify.Span) float64 { return 8 }
	for stalled, want := range map[time.Duration]bool{70 * ms: true, 90 * ms: false} {
		if got := surelyBeyond(&verify.Trace{Stalls: engine.Stalls{Longest: ms, Total: stalled}}, spans, eightPoints); got != want {
			t.Errorf("8 %% of a second off, after stalls of %s: %t", stalled, got)
		}
	}
}

func TestFairParts(t *testing.T) {
	d := verify.LabDevice()
	for _, c := range []struct{ offered, want map[frame.Priority]float64 }{
		{map[frame.Priority]float64{0: 100, 3: 100}, map[frame.Priority]float64{0: 40, 3: 60}},
		{map[frame.Priority]float64{0: 100, 3: 100, 6: 10}, map[frame.Priority]float64{0: 36, 3: 54, 6: 10}},
		{map[frame.Priority]float64{0: 35, 3: 35, 6: 100, 7: 30}, map[frame.Priority]float64{0: 14, 3: 21, 6: 35, 7: 30}},
	} {
		var flows []verify.Flow
		for p, percent := range c.offered {
			flows = append(flows, verify.Flow{Priority: p, Share: percent / 100})
		}
		for p, got := range fairParts(d, flows) {
			if math.Abs(got-c.want[p]) > 1e-9 {
				t.Errorf("of %v, priority %s gets %g", c.offered, p, got)
			}
		}
	}
}
