package main

import (
	"errors"
	"flag"
	"fmt"
	"strings"
	"time"
)

const (
	growthFactor = 10
	inconclusive = 4
	growthCPU    = "%s: CPU, ratio"
	growthMemory = "%s: memory, ratio"
)

var onlyGrowth = flag.String("growth", "", "in the suite growth, run only the rows whose name has this `TEXT`")

// cost is what a process took from its start to its end.
type cost struct {
	cpu       time.Duration
	megabytes float64
}

// growth is one row of the suite growth: a command, and one way in which its job can grow.
type growth struct {
	command, unit string
	usual         int
	run           func(g *grower, size int) (cost, error)
}

func (row growth) name() string {
	return fmt.Sprintf("%s, %d to %d %s", row.command, row.usual, growthFactor*row.usual, row.unit)
}

func chosenGrowths() (chosen []growth) {
	for _, row := range growths {
		if strings.Contains(row.name(), *onlyGrowth) {
			chosen = append(chosen, row)
		}
	}
	return chosen
}

// grower is a round of that suite. Each of its ports is cabled to its neighbor, 0 to 1, 2 to 3 and so on.
type grower struct {
	*bench
	ports []string
}

// growthSuite runs each command at its usual size and at ten times that.
var growthSuite = suite{
	name:     "growth",
	compares: true,
	round: func(b *bench) error {
		ports := 2
		for _, row := range chosenGrowths() {
			if row.unit == "ports" || row.unit == "hosts" {
				ports = max(ports, growthFactor*row.usual)
			}
		}
		nears, fars, remove, err := cable("grow", ports/2)
		defer remove()
		if err != nil {
			return err
		}
		g := &grower{bench: b}
		for i := range nears {
			g.ports = append(g.ports, nears[i], fars[i])
		}
		for _, row := range chosenGrowths() {
			usual, usualErr := row.run(g, row.usual)
			grown, err := row.run(g, growthFactor*row.usual)
			if err := errors.Join(usualErr, err); err != nil {
				return fmt.Errorf("%s: %w", row.name(), err)
			}
			b.add(row.name()+": CPU at the larger size, s", grown.cpu.Seconds())
			b.add(fmt.Sprintf(growthCPU, row.name()), grown.cpu.Seconds()/usual.cpu.Seconds())
			b.add(row.name()+": resident at the larger size, MB", grown.megabytes)
			b.add(fmt.Sprintf(growthMemory, row.name()), grown.megabytes/usual.megabytes)
		}
		return nil
	},
	judge: func(r *results) {
		for _, row := range chosenGrowths() {
			r.atMost(fmt.Sprintf(growthCPU, row.name()), growthFactor)
			r.atMost(fmt.Sprintf(growthMemory, row.name()), growthFactor)
		}
	},
}

// cost runs a command, which has to succeed or be inconclusive, as a stall can make it.
func (g *grower) cost(format string, args ...any) (cost, error) {
	p, err := g.start(format, args...)
	if err != nil {
		return cost{}, err
	}
	megabytes, err := p.waitForPeak()
	if p.ProcessState.ExitCode() == inconclusive {
		err = nil
	}
	return cost{p.cpuTime(), megabytes}, err
}

// costSoFar is for a process that runs still.
func (p *process) costSoFar() (cost, error) {
	cpu, cpuErr := cpuClock(p.Process.Pid)
	megabytes, err := p.peakMegabytes()
	return cost{cpu, megabytes}, errors.Join(cpuErr, err)
}
