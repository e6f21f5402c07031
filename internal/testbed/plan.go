package testbed

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/job/arp"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/job/watch"
	"github.com/pfcd/pfcd/internal/port"
)

const (
	captureSnapLen = 256
	// On a link this slow, sleeping is exact enough, and leaves the cores to the others.
	sleepingSpeed = 100 * frame.Mbps
	// watchLead starts the watch a little ahead, so that it misses no frame.
	watchLead = time.Millisecond
)

// role is what a job does for its test.
type role uint8

const (
	// watching has all of the ports' figures, and answering lets routers find them. Both go on
	// until the test is stopped.
	watching role = iota
	answering
	sending
	pausing
)

// part is one of a test's jobs.
type part struct {
	role role
	job  *job.Job
	// start is from the test's.
	start time.Duration
	// ports holds the places of the job's ports in the test, and flows those of its flows.
	ports, flows []int
}

func (p *part) acts() bool { return p.role >= sending }

// Jobs returns those that the test runs on this machine.
func (t *Test) Jobs() (jobs []*job.Job, _ error) {
	parts, err := t.numbered().parts()
	for _, p := range parts {
		jobs = append(jobs, p.job)
	}
	for i := range t.PauseFlows {
		if f := &t.PauseFlows[i]; err == nil && t.isHere(f.Port) {
			var j *job.Job
			if j, err = t.pauseJob(f, cmp.Or(t.SpeedOf(f.Port), job.AssumedSpeed), position{}); err == nil {
				jobs = append(jobs, j)
			}
		}
	}
	return jobs, err
}

func (f *Fabric) common(ports []int) job.Common {
	c := job.Common{Accounting: port.Accounting{Speed: f.SpeedOf(ports[0]), Classifier: f.Classifier}, Force: f.Force}
	for _, p := range ports {
		c.Interfaces = append(c.Interfaces, f.Ports[p].Interface)
	}
	if c.Speed != 0 && c.Speed <= sleepingSpeed {
		c.Timing.Mode = host.ModeSleep
	}
	return c
}

// bySpeed groups this machine's ports, since a job has one speed.
func (f *Fabric) bySpeed() (groups [][]int) {
	for p := range f.Ports {
		if !f.isHere(p) {
			continue
		}
		i := slices.IndexFunc(groups, func(group []int) bool { return f.SpeedOf(group[0]) == f.SpeedOf(p) })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], p)
	}
	return groups
}

// parts takes a numbered test.
func (t *Test) parts() (parts []*part, err error) {
	add := func(p *part, length time.Duration, settings job.Settings) {
		c := t.common(p.ports)
		c.Duration, c.Deep = length, slices.ContainsFunc(t.Flows, isDeep)
		if t.Capture != "" && len(parts) == 0 {
			c.Write, c.SnapLen = t.Capture, captureSnapLen
		}
		j, jobErr := job.New(c, settings)
		p.job, parts, err = j, append(parts, p), cmp.Or(err, jobErr)
	}
	for _, ports := range t.bySpeed() {
		add(&part{role: watching, start: -watchLead, ports: ports}, 0, &watch.Settings{Flows: true, FlowName: t.flowName})
		if p, addresses := t.answerer(ports); len(addresses) > 0 {
			add(p, 0, &respond.Settings{Addresses: addresses})
		}
		if p, settings := t.sender(ports); len(p.flows) > 0 {
			add(p, t.Length, settings)
		}
	}
	for _, group := range t.equalPauses() {
		length := group.Length
		if left := t.Length - group.Start; t.Length > 0 {
			length = min(cmp.Or(length, left), left)
		}
		if t.Length == 0 || length > 0 {
			add(&part{role: pausing, start: group.Start, ports: group.ports}, length, &group.Settings)
		}
	}
	if err != nil {
		return nil, err
	}
	return parts, nil
}

func (t *Test) sender(ports []int) (*part, *respond.Settings) {
	p := &part{role: sending}
	s := &respond.Settings{Honor: t.Lossless, ResponseDelay: t.ResponseDelay, Burst: t.CatchUp, Sender: t.Sender, KeepsIDs: true, Steered: t.Steered}
	s.FlowControl = map[string]*responder.FlowControl{}
	for i, f := range t.Flows {
		if !slices.Contains(ports, f.From) {
			continue
		}
		if !slices.Contains(p.ports, f.From) {
			p.ports, s.FlowControl[f.Interface] = append(p.ports, f.From), t.Ports[f.From].FlowControl
		}
		p.flows, s.Flows = append(p.flows, i), append(s.Flows, f.Flow)
	}
	return p, s
}

// answerer is for the addresses that routed flows go to.
func (t *Test) answerer(ports []int) (*part, arp.Addresses) {
	p, addresses, known := &part{role: answering}, arp.Addresses(nil), map[arp.Address]bool{}
	for i := range t.Flows {
		f := &t.Flows[i]
		if !slices.Contains(ports, f.To) {
			continue
		}
		for _, a := range t.answersFor(f) {
			if !known[a] {
				addresses, known[a] = append(addresses, a), true
			}
			if !slices.Contains(p.ports, f.To) {
				p.ports = append(p.ports, f.To)
			}
		}
	}
	return p, addresses
}

// pauseGroup is the same pauses on several ports.
type pauseGroup struct {
	Pauses
	ports []int
}

// equalPauses lets a storm on many ports be one job, whose threads serve them together.
func (t *Test) equalPauses() (groups []pauseGroup) {
	for _, p := range t.Pauses {
		if !t.isHere(p.Port) {
			continue
		}
		i := slices.IndexFunc(groups, func(g pauseGroup) bool {
			return g.Start == p.Start && g.Length == p.Length && t.SpeedOf(g.Port) == t.SpeedOf(p.Port) &&
				!slices.Contains(g.ports, p.Port) && reflect.DeepEqual(g.Settings, p.Settings)
		})
		if i < 0 {
			i, groups = len(groups), append(groups, pauseGroup{Pauses: p})
		}
		groups[i].ports = append(groups[i].ports, p.Port)
	}
	return groups
}
