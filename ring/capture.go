package ring

import (
	"cmp"
	"errors"
	"os"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Offsets in a TPACKET_V3 block header.
const (
	blockStatus      = 8
	blockFrameCount  = 12
	blockFirstOffset = 16
)

// CaptureConfig sizes a [Capture]. The zero value gives a ring of 4 MiB.
type CaptureConfig struct {
	// Blocks and BlockSize give the ring's memory, all of it resident. BlockSize
	// is a power of two, and must hold the longest frame. The defaults are 64
	// blocks of 64 KiB.
	Blocks, BlockSize int
	// Timeout is how long a block that is not full may wait, in whole
	// milliseconds. The default is 8 ms.
	Timeout time.Duration
	// SnapLen is how much of each frame to keep. The default is all of it.
	SnapLen int
	// Promiscuous also captures frames addressed to other stations.
	Promiscuous bool
}

// Capture receives every frame that an interface sends or receives. One
// goroutine at a time may call Next and Pending; the other methods are safe
// beside them.
type Capture struct {
	receiver
	config CaptureConfig
	raw    syscall.RawConn

	// block is the offset of the block being read or awaited. While the block
	// is ours, left frames of it remain, from the offset next.
	block, next, left int
	owned             bool
}

// OpenCapture returns an unbound capture ring.
func OpenCapture(config CaptureConfig) (*Capture, error) {
	config.Blocks = cmp.Or(config.Blocks, 64)
	config.BlockSize = cmp.Or(config.BlockSize, 64<<10)
	config.Timeout = cmp.Or(config.Timeout, 8*time.Millisecond)
	s, err := open(snapFilter(cmp.Or(config.SnapLen, config.BlockSize)))
	if err != nil {
		return nil, err
	}
	c := &Capture{receiver: receiver{socket: s}, config: config}
	err = s.configure(append(c.receiveOptions(unix.TPACKET_V3),
		s.mapRing(unix.PACKET_RX_RING, unix.TpacketReq3{
			Block_size:     uint32(config.BlockSize),
			Block_nr:       uint32(config.Blocks),
			Frame_size:     uint32(config.BlockSize), // V3 packs frames, and only checks this
			Retire_blk_tov: uint32(max(config.Timeout.Milliseconds(), 1)),
		}),
		func() (err error) { c.raw, err = s.conn.SyscallConn(); return err },
	)...)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Bind starts capturing on the interface with the given index.
func (c *Capture) Bind(index int) error {
	if err := c.listen(index); err != nil || !c.config.Promiscuous {
		return err
	}
	return c.join(&unix.PacketMreq{Ifindex: int32(index), Type: unix.PACKET_MR_PROMISC})
}

// SetSnapLen changes how much of each frame is kept. Zero keeps all.
func (c *Capture) SetSnapLen(snapLen int) error {
	return c.conn.SetBPF(snapFilter(cmp.Or(snapLen, c.config.BlockSize)))
}

// UseHardwareTime prefers the NIC's timestamp, for each frame that has one.
func (c *Capture) UseHardwareTime(on bool) error {
	source := 0
	if on {
		source = unix.SOF_TIMESTAMPING_RAW_HARDWARE
	}
	return c.option("PACKET_TIMESTAMP", unix.SOL_PACKET, unix.PACKET_TIMESTAMP, source)()
}

// Next fills p with the next frame, or reports false if none is ready.
func (c *Capture) Next(p *Packet) bool {
	for c.left == 0 {
		if c.owned {
			c.release()
		}
		if c.word(c.block+blockStatus).Load()&unix.TP_STATUS_USER == 0 {
			return false
		}
		c.owned = true
		c.left = int(c.word(c.block + blockFrameCount).Load())
		c.next = c.block + int(c.word(c.block+blockFirstOffset).Load())
	}
	h := (*unix.Tpacket3Hdr)(unsafe.Pointer(&c.memory[c.next]))
	s := slot{
		offset: c.next, headerLen: unix.SizeofTpacket3Hdr,
		status: h.Status, length: h.Len, snapLen: h.Snaplen, sec: h.Sec, nsec: h.Nsec,
		mac: h.Mac, tci: uint16(h.Hv1.Vlan_tci), tpid: h.Hv1.Vlan_tpid,
	}
	c.next += int(h.Next_offset)
	c.left--
	s.fill(p, c.memory)
	return true
}

// Pending reports, after Next has returned false, whether the kernel holds
// frames in a block that it has not handed over yet. If not, the reader has
// seen everything so far.
func (c *Capture) Pending() bool {
	return c.word(c.block+blockFrameCount).Load() != 0
}

func (c *Capture) release() {
	// The kernel clears the count only when it reopens the block, and Pending
	// may look before that.
	c.word(c.block + blockFrameCount).Store(0)
	c.word(c.block + blockStatus).Store(unix.TP_STATUS_KERNEL)
	c.block = (c.block + c.config.BlockSize) % len(c.memory)
	c.owned = false
}

// Serve calls drain now and whenever a block may have become ready, until
// [Capture.Interrupt]. drain must call Next until that returns false. An idle
// link costs no wake-ups.
func (c *Capture) Serve(drain func()) {
	callback := func(uintptr) bool {
		drain()
		return false
	}
	for {
		err := c.raw.Read(callback)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
		// Go's poller refuses a socket whose link went down until the next event.
		c.clearError()
		drain()
		time.Sleep(c.config.Timeout)
	}
}

// Interrupt makes Serve return, now and from now on.
func (c *Capture) Interrupt() { _ = c.conn.SetReadDeadline(time.Unix(1, 0)) }

// Fd returns the socket, for options that this package does not set.
func (c *Capture) Fd() int { return c.fd }

// Drops returns how many frames the kernel has dropped because the ring was full.
func (c *Capture) Drops() uint64 { return c.totalDrops() }

// Close frees the ring. No other method may be running.
func (c *Capture) Close() error { return c.close() }
