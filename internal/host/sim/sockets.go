package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"syscall"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/host/sim/model"
)

// These follow the rings of Linux.
const (
	controlSlots   = 2048
	slotHeaders    = 96
	framesPerBlock = 400
	blockTimeout   = 4 * time.Millisecond
	connFrames     = 64
)

// binding is a socket's tie to a NIC.
type binding struct {
	host *Host
	nic  *NIC
	// self is nil for a socket that receives nothing.
	self listener
}

func (b *binding) Bind(index int) error {
	n := b.host.nic(index)
	if n == nil {
		return syscall.ENODEV
	}
	_ = b.Close()
	if b.nic = n; b.self != nil {
		n.listeners = append(n.listeners, b.self)
	}
	return nil
}

func (b *binding) Close() error {
	if b.nic != nil {
		b.nic.listeners = slices.DeleteFunc(b.nic.listeners, func(l listener) bool { return l == b.self })
	}
	b.nic = nil
	return nil
}

type rx struct {
	binding
	frames  queue
	control bool
	// reader is nil unless the frames wake a thread.
	reader *thread
}

// OpenControl implements [host.Sockets].
func (h *Host) OpenControl() (host.Rx, error) { return h.openRx(true, controlSlots, frame.MinLen), nil }

// OpenData implements [host.Sockets].
func (h *Host) OpenData(config host.DataConfig) (host.Rx, error) {
	return h.openRx(false, config.Bytes/(config.MaxLen+slotHeaders), config.MaxLen), nil
}

func (h *Host) openRx(control bool, capacity, snapLen int) *rx {
	r := &rx{frames: queue{capacity: capacity, snapLen: snapLen}, control: control}
	r.binding = binding{host: h, self: r}
	return r
}

func (r *rx) offer(data []byte, at time.Duration, outgoing bool) {
	if outgoing || isControl(data) != r.control {
		return
	}
	if r.frames.push(data, at, false); r.reader != nil {
		r.reader.wakeAt(at)
	}
}

func (r *rx) Next(p *host.Packet) bool { return r.frames.pop(r.host.Now(), p) }
func (r *rx) Drops() uint64            { return r.frames.drops }
func (r *rx) Fd() int                  { return -1 }
func (r *rx) Mend() error              { return nil }

type capture struct {
	binding
	// An incoming frame is queued before its time, so each direction has its own queue.
	in, out   queue
	filled    host.Signal
	serving   context.Context
	interrupt context.CancelFunc
}

// OpenCapture implements [host.Sockets].
func (h *Host) OpenCapture(config host.CaptureConfig) (host.Capture, error) {
	c := &capture{filled: host.NewSignal()}
	c.binding = binding{host: h, self: c}
	c.serving, c.interrupt = context.WithCancel(context.Background())
	const usualBlock = 64 << 10
	c.in.capacity = cmp.Or(config.Blocks, 64) * (framesPerBlock * cmp.Or(config.BlockSize, usualBlock) / usualBlock)
	c.out.capacity = c.in.capacity
	return c, c.SetSnapLen(config.SnapLen)
}

func (c *capture) Bind(index int) error {
	err := c.binding.Bind(index)
	if err == nil && c.nic.Card != nil {
		c.nic.Card.promiscuousAt = min(c.nic.Card.promiscuousAt, c.host.Now()+c.nic.Card.FilterDelay)
	}
	return err
}

func (c *capture) offer(data []byte, at time.Duration, outgoing bool) {
	if c.in.size+c.out.size == 0 {
		c.filled.Raise()
	}
	if outgoing {
		c.out.push(data, at, true)
	} else {
		c.in.push(data, at, false)
	}
}

func (c *capture) Next(p *host.Packet) bool {
	if c.out.next() <= c.in.next() {
		return c.out.pop(c.host.Now(), p)
	}
	return c.in.pop(c.host.Now(), p)
}

func (c *capture) Serve(read func() bool) {
	for (c.in.size+c.out.size > 0 || c.host.Wait(c.serving, c.filled, host.Never)) && host.Sleep(c.serving, c.host, blockTimeout) {
		for more := true; more; {
			more = read()
		}
	}
}

func (c *capture) SetSnapLen(snapLen int) error {
	c.in.snapLen, c.out.snapLen = cmp.Or(snapLen, math.MaxInt), cmp.Or(snapLen, math.MaxInt)
	return nil
}

func (c *capture) SetTimestamps(link *host.Link, choice host.Timestamps) error {
	if choice == host.HardwareTimestamps {
		return fmt.Errorf("%s is simulated, and has no timestamps of its own", link.Name)
	}
	return nil
}

func (c *capture) Pending() bool { return false }
func (c *capture) Interrupt()    { c.interrupt() }
func (c *capture) Drops() uint64 { return c.in.drops + c.out.drops }
func (c *capture) Sync()         {}

type conn struct {
	binding
	config host.ConnConfig
	frames queue
}

// OpenConn implements [host.Sockets].
func (h *Host) OpenConn(link *host.Link, config host.ConnConfig) (host.Conn, error) {
	c := &conn{config: config, frames: queue{capacity: connFrames, snapLen: math.MaxInt}}
	c.binding = binding{host: h, self: c}
	return c, c.Bind(link.Index)
}

func (c *conn) offer(data []byte, at time.Duration, outgoing bool) {
	if etherType(data) != c.config.EtherType || outgoing && c.config.Group == (frame.MAC{}) || isOtherIPv6(data) {
		return
	}
	c.frames.push(data, at, outgoing)
	c.host.Go(func() {
		c.host.Wait(context.Background(), nil, at)
		c.config.Arrived.Raise()
	})
}

// isOtherIPv6 reports whether a frame is IPv6, and not neighbor discovery.
func isOtherIPv6(data []byte) bool {
	const ipv6Len, icmpv6 = 40, 58
	var f frame.Frame
	if !f.Parse(data) || f.Type != frame.TypeIPv6 {
		return false
	}
	ip := f.Payload
	return len(ip) <= ipv6Len || ip[6] != icmpv6 || ip[ipv6Len] != host.NeighborSolicitation && ip[ipv6Len] != host.NeighborAdvertisement
}

func (c *conn) Next(p *host.Packet) bool { return c.frames.pop(c.host.Now(), p) }

func (c *conn) Send(data []byte) error {
	return c.nic.transmit(outgoing{Frame: model.Frame{Data: data, Priority: c.host.highestPriority()}, sender: c})
}

// OpenTap implements [host.Sockets].
func (h *Host) OpenTap(string, int) (host.Tap, error) {
	return nil, errors.New("no other program runs on a simulated host, so it has no TAP device")
}
