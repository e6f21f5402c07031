// Package respond is the traffic generator: the kind of job that sends shaped flows, and
// holds them while they are paused.
package respond

import (
	"fmt"
	"slices"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/job/station"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/text/value"
)

// Kind is pfcd respond.
var Kind = &job.Kind{
	Name: "respond", Use: "-i PORT --flow KEY=VALUE,…",
	Short: "Generate shaped traffic that honors pauses",
	Long: `Be a traffic generator for UDP, TCP and RoCEv2 flows over IPv4 or IPv6. Each stops while its
priority is paused, and goes on where it was. The keys of a flow, with their defaults:

  name (none)    priority=0     interface (all of -i)
  rate=100%, or 200M or 1000pps      size=1500 (with FCS), or 64-1518 or imix
  start=0s       duration, count, burst (none)
  vlan=0|none    dscp           ecn=0|ect0|ect1|ce      ttl=64
  protocol=udp|tcp|roce         qp=256 plus the flow's number
  src-ip=198.18.0.1             dst-ip=198.19.0.1
  src-port=49152 plus the flow's number                 dst-port=64721
  src-mac (the port's)          dst-mac=02:70:66:63:64:00, or gateway=IP to ask for it

An IP address or a port may be a range, such as 1000-2000, which steps once a frame.

--ets, --strict and --cap share a full line among the priorities. --tap makes a network
device, and treats what any program sends through it in the same way.`,
	Example: `  pfcd respond -i eth1 --pfc 3 --flow priority=3,rate=200M --flow priority=0,rate=200M
  pfcd respond -i eth1 --pause --flow rate=1G,size=9018 --response-delay 50us
  pfcd respond -i eth1 --pfc 3 --ets 0=60,3=40 --flow priority=3 --flow priority=0
  pfcd respond -i eth1 --flow name=rdma,protocol=roce,priority=3,ecn=ect0,src-port=49152-49407
  pfcd respond -i eth1 --pfc 3 --tap pfc0 --port-map 5201=3
  pfcd respond -i eth1 --pfc 3 --classify dscp \
      --flow dscp=26,vlan=none,rate=1G,src-ip=10.1.0.2,gateway=10.1.0.1,dst-ip=10.2.0.2`,
	Form: newForm,
}

// form collects the options of a job.
type form struct {
	*job.Draft
	own     Settings
	flows   []FlowForm
	sharing job.SharingForm
	tap     Tap
}

func newForm(d *job.Draft) ([]option.Option, func() (job.Settings, error)) {
	f := &form{Draft: d, own: Settings{Honor: frame.AllPriorities}}
	s := &f.own
	return slices.Concat([]option.Option{
		{Name: "flow", Arg: "KEY=VALUE,…", Arity: option.Repeated, Help: "a stream to send, such as priority=3,rate=200M,size=1500 (repeatable)", Set: f.addFlow},
		{
			Name: "pfc", Arg: "LIST", Arity: option.Joined, Help: "priorities that obey PFC, such as 3,4, or none (default: all)",
			Set: option.Into(&s.Honor, value.Priorities),
		},
		option.Flag("pause", "obey 802.3x PAUSE instead of PFC"),
		option.Choice("honor", "who stops the flows (default auto: the NIC if it consumes and obeys pauses, else pfcd)", &s.By, "auto", "software", "nic"),
		{
			Name: "response-delay", Arg: "TIME", Help: "go on sending for this long after a pause begins, like a slow device",
			Set: option.Into(&s.ResponseDelay, func(text string) (time.Duration, error) {
				d, err := value.Time(text)
				return d.Std(), err
			}),
		},
		s.Addresses.Option(),
	}, option.Group("Scheduling", append(f.sharing.Options(), station.BurstOption(&s.Burst))...), f.tap.options(), d.FollowOptions()), f.settings
}

func (f *form) addFlow(text string) error {
	if len(f.flows) == MaxFlows {
		return fmt.Errorf("one job takes at most %d flows; one flow with a range of addresses or ports can stand for many", MaxFlows)
	}
	flow, err := parseFlow(text)
	f.flows = append(f.flows, flow)
	return err
}

func (f *form) settings() (_ job.Settings, err error) {
	s := &f.own
	if s.Honor, err = station.Lossless(f.Given, s.Honor); err != nil {
		return nil, err
	}
	for _, key := range []string{"port-map", "tap-queue"} {
		if f.Given[key] && !f.Given["tap"] {
			return nil, option.Errorf(key, "has no effect without --tap")
		}
	}
	if f.Given["tap"] {
		s.Tap = &f.tap
	}
	for i := range f.flows {
		flow, err := f.flows[i].Finish(&f.Classifier.Map)
		if err != nil {
			return nil, flowError(err)
		}
		s.Flows = append(s.Flows, flow)
	}
	if s.Sharing, err = f.sharing.Sharing(); err != nil {
		return nil, err
	}
	offered := s.Honor
	if !f.Given["pfc"] && offered.Len() > f.MaxLossless() {
		offered = 0
	}
	return s, f.Follow(offered, s.Classes, true)
}
