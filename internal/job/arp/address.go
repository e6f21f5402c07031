package arp

import (
	"cmp"
	"fmt"
	"math/big"
	"net/netip"
	"slices"
	"strings"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/text/value"
)

// MaxRange bounds the addresses of one range in [Addresses.Check], so that a slip does not take
// a whole network's addresses from their owners.
const MaxRange = 1 << 16

// Address is a test address of one port, or of all if Interface is empty.
type Address struct {
	Interface string
	IP        netip.Addr
	// Last, if it is valid, makes it the range of addresses from IP to Last.
	Last netip.Addr
	// VLAN is 0 for untagged frames.
	VLAN uint16
}

func (a *Address) covers(ip netip.Addr) bool {
	return ip == a.IP || a.Last.IsValid() && a.IP.Less(ip) && !a.Last.Less(ip)
}

// CheckRange refuses a range that a port cannot answer for.
func (a *Address) CheckRange() error {
	if !a.Last.IsValid() {
		return nil
	}
	name := a.IP.String() + "-" + a.Last.String()
	span := new(big.Int).SetBytes(a.Last.AsSlice())
	switch span.Sub(span, new(big.Int).SetBytes(a.IP.AsSlice())); {
	case a.IP.Is4() != a.Last.Is4():
		return option.Errorf("address", "%s mixes IPv4 and IPv6; give both ends in one family", name)
	case span.Sign() < 0:
		return option.Errorf("address", "%s runs backwards; give the lower address first", name)
	case span.Cmp(big.NewInt(MaxRange)) >= 0:
		return option.Errorf("address", "%s has more than the %d addresses that a port answers for in one range; narrow it", name, MaxRange)
	}
	return nil
}

// Addresses is those of a job.
type Addresses []Address

// Option returns the one that sets the addresses.
func (all *Addresses) Option() option.Option {
	return option.Option{
		Name: "address", Arg: "[PORT=]IP[-IP][@VLAN]", Arity: option.Joined, Help: "answer ARP and IPv6 neighbor discovery for these addresses, to receive routed flows",
		Set: option.Into(all, parseAddresses),
	}
}

// Check refuses an address on a port that the job does not have, and a range that is too long.
func (all Addresses) Check(c *job.Common) (err error) {
	for _, a := range all {
		err = cmp.Or(err, c.CheckNamed("address", a.Interface), a.CheckRange())
	}
	return err
}

// On returns those that the named port answers for.
func (all Addresses) On(name string) Addresses {
	return slices.DeleteFunc(slices.Clone(all), func(a Address) bool { return a.Interface != "" && a.Interface != name })
}

func parseAddresses(text string) (addresses Addresses, _ error) {
	for _, item := range value.List(text) {
		var (
			a   Address
			err error
		)
		if port, rest, ok := strings.Cut(item, "="); ok {
			a.Interface, item = strings.TrimSpace(port), rest
		}
		ip, vlan, tagged := strings.Cut(item, "@")
		first, last, isRange := strings.Cut(ip, "-")
		if a.IP, err = parseUnicast(first); err == nil && isRange {
			a.Last, err = parseUnicast(last)
		}
		if err == nil && tagged {
			a.VLAN, err = option.Number[uint16](0, frame.MaxVLAN)(vlan)
		}
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, a)
	}
	return addresses, nil
}

func parseUnicast(text string) (netip.Addr, error) {
	ip, err := value.IP(text)
	if err == nil && ip.Is6() && (ip.IsMulticast() || ip.IsUnspecified()) {
		err = fmt.Errorf("%s cannot be a station's address; give a unicast one, such as 2001:2::2", ip)
	}
	return ip, err
}
