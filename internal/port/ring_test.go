package port

import "testing"

func TestManyPortsShareTheMemoryOfTheirRings(t *testing.T) {
	for _, c := range []struct {
		use              Use
		ports, kibibytes int
	}{
		{Counting, 1, 6144}, {Counting, 8, 6144}, {Counting, 9, 2048}, {Counting, 64, 2048}, {Counting, 65, 1024}, {Counting, 256, 512},
		{Monitoring, 8, 6144}, {Monitoring, 256, 2048},
		{Recording, 2, 16384}, {Recording, 16, 6144}, {Recording, 32, 4096}, {Recording, 256, 2048},
	} {
		ring := c.use.ring(c.ports)
		if got := ring.Blocks * ring.BlockSize >> 10; got != c.kibibytes || ring.Blocks < fewestBlocks {
			t.Errorf("%+v: %d KiB in %d blocks", c, got, ring.Blocks)
		}
	}
}
