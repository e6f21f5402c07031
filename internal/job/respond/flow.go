package respond

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/flows"
	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/dcb/template"
	"github.com/pfcd/pfcd/internal/job/arp"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/text/value"
)

const (
	defaultSize, defaultTTL = 1500, 64
	// Both are dynamic ports, which no decoder takes for another protocol. Each
	// flow has its own source port, so hashing devices can tell flows apart.
	firstSourcePort, sourcePorts = 49152, 1 << 14
	defaultPort                  = 64721
	// firstQP is clear of queue pairs 0 and 1, which are for management.
	firstQP = 256
)

// Flow is one stream of test frames. It is a plain value.
type Flow struct {
	// ID is the flow's mark on the wire. Name may be empty.
	ID   uint16
	Name string
	// Interface is empty for a flow that every port of the job sends.
	Interface string
	responder.Flow
	// Start is from the start of the run. Duration is from then, and 0 for no limit.
	Start, Duration time.Duration
	// Waits makes the flow count as ended until it is restarted.
	Waits bool
	// Frame may leave at zero the source MAC address, which is then the port's, and the IP addresses,
	// ports and queue pair, which have defaults. Gateway, if it is valid, gives the destination MAC address.
	Frame   template.Headers
	Gateway netip.Addr
	// Stack, unless it is nil, gives the frames in place of Frame, of which only the tag then counts.
	Stack *template.Stack
	// Note tells how the sizes that were asked for had to change, or is empty.
	Note string
}

// NewFlow returns one with every default.
func NewFlow() Flow {
	return Flow{
		Flow:  responder.Flow{Share: 1, Size: defaultSize},
		Frame: template.Headers{Header: frame.Header{Dst: flows.DefaultStation, Tagged: true}, TTL: defaultTTL},
	}
}

// DSCPFor returns a priority's class selector if that maps to it, or else the first DSCP that does.
func DSCPFor(p frame.Priority, dscps *frame.DSCPMap) uint8 {
	selector := uint8(p) * 8
	if first := slices.Index(dscps[:], p); dscps[selector] != p && first >= 0 {
		return uint8(first)
	}
	return selector
}

// Numbered returns the flow with an id, and with all defaults in its headers. The source port and
// queue pair follow from the first id that a flow gets, so a copy with another id takes the same path.
func (f Flow) Numbered(id uint16) Flow {
	h := &f.Frame
	source, destination := netip.AddrFrom4(flows.DefaultSource), netip.AddrFrom4(flows.DefaultDestination)
	if h.IsIPv6() {
		source, destination = flows.DefaultSource6.Addr(), flows.DefaultDestination6.Addr()
	}
	h.SrcIP, h.DstIP = cmp.Or(h.SrcIP, template.Address(source)), cmp.Or(h.DstIP, template.Address(destination))
	if h.Protocol == template.RoCE {
		h.DstPort, h.QP = cmp.Or(h.DstPort, template.Port(frame.RoCEPort)), cmp.Or(h.QP, firstQP+uint32(id))
	}
	h.SrcPort, h.DstPort = cmp.Or(h.SrcPort, template.Port(firstSourcePort+id%sourcePorts)), cmp.Or(h.DstPort, template.Port(defaultPort))
	f.ID, h.Tag.Priority = id, f.Priority
	return f
}

// Label is how reports and series call the flow: by its name, or else its id.
func (f *Flow) Label() string { return cmp.Or(f.Name, fmt.Sprint(f.ID)) }

// Check refuses keys that do not go together, and fits the sizes to the headers. Its error is an
// [option.Error] with the flow's key.
func (f *Flow) Check() error {
	h := &f.Frame
	src, dst := h.SrcIP.First, h.DstIP.First
	switch {
	case f.Stack != nil && !f.Stack.Fits(f.AllSizes()):
		return option.Errorf("size", "the frames have no room for their headers")
	case f.Stack != nil:
		return nil
	case src.IsValid() && dst.IsValid() && src.Is6() != dst.Is6():
		return option.Errorf("dst-ip", "%s is %s, but the source %s is %s; give both in one family", dst, value.Family(dst), src, value.Family(src))
	case f.Gateway.IsValid() && !src.IsValid():
		return option.Errorf("", "gateway needs src-ip, a free address on the gateway's subnet, to ask from")
	case f.Gateway.IsValid() && f.Gateway.Is6() != src.Is6():
		return option.Errorf("gateway", "%s is %s, but the source %s is %s; give both in one family", f.Gateway, value.Family(f.Gateway), src, value.Family(src))
	case h.Protocol != template.RoCE && h.QP != 0:
		return option.Errorf("qp", "only RoCEv2 has queue pairs; set protocol to roce, or leave qp out")
	case h.Protocol == template.RoCE && cmp.Or(h.DstPort, template.Port(frame.RoCEPort)) != template.Port(frame.RoCEPort):
		return option.Errorf("dst-port", "RoCEv2 always goes to port %d; leave dst-port out, and vary src-port for entropy", frame.RoCEPort)
	}
	return f.fitSizes()
}

// Fit checks the flow against the port that sends it. Its error is an [option.Error] with the flow's key.
func (f *Flow) Fit(port string, speed frame.Speed, mtu int) error {
	headers := frame.HeaderLen + frame.FCSLen
	if f.Frame.Tagged {
		headers += frame.TagLen
	}
	if need := f.Size - headers; need > mtu {
		return option.Errorf("size", "size=%d does not fit the MTU of %s, which is %d; use size=%d or less, or run: ip link set %s mtu %d",
			f.Size, port, mtu, f.Frame.SizeAtMost(mtu+headers), port, need)
	}
	return f.fitRate(port, speed)
}

func (f *Flow) fitRate(port string, speed frame.Speed) error {
	switch rate := f.RateAt(speed); {
	case rate <= speed || f.Rate == 0 && f.PPS == 0:
		return nil
	case f.PPS > 0:
		return option.Errorf("rate", "rate=%s takes %s with frames of this size, which is above the speed of %s, %s; use %dpps or less",
			f.CurrentRate(), rate, port, speed, int64(f.PPS*float64(speed)/float64(rate)))
	}
	return option.Errorf("rate", "rate=%s is above the speed of %s, which is %s; lower it, or give another --speed", f.Rate, port, speed)
}

// template takes a flow that has been checked.
func (f *Flow) template(sender uint32) template.Template {
	if f.Stack != nil {
		return f.Stack.Template(f.AllSizes(), f.ID, sender)
	}
	return f.Frame.Template(f.AllSizes(), f.ID, sender)
}

// Unsigned reports whether the frames lack a signature, so that no receiver can tell their flow.
func (f *Flow) Unsigned() bool { return f.Stack != nil && f.Stack.SignatureAt == 0 }

// source is the address that the flow answers ARP for, and asks from.
func (f *Flow) source() arp.Address {
	return arp.Address{IP: f.Frame.SrcIP.First, VLAN: f.Frame.Tag.VLAN}
}

// Summary says in a few words what the flow sends.
func (f *Flow) Summary() string {
	kind := f.DescribeSizes() + "-byte"
	if len(f.Sizes.List) > 0 {
		kind = "IMIX"
	}
	if f.Frame.IsIPv6() || f.Frame.Protocol != template.UDP {
		kind += " " + f.describeHeaders()
	}
	parts := value.Sentences{fmt.Sprintf("%s of %s frames on priority %s", f.CurrentRate(), kind, f.Priority)}
	parts.AddIf(f.Start > 0, "after %s", value.FormatSeconds(f.Start.Seconds()))
	parts.AddIf(f.Duration > 0, "for %s", value.FormatSeconds(f.Duration.Seconds()))
	parts.AddIf(f.Name != "", "named %s", value.Quote(f.Name))
	return strings.Join(parts, " ")
}

// describeHeaders names them as in "tagged IPv6/TCP".
func (f *Flow) describeHeaders() string {
	name := "IPv4/"
	if f.Frame.IsIPv6() {
		name = "IPv6/"
	}
	if f.Frame.Protocol == template.RoCE {
		name += "RoCEv2"
	} else {
		name += strings.ToUpper(f.Frame.Protocol.String())
	}
	if f.Frame.Tagged {
		return "tagged " + name
	}
	return name
}
