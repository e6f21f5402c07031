package translate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
)

const standardMTU = 1500

func (t *translator) readPorts(root *node, locate Locator) {
	for _, n := range root.children("ports", job.MaxInterfaces) {
		name, link := t.name(n), Link{}
		if location := n.required("location"); location != "" {
			var err error
			if link, err = locate(location); err != nil {
				n.refuse("location", "%v", err)
			} else if other := slices.IndexFunc(t.links, func(l Link) bool { return l.Interface == link.Interface }); other >= 0 {
				n.refuse("location", "%s is already the port %s", link.Interface, value.Quote(t.Ports[other]))
			}
		}
		t.ports[name], t.Ports, t.links = len(t.Ports), append(t.Ports, name), append(t.links, link)
		// A port without flow control ignores pauses.
		t.Test.Ports = append(t.Test.Ports, testbed.Port{Interface: link.Interface, FlowControl: new(responder.FlowControl)})
	}
	t.load = make([]float64, len(t.Ports))
	owners := map[int]*node{}
	for _, n := range root.children("layer1", job.MaxInterfaces) {
		t.name(n)
		ports := t.ownPorts(n, owners)
		speed, control := readSpeed(n), readFlowControl(n)
		warnOfPHY(n)
		t.readMTU(n, ports...)
		for _, p := range ports {
			t.Test.Ports[p].Speed, t.Test.Ports[p].FlowControl = speed, control
			if link := t.links[p]; speed != 0 && link.Speed != 0 && speed != link.Speed {
				n.warn("speed", "%s stays at %s; %s only sets the length of a quantum and the meaning of a percentage", link.Interface, link.Speed, speed)
			}
		}
	}
}

// ownPorts reads the port names of an object, of whose kind a port may have only one.
func (t *translator) ownPorts(n *node, owners map[int]*node) []int {
	if !n.has("port_names") {
		n.refuse("port_names", "is required")
	}
	ports := t.portList(n, "port_names")
	for _, p := range ports {
		if other := owners[p]; other != nil {
			n.refuse("port_names", "the port %s is already in %s", value.Quote(t.Ports[p]), other.path(""))
		}
		owners[p] = n
	}
	return ports
}

// speedOf returns 0 if neither the config nor the link tells.
func (t *translator) speedOf(port int) frame.Speed {
	return cmp.Or(t.Test.Ports[port].Speed, t.links[port].Speed)
}

// readSpeed takes it from a name such as speed_100_gbps or speed_10_fd_mbps.
func readSpeed(n *node) frame.Speed {
	name := n.enum("speed", "")
	var number frame.Speed
	if _, err := fmt.Sscanf(strings.ReplaceAll(name, "_", " "), "speed %d", (*int64)(&number)); err != nil {
		return 0
	}
	if strings.Contains(name, "_hd_") {
		n.warn("speed", "the link keeps its duplex mode")
	}
	if strings.HasSuffix(name, "gbps") {
		return number * frame.Gbps
	}
	return number * frame.Mbps
}

func warnOfPHY(n *node) {
	set := slices.DeleteFunc([]string{"media", "ieee_media_defaults", "auto_negotiate", "auto_negotiation"}, func(field string) bool { return !n.has(field) })
	if len(set) > 0 {
		n.warn("", "pfcd leaves the PHY as it is, and does not apply %s; use ethtool", strings.Join(set, ", "))
	}
	if !n.flag("promiscuous", true) {
		n.warn("promiscuous", "a port always takes in frames for any address")
	}
}

func (t *translator) readMTU(n *node, ports ...int) {
	mtu := int(n.number("mtu", standardMTU, 1, math.MaxUint16))
	for _, p := range ports {
		if link := t.links[p]; link.MTU != 0 && mtu > link.MTU {
			n.warn("mtu", "%s keeps its MTU of %d; to raise it, run: ip link set %s mtu %d", link.Interface, link.MTU, link.Interface, mtu)
		}
	}
}

func readFlowControl(layer1 *node) *responder.FlowControl {
	if !layer1.has("flow_control") {
		return new(responder.FlowControl)
	}
	n, group := layer1.child("flow_control"), frame.ControlGroup()
	if n.has("directed_address") && n.mac("directed_address") != group {
		n.refuse("directed_address", "pfcd obeys only the pauses that go to %s or to the port's own address; leave it out", group)
	}
	if n.choice("ieee_802_1qbb", "ieee_802_3x") == "ieee_802_3x" {
		n.child("ieee_802_3x")
		return &responder.FlowControl{Honor: frame.SetOf(frame.Link)}
	}
	pfc, queues, mapped := n.child("ieee_802_1qbb"), new([frame.NumPriorities]frame.Priority), false
	for p := range uint64(frame.NumPriorities) {
		queues[p] = frame.Priority(pfc.number(fmt.Sprint("pfc_class_", p), p, 0, frame.NumPriorities-1))
		mapped = mapped || uint64(queues[p]) != p
	}
	if !mapped {
		queues = nil
	}
	return &responder.FlowControl{Honor: frame.AllPriorities, Delay: frame.Quanta(pfc.number("pfc_delay", 0, 0, math.MaxUint16)), Queues: queues}
}

func (t *translator) warnOfOverload(root *node) {
	for p, load := range t.load {
		if speed := float64(t.speedOf(p)); speed > 0 && load > speed*rounding {
			root.warn("flows", "those of the port %s ask for %.4g %% of its line, so each gets less while they run together", value.Quote(t.Ports[p]), 100*load/speed)
		}
	}
}
