// Package testbed owns the typed test, and what it runs on: prepare, start at a time,
// read, stop.
package testbed

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/job/send"
)

// Port is one of the tester's ports.
type Port struct {
	// Host is "" for a port of the machine that is given the test.
	Interface, Host string
	// Speed replaces that of the fabric, unless it is 0.
	Speed frame.Speed
	VLAN  uint16
	// FlowControl replaces the fabric's Lossless for the flows that the port sends, unless it is nil.
	// A test may have another than the fabric that was opened.
	FlowControl *responder.FlowControl
	// A routed port has one of each for an address family, or for both.
	Addresses, Gateways []netip.Addr
}

// Fabric is the ports, and what the network between them is set up to do.
type Fabric struct {
	Ports []Port
	// Speed is 0 for each link's own.
	Speed      frame.Speed
	Lossless   frame.Priorities
	Classifier frame.Classifier
	// Force uses a port that a job would refuse.
	Force bool
	// Sender, unless it is 0, tells this test's frames and addresses from those of others
	// on the same network.
	Sender uint32
}

// Interfaces returns the names of the ports that are on this machine.
func (f *Fabric) Interfaces() (names []string) {
	for _, p := range f.Ports {
		if p.Host == "" {
			names = append(names, p.Interface)
		}
	}
	return names
}

// SpeedOf returns the speed that is stated for a port, or 0.
func (f *Fabric) SpeedOf(port int) frame.Speed { return cmp.Or(f.Ports[port].Speed, f.Speed) }

func (f *Fabric) isHere(port int) bool { return f.Ports[port].Host == "" }

// Flow is traffic from one port to another, by their places among the ports. It obeys the
// pauses that its port receives. The test bed sets its id and its interface.
type Flow struct {
	From, To int
	// AlsoTo holds any other ports whose arrivals count as those of To.
	AlsoTo []int
	respond.Flow
}

func (f *Flow) goesTo(port int) bool { return f.To == port || slices.Contains(f.AlsoTo, port) }

// isDeep reports whether a port has to read further into the frames than usual.
func isDeep(f Flow) bool { return f.Stack != nil && f.Stack.IsDeep() }

// Pauses is the control frames that one port sends.
type Pauses struct {
	Port int
	// Start is from the test's start. Without a Length they last until their plan or the test ends.
	Start, Length time.Duration
	send.Settings
}

// Test is flows and pauses on one clock.
type Test struct {
	Fabric
	Flows      []Flow
	Pauses     []Pauses
	PauseFlows []PauseFlow
	// Patient lets the test wait for a link that goes down, and start while the test bed holds one down.
	Patient bool
	// Steered keeps the test going until it is stopped, so that flows which have ended can be restarted.
	Steered bool
	// Unannounced leaves out the frames by which bridges learn the ports, so that only the flows are sent.
	Unannounced bool
	// Length is 0 for a test that ends when all flows and pauses have.
	Length time.Duration
	// FirstID is the first flow's id on the wire. The others follow in order.
	FirstID uint16
	// ResponseDelay makes the senders slow to obey, on purpose.
	ResponseDelay time.Duration
	// CatchUp is how many bytes a late sender may make up for.
	CatchUp int
	// Capture names a file for the frames' headers, or is "".
	Capture string
	// KeepsEvents puts every frame in the result.
	KeepsEvents bool
}
