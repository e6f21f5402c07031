package translate

import (
	"encoding/hex"
	"net"
	"net/netip"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/template"
	"github.com/pfcd/pfcd/internal/text/value"
)

// The widths of the fields that OTG writes as text.
const macBits, ipv4Bits, ipv6Bits = 48, 32, 128

// address reads a MAC or IP address, whichever has the width. It returns nil for one that it refuses.
func (n *node) address(field, text string, bits int) []byte {
	if bits == macBits {
		if mac, err := net.ParseMAC(text); err == nil && 8*len(mac) == bits {
			return mac
		}
	} else if ip, err := netip.ParseAddr(text); err == nil && ip.BitLen() == bits && ip.Zone() == "" {
		return ip.AsSlice()
	}
	kind := map[int]string{
		macBits: "a MAC address, such as 02:00:00:00:00:01", ipv4Bits: "an IPv4 address, such as 10.0.0.1", ipv6Bits: "an IPv6 address, such as 2001:db8::1",
	}[bits]
	if text == "" {
		n.refuse(field, "needs %s", kind)
	} else {
		n.refuse(field, "%s is not %s", value.Quote(text), kind)
	}
	return nil
}

func (n *node) mac(field string) (mac frame.MAC) {
	copy(mac[:], n.address(field, n.text(field, ""), macBits))
	return mac
}

func (n *node) ip(field string, bits int) netip.Addr {
	ip, _ := netip.AddrFromSlice(n.address(field, n.text(field, ""), bits))
	return ip
}

// content reads what a header's field is to hold, which is a number or an address.
func (n *node) content(field string, v protoreflect.Value, bits int) template.Value {
	if n.descriptor(field).Kind() == protoreflect.StringKind {
		return template.ValueOf(n.address(field, v.String(), bits))
	}
	if most := uint64(1)<<bits - 1; v.Uint() > most {
		n.refuse(field, "%d is out of range; use 0 to %d", v.Uint(), most)
	}
	return template.Value{Low: v.Uint()}
}

func (n *node) contentOr(field string, standard uint64, bits int) template.Value {
	if v, set := n.get(field); set {
		return n.content(field, v, bits)
	}
	return template.Value{Low: standard}
}

func trimHex(text string) string { return strings.TrimPrefix(strings.ToLower(text), "0x") }

// bytes reads pairs of hexadecimal digits. It returns one zero in place of what it refuses.
func (n *node) bytes(field, standard string) []byte {
	text := n.text(field, standard)
	data, err := hex.DecodeString(trimHex(text))
	if err != nil || len(data) == 0 || len(data) > frame.MaxSize {
		n.refuse(field, "%s is not 1 to %d bytes of two hexadecimal digits each, such as 00ff", value.Quote(text), frame.MaxSize)
		return []byte{0}
	}
	return data
}
