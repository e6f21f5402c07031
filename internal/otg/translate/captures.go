package translate

import (
	"encoding/hex"
	"math"
	"math/big"
	"strings"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
)

// filtered holds the headers that a filter may name, with their fields in order.
var filtered = map[string]struct {
	layer  testbed.Layer
	fields []field
}{
	"ethernet": {testbed.LayerFrame, layouts[ethernet]},
	"vlan":     {testbed.LayerVLAN, []field{{"priority", 3, 0}, {"cfi", 1, 0}, {"id", 12, 0}, {"protocol", 16, 0}}},
	"ipv4":     {testbed.LayerIPv4, layouts[ipv4]},
	"ipv6":     {testbed.LayerIPv6, layouts[ipv6]},
}

func (t *translator) readCaptures(root *node) {
	owners := map[int]*node{}
	for _, n := range root.children("captures", testbed.MaxCaptures) {
		c := Capture{Name: t.name(n), PCAPNG: n.enum("format", "pcap") == "pcapng"}
		c.Overwrite, c.SnapLen = n.flag("overwrite", true), int(n.number("packet_size", 0, 0, math.MaxUint16))
		for _, filter := range n.children("filters", testbed.MaxCaptureFilters) {
			c.Filters = append(c.Filters, readFilter(filter)...)
		}
		if len(c.Filters) > testbed.MaxCaptureFilters {
			n.refuse("filters", "these compare %d fields, and the limit is %d", len(c.Filters), testbed.MaxCaptureFilters)
		}
		for _, c.Port = range t.ownPorts(n, owners) {
			t.Captures = append(t.Captures, c)
		}
	}
	if len(t.Captures) > testbed.MaxCaptures {
		root.refuse("captures", "these name %d ports, and the limit is %d", len(t.Captures), testbed.MaxCaptures)
	}
}

func readFilter(filter *node) (filters []testbed.CaptureFilter) {
	kind := filter.choice("custom", "ethernet", "vlan", "ipv4", "ipv6")
	n, offset := filter.child(kind), 0
	if kind == "custom" {
		offset = int(n.number("offset", 0, 0, 8*(frame.MaxSize-testbed.MaxFilterBytes)))
		return append(filters, readComparison(n, testbed.LayerFrame, offset, int(n.number("bit_length", 8, 1, 8*(testbed.MaxFilterBytes-1)))))
	}
	for _, f := range filtered[kind].fields {
		if n.has(f.name) {
			filters = append(filters, readComparison(n.child(f.name), filtered[kind].layer, offset, f.bits))
		}
		offset += f.bits
	}
	return filters
}

// readComparison takes an offset in bits. A one in OTG's mask stands for a bit that is left out.
func readComparison(n *node, layer testbed.Layer, offset, bits int) testbed.CaptureFilter {
	wanted, ignored := readHex(n, "value"), readHex(n, "mask")
	compared := new(big.Int).Lsh(big.NewInt(1), uint(bits))
	compared.Sub(compared, big.NewInt(1))
	if wanted.BitLen() > bits {
		n.refuse("value", "has more than the %d bits that are compared", bits)
	}
	compared.AndNot(compared, ignored)
	length := (offset%8 + bits + 7) / 8
	aligned := func(v *big.Int) []byte {
		return new(big.Int).Lsh(v, uint(-(offset+bits)&7)).FillBytes(make([]byte, length))
	}
	return testbed.CaptureFilter{
		Layer: layer, Offset: offset / 8, Value: aligned(wanted.And(wanted, compared)), Mask: aligned(compared), Negate: n.flag("negate", false),
	}
}

func readHex(n *node, field string) *big.Int {
	digits := trimHex(n.text(field, "00"))
	data, err := hex.DecodeString(strings.Repeat("0", len(digits)%2) + digits)
	if err != nil || len(data) == 0 {
		n.refuse(field, "%s is not a number in hexadecimal digits, such as 0a000001", value.Quote(n.text(field, "")))
		return new(big.Int)
	}
	return new(big.Int).SetBytes(data)
}
