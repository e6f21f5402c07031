package translate

import (
	"net/netip"
	"strconv"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/testbed"
)

const maxDeviceVLANs = 2

// end is where a flow between devices begins or ends: an Ethernet interface, or one of its addresses.
type end struct{ device, address int }

const noAddress = -1

func (t *translator) readDevices(root *node) {
	addresses := 0
	for _, device := range root.children("devices", testbed.MaxDevices) {
		t.name(device)
		for _, n := range device.children("ethernets", testbed.MaxDevices) {
			addresses += t.readEthernet(n)
		}
	}
	if len(t.Devices) > testbed.MaxDevices || addresses > testbed.MaxDeviceAddresses {
		root.refuse("devices", "these have %d Ethernet interfaces and %d addresses, and the limits are %d and %d",
			len(t.Devices), addresses, testbed.MaxDevices, testbed.MaxDeviceAddresses)
	}
}

// readEthernet returns the number of its addresses.
func (t *translator) readEthernet(n *node) int {
	d := testbed.Device{Name: t.name(n), MAC: n.mac("mac")}
	if d.MAC.IsGroup() || d.MAC == (frame.MAC{}) && !n.failed {
		n.refuse("mac", "%s is not the address of a station; use one such as 02:00:00:00:00:01", d.MAC)
	}
	connection := n.child("connection")
	connection.choice("port_name")
	if !connection.failed {
		var known bool
		if d.Port, known = t.port(connection, "port_name", connection.text("port_name", "")); known {
			t.readMTU(n, d.Port)
		}
	}
	for _, vlan := range n.children("vlans", maxDeviceVLANs) {
		t.name(vlan)
		tpid, _ := strconv.ParseUint(vlan.enum("tpid", "x8100")[1:], 16, 16)
		d.VLANs = append(d.VLANs, testbed.DeviceVLAN{
			TPID: uint16(tpid), ID: uint16(vlan.number("id", 1, 0, frame.MaxVLAN)), Priority: frame.Priority(vlan.number("priority", 0, 0, frame.NumPriorities-1)),
		})
	}
	t.ends[d.Name] = end{len(t.Devices), noAddress}
	for _, family := range []struct {
		field string
		bits  int
	}{{"ipv4_addresses", ipv4Bits}, {"ipv6_addresses", ipv6Bits}} {
		for _, address := range n.children(family.field, testbed.MaxDeviceAddresses) {
			t.ends[t.name(address)] = end{len(t.Devices), len(d.Addresses)}
			d.Addresses = append(d.Addresses, readAddress(address, family.bits))
		}
	}
	t.Devices = append(t.Devices, d)
	return len(d.Addresses)
}

func readAddress(n *node, bits int) testbed.DeviceAddress {
	a := testbed.DeviceAddress{IP: n.ip("address", bits), Gateway: n.ip("gateway", bits)}
	n.number("prefix", 0, 1, uint64(bits)) // all flows go to the gateway, so it decides nothing
	if a.IP.IsUnspecified() || a.IP.IsMulticast() || a.IP.Is4In6() {
		n.refuse("address", "%s is not the address of a station", a.IP)
	}
	if a.Gateway.IsMulticast() || a.Gateway.Is4In6() {
		n.refuse("gateway", "%s is not the address of a station", a.Gateway)
	}
	if a.Gateway.IsUnspecified() {
		a.Gateway = netip.Addr{}
	}
	if mac := n.child("gateway_mac"); mac.choice("auto", "value") == "value" {
		if a.GatewayMAC = mac.mac("value"); a.GatewayMAC == (frame.MAC{}) && !mac.failed {
			mac.refuse("value", "is all zeros; give the gateway's address, or choose auto")
		}
	}
	return a
}

// addressAt returns the zero one for an Ethernet interface.
func (t *translator) addressAt(e end) testbed.DeviceAddress {
	if e.address == noAddress {
		return testbed.DeviceAddress{}
	}
	return t.Devices[e.device].Addresses[e.address]
}
