package flows_test

import (
	"slices"
	"testing"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/flows"
)

func TestAMarkedSignatureIsFoundAnywhereInTheDeepHeadButInICMP(t *testing.T) {
	signature := []byte{0xfc, 0xd3, 'p', 'f', 0xfc, 0xd2, 0, 9, 0, 0, 0, 7, 0, 0, 0, 0, 0, 6, 0, 0, 0, 5}
	for _, c := range []struct {
		name    string
		kind    uint16
		headers []byte
		cut     int
		found   bool
	}{
		{"without IP", 0xffff, nil, 0, true},
		{"after GRE", frame.TypeIPv4, []byte{0x45, 9: 47, 60: 0}, 0, true},
		{"at the very end", 0xffff, make([]byte, 220), 0, true},
		{"beyond the end", 0xffff, make([]byte, 221), 0, false},
		{"cut short", 0xffff, make([]byte, 40), 1, false},
		{"quoted by ICMP", frame.TypeIPv4, []byte{0x45, 9: 1, 60: 0}, 0, false},
		{"quoted by ICMPv6", frame.TypeIPv6, []byte{0x60, 6: 58, 90: 0}, 0, false},
	} {
		wire := slices.Concat(new(frame.Header).Append(nil, c.kind), c.headers, signature[:len(signature)-c.cut])
		var (
			f         frame.Frame
			got, want flows.Signature
		)
		if f.Parse(wire); c.found {
			want = flows.Signature{Flow: 9, Sequence: 7, Sent: 6, Sender: 5}
		}
		if run, found := got.ReadRun(&f, wire, len(wire)); found != c.found || got != want || run.All() != 1 {
			t.Errorf("%s: found %v, %+v in %d frames", c.name, found, got, run.All())
		}
	}
}
