//go:build long

package e2e

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pfcd/pfcd/internal/host/lab/labtest"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/suite/traffic"
)

func (r *rig) service(portKeys string) *service {
	return startService(r.T, "ports: [{interface: [%s, %s], speed: 100M%s}]", r.ours[0], r.ours[1], portKeys)
}

// serve has a service run the test, and returns the ctl that waits for the result.
func (r *rig) serve(s *service) *process {
	ctl := start(r.T, "ctl --control %s start test %s --name load --wait --json", s.control, writeFile(r.T, "test.yaml", r.file()))
	r.awaitHold()
	return r.runOn(ctl)
}

// endJob lets the job go on after an outage, and then judges it.
func (r *rig) endJob(s *service, ctl *process) *traffic.Result {
	r.Helper()
	return r.stopJob(s, r.runOn(ctl))
}

func (r *rig) stopJob(s *service, ctl *process) *traffic.Result {
	r.Helper()
	start(r.T, "ctl --control %s stop load", s.control).finish()
	return r.judgeJob(ctl)
}

func (r *rig) judgeJob(ctl *process) *traffic.Result {
	r.Helper()
	status := ctl.finish()
	r.Logf("status %d: %s", status, &ctl.stderr)
	result := decode[struct{ Report *traffic.Result }](r.T, ctl.stdout.String()).Report
	if (status == 0) != (result.Check.Result == report.Pass) {
		r.Errorf("status %d for %+v", status, result.Check)
	}
	return r.compare(result)
}

// stuckPage asks for the live page's data until the service can send no more, and reads none of it.
func (r *rig) stuckPage(s *service) net.Conn {
	conn, err := new(net.Dialer).DialContext(r.Context(), "tcp", s.metrics)
	labtest.Must(r, err)
	r.Cleanup(func() { _ = conn.Close() })
	var requests strings.Builder
	for _, path := range []string{"/", "/live/state", "/live/history"} {
		fmt.Fprintf(&requests, "GET %s HTTP/1.1\r\nHost: %s\r\n\r\n", path, s.metrics)
	}
	_, err = conn.Write([]byte(strings.Repeat(requests.String(), 100)))
	labtest.Must(r, err)
	return conn
}

func TestLongOutagesOfATestInTheService(t *testing.T) {
	t.Parallel()
	together(t, onRig(roomy, map[string]func(*rig){
		"service killed": func(r *rig) {
			s := r.service("")
			ctl := r.serve(s)
			s.signal(unix.SIGKILL).exit(-1)
			if wantText(r.T, &ctl.endsWith(1).stderr, "no answer from the service"); ctl.stdout.String() != "" {
				r.Errorf("ctl has a result: %s", &ctl.stdout)
			}
		},
		"service terminated": func(r *rig) {
			s := r.service("")
			ctl := r.serve(s)
			s.signal(unix.SIGTERM).endsWith(0)
			r.wantWhole(r.judgeJob(ctl))
		},
		"service stalls": func(r *rig) {
			s := r.service("")
			ctl := r.serve(s)
			r.stall(s.Process)
			r.wantDoubt(r.endJob(s, ctl), "lapse")
		},
		"ctl killed": func(r *rig) {
			s := r.service("")
			r.serve(s).signal(unix.SIGKILL).exit(-1)
			r.wantWhole(r.endJob(s, start(r.T, "ctl --control %s wait load --json", s.control)))
		},
		"browsers stall and die": func(r *rig) {
			s := r.service("")
			ctl := r.serve(s)
			r.stuckPage(s)
			dying := r.stuckPage(s)
			r.runOn(ctl)
			labtest.Must(r, dying.Close())
			wantText(r.T, stringer(get(r.T, "http://"+s.metrics+"/live/state")), r.ours[1])
			r.wantWhole(r.endJob(s, ctl))
			s.signal(unix.SIGTERM).endsWith(0)
		},
		"disk fills": func(r *rig) {
			folder, fill := r.fullDisk()
			s := r.service(", captures: " + folder)
			ctl := r.serve(s)
			fill()
			r.wantWhole(r.endJob(s, ctl))
			s.awaitLog("no space left")
			r.wantFiles(folder, "ballast")
		},
		"log stalls": func(r *rig) {
			s := newService(r.T, "")
			_, s.Stderr = cloggedPipe(r.T)
			s.launch()
			labtest.Eventually(r, "the service", func() bool { _, err := os.Stat(s.control); return err == nil })
			r.wantWhole(r.endJob(s, r.serve(s)))
		},
		"sending link is cut": func(r *rig) {
			s := r.service("")
			ctl := r.serve(s)
			r.plug(0, false)
			time.Sleep(hiccup)
			r.wantDoubt(r.stopJob(s, ctl), r.linkChanged(0))
		},
	}))
}
