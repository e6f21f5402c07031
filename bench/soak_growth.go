package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

const (
	soakGrowth    = ": growth"
	soakDisk      = "both, files in kB"
	otgGoroutines = "pfcd-otg, goroutines"
	// leastTurns gives each quarter of a run a sample.
	leastTurns = 10
)

// soakSlack gives how much the median of each may grow.
var soakSlack = map[string]float64{
	"service, resident MB": 10, "service, descriptors": 5, "service, goroutines": 5,
	"pfcd-otg, resident MB": 10, "pfcd-otg, descriptors": 5, otgGoroutines: 5,
	soakDisk: 100,
}

func (s *soak) sampleAtRest() error {
	if err := s.readCounters(); err != nil {
		return err
	}
	s.atRest.add("service, goroutines", s.counters["go_goroutines"])
	return errors.Join(s.sampleProcess("service", s.service), s.sampleProcess("pfcd-otg", s.otg), s.sampleDisk())
}

func (s *soak) sampleProcess(name string, p *process) error {
	proc, err := procfs.NewProc(p.Process.Pid)
	if err != nil {
		return err
	}
	status, statusErr := proc.NewStatus()
	descriptors, err := proc.FileDescriptorsLen()
	s.atRest.add(name+", resident MB", float64(status.VmRSS)/1e6)
	s.atRest.add(name+", descriptors", float64(descriptors))
	return errors.Join(statusErr, err)
}

// sampleDisk measures the working folder of both processes.
func (s *soak) sampleDisk() error {
	var size int64
	err := filepath.WalkDir(s.scratch, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if info, gone := entry.Info(); gone == nil {
			size += info.Size()
		}
		return nil
	})
	s.atRest.add(soakDisk, float64(size)/1e3)
	return err
}

var goroutineHead = regexp.MustCompile(`(?m)^goroutine [1-9]`)

// otgGoroutinesAfter runs f with a new pfcd-otg, and counts the stacks that it then prints at SIGQUIT.
func (s *soak) otgGoroutinesAfter(f func() error) (count float64, err error) {
	if s.otg, err = s.startOTG(s.client); err != nil {
		return 0, err
	}
	if err := f(); err != nil {
		kill(s.otg)
		return 0, err
	}
	time.Sleep(settle)
	if err := s.otg.Process.Signal(syscall.SIGQUIT); err != nil {
		return 0, err
	}
	ended := s.otg.wait()
	stacks := goroutineHead.FindAll(s.otg.stderr.Bytes(), -1)
	if stacks == nil {
		return 0, fmt.Errorf("pfcd-otg printed no stacks: %w", ended)
	}
	time.Sleep(settle) // for the service to free the ports
	return float64(len(stacks)), nil
}

// addGrowth compares the run's last quarter with its second. The first fills the service's histories.
func (s *soak) addGrowth(youngGoroutines, oldGoroutines float64) {
	for _, row := range s.atRest.rows {
		quarter := len(row.samples) / 4
		last := quantile(row.samples[3*quarter:], 0.5)
		s.add(row.name+": at the end", last)
		s.add(row.name+soakGrowth, last-quantile(row.samples[quarter:2*quarter], 0.5))
	}
	s.add(otgGoroutines+": at the end", oldGoroutines)
	s.add(otgGoroutines+soakGrowth, oldGoroutines-youngGoroutines)
}

func judgeGrowth(r *results) {
	for name, slack := range soakSlack {
		r.atMost(name+soakGrowth, slack)
	}
}
