// Command bench measures pfcd beside its peers, on veth links in a private
// namespace, and judges all of them from the far end's kernel timestamps.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pfcd/pfcd/internal/host/lab"
)

// The two ends of the link.
const (
	near = "near"
	far  = "far"
)

// suite is a group of measurements. One call of round adds one sample to each.
type suite struct {
	name string
	// onRequest keeps a long suite out of a run that names none.
	onRequest bool
	// compares says that the suite can measure a second binary in turns.
	compares bool
	round    func(*bench) error
	// judge sets the targets, from the medians.
	judge func(*results)
}

var suites = []suite{
	pacingSuite, holdSuite, dutySuite, floodSuite, respondSuite, costSuite, serviceSuite, pageSuite, otgSuite, analyzeSuite, roceSuite,
	stopSuite, flowsSuite, receiveSuite, sinkSuite, etsSuite, tapSuite, switchSuite, hostsSuite,
	verifySuite, faultsSuite, busyVerifySuite, stalledVerifySuite, reactSuite, windowsSuite, portsSuite, scaleSuite, growthSuite, minuteSuite, soakSuite, pfcGenSuite,
}

// bench is what a round works with.
type bench struct {
	ctx context.Context
	// pfcd is the binary whose turn it is.
	pfcd string
	// generator pauses each responder, so that all of them face the same one.
	generator string
	self      string
	scratch   string
	soakFor   time.Duration
	// peers is whether the programs other than pfcd run in this turn.
	peers bool
	*results
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	status, err := run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		status = 1
	}
	os.Exit(status)
}

func run(ctx context.Context) (status int, err error) {
	pfcd := flag.String("pfcd", "bin/pfcd", "the binary to measure")
	against := flag.String("against", "", "another pfcd binary, at `PATH`, to measure in turns with it")
	peers := flag.Bool("peers", true, "in pacing, flood, react, windows and ports, also measure tcpreplay, trafgen and the bare loops")
	rounds := flag.Int("rounds", 5, "how many times to run each measurement")
	soakFor := flag.Duration("soak", 30*time.Minute, "how long the soak lasts")
	storing := flag.Bool("store", false, "put each suite's results in "+storePath+", and write the tables of the docs from that")
	flag.Parse()
	if flag.NArg() == 4 && flag.Arg(0) == "bare" {
		return 0, bare(flag.Arg(1), flag.Arg(2), flag.Arg(3))
	} else if flag.Arg(0) == "thief" {
		return 0, thief(ctx)
	}
	if *rounds < 1 || *holdFor <= 0 {
		return 0, errors.New("-rounds and -hold must be above zero")
	}
	if *storing && !*peers {
		return 0, errors.New("-store needs the peers, which the tables show")
	}
	chosen, err := choose(flag.Args(), *against != "")
	if err != nil {
		return 0, err
	}
	if !lab.Inside() {
		return lab.Reexec(ctx, os.Args[1:])
	}
	// Collections come between the runs. Memory is not handed back either, since the
	// kernel would then tidy up on every core at once, each second for a while.
	debug.SetGCPercent(-1)
	debug.SetMemoryLimit(2 << 30)
	b := &bench{ctx: ctx, soakFor: *soakFor}
	if b.self, err = os.Executable(); err != nil {
		return 0, err
	}
	measured, err := newEntrant(ctx, *pfcd, *peers)
	if err != nil {
		return 0, err
	}
	b.generator = measured.path
	entrants := []*entrant{measured}
	if *against != "" {
		// Once a round is enough for the peers.
		other, err := newEntrant(ctx, *against, false)
		if err != nil {
			return 0, err
		}
		entrants = append(entrants, other)
	}
	if b.scratch, err = os.MkdirTemp("", "pfcd-bench"); err != nil {
		return 0, err
	}
	defer os.RemoveAll(b.scratch)
	if err := errors.Join(lab.Prepare(), lab.Veth(near, far, lab.JumboMTU), lab.Veth(parked, parked+"2", 1500), lab.SetUp(parked, false), lab.MountSysfs()); err != nil {
		return 0, err
	}

	var host string
	if *storing {
		// Better to fail now than after the first suite.
		if _, err = loadStore("."); err != nil {
			return 0, err
		}
		if host, err = describeHost(); err != nil {
			return 0, err
		}
	}

	fmt.Printf("Medians of %d rounds on veth. Anything else that runs on this host shows in them.\n", *rounds)
	if *against != "" {
		fmt.Printf("MEDIAN and the targets are of %s.\nAGAINST is the median of %s, measured in turns with it.\n", measured, entrants[1])
	}
	if !*peers {
		fmt.Println("Pacing, flood and react leave out tcpreplay, trafgen and the bare loops, and the targets that they set.")
	}
	for _, s := range chosen {
		all, err := b.takeTurns(s, *rounds, entrants)
		if err != nil {
			return 0, fmt.Errorf("%s: %w", s.name, err)
		}
		s.judge(all[0])
		anyMissed := all[0].print(s.name, all[1:])
		if anyMissed {
			status = 3
		}
		if *storing {
			if err := publish(".", s.name, &storedRun{Commit: measured.version, Host: host, Rounds: *rounds, Figures: all[0].figures()}); err != nil {
				return 0, err
			}
		}
	}
	return status, nil
}

func choose(names []string, comparing bool) ([]suite, error) {
	offered, kind := slices.Clone(suites), "suite"
	if comparing {
		offered, kind = slices.DeleteFunc(offered, func(s suite) bool { return !s.compares }), "suite for -against"
	}
	var known []string
	for _, s := range offered {
		known = append(known, s.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%q is no %s; there are: %s", name, kind, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(offered, func(s suite) bool {
		return (len(names) > 0 || s.onRequest) && !slices.Contains(names, s.name)
	}), nil
}
