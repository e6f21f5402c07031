package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func TestVerifyThroughCtl(t *testing.T) {
	t.Parallel()
	s, ports, folder := startService(t, ""), strings.Join(bridged(t), ","), t.TempDir()
	junit, page := filepath.Join(folder, "r.xml"), filepath.Join(folder, "r.html")
	device := writeFile(t, "leaf.yaml", "name: leaf\nports: "+ports+"\npfc: 3\n")

	// The device has no watchdog, so nothing of the suite can be tested, however busy this host is.
	p := s.ctl(4, "start verify watchdog --device %s --speed 10M --wait --junit %s --html %s", device, junit, page)
	wantText(t, &p.stdout, "Job verify-1: done", "Device: leaf, on "+ports+" at 10M", "watchdog.storm", "Check: INCONCLUSIVE")
	wantText(t, stringer(fileText(t, junit)), "skipped, like all of its suite")
	wantText(t, stringer(fileText(t, page)), "watchdog.storm")
	_, answer := s.request("GET", "/v1/jobs/verify-1", "")
	wantText(t, stringer(answer), `"report": {`, `"cases": [`)

	counting := writeFile(t, "counting.yaml", fileText(t, device)+"pfc-counter: echo 1\n")
	wantText(t, &s.ctl(2, "start verify --device %s --wait --junit %s", counting, junit).stderr, "counting.yaml:4: pfc-counter: the service runs no commands")
	wantText(t, stringer(fileText(t, junit)), "not run: ")
	wantText(t, &s.ctl(2, "start verify --device %s --junit %s", device, junit).stderr, "add --wait")
}

func TestATestThroughCtl(t *testing.T) {
	t.Parallel()
	s, ports := startService(t, ""), bridged(t)
	text := fmt.Sprintf(`speed: 10M
ports: {Z: %s, A: %s}
flows:
  - {name: storage, from: Z, to: A, rate: 200pps, size: 200}
  - {name: late/one, from: A, to: Z, rate: 200pps, size: 200, start: 50min}
expect:
  - {flow: storage, rx_frames: 0}
`, ports[0], ports[1])
	s.ctl(0, "start test %s --name load", writeFile(t, "load.yaml", text))
	s.await(`pfcd_flow_sent_frames_total name="storage"`, 5)
	s.ctl(0, "flow load storage stop")
	s.ctl(0, "flow load late/one start")
	wantText(t, &s.ctl(0, "flow load 1 rate 400pps").stdout, "Flow 1 of the job load has the rate 400pps")
	s.await(`pfcd_flow_sent_frames_total name="late/one"`, 5)
	if r := s.job(0, "status load").Test; !r.Running || r.Ports[0].Name != "Z" || r.Flows[0].TxFrames == 0 {
		t.Errorf("in mid-run: %+v", r)
	}
	wantText(t, &s.ctl(1, "flow load storge stop").stderr, "its flows are storage, late/one")
	wantText(t, &s.ctl(2, "flow load storage rate fast").stderr, "rate:")
	wantText(t, &s.ctl(1, "flow load storage rate 1G").stderr, "above the speed")

	junit, page := filepath.Join(t.TempDir(), "r.xml"), filepath.Join(t.TempDir(), "r.html")
	s.ctl(0, "stop --all")
	wantText(t, &s.ctl(3, "wait load --junit %s --html %s", junit, page).stdout, "Job load: stopped", "storage", "Line 7: flow storage: rx_frames")
	wantText(t, stringer(fileText(t, junit)), "rx_frames")
	wantText(t, stringer(fileText(t, page)), "storage")
	wantText(t, &s.ctl(1, "flow load storage start").stderr, "not running")

	far := strings.Replace(text, "A: "+ports[1], "A: {interface: eth1, host: server2}", 1)
	wantText(t, &s.ctl(2, "start test %s", writeFile(t, "far.yaml", far)).stderr, "far.yaml:2:", "the service does not run ssh")
}
