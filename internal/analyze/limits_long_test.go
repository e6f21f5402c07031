//go:build long

package analyze_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/analyze"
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
		{"4096 changes of DCBX", 4096, func(l *samples.Link, n int) {
			for i := range n {
				// The chassis, the port, and a lifetime that is 0 in every second frame.
				lldp := []byte{1, 0x80, 0xc2, 0, 0, 0x0e, 2, 0, 0, 0, 0, 1, 0x88, 0xcc, 2, 2, 7, 'c', 4, 2, 7, 'p', 6, 2, 0, byte(i % 2), 0, 0}
				l.Frames = append(l.Frames, samples.Frame{At: time.Duration(i) * us, Bytes: append(lldp, make([]byte, 32)...)})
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

func TestLongAFrameFarFromItsPlaceInTheSecondCapture(t *testing.T) {
	const frames = analyze.MatchDepth + 2000
	for late, want := range map[time.Duration]uint64{65536: 0, analyze.MatchDepth: 1} {
		in := new(samples.Link)
		in.Stream(0, frames*us, us, 3, 64)
		out := &samples.Link{Frames: slices.Clone(in.Frames)}
		out.Frames[10].At += late*us + 1
		if got := cross(t, in, out.Sort()).CrossPort.Priorities[0].LostFrames; got != want {
			t.Errorf("%d frames late: %d lost, want %d", int64(late), got, want)
		}
	}
}
