package translate

import (
	"fmt"
	"strings"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/testbed"
)

// Link is the port that a location stands for. Speed and MTU are 0 where they are not known.
type Link struct {
	Interface string
	Speed     frame.Speed
	MTU       int
}

// Locator finds the link of a location. Its error tells the user which locations there are.
type Locator func(location string) (Link, error)

// Plan is a config in pfcd's terms. Ports go by their places, which are those of the config.
type Plan struct {
	// Test has every flow of the config. [Plan.Resolve] completes those that go to a gateway.
	Test testbed.Test
	// Ports holds the name of each.
	Ports []string
	// Flows is in the order of the config. A bidirectional flow has two in a row, of one name.
	Flows []Flow
	// Devices has one for each Ethernet interface, under that one's name.
	Devices []testbed.Device
	// StartsProtocols is false if the devices are to wait for the control call that starts them.
	StartsProtocols bool
	Captures        []Capture
	Warnings        []string

	gateways []gatewayUse
}

// Flow is one row of the flow metrics, which sums up its parts.
type Flow struct {
	Name string
	// Tx and Rx are ports. Rx is empty if the config names none, and then arrivals at any port count.
	Tx, Rx []int
	// Data holds places in Test.Flows, and Pauses those in Test.PauseFlows. One of the two is empty.
	Data, Pauses []int
	// Unsigned is set for data frames without a signature, whose arrivals only a port can count.
	Unsigned bool
	Metrics  Metrics
}

// Metrics is what the config asks to be told of a flow.
type Metrics struct {
	Enable, Loss, Timestamps, Latency bool
	// RxPerTx is how many arrivals are expected for each frame sent.
	RxPerTx float64
}

// Capture is that of one port. A capture of the config that names several ports gives one for each.
type Capture struct {
	Name   string
	Port   int
	PCAPNG bool
	testbed.CaptureSettings
}

// Refusal is the error for a config that cannot be run. Each reason names its place in the config.
type Refusal struct{ Reasons []string }

func (r *Refusal) Error() string { return strings.Join(r.Reasons, "; ") }

// gatewayUse is a flow of the test whose destination MAC address is that of a device's gateway.
type gatewayUse struct {
	name                  string
	flow, device, address int
}

// NeedsGateways reports whether [Plan.Resolve] has anything to do.
func (p *Plan) NeedsGateways() bool { return len(p.gateways) > 0 }

// Resolve gives the flows between devices the MAC addresses of their gateways. It must
// succeed before the test is prepared, and may be called again.
func (p *Plan) Resolve(neighbors []testbed.Neighbor) error {
	known := map[[2]int]frame.MAC{}
	for _, n := range neighbors {
		if n.Resolved {
			known[[2]int{n.Device, n.Address}] = n.MAC
		}
	}
	for _, use := range p.gateways {
		mac, ok := known[[2]int{use.device, use.address}]
		if device := &p.Devices[use.device]; !ok {
			return fmt.Errorf("flow %q cannot start, since the gateway %s of %q has not answered; check the link and the addresses, or set gateway_mac",
				use.name, device.Addresses[use.address].Gateway, device.Name)
		}
		copy(p.Test.Flows[use.flow].Stack.Head, mac[:])
	}
	return nil
}
