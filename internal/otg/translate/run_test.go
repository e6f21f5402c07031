package translate_test

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/host/sim"
	"github.com/pfcd/pfcd/internal/job/jobtest"
	"github.com/pfcd/pfcd/internal/otg/translate"
	"github.com/pfcd/pfcd/internal/testbed"
)

func TestTheReceiverCountsFlowsOfAnyHeaders(t *testing.T) {
	var flows []string
	for i, c := range stacks {
		flows = append(flows, fmt.Sprintf(`{'name': 'f%d', 'tx_rx': {'port': {'tx_name': 'p1'}}, 'duration': {'fixed_packets': {'packets': %d}}, %s}`, i, 10+i, c.config))
	}
	p := plan(t, `'ports': [{'name': 'p1', 'location': 'x'}, {'name': 'p3', 'location': 'z'}, {'name': 'p2', 'location': 'y'}]`, `'flows': [`+strings.Join(flows, ",")+`]`)
	jobtest.Run(t, 1, frame.Gbps, func(b *jobtest.Bench) {
		sim.Connect(b.Near, "x", b.Near, "y", sim.Cable{Speed: frame.Gbps})
		sim.Connect(b.Near, "z", b.Far, "sz", sim.Cable{Speed: frame.Gbps})
		bed := testbed.NewLocal(b.Engine(b.Near))
		defer bed.Close()
		equal(t, "opening", bed.Open(&p.Test.Fabric), nil)
		run, err := bed.Prepare(t.Context(), &p.Test)
		if err != nil {
			t.Fatal(err)
		}
		result, err := testbed.Play(t.Context(), b.Near, &p.Test, run)
		if err != nil {
			t.Fatal(err)
		}
		for i, f := range result.Flows {
			sent, received := uint64(10+i), uint64(10+i)
			if p.Flows[i].Unsigned {
				received = 0
			}
			equal(t, "sent, received and timed of "+stacks[i].config, [3]uint64{f.Sent, f.Frames, f.Latency.Frames}, [3]uint64{sent, received, received})
		}
		equal(t, "doubts", result.Doubts, []string(nil))
	})
}

// The largest configs are found by their refusals, which name the first flow that is too many.
func TestTheLargestConfigsFitOneMessageToTheService(t *testing.T) {
	list := `'packet': [{'ethernet': {}}, {'ipv6': {'src': {'values': [` + repeat(40, `'ffff:ffff:ffff:ffff:ffff::#'`) + `]}}}], 'size': {'fixed': 99}`
	for _, kind := range []string{tunnel, list, `'size': {'random': {}}`, `'size': {'fixed': 1518}, 'payload': {'choice': 'increment_byte'}`} {
		config := parse(t, ports, flow(oneWay, kind))
		for i := 1; i < 4096; i++ {
			config.Flows = append(config.Flows, proto.CloneOf(config.Flows[0]))
			config.Flows[i].Name = new(fmt.Sprintf("%030d", i))
		}
		count := len(config.Flows)
		if reasons := reasonsFor(config); len(reasons) > 0 {
			count, _ = strconv.Atoi(strings.Split(reasons[0], `"`)[1])
		}
		config.Flows = config.Flows[:count]
		p, err := translate.Config(config, locate)
		if err != nil || count < 100 {
			t.Fatalf("%d flows: %v", count, err)
		}
		text, _ := json.Marshal(&p.Test)
		if items := strings.Count(string(text), ",") - strings.Count(string(text), `,"`) + strings.Count(string(text), "["); len(text) > 8<<20 || items > 256<<10 {
			t.Errorf("%d flows take %d bytes and %d items: %s", count, len(text), items, kind)
		}
	}
}
