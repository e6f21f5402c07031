//go:build long

package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/pfcd/pfcd/internal/host/lab"
	"github.com/pfcd/pfcd/internal/host/lab/labtest"
	"github.com/pfcd/pfcd/internal/suite/traffic"
)

func cutSendingLink(r *rig) {
	p := r.test("")
	r.plug(0, false)
	r.wantDoubt(r.endLater(p), r.linkChanged(0))
}

func cutHeldLink(r *rig) {
	p := r.test("")
	r.plug(1, false)
	r.forget()
	r.wantDoubt(r.endLater(p), r.linkChanged(1))
}

func TestLongOutagesOfATestOnOneHost(t *testing.T) {
	t.Parallel()
	together(t, onRig(roomy, map[string]func(*rig){
		"none": func(r *rig) { r.wantWhole(r.end(r.test(""))) },
		"controller killed": func(r *rig) {
			folder := r.TempDir()
			r.test("--junit " + folder + "/r.xml").signal(unix.SIGKILL).exit(-1)
			r.wantFiles(folder)
		},
		"controller stalls": func(r *rig) {
			p := r.test("")
			r.stall(p.Process)
			r.wantDoubt(r.end(p), "lapse")
		},
		"controller stalls and is terminated": func(r *rig) {
			p := r.test("").signal(unix.SIGSTOP).signal(unix.SIGTERM)
			r.stall(p.Process)
			r.wantDoubt(r.judge(p), "lapse")
		},
		"disk fills": func(r *rig) {
			folder, fill := r.fullDisk()
			p := r.test(fmt.Sprintf("--junit %s/r.xml --html %[1]s/r.html", folder))
			fill()
			wantText(r.T, &p.signal(os.Interrupt).endsWith(1).stderr, "r.xml: no space left", "r.html: no space left")
			r.wantWhole(r.compare(decode[traffic.Result](r.T, p.stdout.String())))
			r.wantFiles(folder, "ballast")
		},
		"disk stalls": func(r *rig) {
			p := command(r.T, "test %s --log-level debug --html /dev/stdout", writeFile(r.T, "test.yaml", r.file()))
			_, full := cloggedPipe(r.T)
			p.Stdout, p.Stderr = full, full
			p.launch()
			r.awaitHold()
			r.runOn(p).signal(unix.SIGTERM).endsWith(1)
			r.awaitXON()
		},
		"held link is cut":    cutHeldLink,
		"sending link is cut": cutSendingLink,
		"sending link is removed": func(r *rig) {
			p := r.test("")
			labtest.Must(r, lab.Delete(r.ours[0]))
			r.wantDoubt(r.endLater(p), r.ours[0])
		},
	}))
}

// farEnd returns the process that the far host's sshd has started for the test.
func (r *rig) farEnd() *os.Process {
	id, err := strconv.Atoi(strings.TrimSpace(fileText(r.T, r.far.path("pid"))))
	labtest.Must(r, err)
	p, err := os.FindProcess(id)
	labtest.Must(r, err)
	r.Cleanup(func() { _ = p.Kill() })
	return p
}

func (r *rig) farService() *service {
	s := newService(r.T, "")
	labtest.Must(r, os.Symlink(s.control, r.far.path("control.sock")))
	labtest.Must(r, r.far.Do(s.Start))
	s.awaitLog("ready")
	return s
}

func TestLongOutagesOfATestOnTwoHosts(t *testing.T) {
	t.Parallel()
	const lost = "server2: lost in mid-test"
	tests := map[string]func(*testing.T){}
	for name, outage := range map[string]func(*rig){
		"controller killed": func(r *rig) {
			r.test("").signal(unix.SIGKILL).exit(-1)
			r.awaitXON()
		},
		"controller falls silent": func(r *rig) {
			p := r.test("").signal(unix.SIGSTOP)
			r.awaitXON()
			r.wantDoubt(r.judge(p.signal(unix.SIGCONT)), lost)
		},
		"far host killed": func(r *rig) {
			p := r.test("")
			labtest.Must(r, r.farEnd().Kill())
			p.finish()
			r.forget()
			r.wantDoubt(r.judge(p), lost)
		},
		"far host stalls": func(r *rig) {
			p := r.test("")
			r.stall(r.farEnd())
			r.wantDoubt(r.end(p), "server2")
		},
		"far host falls silent": func(r *rig) {
			p, far := r.test(""), r.farEnd()
			labtest.Must(r, far.Signal(unix.SIGSTOP))
			p.finish()
			labtest.Must(r, far.Signal(unix.SIGCONT))
			r.wantDoubt(r.judge(p), lost)
		},
		"far service killed": func(r *rig) {
			s, p := r.farService(), r.test("")
			s.signal(unix.SIGKILL).exit(-1)
			r.forget()
			r.wantDoubt(r.judge(p), lost)
		},
		"far service falls silent": func(r *rig) {
			s, p := r.farService(), r.test("")
			s.signal(unix.SIGSTOP)
			p.finish()
			s.signal(unix.SIGCONT)
			r.wantDoubt(r.judge(p), lost)
		},
		"near link is cut": cutSendingLink,
		"far link is cut":  cutHeldLink,
	} {
		tests[name] = func(t *testing.T) { outage(newRig(t, newFarHost(t), roomy)) }
	}
	together(t, tests)
}
