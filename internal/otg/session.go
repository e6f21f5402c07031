package otg

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/open-traffic-generator/snappi/gosnappi/otg"
	"go.uber.org/zap"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/otg/translate"
	"github.com/pfcd/pfcd/internal/otg/transport"
)

// session is one config on the service's ports.
type session struct {
	clock  host.Clock
	bed    Bed
	notes  *notes
	locate translate.Locator
	config *otg.Config
	plan   *translate.Plan

	// flows and ports have the places that they have in the plan.
	flows []flow
	ports []port
	// traffic is nil while no test is on the test bed.
	traffic   *traffic
	protocols bool
	lossTold  bool
}

// translate gives each reason for a refusal a line, and so an entry in the error form.
func (s *session) translate(config *otg.Config) (*translate.Plan, error) {
	plan, err := translate.Config(config, s.locate)
	if refusal, ok := errors.AsType[*translate.Refusal](err); ok {
		return nil, transport.Refusef("%s", strings.Join(refusal.Reasons, "\n"))
	}
	return plan, err
}

func (s *session) open() error {
	s.flows, s.ports = make([]flow, len(s.plan.Flows)), make([]port, len(s.plan.Ports))
	if err := s.bed.Open(&s.plan.Test.Fabric); err != nil {
		return err
	}
	if err := s.setProtocols(s.plan.StartsProtocols); err != nil {
		return err
	}
	s.sample()
	return nil
}

func (s *session) close() {
	if s.bed.Err() == nil {
		s.endTraffic()
		s.raiseLinks()
	} else if s.traffic != nil {
		s.traffic.stopWatching()
	}
	s.bed.Close()
}

// raiseLinks waits for the carriers, as closing would not, so that the next config finds its links up.
func (s *session) raiseLinks() {
	var down []int
	for i := range s.ports {
		if s.ports[i].takenDown {
			down = append(down, i)
		}
	}
	if len(down) == 0 {
		return
	}
	if err := s.bed.SetLinks(down, true); err != nil {
		s.notes.warnf("a link that was taken down did not come up again: %v", err)
	}
}

// lost returns the error of every call once the service has gone, and nil before.
func (s *session) lost() error {
	cause := s.bed.Err()
	if cause == nil {
		return nil
	}
	if !s.lossTold {
		s.lossTold = true
		s.notes.log.Error("lost the service, and with it the traffic and its figures", zap.Error(cause))
	}
	return fmt.Errorf("the pfcd service has stopped or restarted, which ended the traffic and its figures (%w); call set_config again once it runs", cause)
}

func (s *session) setProtocols(on bool) error {
	if on == s.protocols || len(s.plan.Devices) == 0 {
		return nil
	}
	devices := s.plan.Devices
	if !on {
		devices = nil
	}
	if err := s.bed.SetDevices(devices); err != nil {
		return err
	}
	s.protocols = on
	return nil
}

func (s *session) pickPorts(names []string) ([]int, error) { return pick("port", s.plan.Ports, names) }

func (s *session) pickFlows(names []string) ([]int, error) {
	all := make([]string, len(s.plan.Flows))
	for i := range all {
		all[i] = s.plan.Flows[i].Name
	}
	return pick("flow", all, names)
}

// speedOf returns the speed that the config states for a port, or else its link's.
func (s *session) speedOf(port int) frame.Speed {
	link, _ := s.locate(s.config.Ports[port].GetLocation()) // it has been found before
	return cmp.Or(s.plan.Test.SpeedOf(port), link.Speed)
}

// captureOf returns nil for a port that the config gives none.
func (s *session) captureOf(port int) *translate.Capture {
	if i := slices.IndexFunc(s.plan.Captures, func(c translate.Capture) bool { return c.Port == port }); i >= 0 {
		return &s.plan.Captures[i]
	}
	return nil
}
