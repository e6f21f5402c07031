package sink

import (
	"hash/maphash"

	"github.com/pfcd/pfcd/internal/dcb/flows"
)

// flowDrops counts the frames of each flow that found their buffer full. All else about
// a flow is in the port's ledger.
//
// The worker may not allocate, so there is room for every flow from the start. A map would
// write to all of its room at once, a megabyte for each port, while these pages cost nothing until used.
type flowDrops struct {
	// keys is in the order of the counts. A key never changes once it has a count.
	keys            []flows.Key
	live, published []uint64
	// places is a hash table that is at most half full. Each entry is 0, or an index of keys plus 1.
	places []uint16
	seed   maphash.Seed
}

func newFlowDrops() flowDrops {
	const room = flows.MaxFlows
	return flowDrops{
		keys: make([]flows.Key, room), live: make([]uint64, 0, room), published: make([]uint64, 0, room),
		places: make([]uint16, 2*room), seed: maphash.MakeSeed(),
	}
}

func (d *flowDrops) add(key flows.Key) {
	size := uint64(len(d.places))
	at := maphash.Comparable(d.seed, key) % size
	for ; d.places[at] != 0; at = (at + 1) % size {
		if i := d.places[at] - 1; d.keys[i] == key {
			d.live[i]++
			return
		}
	}
	if known := len(d.live); known < len(d.keys) {
		d.keys[known], d.live, d.places[at] = key, append(d.live, 1), uint16(known+1)
	}
}

func (d *flowDrops) publish() { d.published = append(d.published[:0], d.live...) }
