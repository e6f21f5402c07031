//go:build long

package e2e

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pfcd/pfcd/internal/host/lab/labtest"
	"github.com/pfcd/pfcd/internal/report"
)

// A small buffer and a quick watchdog keep a discovery short.
const smallSwitch = "--buffer 60000 --xoff 30000 --xon 20000 --watchdog 200ms --watchdog-restore 100ms"

var smallSwitchTruths = map[string]float64{
	"xoff_bytes": 30000, "xon_bytes": 20000, "headroom_bytes": 30000, "cell_bytes": 1, "cell_overhead_bytes": 0, "leak_frames": 0,
	"watchdog_detect_seconds": 0.2, "watchdog_restore_seconds": 0.1,
}

func (r *rig) discovery(flags string) *process {
	return command(r.T, "discover --ports %s --speed 100M --json %s", strings.Join(r.ours[:], ","), flags)
}

// discover returns during a hold of the step that has the given words in its title.
func (r *rig) discover(step, flags string) *process {
	p := r.discovery(flags).launch().awaitLog(step)
	for deadline := time.Now().Add(hangLimit); !r.taps[1].holding() && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	return p
}

// judgeDiscovery allows any figure to be missing, and none to be untrue.
func (r *rig) judgeDiscovery(p *process, statuses ...int) {
	r.Helper()
	if status := p.finish(); !slices.Contains(statuses, status) {
		r.Errorf("status %d, want one of %v", status, statuses)
	}
	r.awaitXON()
	d := decode[discovery](r.T, p.stdout.String())
	r.Logf("%s%d figures; not found: %v", &p.stderr, len(d.Measurements), d.NotFound)
	for _, m := range d.Measurements {
		if truth, has := smallSwitchTruths[m.ID]; !has || truth < m.Low || truth > m.High {
			r.Errorf("%s is %v, found %v to %v", m.ID, truth, m.Low, m.High)
		}
	}
	if (d.Lossless != nil || d.Check.Result == report.Pass) && !slices.Equal(d.Lossless, []int{3}) {
		r.Errorf("the lossless priorities are %v", d.Lossless)
	}
	if strings.Contains(p.stdout.String(), "none acted within") {
		r.Error("the watchdog is denied")
	}
}

// stallIn stalls a step, and interrupts the discovery once a later step has begun.
func stallIn(step string) func(*rig) {
	return func(r *rig) {
		p := r.discover(step, "")
		r.stall(p.Process)
		steps := strings.Count(p.stderr.String(), "\n")
		labtest.Eventually(r, "the next step", func() bool { return strings.Count(p.stderr.String(), "\n") > steps })
		r.judgeDiscovery(p.signal(os.Interrupt), 0, 4)
	}
}

func TestLongOutagesOfADiscovery(t *testing.T) {
	t.Parallel()
	const watchdog, xoff = "the watchdog", "XOFF"
	together(t, onRig(smallSwitch, map[string]func(*rig){
		"controller killed": func(r *rig) {
			folder := r.TempDir()
			if p := r.discover(watchdog, "--html "+folder+"/r.html").signal(unix.SIGKILL).exit(-1); p.stdout.String() != "" {
				r.Errorf("there is a result: %s", &p.stdout)
			}
			r.wantFiles(folder)
		},
		"controller terminated":             func(r *rig) { r.judgeDiscovery(r.discover(watchdog, "").signal(unix.SIGTERM), 4) },
		"controller stalls in the watchdog": stallIn(watchdog),
		"controller stalls in a threshold":  stallIn(xoff),
		"disk fills": func(r *rig) {
			folder, fill := r.fullDisk()
			p := r.discover(watchdog, "--html "+folder+"/r.html")
			fill()
			r.judgeDiscovery(p.signal(os.Interrupt), 1)
			wantText(r.T, &p.stderr, "r.html: no space left")
			r.wantFiles(folder, "ballast")
		},
		"disk stalls": func(r *rig) {
			p := r.discovery("--log-level debug")
			_, full := cloggedPipe(r.T)
			p.Stdout, p.Stderr = full, full
			p.launch()
			r.awaitHold()
			p.signal(unix.SIGTERM).endsWith(1)
			r.awaitXON()
		},
		"sending link is cut": func(r *rig) {
			p := r.discover(watchdog, "")
			r.plug(0, false)
			r.judgeDiscovery(p, 1)
			wantText(r.T, &p.stderr, r.ours[0]+" has no carrier")
		},
		"held link is cut": func(r *rig) {
			p := r.discover(watchdog, "")
			r.plug(1, false)
			r.forget()
			r.judgeDiscovery(p, 1)
			wantText(r.T, &p.stderr, r.ours[1]+" has no carrier")
		},
	}))
}
