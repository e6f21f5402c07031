//go:build long

package cli_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestLongTheLargestFilesAreTakenAndOneMoreIsRefused(t *testing.T) {
	tryLimits(t, []limit{
		{"bytes of a test", 8 << 20, padded(oneFlow), "limit of 8 MiB"},
		{"more values than a config may have", 100_000, func(n int) string {
			return oneFlow + "expect: [&e {flow: f, lost_frames: 0}" + strings.Repeat(",*e", n-1) + "]"
		}, "at most 100000 expectations"},
		{"steps of a test", 400, func(n int) string {
			return fmt.Sprintf("ports: {%s}\npauses: [{port: [%s], priority: 3, plan: [%s]}]", times(250, "p#: e#"), times(250, "p#"), times(n, "{count: 1}"))
		}, "at most 100000 steps"},
		{"expectations", 100, func(n int) string {
			return fmt.Sprintf(twoPorts+"flows: [%s]\nexpect: [%s]", times(1000, "{from: a, to: b, rate: 1k}"), times(n, "{flow: all, lost_frames: 0}"))
		}, "at most 100000 expectations"},
	}, 400)
}

func TestLongLargeFilesAreRefusedForTheRightCause(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "plan.yaml", "["+times(10_000, "{priority: 3, count: 1}")+"]")
	for _, c := range [][2]string{
		{fmt.Sprintf(twoPorts+"pauses: [%s]", times(1024, "{port: a, plan: plan.yaml, duration: 1ms, start: #ms}")), "at most 100000 steps"},
		{twoPorts + "flows: [1" + strings.Repeat(",1", 4_000_000) + "]", "more than 1600000 values"},
		{twoPorts + "flows:\n" + strings.Repeat("-\n", 4_000_000), "more than 1600000 values"},
		{"jobs: [1" + strings.Repeat(",1", 199_998) + "]", "more than 200000 values"},
		{padded(oneFlow + "expect: [")(2 << 20), "not valid YAML"},
		{"pfcd diff /dev/zero /dev/zero", "limit of 64 MiB"},
		{"pfcd headroom --speed 100G --cable 3m --response /dev/zero", "over 16 MiB"},
	} {
		expectRefusal(t, commandFor(t, c[0]), c[1], 1200)
	}
}
