package pfcgen

import (
	"errors"
	"strings"
	"testing"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/host"
)

func FuzzCommandLine(f *testing.F) {
	f.Add("-i eth1,eth2 -p 0x18 -t 65535 -n 1000 -s 0.001")
	f.Add("--t2 -gi eth1 --time=1 -s 8 --speed 100G -m")
	f.Fuzz(func(t *testing.T, line string) {
		r, err := Parse(strings.Split(line, " "))
		if refusal, ok := errors.AsType[*Refusal](err); err != nil && (!ok || refusal.Status == 0 || refusal.Text == "") {
			t.Fatalf("%v is no refusal", err)
		}
		if err != nil || r.Help || !r.sends() {
			return
		}
		if jobs, _, err := r.jobs([]port{{host.Link{Name: "eth1", Speed: 100 * frame.Gbps}, 1}}); err == nil && len(jobs) != 1 {
			t.Errorf("one port has %d jobs", len(jobs))
		}
	})
}
