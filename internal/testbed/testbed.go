package testbed

import (
	"context"
	"time"

	"github.com/pfcd/pfcd/internal/dcb/advice"
	"github.com/pfcd/pfcd/internal/dcb/dcbx"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/snapshot"
)

// Testbed runs tests on some ports, one test at a time.
type Testbed interface {
	// Open checks the ports, and keeps them open from test to test.
	Open(*Fabric) error
	// Links returns the state of those ports, by their places.
	Links() ([]Link, error)
	// Offer sets what a port says by DCBX, and DCBX tells where that stands.
	Offer(port int, offer *dcbx.Config)
	DCBX(port int) *snapshot.DCBX

	// Prepare opens all that a test needs and finds its gateways, but sends no test or
	// pause frame. Stop must follow.
	Prepare(context.Context, *Test) (Run, error)
	Close()
}

// Link is a port as its host sees it.
type Link struct {
	host.Link
	NIC advice.Port
}

// Run is a test that has been prepared. After Start, any goroutine may call Read and Steer.
type Run interface {
	Start(at time.Time)
	// Await returns when the last frame has been sent, or ctx ends.
	Await(context.Context)
	// Read returns the figures so far.
	Read() *Result
	// Steer stops, starts or re-rates a flow. The pause flows follow the flows, and take only a Transmit.
	Steer(flow int, change respond.Change) error
	// Halt ends every flow and releases every pause, but goes on counting what arrives.
	Halt()
	// Stop does the same, and returns the final figures.
	Stop() (*Result, error)
}
