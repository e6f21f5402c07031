package far

import (
	"errors"

	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/testbed"
)

// The operations of [testbed.Lister] and [testbed.Control].
const (
	opPorts         = "ports"
	opCounters      = "counters"
	opClearCounters = "clear-counters"
	opSetLinks      = "set-links"
	opSetDevices    = "set-devices"
	opNeighbors     = "neighbors"
	opStartCapture  = "start-capture"
	opStopCapture   = "stop-capture"
	opReadCapture   = "read-capture"
	opDropCaptures  = "drop-captures"
)

// controlRequest has the arguments of them all. The test bed checks their ranges.
type controlRequest struct {
	Port, From int
	Ports      []int
	Up         bool
	Devices    []testbed.Device
	Capture    testbed.CaptureSettings
}

// controlAnswers is for the shape of the protocol.
type controlAnswers struct {
	Counters testbed.PortCounters
	Neighbor testbed.Neighbor
	Summary  testbed.CaptureSummary
	Frame    testbed.CapturedFrame
}

var controlOps = map[string]func(testbed.Control, *controlRequest) (any, error){
	opCounters:      func(c testbed.Control, _ *controlRequest) (any, error) { return c.Counters() },
	opClearCounters: func(c testbed.Control, _ *controlRequest) (any, error) { return nil, c.ClearCounters() },
	opSetLinks:      func(c testbed.Control, r *controlRequest) (any, error) { return nil, c.SetLinks(r.Ports, r.Up) },
	opSetDevices:    func(c testbed.Control, r *controlRequest) (any, error) { return nil, c.SetDevices(r.Devices) },
	opNeighbors:     func(c testbed.Control, _ *controlRequest) (any, error) { return c.Neighbors() },
	opStartCapture:  func(c testbed.Control, r *controlRequest) (any, error) { return nil, c.StartCapture(r.Port, r.Capture) },
	opStopCapture:   func(c testbed.Control, r *controlRequest) (any, error) { return c.StopCapture(r.Port) },
	opReadCapture:   func(c testbed.Control, r *controlRequest) (any, error) { return c.ReadCapture(r.Port, r.From) },
	opDropCaptures:  func(c testbed.Control, _ *controlRequest) (any, error) { return nil, c.DropCaptures() },
}

func (s *server) control(r request) (any, error) {
	control, ok := s.bed.(testbed.Control)
	switch {
	case !ok:
		return nil, errors.New("this test bed only runs tests")
	case s.fabric == nil:
		return nil, errors.New("no ports are open")
	}
	arguments := new(controlRequest)
	if r.Body != nil {
		if err := r.decode(arguments); err != nil {
			return nil, err
		}
	}
	return controlOps[r.Op](control, arguments)
}

func (s *server) ports() ([]host.Link, error) {
	lister, ok := s.bed.(testbed.Lister)
	if !ok {
		return nil, errors.New("only a service has a list of ports")
	}
	return lister.Ports()
}
