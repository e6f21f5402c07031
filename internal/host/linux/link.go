package linux

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/jsimonetti/rtnetlink/v2"
	"github.com/mdlayher/netlink"
	"github.com/safchain/ethtool"
	"golang.org/x/sys/unix"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/host"
)

// Refresh implements [host.Links].
func (*Host) Refresh(known []host.Link) ([]host.Link, error) {
	conn, err := rtnetlink.Dial(nil)
	if err != nil {
		return nil, fmt.Errorf("open rtnetlink: %w", err)
	}
	defer conn.Close()
	all, err := linksAround(conn, known)
	if err != nil {
		return nil, fmt.Errorf("list interfaces: %w", err)
	}
	byName, byIndex := map[string]*rtnetlink.LinkMessage{}, map[int]*rtnetlink.LinkMessage{}
	for i := range all {
		if m := &all[i]; m.Attributes != nil {
			byName[m.Attributes.Name], byIndex[int(m.Index)] = m, m
			for _, name := range m.Attributes.AltNames {
				byName[name] = m
			}
		}
	}
	links := make([]host.Link, len(known))
	for i, old := range known {
		links[i] = host.Link{Name: old.Name, Device: old.Name}
		if m := cmp.Or(byName[old.Name], byIndex[old.Index]); m != nil {
			readLink(&links[i], m)
		}
	}
	return links, nil
}

// linksAround returns at least the known links. Listing all of them for each port of a job would
// take quadratic time, but only the list shows a link that was renamed or has a long name.
func linksAround(conn *rtnetlink.Conn, known []host.Link) (found []rtnetlink.LinkMessage, _ error) {
	const few = 8
	if len(known) > few {
		return conn.Link.List()
	}
	for _, link := range known {
		answers, err := conn.Execute(&rtnetlink.LinkMessage{Attributes: &rtnetlink.LinkAttributes{Name: link.Name}}, unix.RTM_GETLINK, netlink.Request)
		if err != nil || len(answers) != 1 {
			return conn.Link.List()
		}
		found = append(found, *answers[0].(*rtnetlink.LinkMessage))
	}
	return found, nil
}

func readLink(l *host.Link, m *rtnetlink.LinkMessage) {
	l.Device, l.Index, l.MTU = m.Attributes.Name, int(m.Index), int(m.Attributes.MTU)
	l.Ethernet = m.Type == unix.ARPHRD_ETHER
	l.Virtual = m.Attributes.Info != nil && m.Attributes.Info.Kind != ""
	l.Enabled, l.Carrier = m.Flags&unix.IFF_UP != 0, m.Flags&unix.IFF_LOWER_UP != 0
	copy(l.MAC[:], m.Attributes.Address)
	if changes := m.Attributes.CarrierChanges; changes != nil {
		l.CarrierChanges = *changes
	}

	// sysfs would describe the namespace that mounted it, not ours.
	tool, err := ethtool.NewEthtool()
	if err != nil {
		return
	}
	defer tool.Close()
	// The library's GetLinkSettings prints warnings of its own.
	var settings ethtool.EthtoolCmd
	mbps, err := tool.CmdGet(&settings, m.Attributes.Name)
	if err != nil || mbps == math.MaxUint32 || mbps == math.MaxUint16 {
		return // the two spellings of "unknown"
	}
	l.Speed = frame.Speed(mbps) * frame.Mbps
	l.HalfDuplex = l.Speed > 0 && settings.Duplex == ethtool.DUPLEX_HALF
}

// SentFrames implements [host.Links].
func (*Host) SentFrames(of *host.Link) (uint64, error) {
	conn, err := rtnetlink.Dial(nil)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	link, err := conn.Link.Get(uint32(of.Index))
	if err != nil || link.Attributes == nil || link.Attributes.Stats64 == nil {
		return 0, cmp.Or(err, errors.ErrUnsupported)
	}
	return link.Attributes.Stats64.TXPackets, nil
}

// SetEnabled implements [host.Links].
func (*Host) SetEnabled(link *host.Link, up bool) error {
	conn, err := rtnetlink.Dial(nil)
	if err != nil {
		return err
	}
	defer conn.Close()
	change := &rtnetlink.LinkMessage{Index: uint32(link.Index), Change: unix.IFF_UP}
	if up {
		change.Flags = unix.IFF_UP
	}
	return conn.Link.Set(change)
}
