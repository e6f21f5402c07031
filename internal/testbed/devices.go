package testbed

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job/arp"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/port"
	"github.com/pfcd/pfcd/internal/text/value"
)

// inboxFrames is how many frames may wait for a port's devices. Whoever asks beyond that asks again.
const inboxFrames = 1024

// emulation is the devices of a test bed.
type emulation struct {
	neighbors []neighbor
	stops     []func()
}

// neighbor is a row whose MAC address is given, or else known to a station.
type neighbor struct {
	Neighbor
	stations *arp.Stations
	station  int
}

func (e *emulation) stop(clock host.Clock) {
	host.Each(clock, e.stops, func(_ int, stop func()) { stop() })
	*e = emulation{}
}

// SetDevices implements [Control]. If it refuses the new devices, the old ones stay.
func (l *Local) SetDevices(devices []Device) error {
	if err := l.checkDevices(devices); err != nil {
		return err
	}
	l.devices.stop(l.engine.Host)
	lists := make([][]arp.Station, len(l.fabric.Ports))
	for i := range devices {
		d := &devices[i]
		for j, a := range d.Addresses {
			if a.Gateway.IsValid() {
				row := Neighbor{Device: i, Address: j, IP: a.Gateway, MAC: a.GatewayMAC, Resolved: a.GatewayMAC != frame.MAC{}}
				l.devices.neighbors = append(l.devices.neighbors, neighbor{Neighbor: row, station: len(lists[d.Port])})
			}
			lists[d.Port] = append(lists[d.Port], d.station(a))
		}
	}
	stations := make([]*arp.Stations, len(lists))
	for place, list := range lists {
		if len(list) == 0 {
			continue
		}
		stations[place] = arp.NewStations(list)
		stop, err := l.speakFor(stations[place], l.monitors[place].Port())
		if err != nil {
			l.devices.stop(l.engine.Host)
			return err
		}
		l.devices.stops = append(l.devices.stops, stop)
	}
	for i := range l.devices.neighbors {
		n := &l.devices.neighbors[i]
		n.stations = stations[devices[n.Device].Port]
	}
	return nil
}

// Neighbors implements [Control].
func (l *Local) Neighbors() ([]Neighbor, error) {
	rows := make([]Neighbor, len(l.devices.neighbors))
	for i, n := range l.devices.neighbors {
		if rows[i] = n.Neighbor; !n.Resolved {
			rows[i].MAC, rows[i].Resolved = n.stations.Gateway(n.station)
		}
	}
	return rows, nil
}

func (d *Device) station(a DeviceAddress) arp.Station {
	s := arp.Station{IP: a.IP, MAC: d.MAC}
	if a.GatewayMAC == (frame.MAC{}) {
		s.Gateway = a.Gateway
	}
	for _, v := range d.VLANs {
		s.Tags = binary.BigEndian.AppendUint16(s.Tags, cmp.Or(v.TPID, frame.TypeVLAN))
		s.Tags = binary.BigEndian.AppendUint16(s.Tags, uint16(v.Priority)<<13|v.ID)
	}
	return s
}

// speakFor reads the port's own capture, since a socket for ARP alone is not told a frame's VLANs.
func (l *Local) speakFor(stations *arp.Stations, p *port.Port) (stop func(), _ error) {
	h := l.engine.Host
	out, err := h.OpenFan(host.TxConfig{Priority: host.ControlPriority})
	if err != nil {
		return nil, err
	}
	inbox, wake, changed := make(chan []byte, inboxFrames), host.NewSignal(), host.NewSignal()
	sniffer, err := p.Sniff(false, func(_ int64, data []byte, _ int) {
		if len(inbox) < cap(inbox) && arp.Concerns(data) {
			inbox <- slices.Clone(data)
			wake.Raise()
		}
	})
	if err != nil {
		return nil, errors.Join(err, out.Close())
	}
	speaker := &speaker{stations: stations, inbox: inbox, out: out}
	unsubscribe, unwatch := p.Subscribe(changed), p.WatchRoutes()
	stopFollowing := host.Background(h, func(ctx context.Context) {
		for again := true; again; again = h.Wait(ctx, changed, host.Never) {
			link := p.Link()
			speaker.follow(link, link.Problem() == nil && l.keepOff(link, host.Refuse) == nil)
			wake.Raise()
		}
	})
	stopSpeaking := host.Background(h, func(ctx context.Context) {
		for ctx.Err() == nil {
			h.Wait(ctx, wake, speaker.step(h.Now()))
		}
	})
	return func() {
		sniffer.Close()
		unsubscribe()
		unwatch()
		stopFollowing()
		stopSpeaking()
		_ = out.Close() // nothing is lost with it
	}, nil
}

func (l *Local) checkDevices(devices []Device) error {
	if len(devices) > MaxDevices {
		return option.Errorf("", "there are %d devices, and the limit is %d", len(devices), MaxDevices)
	}
	type place struct {
		port int
		arp.Place
	}
	owners, vetted := map[place]string{}, map[int]bool{}
	for i := range devices {
		d := &devices[i]
		p, err := l.portAt(d.Port)
		if err != nil {
			return err
		}
		if err := d.check(); err != nil {
			return option.Errorf("", "the device %s: %v", value.Quote(d.Name), err)
		}
		if !vetted[d.Port] {
			if err := l.keepOff(p.Link(), host.Refuse); err != nil {
				return err
			}
			vetted[d.Port] = true
		}
		for _, a := range d.Addresses {
			at := place{d.Port, new(d.station(a)).Place()}
			if owner, taken := owners[at]; taken {
				return option.Errorf("", "the devices %s and %s both have %s on %s; give each an address or a VLAN of its own",
					value.Quote(owner), value.Quote(d.Name), a.IP, p.Name)
			}
			if owners[at] = d.Name; len(owners) > MaxDeviceAddresses {
				return option.Errorf("", "the devices have more than %d addresses, which is the limit", MaxDeviceAddresses)
			}
		}
	}
	return nil
}

func (d *Device) check() error {
	switch {
	case d.MAC.IsGroup() || d.MAC == frame.MAC{}:
		return fmt.Errorf("%s cannot be a station's MAC address; give a unicast one, such as 02:00:00:00:00:01", d.MAC)
	case len(d.VLANs) > 2:
		return fmt.Errorf("it has %d VLAN tags, and the limit is 2", len(d.VLANs))
	}
	for _, v := range d.VLANs {
		switch {
		case v.TPID != 0 && !slices.Contains([]uint16{frame.TypeVLAN, frame.TypeQinQ, 0x9100}, v.TPID):
			return fmt.Errorf("the TPID %#04x is not supported; use 0x8100, 0x88a8 or 0x9100", v.TPID)
		case v.ID > 0xfff || v.Priority >= frame.NumPriorities:
			return errors.New("a VLAN tag takes an id up to 4095 and a priority up to 7")
		}
	}
	for _, a := range d.Addresses {
		switch {
		case !isUnicast(a.IP):
			return fmt.Errorf("%s cannot be a station's address; give a unicast one", a.IP)
		case a.Gateway.IsValid() && (!isUnicast(a.Gateway) || a.Gateway.Is4() != a.IP.Is4()):
			return fmt.Errorf("%s cannot be the gateway of %s; give a unicast address of the same family", a.Gateway, a.IP)
		}
	}
	return nil
}

func isUnicast(a netip.Addr) bool {
	return a.IsValid() && a.Zone() == "" && !a.Is4In6() && !a.IsMulticast() && !a.IsUnspecified()
}
