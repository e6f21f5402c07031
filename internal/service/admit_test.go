package service_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/pfcd/pfcd/internal/service"
	"github.com/pfcd/pfcd/internal/service/config"
)

// absent names so many ports that the host does not have.
func absent(prefix string, count int) string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint(prefix, i)
	}
	return strings.Join(names, ", ")
}

func TestTooManyPortsAreRefusedBeforeAnyIsOpened(t *testing.T) {
	simulate(t, 2, func(s *scene) {
		full := "ports: [" + absent("p", config.MaxPorts-1) + "]\n"
		s.mustApply(full)
		starting := func(description string) func() error {
			return func() error { _, err := s.start(description); return err }
		}
		bed := s.Testbed(t.Context(), service.TestbedOptions{})
		defer bed.Close()
		s.host.captureCost = time.Second
		for name, ask := range map[string]func() error{
			"a job":      starting("sink: {interface: [eth0, eth1], pfc: 3}"),
			"a test":     starting("test: {ports: {a: eth0, b: eth1}, duration: 1s, flows: [{from: a, to: b, rate: 1M}]}"),
			"verify":     starting("verify: {ports: [eth0, eth1], pfc: 3}"),
			"a test bed": func() error { return bed.Open(&storm().Fabric) },
			"a reload":   func() error { return s.apply(jobs("sink: {interface: [eth0, eth1], pfc: 3}")) },
		} {
			asked := s.host.Now()
			if err := ask(); err == nil || !strings.Contains(err.Error(), "more than 256 ports, which is the limit (257 in all)") {
				t.Errorf("%s: got %v", name, err)
			}
			if s.host.Now() != asked {
				t.Errorf("%s opened a port first", name)
			}
		}
		s.host.captureCost = 0
		if _, err := s.load(full + jobs("watch: {interface: [p0, eth0, eth1]}")); err == nil || !strings.Contains(err.Error(), ":3: with this job the config names 257 ports") {
			t.Errorf("a config that can never run: got %v", err)
		}
		s.mustStart("sink: {interface: eth0, pfc: 3}")
	})
}

func TestThePortsOfAnIdleTestBedCountTowardsTheLimit(t *testing.T) {
	simulate(t, 2, func(s *scene) {
		bed := s.Testbed(t.Context(), service.TestbedOptions{})
		defer bed.Close()
		if err := bed.Open(&storm().Fabric); err != nil {
			t.Error(err)
		}
		if err := s.apply("ports: [" + absent("p", config.MaxPorts-1) + "]"); err == nil || !strings.Contains(err.Error(), "257 in all") {
			t.Errorf("got %v", err)
		}
	})
}
