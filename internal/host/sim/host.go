package sim

import (
	"context"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/host"
)

// epoch is the wall clock's time when a world begins.
var epoch = time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC)

// Config describes a host.
type Config struct {
	Name string
	// StepCost is the least that a pass of a worker takes, SendCost is for each frame
	// that it sends, and WakeCost is from a frame's arrival until a worker runs.
	StepCost, SendCost, WakeCost time.Duration
	// Rate, unless it is 0, is the most data that the host can send on one port.
	Rate frame.Speed
	// Jitter bounds how late the host takes in a frame, and stamps it.
	Jitter time.Duration
}

// Server returns a host with the costs of an ordinary one.
func Server(name string) Config {
	return Config{Name: name, StepCost: 200 * time.Nanosecond, SendCost: time.Microsecond, WakeCost: 3 * time.Microsecond, Jitter: 2 * time.Microsecond}
}

// Chip returns a host that keeps up with any line, as a switch's hardware does.
func Chip(name string) Config { return Config{Name: name, StepCost: time.Nanosecond} }

// Host is one machine of a world.
type Host struct {
	// OldKernel refuses socket priority 7, as Linux before 5.17 does without CAP_NET_ADMIN.
	OldKernel bool

	world  *World
	config Config
	nics   []*NIC
	// senders holds the sockets that send, by their descriptors.
	senders                     []*tx
	stalls                      stalls
	intake                      intake
	linksChanged, routesChanged host.Signal
}

var _ host.Host = (*Host)(nil)

// NewHost adds a host without ports.
func (w *World) NewHost(config Config) *Host {
	config.StepCost = max(config.StepCost, time.Nanosecond) // or a worker that polls would stop time
	return &Host{world: w, config: config, linksChanged: host.NewSignal(), routesChanged: host.NewSignal()}
}

func (h *Host) highestPriority() frame.Priority {
	if h.OldKernel {
		return host.ControlPriority - 1
	}
	return host.ControlPriority
}

// Now implements [host.Clock].
func (h *Host) Now() time.Duration { return h.world.now }

// Wall implements [host.Clock].
func (h *Host) Wall() time.Time { return epoch.Add(h.world.now) }

// WallError implements [host.Clock]. All hosts of a world have the same time.
func (h *Host) WallError() (time.Duration, bool) { return 0, true }

// NewWallClock implements [host.Clock].
func (h *Host) NewWallClock() host.WallClock { return wallClock(epoch.UnixNano()) }

// Random implements [host.Clock].
func (h *Host) Random() uint64 { return h.world.random.Uint64() }

// Go implements [host.Clock].
func (h *Host) Go(f func()) { h.world.start(h, f) }

// Wait implements [host.Clock].
func (h *Host) Wait(ctx context.Context, signal <-chan struct{}, until time.Duration) bool {
	return h.world.wait(ctx, signal, until)
}

// wallClock is the offset between the two clocks, which nobody sets.
type wallClock int64

func (wallClock) Sync()                                    {}
func (w wallClock) Monotonic(unixNano int64) time.Duration { return time.Duration(unixNano - int64(w)) }
func (w wallClock) UnixNano(at time.Duration) int64        { return int64(w) + int64(at) }
