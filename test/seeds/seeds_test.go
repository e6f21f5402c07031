// Package seeds kills and stalls each party of a test or a discovery, in the simulator. A seed draws the work,
// the party, the fault and its moment. The last pause frame must be an XON, and no result may be wrong.
package seeds

import (
	"flag"
	"math/rand/v2"
	"runtime/debug"
	"strconv"
	"strings"
	"testing"
)

var (
	first = flag.Uint64("first", 0, "the first seed")
	count = flag.Uint64("seeds", 24, "how many seeds to run")
)

// rehearsals holds a run of each work without a fault. It shows when a fault can matter.
var rehearsals = map[work]*scene{}

func try(t *testing.T, seed uint64) *scene {
	t.Helper()
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	var w work = drawTest(d)
	if d.IntN(3) == 0 && d.IntN(2) == 0 {
		w = drawDiscovery(d)
	}
	if rehearsals[w] == nil {
		rehearsals[w] = play(0, w, nil)
	}
	if wrong := rehearsals[w].wrong; wrong != nil {
		t.Fatalf("%s, with no fault:\n%s", w, strings.Join(wrong, "\n"))
	}
	f := drawFault(d, rehearsals[w])
	s := play(seed, w, f)
	if s.wrong != nil {
		t.Errorf("seed %d: %s; %s:\n%s", seed, w, f, strings.Join(s.wrong, "\n"))
	}
	return s
}

func TestNoFaultLeavesAPauseOrAWrongResult(t *testing.T) {
	// A world is all garbage when it ends, and little is kept.
	defer debug.SetGCPercent(debug.SetGCPercent(800))
	var struck, decided, undecided int
	for seed := *first; seed < *first+*count; seed++ {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			if s := try(t, seed); s.struck {
				struck, decided, undecided = struck+1, decided+s.decided, undecided+s.undecided
			}
		})
	}
	t.Logf("%d of %d faults came in mid-run, and left %d verdicts and figures, and %d undecided", struck, *count, decided, undecided)
}

// A change to what a seed draws gives these another meaning, so each fault also has a test in its own package.
func TestSeedsThatHaveFailed(t *testing.T) {
	for name, seeds := range map[string][]uint64{
		"a sender stalls until its flows end":      {2, 24, 38, 52, 58, 59, 151},
		"a stalled connection outlasts a test":     {16, 132, 168},
		"a stall delays the XON":                   {258, 282, 525, 576},
		"a stall keeps frames out of a held queue": {8360, 8431},
		"frames follow a late XOFF at once":        {6744, 8793},
	} {
		t.Run(name, func(t *testing.T) {
			for _, seed := range seeds {
				if !try(t, seed).struck {
					t.Errorf("the fault of seed %d came after the end", seed)
				}
			}
		})
	}
}
