package testbed

import (
	"cmp"
	"net/netip"
	"slices"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/flows"
	"github.com/pfcd/pfcd/internal/dcb/template"
	"github.com/pfcd/pfcd/internal/job/arp"
	"github.com/pfcd/pfcd/internal/job/respond"
)

// StationAddress is where the bridged flows for a port go. It is not the port's own, so
// that the host's stack leaves them alone.
func (f *Fabric) StationAddress(port int) frame.MAC {
	address := flows.DefaultStation
	address[3], address[4], address[5] = address[3]^byte(f.Sender>>8), address[4]^byte(f.Sender), byte(port+1)
	return address
}

// NewFlow returns one at line rate, which is marked for a priority and bridged to its port.
// [Fabric.Address] gives it IP addresses.
func (f *Fabric) NewFlow(from, to int, priority frame.Priority) Flow {
	flow := Flow{From: from, To: to, Flow: respond.NewFlow()}
	h := &flow.Frame
	flow.Priority, h.DSCP = priority, respond.DSCPFor(priority, &f.Classifier.Map)
	h.Dst, h.Tag.VLAN = f.StationAddress(to), f.Ports[from].VLAN
	h.Tagged = h.Tag.VLAN != 0 || !f.Classifier.ByDSCP
	return flow
}

// Address fills in the IP addresses and the gateway that a flow lacks, from its ports. A flow
// that names no address takes the first family that both ports have.
func (f *Fabric) Address(flow *Flow) {
	from, to, h := &f.Ports[flow.From], &f.Ports[flow.To], &flow.Frame
	model := cmp.Or(h.SrcIP.First, h.DstIP.First, flow.Gateway)
	for _, a := range from.Addresses {
		if !model.IsValid() && like(a, to.Addresses).IsValid() {
			model = a
		}
	}
	for _, a := range slices.Concat(from.Addresses, to.Addresses) {
		model = cmp.Or(model, a)
	}
	source, destination := like(model, from.Addresses), like(model, to.Addresses)
	if h.Dst == f.StationAddress(flow.To) {
		flow.Gateway = cmp.Or(flow.Gateway, like(model, from.Gateways))
	}
	// No made-up address can ask a gateway, or get through it.
	if f.Sender != 0 && !flow.Gateway.IsValid() {
		source, destination = cmp.Or(source, f.madeUp(model, 18, flow.From)), cmp.Or(destination, f.madeUp(model, 19, flow.To))
	}
	h.SrcIP, h.DstIP = cmp.Or(h.SrcIP, template.Address(source)), cmp.Or(h.DstIP, template.Address(destination))
}

// like returns the first address of the model's family, if there is one.
func like(model netip.Addr, addresses []netip.Addr) netip.Addr {
	for _, a := range addresses {
		if a.Is6() == model.Is6() {
			return a
		}
	}
	return netip.Addr{}
}

// madeUp returns an address of the ranges for benchmarks, 198.18.0.0/15 and 2001:2::/48.
func (f *Fabric) madeUp(model netip.Addr, network byte, port int) netip.Addr {
	test, host := byte(1+f.Sender%255), byte(port+1)
	if model.Is6() {
		return netip.AddrFrom16([16]byte{0x20, 0x01, 0, 2, 7: network - 18, 14: test, 15: host})
	}
	return netip.AddrFrom4([4]byte{198, network, test, host})
}

// numbered returns a copy of the test whose flows have all of their headers.
func (t *Test) numbered() *Test {
	complete := *t
	complete.Flows = slices.Clone(t.Flows)
	for i := range complete.Flows {
		f := &complete.Flows[i]
		t.Address(f)
		f.Flow = f.Numbered(uint16(i))
		f.ID, f.Interface = t.FirstID+uint16(i), t.Ports[f.From].Interface
	}
	return &complete
}

// flowOf returns the place of a numbered test's flow, unless the key is of somebody else's.
func (t *Test) flowOf(key flows.Key) (place int, ours bool) {
	if place = int(key.ID - t.FirstID); place >= len(t.Flows) {
		return 0, false
	}
	if key.Steps() {
		return place, t.Sender == 0 || key.Sender == t.Sender
	}
	h := &t.Flows[place].Frame
	return place, key.SrcIP == flows.AddressOf(h.SrcIP.First) && key.DstIP == flows.AddressOf(h.DstIP.First)
}

// flowName gives the series of a received flow the name that it was sent under.
func (t *Test) flowName(key flows.Key) string {
	if place, ours := t.flowOf(key); ours {
		return t.Flows[place].Name
	}
	return ""
}

// AsksTooMany reports whether a flow is routed to more addresses than its receiving port can answer for.
func (t *Test) AsksTooMany(f *Flow) bool {
	return slices.ContainsFunc(t.answersFor(f), func(a arp.Address) bool { return a.CheckRange() != nil })
}

// answersFor returns the addresses that a router may ask the receiving port of a flow for.
func (t *Test) answersFor(f *Flow) (addresses arp.Addresses) {
	to, dst := &t.Ports[f.To], f.Frame.DstIP
	for _, a := range to.Addresses {
		addresses = append(addresses, arp.Address{Interface: to.Interface, IP: a, VLAN: to.VLAN})
	}
	isOwn := dst.First == dst.Last && slices.Contains(to.Addresses, dst.First)
	if routed := f.Frame.Dst != t.StationAddress(f.To) || f.Gateway.IsValid(); routed && f.From != f.To && !isOwn && len(to.Addresses) > 0 {
		addresses = append(addresses, arp.Address{Interface: to.Interface, IP: dst.First, Last: dst.Last, VLAN: to.VLAN})
	}
	return addresses
}
