//go:build long

package analyze_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/pcap/samples"
)

func TestLongOneMoreThanALimitIsAWarning(t *testing.T) {
	for _, limit := range []struct {
		warning string
		most    int
		fill    func(l *samples.Link, n int)
	}{
		{"More than 256 stations", 256, func(l *samples.Link, n int) {
			for i := range n {
				source := frame.MAC{2, 0, 0, 1, byte(i >> 8), byte(i)}
				l.Frames = append(l.Frames, samples.Frame{At: time.Duration(i) * us, Bytes: frame.NewControl(three, 1).Append(nil, source)})
			}
		}},
		{"far out of order", 100_000, func(l *samples.Link, n int) {
			l.Stream(us, time.Duration(n+1)*us, us, 3, 64)
			l.Pause(0, three, 1)
		}},
	} {
		for _, n := range []int{limit.most, limit.most + 1} {
			l := new(samples.Link)
			limit.fill(l, n)
			warnings := run(t, pcap{}.of(l), at10G).Warnings
			if slices.ContainsFunc(warnings, func(w string) bool { return strings.Contains(w, limit.warning) }) != (n > limit.most) {
				t.Errorf("%q, with %d: %q", limit.warning, n, warnings)
			}
		}
	}
}
