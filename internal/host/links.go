package host

import (
	"fmt"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/driver"
	"github.com/pfcd/pfcd/internal/dcb/rdma"
)

// Links tells of the host's interfaces, and changes none but by SetEnabled. Any call may take milliseconds.
type Links interface {
	// Refresh returns the present state of links, in order. One that was renamed is
	// still found, by its index, until another takes its name.
	Refresh(known []Link) ([]Link, error)
	// SetEnabled sets a link up or down. Without CAP_NET_ADMIN the error is os.ErrPermission.
	SetEnabled(link *Link, up bool) error
	// Dependence tells what pausing a link would do to the host itself.
	Dependence(index int) (Dependence, error)
	// LinksChanged and RoutesChanged are signaled when those two may answer
	// differently. Each is for one reader.
	LinksChanged() <-chan struct{}
	RoutesChanged() <-chan struct{}

	Inspect(*Link) *driver.Facts
	// Counters reads the counters of a NIC that has the given driver.
	Counters(*Link, *driver.Driver) (driver.Reading, error)
	// RoCE reads the counters of the link's RDMA device. Without one, the error is errors.ErrUnsupported.
	RoCE(*Link) (rdma.Reading, error)
	// Statistics returns all of those by the driver's own names.
	Statistics(*Link) (map[string]uint64, error)
	Mishaps(*Link) Mishaps
	// SentFrames is the driver's count.
	SentFrames(*Link) (uint64, error)

	Hostname() string
	// OtherLLDPAgent names another agent that speaks on a link and says how to stop
	// it, or returns "". ClaimLLDP tells others that this process speaks there.
	OtherLLDPAgent(*Link) string
	ClaimLLDP(*Link) (release func())
}

// Lookup returns the named interfaces, in order. A missing one has Index 0.
func Lookup(h Links, names ...string) ([]Link, error) {
	known := make([]Link, len(names))
	for i, name := range names {
		known[i].Name = name
	}
	return h.Refresh(known)
}

// Link is an interface at one moment. Links can be compared with ==.
type Link struct {
	// Name is what the user calls it, and Device what the kernel does now.
	Name, Device string
	// Index is 0 if there is no such interface.
	Index    int
	Ethernet bool
	// Virtual is set for a veth, a TAP and the like.
	Virtual bool
	MAC     frame.MAC
	MTU     int
	// Enabled is the administrative state, and Carrier that of the cable.
	Enabled, Carrier bool
	// CarrierChanges shows a flap that was over before anyone looked.
	CarrierChanges uint32
	// Speed is 0 if the driver does not tell.
	Speed      frame.Speed
	HalfDuplex bool
}

// Problem says why the link cannot carry frames, and how to fix that. It is nil
// for a usable link.
func (l *Link) Problem() error {
	switch {
	case l.Index == 0:
		return fmt.Errorf("there is no interface %q; list them with: ip -brief link", l.Name)
	case !l.Ethernet:
		return fmt.Errorf("%s is not an Ethernet interface; name a NIC's port, or a veth", l.Name)
	case !l.Enabled:
		return fmt.Errorf("%s is down; bring it up with: ip link set %s up", l.Name, l.Device)
	case !l.Carrier:
		return fmt.Errorf("%s has no carrier; check the cable, and that the far end is not down", l.Name)
	}
	return nil
}

// Mishaps counts what has befallen a link's outgoing frames in this host. What cannot be read is 0.
type Mishaps struct {
	QdiscDrops uint64
	// Timeouts counts the times that the kernel's watchdog took a transmit queue for hung.
	Timeouts uint64
}

// Level is how much the host depends on a port.
type Level int

// The levels, from the least dependence to the most.
const (
	None   Level = iota
	Warn         // the port has a default route that ordinary traffic does not take
	Refuse       // pausing the port would cut the host off
)

// Dependence is the answer for one port.
type Dependence struct {
	Level Level
	// Reason is a clause that names the port and the cause. It is empty for None.
	Reason string
}
