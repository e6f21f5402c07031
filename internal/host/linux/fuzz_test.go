package linux

import (
	"testing"

	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"

	"github.com/pfcd/pfcd/frame"
)

func FuzzDCBReply(f *testing.F) {
	nested := func(kind uint16, inner ...netlink.Attribute) netlink.Attribute {
		data, _ := netlink.MarshalAttributes(inner)
		return netlink.Attribute{Type: kind, Data: data}
	}
	f.Add(nested(0, netlink.Attribute{Type: dcbAttrDCBX, Data: []byte{9}}, nested(dcbAttrIEEE,
		netlink.Attribute{Type: dcbAttrPFC, Data: make([]byte, 136)},
		netlink.Attribute{Type: dcbAttrETS, Data: make([]byte, 59)},
		nested(dcbAttrApps, netlink.Attribute{Type: 1, Data: []byte{5, 11, 0, 0}}))).Data)
	f.Fuzz(func(t *testing.T, attributes []byte) {
		reply := netlink.Message{Header: netlink.Header{Type: unix.RTM_GETDCB}, Data: append([]byte{0, dcbIEEEGet, 0, 0}, attributes...)}
		answer, err := parseDCB([]netlink.Message{reply})
		if err != nil {
			return
		}
		if d, err := answer.Decode(); err == nil && (d.PriorityOfDSCP0 >= frame.NumPriorities || !d.HasPFC && d.PFC != 0) {
			t.Errorf("%+v", d)
		}
	})
}
