package bridge

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/checksum"
)

// Route leads some addresses to a neighbor whose MAC address is known.
type Route struct {
	First, Last netip.Addr
	Port        int
	MAC         frame.MAC
	VLAN        uint16
}

// forward returns a frame as it is to leave, and the ports that it goes to. One that is
// addressed to the port itself is routed, if there are routes.
func (b *Bridge) forward(i int, f *frame.Frame, data []byte, now time.Duration) (leaving []byte, targets uint64, flooded bool) {
	if len(b.config.Routes) == 0 || f.Dst != b.ports[i].mac {
		targets, flooded = b.route(i, f, now)
		return data, targets, flooded
	}
	routed, port := b.nextHop(f)
	if routed == nil {
		return nil, 0, false
	}
	return routed, b.forwarding & (1 << port), false
}

// Places in the IP headers.
const (
	ipv4Len, ipv4TTL, ipv4Checksum, ipv4Destination = 20, 8, 10, 16
	ipv6Len, ipv6HopLimit, ipv6Destination          = 40, 7, 24
)

// nextHop returns a copy of a frame as a router would send it on, and the port for that.
// The copy is nil for a frame that is not IP, has no route, or has lived too long.
func (b *Bridge) nextHop(f *frame.Frame) (routed []byte, port int) {
	var destination netip.Addr
	packet, life := f.Payload, ipv4TTL
	switch {
	case f.Type == frame.TypeIPv4 && len(packet) >= ipv4Len:
		destination = netip.AddrFrom4([4]byte(packet[ipv4Destination:]))
	case f.Type == frame.TypeIPv6 && len(packet) >= ipv6Len:
		destination, life = netip.AddrFrom16([16]byte(packet[ipv6Destination:])), ipv6HopLimit
	default:
		return nil, 0
	}
	i := slices.IndexFunc(b.config.Routes, func(r Route) bool { return !destination.Less(r.First) && !r.Last.Less(destination) })
	if i < 0 || packet[life] <= 1 || frame.HeaderLen+frame.TagLen+len(packet) > MaxLen {
		return nil, 0
	}
	route := &b.config.Routes[i]
	header := frame.Header{Dst: route.MAC, Src: b.ports[route.Port].mac, Tag: f.Tag, Tagged: route.VLAN != 0 || f.Tagged && !b.config.Classifier.ByDSCP}
	header.Tag.VLAN = route.VLAN
	routed = header.Append(b.routed[:0], f.Type)
	start := len(routed)
	routed = append(routed, packet...)
	if routed[start+life]--; destination.Is4() {
		checksum.Update(routed[start+ipv4Checksum:], binary.BigEndian.Uint16(packet[ipv4TTL:]), binary.BigEndian.Uint16(routed[start+ipv4TTL:]))
	}
	return routed, route.Port
}
