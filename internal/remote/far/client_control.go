package far

import (
	"fmt"

	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
)

var (
	_ testbed.Control = (*Client)(nil)
	_ testbed.Lister  = (*Client)(nil)
)

// Ports implements [testbed.Lister]. Only a service has such a list.
func (c *Client) Ports() (links []host.Link, _ error) {
	if err := c.ask(opPorts, nil, &links); err != nil {
		return nil, err
	}
	for i := range links {
		links[i].Name, links[i].Device = value.Printable(links[i].Name), value.Printable(links[i].Device)
	}
	return links, nil
}

// Counters implements [testbed.Control].
func (c *Client) Counters() (counters []testbed.PortCounters, _ error) {
	if err := c.ask(opCounters, nil, &counters); err != nil {
		return nil, err
	}
	if len(counters) != c.ports {
		return nil, fmt.Errorf("the far end has counters of %d ports, and not of %d", len(counters), c.ports)
	}
	return counters, nil
}

// ClearCounters implements [testbed.Control].
func (c *Client) ClearCounters() error { return c.ask(opClearCounters, nil, nil) }

// SetLinks implements [testbed.Control].
func (c *Client) SetLinks(ports []int, up bool) error {
	return c.ask(opSetLinks, controlRequest{Ports: ports, Up: up}, nil)
}

// SetDevices implements [testbed.Control].
func (c *Client) SetDevices(devices []testbed.Device) error {
	return c.ask(opSetDevices, controlRequest{Devices: devices}, nil)
}

// Neighbors implements [testbed.Control].
func (c *Client) Neighbors() (neighbors []testbed.Neighbor, _ error) {
	err := c.ask(opNeighbors, nil, &neighbors)
	return neighbors, err
}

// StartCapture implements [testbed.Control].
func (c *Client) StartCapture(port int, settings testbed.CaptureSettings) error {
	return c.ask(opStartCapture, controlRequest{Port: port, Capture: settings}, nil)
}

// StopCapture implements [testbed.Control].
func (c *Client) StopCapture(port int) (summary testbed.CaptureSummary, _ error) {
	err := c.ask(opStopCapture, controlRequest{Port: port}, &summary)
	return summary, err
}

// ReadCapture implements [testbed.Control].
func (c *Client) ReadCapture(port, from int) (frames []testbed.CapturedFrame, _ error) {
	err := c.ask(opReadCapture, controlRequest{Port: port, From: from}, &frames)
	return frames, err
}

// DropCaptures implements [testbed.Control].
func (c *Client) DropCaptures() error { return c.ask(opDropCaptures, nil, nil) }
