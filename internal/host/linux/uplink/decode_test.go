package uplink

import (
	"testing"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"
)

func encoded(attributes ...netlink.Attribute) []byte {
	b, _ := netlink.MarshalAttributes(attributes)
	return b
}

func FuzzDecode(f *testing.F) {
	address, number := []byte{10, 1, 2, 3}, []byte{1, 0, 0, 0}
	for _, kind := range []string{"vxlan", "gre", "vrf", "veth"} {
		data := encoded(netlink.Attribute{Type: 1, Data: number}, netlink.Attribute{Type: 2, Data: address})
		info := encoded(netlink.Attribute{Type: unix.IFLA_INFO_KIND, Data: []byte(kind)}, netlink.Attribute{Type: unix.IFLA_INFO_DATA, Data: data})
		f.Add(append(make([]byte, unix.SizeofIfInfomsg), encoded(netlink.Attribute{Type: unix.IFLA_LINKINFO, Data: info})...))
	}
	for _, size := range []int{unix.SizeofIfAddrmsg, unix.SizeofRtMsg} {
		header := append([]byte{unix.AF_INET, 8}, make([]byte, size-2)...)
		f.Add(append(header, encoded(netlink.Attribute{Type: unix.RTA_DST, Data: address}, netlink.Attribute{Type: unix.RTA_MULTIPATH, Data: make([]byte, 16)})...))
	}
	f.Fuzz(func(t *testing.T, m []byte) {
		if a, err := decodeAddress(m); err == nil && a.ip.IsUnspecified() {
			t.Errorf("the address is %v", a.ip)
		}
		if r, err := decodeRoute(m); err == nil && (r.to != r.to.Masked() && r.to.IsValid() || len(r.hops) > len(m)) {
			t.Errorf("the route is %+v", r)
		}
		if r, ok, err := decodeRule(m); err == nil && ok && r.to.IsValid() && r.to != r.to.Masked() {
			t.Errorf("the rule is %+v", r)
		}
		if _, n, err := decodeNexthop(m); err == nil && len(n.group)*sizeofNexthopGrp > len(m) {
			t.Errorf("the nexthop is %+v", n)
		}
		if _, l, err := decodeLink(m); err == nil && l.peer != 0 && l.parent != 0 {
			t.Errorf("the link has a peer and a parent: %+v", l)
		}
		for _, s := range sessionsOf([]process{{connection: string(m)}}) {
			if !s.client.IsValid() {
				t.Errorf("the session is %+v", s)
			}
		}
	})
}
