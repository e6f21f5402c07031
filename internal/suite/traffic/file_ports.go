package traffic

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

func (f *File) readPorts(root *yamlfile.Node) error {
	all := cmp.Or(root.Get("ports"), &yamlfile.Node{Line: root.Line})
	if all.Kind != yamlfile.Map || len(all.Children) == 0 {
		return all.Errorf("ports: give each port a name and its interface, as in {a: eth1, b: eth2}")
	}
	if len(all.Children) > MaxPorts {
		return all.Children[MaxPorts].Errorf("a test has at most %d ports; split it in two", MaxPorts)
	}
	hosts := map[string]bool{}
	for _, node := range all.Children {
		port, err := f.readPort(node)
		if err = cmp.Or(err, f.ports.add(node.Spelling, node)); err != nil {
			return err
		}
		if port.Host != "" {
			hosts[port.Host] = true
		}
		if len(hosts) > MaxHosts {
			return node.Errorf("a test has ports on at most %d other hosts; split it in two", MaxHosts)
		}
		for i, other := range f.Test.Ports {
			if other.Interface == port.Interface && other.Host == port.Host {
				return node.Errorf("the port %s is on %s too; give each port its own interface", value.Quote(f.PortName(i)), port.Interface)
			}
			if shared := slices.IndexFunc(port.Addresses, func(a netip.Addr) bool { return slices.Contains(other.Addresses, a) }); shared >= 0 {
				return node.Errorf("the port %s has the address %s too; give each port its own", value.Quote(f.PortName(i)), port.Addresses[shared])
			}
		}
		f.Test.Ports = append(f.Test.Ports, port)
	}
	return nil
}

func (f *File) readPort(node *yamlfile.Node) (p testbed.Port, err error) {
	p.VLAN = f.Device.VLAN
	if node.Kind == yamlfile.Scalar && !strings.Contains(node.Text, ":") {
		p.Interface, err = yamlfile.Parse(node, parseInterface)
		return p, err
	}
	err = cmp.Or(node.CheckKeys("a port", "interface", "speed", "vlan", "address", "gateway", "host"),
		yamlfile.Field(node, "interface", &p.Interface, parseInterface), yamlfile.Field(node, "host", &p.Host, value.Host),
		yamlfile.Field(node, "speed", &p.Speed, value.Speed), yamlfile.Field(node, "vlan", &p.VLAN, parseVLAN),
		readAddresses(node.Get("address"), &p.Addresses), readAddresses(node.Get("gateway"), &p.Gateways))
	if err != nil {
		return p, err
	}
	if p.Interface == "" {
		return p, node.Errorf(`the port %s has no "interface"; name one, such as eth1`, value.Quote(node.Spelling))
	}
	for _, gateway := range p.Gateways {
		if !hasFamily(p.Addresses, gateway) {
			return p, node.Get("gateway").Errorf(`gateway: %s is %s, but the port has no %[2]s "address" to ask from; add a free one of the gateway's subnet`, gateway, value.Family(gateway))
		}
		if slices.Contains(p.Addresses, gateway) {
			return p, node.Get("gateway").Errorf(`gateway: %s is the port's own address; give the router's`, gateway)
		}
	}
	return p, nil
}

func parseInterface(text string) (string, error) {
	name := strings.TrimSpace(text)
	if name == "" || strings.ContainsAny(name, " ,\n") {
		return "", fmt.Errorf("%s cannot be the name of an interface; name one, such as eth1", value.Quote(text))
	}
	return name, job.CheckInterfaces([]string{name})
}

func parseVLAN(text string) (uint16, error) {
	if value.Word(text) == "none" {
		return 0, nil
	}
	return option.Number[uint16](0, frame.MaxVLAN)(text)
}

// readAddresses takes one address of each family. A prefix length, as switches show it, is not needed.
func readAddresses(node *yamlfile.Node, addresses *[]netip.Addr) error {
	for _, item := range node.Items() {
		item.Key = node.Key
		address, err := yamlfile.Parse(item, func(text string) (netip.Addr, error) {
			if prefix, err := netip.ParsePrefix(strings.TrimSpace(text)); err == nil {
				text = prefix.Addr().String()
			}
			return value.IP(text)
		})
		if err != nil {
			return err
		}
		if hasFamily(*addresses, address) {
			return item.Errorf("%s: a port has one for IPv4 and one for IPv6, and %s is a second; keep one", node.Key, address)
		}
		*addresses = append(*addresses, address)
	}
	return nil
}

func hasFamily(addresses []netip.Addr, model netip.Addr) bool {
	return slices.ContainsFunc(addresses, func(a netip.Addr) bool { return a.Is6() == model.Is6() })
}
