package otg

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/open-traffic-generator/snappi/gosnappi"

	"github.com/pfcd/pfcd/internal/host/lab/labtest"
)

// framesPerStack takes every pattern round more than twice.
const framesPerStack = 12

var (
	forms      = []string{"unset", "value", "values", "increment", "decrement"}
	dataStacks = [][]string{
		{"ethernet"},
		{"ethernet", "custom"},
		{"ethernet", "vlan", "ipv4", "udp"},
		{"ethernet", "vlan", "vlan", "ipv6", "udp", "custom"},
		{"ethernet", "ipv4 raw", "tcp"},
		{"ethernet", "ipv4 tos"},
		{"ethernet", "ipv6"},
		{"ethernet", "ipv6", "tcp"},
		{"ethernet", "ipv4", "udp", "vxlan", "ethernet", "ipv6", "tcp"},
		{"ethernet", "ipv6", "udp", "vxlan", "ethernet", "vlan", "ipv4", "udp"},
	}
)

type object = map[string]any

// choose puts a value at a path of choices, such as priority.dscp.phb.
func choose(into object, path string, value any) {
	name, rest, deeper := strings.Cut(path, ".")
	if !deeper {
		into[name] = value
		return
	}
	if into[name] == nil {
		into[name] = object{}
	}
	if name == "priority" {
		into[name].(object)["choice"], _, _ = strings.Cut(rest, ".")
	}
	choose(into[name].(object), rest, value)
}

// pattern draws a pattern of the given form, and returns it with one round of its values.
// Starts and steps are of the field's whole width, so most counters wrap.
func pattern(f field, form string, random *rand.ChaCha8) (object, []*big.Int) {
	limit := new(big.Int).Lsh(big.NewInt(1), uint(f.bits))
	draw := func() *big.Int {
		raw := make([]byte, 16)
		_, _ = random.Read(raw)
		if f.path == "fragment_offset" {
			return big.NewInt(int64(raw[0] % 32)) // the client allows 5 of its 13 bits
		}
		return new(big.Int).Mod(new(big.Int).SetBytes(raw), limit)
	}
	count, round := min(2+int(random.Uint64()%4), 1<<min(f.bits, 8)), []*big.Int{draw()}
	switch form {
	case "value":
		return object{"choice": form, form: f.text(round[0])}, round
	case "values":
		texts := []any{f.text(round[0])}
		for range count - 1 {
			round = append(round, draw())
			texts = append(texts, f.text(round[len(round)-1]))
		}
		return object{"choice": form, form: texts}, round
	}
	step := draw()
	counter := object{"start": f.text(round[0]), "step": f.text(step), "count": count}
	if form == "decrement" {
		step.Neg(step)
	}
	for range count - 1 {
		next := new(big.Int).Add(round[len(round)-1], step)
		round = append(round, next.Mod(next, limit))
	}
	return object{"choice": form, form: counter}, round
}

// stack is a flow's headers, with the values that each field must take in turn.
type stack struct {
	headers []string
	size    int
	// raw sets the structural fields too, and gives each checksum a value.
	raw    bool
	rounds [][][]*big.Int
}

func kind(header string) string { return strings.Fields(header)[0] }

const givenChecksum = 0xabcd

var checksums = map[string]struct {
	name string
	at   int
}{"ipv4": {"header_checksum", 10}, "udp": {"checksum", 6}, "tcp": {"checksum", 16}}

func (s *stack) addTo(t *testing.T, config gosnappi.Config, form string, random *rand.ChaCha8) {
	flow := addFlow(config, fmt.Sprint(s.headers, " ", form), txPort, rxPort)
	flow.Size().SetFixed(uint32(s.size))
	flow.Duration().FixedPackets().SetPackets(framesPerStack)
	rest := s.size - 4
	for i, header := range s.headers {
		var rounds [][]*big.Int
		fields, next, bits := object{}, "", 0
		if i+1 < len(s.headers) {
			next = kind(s.headers[i+1])
		}
		for _, f := range layouts[header] {
			round := []*big.Int{f.unset(header, next, rest)}
			if f.path != "" && form != "unset" && (s.raw || !f.structural) {
				var given object
				given, round = pattern(f, form, random)
				choose(fields, f.path, given)
			}
			rounds, bits = append(rounds, round), bits+f.bits
		}
		if sum, has := checksums[kind(header)]; has && s.raw {
			fields[sum.name] = object{"choice": "custom", "custom": givenChecksum}
		} else if header == "custom" {
			fields["bytes"] = fmt.Sprintf("%x", layouts[header][0].usual)
		}
		text, err := json.Marshal(object{"choice": kind(header), kind(header): fields})
		labtest.Must(t, err)
		labtest.Must(t, flow.Packet().Add().Unmarshal().FromJson(string(text)))
		s.rounds, rest = append(s.rounds, rounds), rest-bits/8
	}
}

// frame returns the nth frame. Its payload is that of the one that came, since pfcd puts its signature there.
func (s *stack) frame(n int, came []byte) []byte {
	var want []byte
	var starts []int
	for i, header := range s.headers {
		packed, bits := new(big.Int), 0
		for j, f := range layouts[header] {
			round := s.rounds[i][j]
			packed.Lsh(packed, uint(f.bits)).Or(packed, round[n%len(round)])
			bits += f.bits
		}
		starts, want = append(starts, len(want)), append(want, packed.FillBytes(make([]byte, bits/8))...)
	}
	if strings.HasSuffix(s.headers[0], "pause") {
		came = make([]byte, len(came))
	}
	want = append(want, came[len(want):]...)
	for i := len(s.headers) - 1; i > 0; i-- {
		header, b := kind(s.headers[i]), want[starts[i]:]
		if sum, has := checksums[header]; has && s.raw {
			b[sum.at], b[sum.at+1] = givenChecksum>>8, givenChecksum&0xff
		} else {
			putChecksum(header, b, kind(s.headers[i-1]), want[starts[i-1]:])
		}
	}
	return want
}

// checkStacks sends the stacks at once, and tells their frames apart by their sizes.
func (c *tester) checkStacks(stacks []*stack, form string, format gosnappi.CaptureFormatEnum) {
	c.t.Helper()
	config, random := c.newConfig(speeds.SPEED_1_GBPS), rand.NewChaCha8([32]byte{byte(slices.Index(forms, form))})
	for _, s := range stacks {
		s.addTo(c.t, config, form, random)
	}
	frames := c.record(config, format, len(stacks)*framesPerStack)
	if len(frames) != len(stacks)*framesPerStack {
		c.t.Errorf("%s: %d frames of %d flows", form, len(frames), len(stacks))
	}
	for i, s := range stacks {
		own := slices.DeleteFunc(slices.Clone(frames), func(f captured) bool { return len(f.bytes) != s.size-4 })
		if len(own) != framesPerStack {
			c.t.Errorf("%v, %s: %d frames", s.headers, form, len(own))
		}
		for n, f := range own {
			if want := s.frame(n, f.bytes); !bytes.Equal(f.bytes, want) {
				c.t.Errorf("%v, %s, raw %v: frame %d\n got %x\nwant %x", s.headers, form, s.raw, n, f.bytes, want)
				break
			}
		}
		if !s.raw && !strings.HasSuffix(s.headers[0], "pause") {
			c.await("the count of the flow", delivered, config.Flows().Items()[i].Name())
		}
	}
}

func TestEveryFieldOfEveryHeaderTakesEveryPattern(t *testing.T) {
	onBoth(t, func(t *testing.T, via transport) {
		c := backToBack(t, via)
		for _, form := range forms {
			for raw, format := range map[bool]gosnappi.CaptureFormatEnum{false: gosnappi.CaptureFormat.PCAPNG, true: gosnappi.CaptureFormat.PCAP} {
				var stacks []*stack
				for i, headers := range dataStacks {
					stacks = append(stacks, &stack{headers: headers, size: 256 + i, raw: raw})
				}
				c.checkStacks(stacks, form, format)
			}
		}
	})
}

func TestEveryFieldOfAPauseTakesEveryPattern(t *testing.T) {
	onBoth(t, func(t *testing.T, via transport) {
		c := backToBack(t, via)
		for _, form := range forms {
			for _, header := range []string{"pfcpause", "ethernetpause"} {
				for _, raw := range []bool{false, true} {
					c.checkStacks([]*stack{{headers: []string{header}, size: 64, raw: raw}}, form, gosnappi.CaptureFormat.PCAPNG)
				}
			}
		}
	})
}
