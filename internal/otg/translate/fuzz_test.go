package translate_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/open-traffic-generator/snappi/gosnappi/otg"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/pfcd/pfcd/internal/otg/translate"
	"github.com/pfcd/pfcd/internal/testbed"
)

func seeds(t testing.TB) (configs []*otg.Config) {
	add := func(parts ...string) { configs = append(configs, parse(t, append(parts, ports)...)) }
	for _, c := range stacks {
		add(flow(oneWay, c.config))
	}
	for _, c := range timings {
		add(flow(oneWay, c[0], twoQueues))
	}
	add(layer1s, captures, devices, flow(bothWays))
	add(layer1s, flow(oneWay, storm))
	add(flow(oneWay, randomPorts, `'size': {'weight_pairs': {'custom': [{'size': 70}, {'weight': 2.5}]}}`))
	return configs
}

// FuzzConfig takes a config in protobuf's encoding, and edits to it. Few changes of the
// encoding still parse, while every edit gives a config.
func FuzzConfig(f *testing.F) {
	for _, config := range seeds(f) {
		encoded, _ := proto.Marshal(config)
		f.Add(encoded, []byte{})
		f.Add(encoded, []byte("\x00\x01\x02\x03\x04\x05\x06\x07\x08\x09"))
	}
	f.Fuzz(func(t *testing.T, encoded, edits []byte) {
		if config := new(otg.Config); proto.Unmarshal(encoded, config) == nil {
			checkEdited(t, config, edits[:min(len(edits), 256)])
		}
	})
}

// checkEdited reports whether the config was taken.
func checkEdited(t *testing.T, config *otg.Config, e editor) bool {
	for len(e) > 0 {
		e.edit(config.ProtoReflect())
	}
	before := proto.CloneOf(config)
	p, err := translate.Config(config, locate)
	if !proto.Equal(before, config) {
		t.Fatal("the config has changed")
	}
	if err == nil {
		checkPlan(t, p)
	} else if r, ok := errors.AsType[*translate.Refusal](err); !ok || len(r.Reasons) == 0 || strings.HasPrefix(r.Reasons[0], "the service would not") {
		t.Fatalf("%v\nfor %v", err, config)
	}
	return err == nil
}

// checkPlan makes the jobs and some frames of a config that was taken.
func checkPlan(t *testing.T, p *translate.Plan) {
	var neighbors []testbed.Neighbor
	for d := range p.Devices {
		for a := range p.Devices[d].Addresses {
			neighbors = append(neighbors, testbed.Neighbor{Device: d, Address: a, Resolved: true})
		}
	}
	_, err := p.Test.Jobs()
	if err = errors.Join(err, p.Resolve(neighbors)); err != nil {
		t.Fatal(err)
	}
	for i := range p.Test.Flows {
		for _, n := range []uint64{0, 1, 1 << 40} {
			wire(p, i, n)
		}
	}
}

// editor is the bytes that are left to choose by.
type editor []byte

func (e *editor) next() (b int) {
	if len(*e) > 0 {
		b, *e = int((*e)[0]), (*e)[1:]
	}
	return b
}

func pick[T any](e *editor, from ...T) T { return from[e.next()%len(from)] }

// edit walks down to one field, mostly along those that are set, and sets or clears it.
func (e *editor) edit(m protoreflect.Message) {
	var all, set []protoreflect.FieldDescriptor
	for i := range m.Descriptor().Fields().Len() {
		field := m.Descriptor().Fields().Get(i)
		if all = append(all, field); m.Has(field) {
			set = append(set, field)
		}
	}
	if len(all) == 0 || len(*e) == 0 {
		return
	}
	how := e.next()
	if how%4 != 0 && len(set) > 0 {
		all = set
	}
	switch field := pick(e, all...); {
	case how >= 240:
		m.Clear(field)
	case field.IsList() && field.Message() == nil:
		m.Mutable(field).List().Append(e.scalar(field))
	case field.IsList():
		list := m.Mutable(field).List()
		if list.Len() == 0 || how >= 200 {
			e.edit(list.AppendMutable().Message())
		} else {
			e.edit(list.Get(e.next() % list.Len()).Message())
		}
	case field.Message() != nil:
		e.edit(m.Mutable(field).Message())
	default:
		m.Set(field, e.scalar(field))
	}
}

func (e *editor) scalar(field protoreflect.FieldDescriptor) protoreflect.Value {
	whole := pick[uint64](e, 0, 1, 2, 3, 6, 7, 17, 63, 64, 65, 255, 1518, 4095, 4096, 4791, 9216, 0x8100, 0x8808, 0xffff, 1e6, math.MaxUint32, math.MaxUint64)
	switch field.Kind() {
	case protoreflect.BoolKind:
		return protoreflect.ValueOf(whole%2 == 1)
	case protoreflect.EnumKind:
		return protoreflect.ValueOf(protoreflect.EnumNumber(e.next() % (field.Enum().Values().Len() + 1)))
	case protoreflect.Uint32Kind:
		return protoreflect.ValueOf(uint32(whole))
	case protoreflect.Uint64Kind:
		return protoreflect.ValueOf(whole)
	case protoreflect.Int32Kind:
		return protoreflect.ValueOf(int32(whole))
	case protoreflect.Int64Kind:
		return protoreflect.ValueOf(int64(whole))
	case protoreflect.FloatKind:
		return protoreflect.ValueOf(float32(e.scale(whole)))
	case protoreflect.DoubleKind:
		return protoreflect.ValueOf(e.scale(whole))
	case protoreflect.StringKind:
		return protoreflect.ValueOf(pick(e, "", "p1", "p2", "p3", "x", "down", "e1", "e2", "a1", "a2", "b1", "b2", "g", "h", "00", "8808", "fcd2", strings.Repeat("ab", 230),
			"02:00:00:00:00:09", "ff:ff:ff:ff:ff:ff", "0.0.0.0", "10.0.0.1", "255.255.255.255", "::", "::ffff:1.2.3.4", "fe80::1%x", "2001:db8::9"))
	}
	return field.Default()
}

func (e *editor) scale(whole uint64) float64 {
	return float64(whole) * pick(e, 1, 0.1, 1e-7, 1e-40, 8.64e6, 8.64e15, -1, math.Inf(1))
}
