package translate_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/host/sim"
	"github.com/pfcd/pfcd/internal/job/jobtest"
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
