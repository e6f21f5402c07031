package sim

import (
	"context"
	"errors"
	"slices"
	"syscall"

	"github.com/pfcd/pfcd/internal/dcb/driver"
	"github.com/pfcd/pfcd/internal/host"
)

// nic returns nil if there is none with that index.
func (h *Host) nic(index int) *NIC {
	if index < 1 || index > len(h.nics) {
		return nil
	}
	return h.nics[index-1]
}

// Refresh implements [host.Links].
func (h *Host) Refresh(known []host.Link) ([]host.Link, error) {
	links := make([]host.Link, len(known))
	for i, old := range known {
		links[i].Device = old.Name
		if found := slices.IndexFunc(h.nics, func(n *NIC) bool { return n.link.Device == old.Name }); found >= 0 {
			links[i] = h.nics[found].link
		}
		links[i].Name = old.Name
	}
	return links, nil
}

// SetEnabled implements [host.Links].
func (h *Host) SetEnabled(link *host.Link, up bool) error {
	n := h.nic(link.Index)
	if n == nil {
		return syscall.ENODEV
	}
	n.link.Enabled = up
	n.SetCarrier(up && n.peer.link.Enabled)
	return nil
}

// Dependence implements [host.Links].
func (h *Host) Dependence(index int) (d host.Dependence, _ error) {
	if n := h.nic(index); n != nil {
		d = n.dependence
	}
	return d, nil
}

// LinksChanged implements [host.Links].
func (h *Host) LinksChanged() <-chan struct{} { return h.linksChanged }

// RoutesChanged implements [host.Links].
func (h *Host) RoutesChanged() <-chan struct{} { return h.routesChanged }

// Inspect implements [host.Links].
func (h *Host) Inspect(link *host.Link) *driver.Facts {
	if n := h.nic(link.Index); n != nil && n.Card != nil {
		a := n.Card.Answers()
		a.HighestPriority = h.highestPriority()
		return a.Facts()
	} else if n != nil {
		return new(n.Facts)
	}
	return &driver.Facts{Driver: driver.Lookup("")}
}

// Counters implements [host.Links].
func (h *Host) Counters(link *host.Link, d *driver.Driver) (driver.Reading, error) {
	n := h.nic(link.Index)
	if n == nil || !d.HasCounters() {
		return driver.Reading{}, errors.ErrUnsupported
	}
	host.Sleep(context.Background(), h, n.ReadCost)
	stats, err := h.Statistics(link)
	return d.Read(stats, nil), err
}

// SentFrames implements [host.Links].
func (h *Host) SentFrames(link *host.Link) (uint64, error) {
	if n := h.nic(link.Index); n != nil {
		return n.sent, nil
	}
	return 0, errors.ErrUnsupported
}

// Hostname implements [host.Links].
func (h *Host) Hostname() string { return h.config.Name }

// OtherLLDPAgent implements [host.Links]. No other program runs on a simulated host.
func (h *Host) OtherLLDPAgent(*host.Link) string { return "" }

// ClaimLLDP implements [host.Links].
func (h *Host) ClaimLLDP(*host.Link) func() { return func() {} }

// Statistics implements [host.Links].
func (h *Host) Statistics(link *host.Link) (map[string]uint64, error) {
	if n := h.nic(link.Index); n != nil && n.Card != nil {
		return n.Card.statistics(), nil
	} else if n != nil {
		return n.Counters, nil
	}
	return nil, errors.ErrUnsupported
}

// Mishaps implements [host.Links].
func (h *Host) Mishaps(link *host.Link) (m host.Mishaps) {
	if n := h.nic(link.Index); n != nil && n.Card != nil {
		m = n.Card.mishaps
	}
	return m
}
