package otg

import (
	"context"

	"github.com/open-traffic-generator/snappi/gosnappi/otg"

	"github.com/pfcd/pfcd/internal/otg/transport"
)

// SetControlState implements [transport.API]. Its warnings tell how the traffic has fallen short so far.
func (g *Generator) SetControlState(ctx context.Context, state *otg.ControlState) (*otg.Warning, error) {
	return using(g, "set_control_state", func(s *session) (*otg.Warning, error) {
		s.refresh()
		s.tellShortfalls()
		if err := s.control(ctx, state); err != nil {
			return nil, err
		}
		return s.notes.take(), nil
	})
}

func (s *session) control(ctx context.Context, state *otg.ControlState) error {
	choice, err := choiceOf(state, "control_state", "", "port", "protocol", "traffic")
	switch {
	case err != nil:
		return err
	case choice == "port":
		return s.controlPorts(state.Port)
	case choice == "protocol":
		return s.controlProtocols(state.Protocol)
	}
	if _, err := choiceOf(state.Traffic, "traffic", "", "flow_transmit"); err != nil {
		return err
	}
	return s.transmit(ctx, state.Traffic.GetFlowTransmit())
}

func (s *session) controlProtocols(state *otg.StateProtocol) error {
	if _, err := choiceOf(state, "protocol", "", "all"); err != nil {
		return err
	}
	wanted := state.GetAll().GetState()
	if wanted != otg.StateProtocolAll_State_start && wanted != otg.StateProtocolAll_State_stop {
		return transport.Refusef("protocol.all.state must be start or stop")
	}
	return s.setProtocols(wanted == otg.StateProtocolAll_State_start)
}

func (s *session) controlPorts(state *otg.StatePort) error {
	choice, err := choiceOf(state, "port", "", "link", "capture")
	switch {
	case err != nil:
		return err
	case choice == "capture":
		return s.controlCaptures(state.Capture)
	}
	wanted := state.GetLink().GetState()
	if wanted != otg.StatePortLink_State_up && wanted != otg.StatePortLink_State_down {
		return transport.Refusef("port.link.state must be up or down")
	}
	ports, err := s.pickPorts(state.Link.PortNames)
	if err != nil {
		return err
	}
	up := wanted == otg.StatePortLink_State_up
	if err := s.bed.SetLinks(ports, up); err != nil {
		return err
	}
	for _, p := range ports {
		s.ports[p].takenDown = !up
	}
	return s.refreshPorts()
}
