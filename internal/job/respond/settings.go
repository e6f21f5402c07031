package respond

import (
	"cmp"
	"slices"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/advice"
	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/job/arp"
	"github.com/pfcd/pfcd/internal/job/station"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/text/value"
)

// MaxFlows bounds the flows of one job.
const MaxFlows = 4096

// Obeyer is who holds a flow while it is paused.
type Obeyer uint8

// The choices, in the order of --honor.
const (
	ByEither Obeyer = iota
	BySoftware
	ByNIC
)

// Settings describes the data that a job sends.
type Settings struct {
	job.Passive
	job.Sharing
	// Honor holds the priorities with PFC, or frame.Link for 802.3x PAUSE.
	Honor frame.Priorities
	By    Obeyer
	// FlowControl replaces Honor on the ports that it names.
	FlowControl map[string]*responder.FlowControl
	// Steered keeps the job going when its flows have ended, so that they can be restarted.
	Steered bool
	Flows   []Flow
	// KeepsIDs leaves the flows the ids that they have. Otherwise each gets its place among them.
	KeepsIDs bool
	// Sender tells this job's flows from those of others where their addresses step. With zero,
	// each port takes the last four bytes of its MAC address.
	Sender        uint32
	ResponseDelay time.Duration
	Burst         int
	// Addresses are answered for by ARP, besides the flows' source addresses.
	Addresses arp.Addresses
	// Tap is nil without a TAP device.
	Tap *Tap

	// own is the flow control of the one port that these settings are for, or nil.
	own *responder.FlowControl
}

// on returns the settings as they are for the named port.
func (s *Settings) on(name string) *Settings {
	control := s.FlowControl[name]
	if control == nil {
		return s
	}
	port := *s
	if port.own, port.Honor = control, control.Honor; control.NeedsSoftware() {
		port.By = BySoftware
	}
	return &port
}

// Name implements [job.Settings].
func (*Settings) Name() string { return "respond" }

// Complete implements [job.Settings].
func (s *Settings) Complete(c *job.Common) (_ job.Settings, err error) {
	complete := *s
	switch {
	case s.By == ByNIC && s.ResponseDelay > 0:
		return nil, option.Errorf("response-delay", "cannot slow a NIC down; leave it out, or use --honor software")
	case len(s.Flows) == 0 && len(s.Addresses) == 0 && s.Tap == nil:
		return nil, option.Errorf("", "there is nothing to send; add a --flow (such as priority=3,rate=200M,size=1500) or a --tap")
	case s.ResponseDelay > 0:
		complete.By = BySoftware
	}
	if s.Tap != nil {
		complete.Tap, err = s.Tap.complete(c)
	}
	complete.Flows = slices.Clone(s.Flows)
	ids, names := map[uint16]bool{}, map[string]bool{}
	for i := range complete.Flows {
		f := &complete.Flows[i]
		err = cmp.Or(err, flowError(f.Check()), c.CheckNamed("flow", f.Interface))
		if !s.KeepsIDs {
			f.ID = uint16(i)
		}
		switch {
		case ids[f.ID]:
			err = cmp.Or(err, option.Errorf("flow", "two flows have the id %d", f.ID))
		case names[f.Name]:
			err = cmp.Or(err, option.Errorf("flow", "two flows are named %s; give each a name of its own", value.Quote(f.Name)))
		}
		*f, ids[f.ID], names[f.Name] = f.Numbered(f.ID), true, f.Name != ""
		if len(c.Interfaces) == 1 {
			f.Interface = "" // naming the only port changes nothing
		}
	}
	return &complete, cmp.Or(err, s.Addresses.Check(c))
}

// flowError makes the error of a flow's key one of --flow.
func flowError(err error) error {
	if err == nil {
		return nil
	}
	return option.Errorf("flow", "%v", withKey(err))
}

// flowsOn returns a copy of the flows that the named port sends.
func (s *Settings) flowsOn(name string) (own []Flow) {
	for i := range s.Flows {
		if f := &s.Flows[i]; f.Interface == "" || f.Interface == name {
			own = append(own, *f)
		}
	}
	return own
}

// Summarize implements [job.Settings].
func (s *Settings) Summarize(parts *value.Sentences) {
	parts.AddIf(true, "honoring %s", s.Honor)
	for _, f := range s.Flows {
		parts.AddIf(true, "%s", f.Summary())
	}
	if s.Tap != nil {
		parts.AddIf(true, "carrying the TAP device %s", s.Tap.Name)
	}
	s.Sharing.Summarize(parts)
}

// Traits implements [job.Settings].
func (s *Settings) Traits() job.Traits {
	routed := slices.ContainsFunc(s.Flows, func(f Flow) bool { return f.Gateway.IsValid() })
	return job.Traits{Lossless: s.Honor, Classes: s.Classes, SlowToAttach: routed, ObeysDCBX: true, AwaitsDCBX: job.AnswerPatience}
}

// Claims implements [job.Settings].
func (s *Settings) Claims(_ *job.Common, port string) (claims job.Claims) {
	if s.Tap != nil {
		return job.Claims{Sends: frame.AllPriorities, Tap: s.Tap.Name}
	}
	for _, flow := range s.flowsOn(port) {
		claims.Sends |= frame.SetOf(flow.Priority)
	}
	return claims
}

// Fit implements [job.Settings].
func (s *Settings) Fit(name string, speed frame.Speed, mtu int) error {
	for _, f := range s.flowsOn(name) {
		if err := f.Fit(name, speed, mtu); err != nil {
			return flowError(err)
		}
	}
	return nil
}

func (s *Settings) nicObeys(nic advice.Port) bool {
	return s.By == ByNIC || s.By == ByEither && !nic.PassesPauses() && nic.Obeys()&s.Honor != 0
}

// plainOn returns the priorities that a port sends without a tag, and those with one.
func (s *Settings) plainOn(name string) (plain, tagged frame.Priorities) {
	for _, flow := range s.flowsOn(name) {
		if flow.Frame.Tagged {
			tagged |= frame.SetOf(flow.Priority)
		} else {
			plain |= frame.SetOf(flow.Priority)
		}
	}
	return plain, tagged
}

// dodgesTags reports whether untagged flows take the one socket priority at which the driver
// leaves them so. Where the NIC obeys, they need the queue of their own.
func (s *Settings) dodgesTags(nic advice.Port) bool {
	return nic.TagsFrames() && !s.nicObeys(nic) && !nic.LacksControlPriority
}

// Vet implements [job.Settings].
func (s *Settings) Vet(c *job.Common, nic advice.Port) ([]advice.Finding, error) {
	s = s.on(nic.Name)
	plain, tagged := s.plainOn(nic.Name)
	if s.dodgesTags(nic) {
		plain = 0
	}
	findings := nic.Tagging(plain, tagged)
	if !s.nicObeys(nic) {
		findings = append(findings, station.VetReceiving(nic))
	}
	// A NIC that hides the pauses is the only one who can obey them.
	if s.nicObeys(nic) || s.By == ByEither && nic.Driver.Known && !nic.PassesPauses() {
		findings = append(findings, nic.Obeying(s.Honor, s.Claims(c, nic.Name).Sends, plain&^tagged)...)
	}
	if nic.Obeys() != 0 {
		findings = append(findings, nic.Queues())
	}
	return findings, nil
}
