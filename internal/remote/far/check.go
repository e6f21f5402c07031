package far

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/dcbx"
	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/dcb/template"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/pacer"
)

// Jobs rely on the ranges that the parsers of text keep to. A typed test has passed no
// parser, so this file holds it to the same.
const (
	maxPauses        = 1024
	maxSizes         = 2048
	maxBurst         = 64 << 20
	maxApplications  = 168 // what one TLV holds
	minPPS, maxPPS   = 0.001, 100e6
	minRate, minPart = 1, 1e-9
)

// ranges holds whether each named thing is within its range.
type ranges []struct {
	name string
	ok   bool
}

func (r ranges) check() error {
	for _, one := range r {
		if !one.ok {
			return fmt.Errorf("%s is out of range", one.name)
		}
	}
	return nil
}

func within[T cmp.Ordered](v, least, most T) bool { return v >= least && v <= most }

func zeroOrWithin[T cmp.Ordered](v, least, most T) bool {
	return v == *new(T) || within(v, least, most)
}

func isTime(d time.Duration) bool { return within(d, 0, value.MaxTime.Std()) }

func isName(name string, most int) bool {
	return utf8.RuneCountInString(name) <= most && value.Printable(name) == name && !strings.Contains(name, "\n")
}

func isPort(f *testbed.Fabric, port int) bool { return within(port, 0, len(f.Ports)-1) }

func isHere(f *testbed.Fabric, port int) bool { return isPort(f, port) && f.Ports[port].Host == "" }

func isTimers(set frame.Priorities) bool {
	return set&^frame.AllPriorities == 0 || set == frame.SetOf(frame.Link)
}

func isAddress(a netip.Addr) bool { return a.IsValid() && a.Zone() == "" && !a.Is4In6() }

func areAddresses(list []netip.Addr) bool {
	return len(list) <= 2 && !slices.ContainsFunc(list, func(a netip.Addr) bool { return !isAddress(a) })
}

func isFlowControl(c *responder.FlowControl) bool {
	return c == nil || isTimers(c.Honor) && (c.Queues == nil || slices.Max(c.Queues[:]) < frame.NumPriorities)
}

func checkFabric(f *testbed.Fabric) error {
	err := ranges{
		{"the number of ports", within(len(f.Ports), 1, job.MaxInterfaces)},
		{"the speed", zeroOrWithin(f.Speed, frame.MinSpeed, frame.MaxSpeed)},
		{"the set of lossless priorities", isTimers(f.Lossless)},
		{"the DSCP map", slices.Max(f.Classifier.Map[:]) < frame.NumPriorities},
	}.check()
	for _, p := range f.Ports {
		err = cmp.Or(err, job.CheckInterfaces([]string{p.Interface}), ranges{
			{"a port's name", p.Interface != "" && isName(p.Interface+p.Host, 512)},
			{"a port's speed", zeroOrWithin(p.Speed, frame.MinSpeed, frame.MaxSpeed)},
			{"a port's flow control", isFlowControl(p.FlowControl)},
			{"a port's VLAN", p.VLAN <= frame.MaxVLAN},
			{"a port's address", areAddresses(p.Addresses) && areAddresses(p.Gateways)},
		}.check())
	}
	return err
}

// Check returns the error that the far end would have for a test's ranges.
func Check(t *testbed.Test) error { return checkTest(&t.Fabric, t) }

func checkTest(opened *testbed.Fabric, t *testbed.Test) error {
	samePort := func(a, b testbed.Port) bool { return a.Interface == b.Interface && a.Host == b.Host }
	switch {
	case t.Capture != "":
		return errors.New("a test from elsewhere may not write a file; record with pfcd watch beside it")
	case !slices.EqualFunc(t.Ports, opened.Ports, samePort):
		return errors.New("the test has other ports than were opened")
	}
	err := cmp.Or(checkFabric(&t.Fabric), ranges{
		{"the number of flows", len(t.Flows) <= respond.MaxFlows},
		{"the number of pauses", len(t.Pauses) <= maxPauses},
		{"the number of pause flows", len(t.PauseFlows) <= testbed.MaxPauseFlows},
		{"the test's length", isTime(t.Length)},
		{"the response delay", isTime(t.ResponseDelay)},
		{"the catch-up", within(t.CatchUp, 0, maxBurst)},
	}.check())
	for i := 0; i < len(t.Flows) && err == nil; i++ {
		if err = checkFlow(&t.Fabric, &t.Flows[i]); err != nil {
			return fmt.Errorf("flow %d: %w", i, err)
		}
	}
	for i := 0; i < len(t.Pauses) && err == nil; i++ {
		if err = checkPauses(&t.Fabric, &t.Pauses[i]); err != nil {
			return fmt.Errorf("pause %d: %w", i, err)
		}
	}
	for i := 0; i < len(t.PauseFlows) && err == nil; i++ {
		f := &t.PauseFlows[i]
		own := ranges{{"the port", isPort(&t.Fabric, f.Port)}, {"the name", isName(f.Name, respond.MaxNameLen)}, {"the start", isTime(f.Start)}}
		if err = cmp.Or(own.check(), f.Check()); err != nil {
			return fmt.Errorf("pause flow %d: %w", i, err)
		}
	}
	return err
}

func checkFlow(fabric *testbed.Fabric, f *testbed.Flow) error {
	h := &f.Frame
	return ranges{
		{"a port", isPort(fabric, f.From) && isPort(fabric, f.To) && !slices.ContainsFunc(f.AlsoTo, func(p int) bool { return !isPort(fabric, p) })},
		{"the header stack", f.Stack == nil || f.Stack.Fits(f.AllSizes())},
		{"the name", isName(f.Name, respond.MaxNameLen) && isName(f.Note, 512)},
		{"the priority", f.Priority < frame.NumPriorities},
		{"the rate", isRate(f.CurrentRate()) && f.CurrentRate() != respond.Rate{} && !f.Queued},
		{"the size", within(f.Size, frame.MinSize, frame.MaxSize) && areSizes(&f.Sizes, f.Size)},
		{"the count", f.Count <= option.MaxCount},
		{"the burst", zeroOrWithin(f.Burst, frame.MinSize, maxBurst) && isTime(f.Bursts.Gap) && (f.Burst == 0 || f.Bursts.Frames == 0)},
		{"the start or the duration", isTime(f.Start) && isTime(f.Duration)},
		{"the VLAN", h.Tag.VLAN <= frame.MaxVLAN},
		{"an IP address", isAddressRange(h.SrcIP) && isAddressRange(h.DstIP) && (!f.Gateway.IsValid() || isAddress(f.Gateway))},
		{"the DSCP or the ECN", h.DSCP < frame.NumDSCP && h.ECN <= 3},
		{"the protocol", int(h.Protocol) < len(template.ProtocolNames)},
		{"a UDP or TCP port", h.SrcPort.First <= h.SrcPort.Last && h.DstPort.First <= h.DstPort.Last},
		{"the queue pair", h.QP < 1<<24},
	}.check()
}

func isRate(r respond.Rate) bool {
	return zeroOrWithin(r.BPS, minRate, frame.MaxSpeed) && zeroOrWithin(r.Share, minPart, 1) && zeroOrWithin(r.PPS, minPPS, maxPPS)
}

func areSizes(s *template.Sizes, largest int) bool {
	switch {
	case reflect.DeepEqual(*s, template.Sizes{}):
		return true
	case s.Most != largest || !within(s.Least, frame.MinSize, s.Most):
		return false
	case len(s.List) > 0:
		return len(s.List) <= maxSizes && slices.Min(s.List) == s.Least && slices.Max(s.List) == s.Most
	}
	return within(s.Step, 1, frame.MaxSize)
}

func isAddressRange(a template.Addresses) bool {
	return a == template.Addresses{} || isAddress(a.First) && isAddress(a.Last) && a.First.Is6() == a.Last.Is6() && !a.Last.Less(a.First)
}

func checkPauses(fabric *testbed.Fabric, p *testbed.Pauses) error {
	err := cmp.Or(checkSteps(p.Plan.Steps), ranges{
		{"the port", isPort(fabric, p.Port)},
		{"the start or the length", isTime(p.Start) && isTime(p.Length)},
		{"the schedule's name", isName(p.Schedule, 16)},
		{"the VLAN", p.Overrides.VLAN == nil || *p.Overrides.VLAN <= frame.MaxVLAN+1},
	}.check())
	if err == nil && p.Plan.Timers() == 0 {
		return errors.New("no step sends a frame")
	}
	return err
}

func checkSteps(steps []pacer.Step) error {
	if len(steps) == 0 {
		return errors.New("there are no steps")
	}
	for i := range steps {
		s := &steps[i]
		sends := s.Kind == pacer.Send || s.Kind == pacer.Hold
		err := ranges{
			{"a step's kind", s.Kind <= pacer.Repeat && (s.Kind == pacer.Repeat || len(s.Steps) == 0)},
			{"a step's priorities", isTimers(s.Control.Vector) && sends == (s.Control.Vector != 0)},
			{"a step's pause time", within(s.Time, 0, value.MaxTime) && (s.Kind != pacer.Hold || s.Control.Shortest() > 0)},
			{"a step's interval", within(s.Interval, 0, value.MaxTime)},
			{"a step's count", isDrawn(s.Count, option.MaxCount)},
			{"a step's length", isDrawn(s.For, value.MaxTime.Std())},
		}.check()
		if err == nil && s.Kind == pacer.Repeat {
			err = checkSteps(s.Steps)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isDrawn reports whether a range is no bound, or gives only values above zero.
func isDrawn[T ~int64](r pacer.Range[T], most T) bool {
	return r == pacer.Range[T]{} || within(r.Min, 1, r.Max) && r.Max <= most
}

func checkSteer(t *testbed.Test, s *steerRequest) error {
	return ranges{
		{"the flow", within(s.Flow, 0, len(t.Flows)+len(t.PauseFlows)-1)},
		{"the rate", isRate(s.Change.Rate)},
		{"the change", s.Change.Transmit <= respond.Continue && isTime(s.Change.At.Abs())},
	}.check()
}

func checkOffer(f *testbed.Fabric, r *offerRequest) error {
	o := cmp.Or(r.Offer, new(dcbx.Config))
	badApplication := func(a dcbx.Application) bool {
		return !within(a.Selector, dcbx.EtherType, dcbx.DSCP) || a.Priorities&^frame.AllPriorities != 0
	}
	return ranges{
		{"the port", isHere(f, r.Port)},
		{"the dialect", int(o.Dialect) < len(dcbx.Dialects)},
		{"the tie break", o.TieBreak <= dcbx.HigherKeeps},
		{"the malformed TLV", o.Flaw < dcbx.NumFlaws},
		{"the set of lossless priorities", o.PFC&^frame.AllPriorities == 0 && within(o.MaxLossless, 0, frame.NumPriorities)},
		{"a traffic class", slices.Max(o.ETS.Of[:]) <= dcbx.StrictClass},
		{"the application table", len(o.Apps) <= maxApplications && !slices.ContainsFunc(o.Apps, badApplication)},
	}.check()
}
