//go:build long

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pfcd/pfcd/internal/host/lab/labtest"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/suite/traffic"
)

// The switch meets every expectation, so none may ever fail. The test has no end, so that an outage
// falls into it however slow this host is, and Ctrl-C casts no doubt of its own.
const outageTest = `speed: 100M
pfc: 3
duration: forever
ports: {a: %s, b: %s}
flows:
  - {name: storage, from: a, to: b, priority: 3, rate: 100pps, size: 1000}
  - {name: victim, from: a, to: b, priority: 0, rate: 100pps, size: 1000}
  - {name: back, from: b, to: a, priority: 0, rate: 100pps, size: 1000}
pauses: {port: b, priority: 3, hold: true}
expect:
  - {flow: all, lost_frames: 0, duplicate_frames: 0, misrouted_frames: 0}
  - {flow: [victim, back], rx_bps: {min: 700k}}
  - {flow: storage, latency_max_seconds: {min: 200ms}}
  - {port: a, direction: rx, priority: 3, xoff_frames: {min: 1}}
  - {port: b, direction: tx, priority: 3, xon_frames: 1}
`

const (
	// hiccup is long enough for a hold to lapse, and too short for a host to be given up.
	hiccup = time.Second
	// roomy is a switch that loses nothing, however late the tester obeys it.
	roomy = "--buffer 2MB --xoff 20000"
)

func (r *rig) file() string {
	held := r.ours[1]
	if r.far != nil {
		held = fmt.Sprintf("{interface: %s, host: server2}", held)
	}
	return fmt.Sprintf(outageTest, r.ours[0], held)
}

// runOn returns when the victim flow has sent for half a second more, or the test has ended.
func (r *rig) runOn(p *process) *process {
	r.Helper()
	const victim = 1
	enough := r.taps[0].frames(victim) + 50
	labtest.Eventually(r, "more frames", func() bool { return r.taps[0].frames(victim) >= enough || p.stdout.String() != "" })
	return p
}

// test returns once the test has held its port for a while.
func (r *rig) test(flags string) (p *process) {
	if r.far != nil {
		p = r.far.test("--json "+flags, "%s", r.file())
	} else {
		p = start(r.T, "test %s --json %s", writeFile(r.T, "test.yaml", r.file()), flags)
	}
	r.awaitHold()
	return r.runOn(p)
}

// end lets a test go on after an outage, and then judges it.
func (r *rig) end(p *process) *traffic.Result {
	r.Helper()
	return r.judge(r.runOn(p).signal(os.Interrupt))
}

// endLater is for an outage after which no frame may pass.
func (r *rig) endLater(p *process) *traffic.Result {
	r.Helper()
	time.Sleep(hiccup)
	return r.judge(p.signal(os.Interrupt))
}

func (r *rig) linkChanged(cable int) string { return "the link changed on " + r.ours[cable] }

// finish waits for a process that is to end by itself, and returns its status.
func (p *process) finish() int {
	defer time.AfterFunc(hangLimit, func() { _ = p.Process.Kill() }).Stop()
	_ = p.Wait()
	return p.ProcessState.ExitCode()
}

// judge checks the result of "pfcd test" and its status.
func (r *rig) judge(p *process) *traffic.Result {
	r.Helper()
	status := p.finish()
	r.Logf("status %d: %s", status, &p.stderr)
	result := decode[traffic.Result](r.T, p.stdout.String())
	want := map[string]int{report.Pass: 0, report.Inconclusive: 4}[result.Check.Result]
	if result.Error != "" {
		want = 1
	}
	if status != want {
		r.Errorf("status %d, want %d", status, want)
	}
	return r.compare(result)
}

// compare holds a result against the taps.
func (r *rig) compare(result *traffic.Result) *traffic.Result {
	r.Helper()
	r.awaitXON()
	r.Logf("%+v\nerror: %s\nwarnings: %q", result.Check, result.Error, result.Warnings)
	for _, e := range result.Expectations {
		if e.Result == report.Fail {
			r.Errorf("the switch is blamed: %s%s: %s", e.Flow, e.Port, e.Reason)
		}
	}
	for _, m := range result.Measurements {
		if m.ID == "lost_frames" && m.Low > 0 {
			r.Errorf("the switch is blamed: %+v", m)
		}
	}
	for i, f := range result.Flows {
		from := strings.Index("ab", f.From)
		entered, left := r.taps[from].frames(i), r.taps[1-from].frames(i)
		r.Logf("%s: the taps have %d and %d frames; tx %d, rx %d, lost %d", f.Name, entered, left, f.TxFrames, f.RxFrames, f.LostFrames)
		if f.RxFrames > left || result.Check.Result == report.Pass && (f.TxFrames != entered || f.RxFrames != left) {
			r.Errorf("%s: the counts are not those of the taps", f.Name)
		}
		if strings.Contains(result.Error, "lost in mid-test") && f.Knows("lost_frames") {
			r.Errorf("%s has a loss, though one of its hosts has gone", f.Name)
		}
	}
	return result
}

// wantDoubt is for an outage that has spoilt the test for certain.
func (r *rig) wantDoubt(result *traffic.Result, causes ...string) {
	r.Helper()
	if result.Check.Result != report.Inconclusive {
		r.Errorf("the check is %+v", result.Check)
	}
	wantText(r.T, stringer(fmt.Sprint(result.Error, result.Warnings, result.Expectations)), causes...)
}

// wantWhole is for an outage that must not touch the test. A busy host may still leave it inconclusive.
func (r *rig) wantWhole(result *traffic.Result) {
	r.Helper()
	quanta := r.taps[1].stormPauses()
	if result.Error != "" || slices.Index(quanta, 0) != len(quanta)-1 {
		r.Errorf("the pauses were %v, and the error %q", quanta, result.Error)
	}
}

// wantFiles checks that a folder holds nothing else, such as half of a report.
func (r *rig) wantFiles(folder string, names ...string) {
	r.Helper()
	entries, err := os.ReadDir(folder)
	labtest.Must(r, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if fmt.Sprint(got) != fmt.Sprint(names) {
		r.Errorf("the folder has %q, want %q", got, names)
	}
}

func onRig(switchFlags string, outages map[string]func(*rig)) map[string]func(*testing.T) {
	tests := map[string]func(*testing.T){}
	for name, outage := range outages {
		tests[name] = func(t *testing.T) { outage(newRig(t, nil, switchFlags)) }
	}
	return tests
}

// forget is for a hold that no XON can end, since its process or its link has gone.
func (r *rig) forget() {
	w := r.taps[1]
	w.flush()
	w.mu.Lock()
	defer w.mu.Unlock()
	clear(w.pauses[:])
}
