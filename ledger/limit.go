package ledger

import (
	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/ieee"
)

// plugfestLimit is what the Ethernet Alliance's plugfest allowed at 10G.
const plugfestLimit = 1400 * frame.Nanosecond

// Config describes the link that a [Ledger] accounts for.
type Config struct {
	// Speed sets the length of a quantum and the default limit.
	Speed frame.Speed
	// RoundTrip is the cable's delay there and back, added to the limit.
	RoundTrip frame.Duration
	// Limit, if not zero, replaces the limit for every frame.
	Limit frame.Duration
	// IgnoreLapses holds the timers whose lapses the caller counts itself,
	// because it knows which gaps were meant.
	IgnoreLapses frame.Priorities
}

// LimitFor returns how long after the beginning of a pause on timer p a data
// frame of the given size may be seen without being late.
func (c Config) LimitFor(p frame.Priority, size int) frame.Duration {
	if c.Limit > 0 {
		return c.Limit
	}
	// Below 10G the limit keeps its length in bit times.
	limit := max(plugfestLimit, c.Speed.BitTime((10 * frame.Gbps).Bits(plugfestLimit)))
	if p == frame.Link {
		// A speed that is not listed has the limit of the next below it.
		quanta := ieee.PauseLimits[0].Quanta
		for _, listed := range ieee.PauseLimits {
			if listed.Speed <= c.Speed {
				quanta = listed.Quanta
			}
		}
		limit = max(limit, c.Speed.BitTime(quanta*frame.QuantumBits))
	}
	return max(limit, ieee.QueueStopTime+c.Speed.WireTime(size)) + c.RoundTrip
}
