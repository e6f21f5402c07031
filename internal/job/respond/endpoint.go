package respond

import (
	"cmp"
	"context"
	"encoding/binary"
	"net/netip"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/advice"
	"github.com/pfcd/pfcd/internal/dcb/template"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/job/arp"
	"github.com/pfcd/pfcd/internal/snapshot"
)

// endpoint is what each port of a job does, also one without flows: it answers ARP.
type endpoint struct {
	settings *Settings
	lane     *job.Lane
	arp      *arp.Agent
}

// path is what an endpoint has found out about its link.
type path struct {
	nicObeys, dodgesTags bool
	// templates holds one for each of the port's flows.
	templates []template.Template
}

type gateway struct {
	ip   netip.Addr
	vlan uint16
}

// pathOf is empty for a link that is not usable.
func pathOf(link *job.Attachment) path {
	p, _ := link.Own.(path)
	return p
}

// Tasks implements [job.Settings].
func (s *Settings) Tasks(lanes []*job.Lane) (tasks []job.Task) {
	for _, l := range lanes {
		addresses, own := s.Addresses.On(l.Port.Name), s.flowsOn(l.Port.Name)
		for _, flow := range own {
			if flow.Stack == nil {
				addresses = append(addresses, flow.source())
			}
		}
		if e := (&endpoint{s.on(l.Port.Name), l, arp.New(l.Host, addresses)}); len(own) == 0 && s.Tap == nil {
			tasks = append(tasks, e)
		} else {
			tasks = append(tasks, newTask(e, own))
		}
	}
	return tasks
}

func (e *endpoint) Open() error { return nil }
func (e *endpoint) Close()      { e.arp.Close() }

func (e *endpoint) Attach(ctx context.Context, nic advice.Port, link *job.Attachment) error {
	p, err := path{nicObeys: e.settings.nicObeys(nic), dodgesTags: e.settings.dodgesTags(nic)}, e.arp.Attach(link)
	gateways, sender := map[gateway]frame.MAC{}, cmp.Or(e.settings.Sender, binary.BigEndian.Uint32(link.MAC[2:]))
	for _, flow := range e.settings.flowsOn(e.lane.Port.Name) {
		if key := (gateway{flow.Gateway, flow.Frame.Tag.VLAN}); key.ip.IsValid() {
			if _, known := gateways[key]; !known && err == nil {
				gateways[key], err = e.arp.Resolve(ctx, flow.source(), key.ip)
			}
			flow.Frame.Dst = gateways[key]
		}
		flow.Frame.Src = cmp.Or(flow.Frame.Src, link.MAC)
		p.templates = append(p.templates, flow.template(sender))
	}
	link.Own = p
	return err
}

func (e *endpoint) Describe(s *snapshot.Port) {
	s.Work = &figures{nicObeys: pathOf(e.lane.Link.Load()).nicObeys}
}
