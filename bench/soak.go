package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/pfcd/pfcd/internal/host/lab"
	"github.com/pfcd/pfcd/internal/remote"
)

// Tests and OTG clients each have a link. Data leaves the first port, and pauses the second.
const (
	testFrom, testTo = "testfrom", "testto"
	otgFrom, otgTo   = "otgfrom", "otgto"
)

// soakConfig ends in its list of ports, which every other reload extends. At 100M a pause
// outlasts a busy host's stalls, so that each hold is one storm.
const soakConfig = `metrics: ` + metricsAddress + `
control: %s
ports:
- {interface: ` + near + `, speed: 100G, pfc: [3, 4]}
- {interface: ` + far + `, speed: 100G, pfc: [3, 4]}
- {interface: churn, speed: 100G, pfc: [3, 4]}
- {interface: churned, speed: 100G, pfc: [3, 4]}
- {interface: ` + testFrom + `, speed: 100M, pfc: [3], captures: storms, capture-budget: 300kB, before: 100, after: 20}
- {interface: ` + testTo + `, speed: 100M, pfc: [3]}
- {interface: ` + otgFrom + `, speed: 100M, pfc: [3], captures: storms, capture-budget: 300kB, before: 100, after: 20}
- {interface: ` + otgTo + `, speed: 100M, pfc: [3]}
`

// soakSuite keeps a service and pfcd-otg busy with all that can happen to them.
var soakSuite = suite{
	name: "soak", onRequest: true,
	round: func(b *bench) error {
		if !has("tcpdump") {
			return errors.New("the soak needs tcpdump")
		}
		for _, ends := range [][2]string{{"churn", "churned"}, {"spare", "spared"}, {testFrom, testTo}, {otgFrom, otgTo}} {
			if err := lab.Veth(ends[0], ends[1], 1500); err != nil {
				return err
			}
			defer func() { _ = lab.Delete(ends[0]) }()
		}
		s := &soak{
			bench: b, client: remote.Client{Socket: filepath.Join(b.scratch, "control.sock")},
			random: rand.New(rand.NewPCG(1, 2)), counters: map[string]float64{},
		}
		if err := s.writeConfig(""); err != nil {
			return err
		}
		service, err := b.start("pfcd run --config pfcd.yaml")
		if err != nil {
			return err
		}
		s.service = service
		return b.onceUp(service, s.client, s.run)
	},
	judge: func(r *results) {
		judgeCounts(r)
		judgeGrowth(r)
		for _, row := range []string{soakBackwards, soakUncaptured, soakBadCaptures} {
			r.never(row)
		}
	},
}

// soak is one run. The parts of a turn run at once, and each has its own fields.
type soak struct {
	*bench
	client       remote.Client
	service, otg *process
	random       *rand.Rand
	// counters holds each series' last value.
	counters           map[string]float64
	started, backwards float64
	tests, otgFlows    carried
	storms             stormFiles
	// atRest holds the samples that are taken between turns.
	atRest results
}

func (s *soak) run() error {
	counts, err := s.startWitnesses()
	defer counts.cancel()
	if err != nil {
		return err
	}
	// pfcd-otg tells its goroutines only as it ends, so a first one lives for one turn.
	young, err := s.otgGoroutinesAfter(func() error { return s.turn(0) })
	if err != nil {
		return err
	}
	turns := 1
	old, err := s.otgGoroutinesAfter(func() error {
		return s.withPages(2, func() error {
			for end := time.Now().Add(s.soakFor); time.Now().Before(end) || turns < leastTurns; turns++ {
				if err := errors.Join(s.turn(turns), s.ctx.Err()); err != nil {
					return fmt.Errorf("turn %d: %w", turns, err)
				}
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	time.Sleep(2 * time.Second)
	if err := errors.Join(s.readCounters(), s.checkStormFiles()); err != nil {
		return err
	}
	s.add("minutes", s.soakFor.Minutes())
	s.add("turns", float64(turns))
	s.add("jobs started, beside the tests", s.started)
	s.add(soakBackwards, s.backwards)
	s.addStorms()
	s.addGrowth(young, old)
	return s.addCounts(counts)
}

func (s *soak) turn(number int) error {
	err := s.withPages(2, func() error {
		var parts sync.WaitGroup
		failures := make([]error, 3)
		for i, part := range []func(int) error{s.churn, s.runTest, s.runOTGClient} {
			parts.Go(func() { failures[i] = part(number) })
		}
		parts.Wait()
		return errors.Join(failures...)
	})
	if err = errors.Join(err, s.checkStormFiles()); err != nil || number == 0 || number%2 == 1 {
		return err // like with like: every other config is larger
	}
	return s.sampleAtRest()
}

func (s *soak) writeConfig(extra string) error {
	return os.WriteFile(filepath.Join(s.scratch, "pfcd.yaml"), fmt.Appendf(nil, soakConfig+"%s", s.client.Socket, extra), 0o600)
}
