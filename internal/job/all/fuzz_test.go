package all_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/job/all"
)

// FuzzOptions reaches the parser of every option of every kind of job.
func FuzzOptions(f *testing.F) {
	for kind, lines := range map[string][]string{
		"send":    {"priority 3,4 --duty 60% --period 1ms --duration 1s", "priority 3 --hold --dscp-map sonic,26=3 --realtime auto"},
		"respond": {"flow rate=1G,size=imix --ets 0=60,3=40 --dcbx --app fcoe=3", "tap t0 --port-map 1-9=3"},
		"watch":   {"storm 100ms --cable 3m --limit 2us"},
		"sink":    {"pfc 3 --drain 3=1M --xoff 20kB --xon 10kB"},
		"switch":  {"interface b --pfc 3-4 --ets 0=60,3+4=40 --watchdog 200ms"},
		"dcbx":    {"willing --dialect cee --app iscsi=4 --strict 7"},
	} {
		for _, line := range lines {
			f.Add(uint8(slices.Index(all.Names(), kind)), line)
		}
	}
	f.Fuzz(func(t *testing.T, kind uint8, flags string) {
		line := all.Kinds[int(kind)%len(all.Kinds)].Name + " -i a --" + flags
		if strings.Contains(strings.ToLower(flags), "plan") {
			return // it names a file to read, and has FuzzPlan
		}
		j, err := all.ReadLine(line)
		if err != nil {
			if strings.ContainsRune(err.Error(), 0x1b) {
				t.Errorf("the message is not fit for a terminal: %q", err)
			}
			return
		}
		if again, err := all.ReadLine(line); err != nil || !j.Equal(again) || j.Summary() == "" {
			t.Errorf("a second reading differs (%v)", err)
		}
		if j.Settings().Fit("a", 10*frame.Gbps, 1500) == nil {
			j.Settings().Demand(10 * frame.Gbps)
		}
	})
}
