package otg

import (
	"context"
	"slices"

	"github.com/open-traffic-generator/snappi/gosnappi/otg"
)

// GetStates implements [transport.API]. It lists only gateways, since clients compare the number
// of rows with that of their addresses.
func (g *Generator) GetStates(_ context.Context, request *otg.StatesRequest) (*otg.StatesResponse, error) {
	return using(g, "get_states", func(s *session) (*otg.StatesResponse, error) {
		choice, err := choiceOf(request, "states_request", "ipv4_neighbors", "ipv4_neighbors", "ipv6_neighbors")
		switch {
		case err != nil:
			return nil, err
		case choice == "ipv4_neighbors":
			return s.neighbors(request.Ipv4Neighbors.GetEthernetNames(), otg.StatesResponse_Choice_ipv4_neighbors)
		}
		return s.neighbors(request.Ipv6Neighbors.GetEthernetNames(), otg.StatesResponse_Choice_ipv6_neighbors)
	})
}

func (s *session) neighbors(wanted []string, family otg.StatesResponse_Choice_Enum) (*otg.StatesResponse, error) {
	names := make([]string, len(s.plan.Devices))
	for i := range names {
		names[i] = s.plan.Devices[i].Name
	}
	devices, err := pick("Ethernet interface", names, wanted)
	if err != nil {
		return nil, err
	}
	neighbors, err := s.bed.Neighbors()
	if err != nil {
		return nil, err
	}
	reply := &otg.StatesResponse{Choice: &family}
	for _, n := range neighbors {
		if !slices.Contains(devices, n.Device) || n.IP.Is4() != (family == otg.StatesResponse_Choice_ipv4_neighbors) {
			continue
		}
		var mac *string
		if n.Resolved {
			mac = new(n.MAC.String())
		}
		if name, ip := &names[n.Device], new(n.IP.String()); n.IP.Is4() {
			reply.Ipv4Neighbors = append(reply.Ipv4Neighbors, &otg.Neighborsv4State{EthernetName: name, Ipv4Address: ip, LinkLayerAddress: mac})
		} else {
			reply.Ipv6Neighbors = append(reply.Ipv6Neighbors, &otg.Neighborsv6State{EthernetName: name, Ipv6Address: ip, LinkLayerAddress: mac})
		}
	}
	return reply, nil
}
