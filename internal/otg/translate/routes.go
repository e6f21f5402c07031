package translate

import (
	"slices"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/template"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
)

// route is one way that a flow's frames take.
type route struct {
	tx int
	// rx is empty if the config names no port.
	rx []int
	// from and to count only between devices. A reversed route is the way back of a bidirectional flow.
	betweenDevices, reversed bool
	from, to                 end
}

// readRoutes returns those of each direction. The frames take a direction's routes in turn.
func (t *translator) readRoutes(txRx *node) [][]route {
	if txRx.choice("port", "device") == "device" {
		return t.readDeviceRoutes(txRx.child("device"))
	}
	n := txRx.child("port")
	r := route{rx: t.portList(n, "rx_names")}
	r.tx, _ = t.port(n, "tx_name", n.text("tx_name", ""))
	if name := n.text("rx_name", ""); name != "" {
		rx, _ := t.port(n, "rx_name", name)
		r.rx = appendNew(r.rx, rx)
	}
	return [][]route{{r}}
}

func (t *translator) readEnds(n *node, field string) (ends []end) {
	if !n.has(field) {
		n.refuse(field, "is required")
	}
	for _, name := range n.list(field, respond.MaxFlows) {
		e, ok := t.ends[name.String()]
		if !ok {
			n.refuse(field, "no device has an Ethernet interface or an IP address named %s", value.Quote(name.String()))
		}
		ends = append(ends, e)
	}
	return ends
}

func (t *translator) readDeviceRoutes(n *node) [][]route {
	from, to, mesh := t.readEnds(n, "tx_names"), t.readEnds(n, "rx_names"), n.enum("mode", "mesh") == "mesh"
	bidirectional, pairs := n.flag("bidirectional", false), len(from)
	if mesh {
		pairs *= len(to)
	} else if len(from) != len(to) {
		n.refuse("rx_names", "has %d names and tx_names has %d, but one_to_one needs as many of each", len(to), len(from))
	}
	if pairs > respond.MaxFlows {
		n.refuse("", "has %d pairs of ends, and the limit is %d", pairs, respond.MaxFlows)
	}
	var forth, back []route
	for i := 0; i < pairs && !n.failed; i++ {
		a, b := from[i%len(from)], to[i%len(to)]
		if mesh {
			a = from[i/len(to)]
		}
		if a == b {
			n.refuse("rx_names", "an end would send to itself; name others than in tx_names, or use the mode one_to_one")
		} else if t.addressAt(a).IP.BitLen() != t.addressAt(b).IP.BitLen() {
			n.refuse("rx_names", "must be of the same kind as tx_names: Ethernet interfaces, IPv4 addresses or IPv6 addresses")
		}
		aPort, bPort := t.Devices[a.device].Port, t.Devices[b.device].Port
		forth = append(forth, route{tx: aPort, rx: []int{bPort}, betweenDevices: true, from: a, to: b})
		back = append(back, route{tx: bPort, rx: []int{aPort}, betweenDevices: true, reversed: true, from: b, to: a})
	}
	if bidirectional {
		return [][]route{forth, back}
	}
	return [][]route{forth}
}

// headersFor fills in what a packet leaves to the devices of a route. It reports whether the
// destination MAC address is still to come from the gateway.
func (t *translator) headersFor(flow *node, given packet, r *route) (p packet, awaitsGateway bool) {
	if p = given.clone(); len(p) == 0 {
		p = packet{newHeader(ethernet)}
	}
	if !r.betweenDevices {
		return p, false
	}
	if p[0].kind != ethernet {
		flow.refuse("packet", "must begin with an ethernet header between devices; send %s between ports", p[0].kind)
		return p, false
	}
	if r.reversed {
		p.reverse()
	}
	sender, from, to := &t.Devices[r.from.device], t.addressAt(r.from), t.addressAt(r.to)
	if from.IP.IsValid() {
		kind := map[int]string{ipv4Bits: ipv4, ipv6Bits: ipv6}[from.IP.BitLen()]
		if len(given) == 0 {
			p = append(p, newHeader(kind))
		}
		switch i := slices.IndexFunc(p, func(h header) bool { return h.isIP() }); {
		case i >= 0 && p[i].kind == kind:
			p[i].slot("src").supply(from.IP.AsSlice())
			p[i].slot("dst").supply(to.IP.AsSlice())
		case i >= 0 && (!p[i].slot("src").given || !p[i].slot("dst").given):
			flow.refuse("packet", "has an %s header, but the flow's ends are %s addresses; give its src and dst, or name other ends", p[i].kind, kind)
		}
	}
	p = p.tagged(sender.VLANs)
	p[0].slot("src").supply(sender.MAC[:])
	switch dst := p[0].slot("dst"); {
	case dst.given:
	case from.GatewayMAC != frame.MAC{}:
		dst.supply(from.GatewayMAC[:])
	case from.Gateway.IsValid():
		return p, true
	default:
		dst.supply(t.Devices[r.to.device].MAC[:])
	}
	return p, false
}

// supply gives a field a value, unless the config has.
func (s *slot) supply(data []byte) {
	if !s.given {
		s.pattern = constant(template.ValueOf(data))
	}
}

func (s *slot) supplyNumber(v uint16) {
	if !s.given {
		s.pattern = number(uint64(v))
		s.given = true // so that the next header does not imply another
	}
}

// tagged gives a packet that begins with Ethernet a device's tags, where it has none, or else
// gives its tags the fields that they lack.
func (p packet) tagged(tags []testbed.DeviceVLAN) packet {
	if p.kindAt(1) != vlan {
		for range tags {
			p = slices.Insert(p, 1, newHeader(vlan))
		}
		// An EtherType that the config gives belongs after the tags.
		first, last := p[0].typeSlot(), p[len(tags)].typeSlot()
		first.pattern, last.pattern = last.pattern, first.pattern
	}
	for i := 0; i < len(tags) && p.kindAt(1+i) == vlan; i++ {
		p[i].typeSlot().supplyNumber(tags[i].TPID)
		p[1+i].slot("id").supplyNumber(tags[i].ID)
		p[1+i].slot("priority").supplyNumber(uint16(tags[i].Priority))
	}
	return p
}

// reverse swaps the sources and destinations.
func (p packet) reverse() {
	// The way back has a gateway of its own.
	if !p[0].slot("dst").given {
		p[0].slot("src").pattern = number(0)
	}
	for i := range p {
		for _, names := range [][2]string{{"src", "dst"}, {"src_port", "dst_port"}} {
			// VXLAN goes to the same port both ways.
			if a, b := p[i].slot(names[0]), p[i].slot(names[1]); a != nil && p.kindAt(i+1) != vxlan {
				a.pattern, b.pattern = b.pattern, a.pattern
			}
		}
	}
}
