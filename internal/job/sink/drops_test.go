package sink

import (
	"testing"

	"github.com/pfcd/pfcd/internal/dcb/flows"
)

func TestDropsAreCountedForEachFlowUpToTheLimitWithoutAllocating(t *testing.T) {
	d := newFlowDrops()
	// It runs twice, once to warm up.
	allocations := testing.AllocsPerRun(1, func() {
		for id := range uint16(flows.MaxFlows + 100) {
			for range id%3 + 1 {
				d.add(flows.Key{ID: id})
			}
		}
		d.publish()
	})
	if allocations != 0 || len(d.published) != flows.MaxFlows {
		t.Fatalf("%v allocations for %d flows", allocations, len(d.published))
	}
	for i, frames := range d.published {
		if want := uint64(2 * (i%3 + 1)); d.keys[i].ID != uint16(i) || frames != want {
			t.Fatalf("flow %d has the ID %d and %d drops, want %d", i, d.keys[i].ID, frames, want)
		}
	}
}
