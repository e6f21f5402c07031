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
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/pfcd/pfcd/internal/lab"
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
	round     func(*bench) error
	// judge sets the targets, from the medians.
	judge func(*results)
}

var suites = []suite{
	pacingSuite, holdSuite, dutySuite, floodSuite, respondSuite, costSuite, serviceSuite, analyzeSuite,
	sinkSuite, etsSuite, tapSuite, switchSuite, hostsSuite,
	verifySuite, faultsSuite, busyVerifySuite, stalledVerifySuite, reactSuite, windowsSuite, scaleSuite, minuteSuite, soakSuite, pfcGenSuite,
}

// bench is what a round works with.
type bench struct {
	ctx     context.Context
	pfcd    string
	self    string
	scratch string
	soakFor time.Duration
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
	rounds := flag.Int("rounds", 5, "how many times to run each measurement")
	soakFor := flag.Duration("soak", 30*time.Minute, "how long the soak lasts")
	if flag.Parse(); flag.NArg() == 4 && flag.Arg(0) == "bare" {
		return 0, bare(flag.Arg(1), flag.Arg(2), flag.Arg(3))
	} else if flag.Arg(0) == "thief" {
		return 0, thief(ctx)
	}
	chosen, err := choose(flag.Args())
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
	if b.pfcd, err = filepath.Abs(*pfcd); err != nil {
		return 0, err
	}
	if b.scratch, err = os.MkdirTemp("", "pfcd-bench"); err != nil {
		return 0, err
	}
	defer os.RemoveAll(b.scratch)
	if err := errors.Join(lab.Prepare(), lab.Veth(near, far, lab.JumboMTU), lab.Veth(parked, parked+"2", 1500), lab.SetUp(parked, false), lab.MountSysfs()); err != nil {
		return 0, err
	}

	fmt.Printf("Medians of %d rounds on veth. Anything else that runs on this host shows in them.\n", *rounds)
	for _, s := range chosen {
		b.results = new(results)
		for range *rounds {
			began, before := time.Now(), stolen()
			if err := s.round(b); err != nil {
				return 0, fmt.Errorf("%s: %w", s.name, err)
			}
			b.add("(taken by the hypervisor, % of a core)", 100*(stolen()-before).Seconds()/time.Since(began).Seconds())
		}
		s.judge(b.results)
		if missed := b.print(s.name); missed {
			status = 3
		}
	}
	return status, nil
}

func choose(names []string) ([]suite, error) {
	var known []string
	for _, s := range suites {
		known = append(known, s.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("no suite %q; there are: %s", name, strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(suites), func(s suite) bool {
		return (len(names) > 0 || s.onRequest) && !slices.Contains(names, s.name)
	}), nil
}
