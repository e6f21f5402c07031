package port

import "github.com/pfcd/pfcd/internal/host"

// Use is what a port is opened for. It sizes the capture ring, all of which is resident.
type Use int

const (
	// Counting is for a job that does the same on each of its ports, and reads only headers.
	Counting Use = iota
	// Monitoring is for a service or a test bed, where any one port may get all that the host can take.
	Monitoring
	// Recording is for a job that writes frames to a file.
	Recording
)

const (
	// A full block holds some 400 headers or a merged frame, and a small one a jumbo frame.
	fullBlock  = 64 << 10
	smallBlock = 16 << 10
	// A slow stream takes a block every 8 ms however large that is, so fewer would not last through a stall.
	fewestBlocks = 32
	// ringBudget is what the rings of many ports share. A host reads no more frames for having more ports.
	ringBudget = 128 << 20
)

// ring sizes the capture ring of one of so many ports.
func (u Use) ring(ports int) host.CaptureConfig {
	ring := host.CaptureConfig{Blocks: fewestBlocks, BlockSize: fullBlock}
	switch {
	case u == Recording && ports <= 2:
		ring.Blocks = 256
	case u == Recording || ports <= 8:
		ring.Blocks = min(max(ringBudget/fullBlock/max(ports, 1), fewestBlocks), 96)
	case u == Counting:
		for ring.BlockSize > smallBlock && ports*ring.Blocks*ring.BlockSize > ringBudget {
			ring.BlockSize /= 2
		}
	}
	return ring
}
