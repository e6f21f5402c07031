package testbed

import (
	"net/netip"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/host"
)

// The limits of a [Control].
const (
	// MaxDevices and MaxDeviceAddresses are for all ports together.
	MaxDevices         = 1024
	MaxDeviceAddresses = 4096
	// CaptureBytes is the memory of one port's capture. A frame takes what is kept of it,
	// and CaptureOverhead more.
	CaptureBytes    = 32 << 20
	CaptureOverhead = 16
	// MaxCaptures is how many ports of a host may hold frames at once.
	MaxCaptures = 8
	// MaxCaptureFilters and MaxFilterBytes bound a capture's filters, and the value of each.
	MaxCaptureFilters = 64
	MaxFilterBytes    = 256
)

// Control is what an open test bed does with its ports apart from tests. Its calls may come
// before, during and after a test, one at a time. Ports go by their places in the fabric.
type Control interface {
	// Counters returns each port's, since the opening or the last ClearCounters.
	Counters() ([]PortCounters, error)
	ClearCounters() error

	// SetLinks takes links down or brings them up, and then waits a few seconds at most for
	// their carriers. Closing the test bed brings up those that it took down.
	SetLinks(ports []int, up bool) error

	// SetDevices replaces all devices. They answer at once, and ask for their gateways until
	// those answer.
	SetDevices([]Device) error
	// Neighbors has a row for each address that has a gateway, in the order of the devices.
	Neighbors() ([]Neighbor, error)

	// StartCapture forgets the port's earlier frames, and keeps those that it receives from now on.
	StartCapture(port int, settings CaptureSettings) error
	// StopCapture keeps the frames for ReadCapture. It may be called again, and for a
	// port that has no capture.
	StopCapture(port int) (CaptureSummary, error)
	// ReadCapture returns about a megabyte of a stopped capture, from the frame at a place on,
	// oldest first. It returns none past the end.
	ReadCapture(port, from int) ([]CapturedFrame, error)
	// DropCaptures ends all captures, and frees their memory.
	DropCaptures() error
}

// Lister is a test bed that can tell which ports it is meant for, also before it is opened.
type Lister interface {
	// Ports returns their links. Speed is the one that a test gets if it states none, or 0.
	Ports() ([]host.Link, error)
}

// PortCounters counts every frame of a port, whoever sent it. Bytes include the FCS.
type PortCounters struct {
	// Up is set if the link can carry frames.
	Up                            bool
	FramesSent, BytesSent         uint64
	FramesReceived, BytesReceived uint64
	// Missed counts frames, of either direction, that came faster than this host could count them.
	Missed uint64
	// Capturing is set between StartCapture and StopCapture.
	Capturing bool
	// At is when the counts were true, by the test bed's clock. Two readings give a rate.
	At time.Time
}

// Device is an emulated station on a port.
type Device struct {
	Name string
	Port int
	MAC  frame.MAC
	// VLANs holds at most two tags, the outer one first.
	VLANs     []DeviceVLAN
	Addresses []DeviceAddress
}

// DeviceVLAN is a tag of a device's frames. A TPID of 0 stands for 0x8100.
type DeviceVLAN struct {
	TPID     uint16
	ID       uint16
	Priority frame.Priority
}

// DeviceAddress is an IPv4 or IPv6 address that a device answers ARP or neighbor discovery for.
type DeviceAddress struct {
	IP netip.Addr
	// Gateway is not valid if there is none. It is asked for unless GatewayMAC is given.
	Gateway    netip.Addr
	GatewayMAC frame.MAC
}

// Neighbor is the gateway of a device's address.
type Neighbor struct {
	// Device and Address are places: among the devices, and among that one's addresses.
	Device, Address int
	IP              netip.Addr
	// MAC is zero unless Resolved.
	MAC      frame.MAC
	Resolved bool
}

// CaptureSettings say which of the frames that a port receives are kept.
type CaptureSettings struct {
	// Overwrite lets new frames replace the oldest in a full capture, which otherwise keeps the first.
	Overwrite bool
	// SnapLen is the most that is kept of a frame, and 0 for all of it.
	SnapLen int
	// Filters must all match.
	Filters []CaptureFilter
}

// Layer is where the offset of a [CaptureFilter] counts from.
type Layer uint8

// A frame that lacks a filter's layer does not match, even if the filter is negated.
const (
	// LayerFrame begins at the destination address.
	LayerFrame Layer = iota
	// LayerVLAN begins at the outer tag's priority, after its TPID. The next EtherType is at offset 2.
	LayerVLAN
	// LayerIPv4 and LayerIPv6 begin at that header, after any tags.
	LayerIPv4
	LayerIPv6
)

// CaptureFilter compares some bytes of a frame with a value.
type CaptureFilter struct {
	Layer  Layer
	Offset int
	Value  []byte
	// Mask has a one for each bit that is compared, and is as long as Value. If it is empty, all are.
	Mask []byte
	// Negate matches the frames whose bits differ.
	Negate bool
}

// CaptureSummary describes a stopped capture.
type CaptureSummary struct {
	// Frames is how many can be read.
	Frames int
	// Overflow counts those that matched, but were overwritten or found the capture full.
	Overflow uint64
	// Missed counts frames that came faster than this host could look at them.
	Missed uint64
}

// CapturedFrame is a received frame, with its VLAN tags and without its FCS.
type CapturedFrame struct {
	UnixNano int64
	// Length is that of the whole frame, of which Data may be the beginning.
	Length int
	Data   []byte
}
