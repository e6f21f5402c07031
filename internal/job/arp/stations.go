package arp

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/host"
)

const (
	// A question is repeated after firstRetry, and then ever more slowly.
	firstRetry, lastRetry = 100 * time.Millisecond, time.Second
	// A switch polices what goes to its processor, so questions leave in small bursts.
	burst, burstGap = 16, 10 * time.Millisecond

	tagsAt = 2 * len(frame.MAC{})
)

// Station is one address of an emulated device, which has a MAC address and VLANs of its own.
type Station struct {
	IP  netip.Addr
	MAC frame.MAC
	// Tags is its VLAN tags as they are on the wire, at most two.
	Tags []byte
	// Gateway is asked for, if it is valid.
	Gateway netip.Addr
}

// Place is an address in its VLANs. No two stations of a port may have the same.
type Place struct {
	ip    netip.Addr
	vlans uint64
}

// Place returns that of the station.
func (s *Station) Place() Place { return placeOf(s.IP, s.Tags) }

func placeOf(ip netip.Addr, tags []byte) Place {
	p := Place{ip: ip}
	for tag := range slices.Chunk(tags, frame.TagLen) {
		// A tag of VLAN 0 carries only a priority.
		if id := binary.BigEndian.Uint16(tag[2:]) & 0xfff; id != 0 {
			p.vlans = p.vlans<<12 | uint64(id)
		}
	}
	return p
}

// Stations speaks for those of one port. It does no I/O, and may be used from any goroutine.
type Stations struct {
	all       []station
	byPlace   map[Place]*station
	byGateway map[Place][]*station

	// mu guards what the stations have learnt, and the rest.
	mu        sync.Mutex
	nextBurst time.Duration
	// turn is where the next burst begins, so that silent gateways keep no other from being asked.
	turn int
}

type station struct {
	Station
	gatewayMAC frame.MAC
	// askAt is host.Never while there is nothing to ask.
	askAt, retry time.Duration
}

// NewStations returns stations that have yet to ask for their gateways.
func NewStations(list []Station) *Stations {
	s := &Stations{all: make([]station, len(list)), byPlace: map[Place]*station{}, byGateway: map[Place][]*station{}}
	for i := range list {
		one, gateway := &s.all[i], placeOf(list[i].Gateway, list[i].Tags)
		one.Station = list[i]
		s.byPlace[one.Place()], s.byGateway[gateway] = one, append(s.byGateway[gateway], one)
	}
	s.AskAgain()
	return s
}

// AskAgain is for a link that has come back, whose far end has forgotten the stations.
// What they have learnt stands until they hear otherwise.
func (s *Stations) AskAgain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range s.all {
		one := &s.all[i]
		if one.askAt, one.retry = 0, firstRetry; !one.Gateway.IsValid() {
			one.askAt = host.Never
		}
	}
}

// Gateway returns the MAC address of a station's, if that has answered.
func (s *Stations) Gateway(station int) (frame.MAC, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	mac := s.all[station].gatewayMAC
	return mac, mac != frame.MAC{}
}

// Due returns the questions to send now, and when to call again.
func (s *Stations) Due(now time.Duration) (questions [][]byte, next time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if now < s.nextBurst {
		return nil, s.nextBurst
	}
	next = host.Never
	for i, first := 0, s.turn; i < len(s.all); i++ {
		place := (first + i) % len(s.all)
		one := &s.all[place]
		if one.askAt <= now && len(questions) < burst {
			questions = append(questions, one.say(&message{toIP: one.Gateway}))
			one.askAt, one.retry = now+one.retry, min(2*one.retry, lastRetry)
			s.turn, s.nextBurst = place+1, now+burstGap
		}
		next = min(next, one.askAt)
	}
	return questions, max(next, s.nextBurst)
}

// Concerns tells quickly whether a frame may be one for [Stations.Hear].
func Concerns(data []byte) bool {
	var f frame.Frame
	return f.Parse(data) && (f.Type == frame.TypeARP || f.Type == frame.TypeIPv6 && len(f.Payload) > ipv6Len && f.Payload[6] == icmpv6)
}

// Hear takes a received frame with its tags, and returns the answer to it, or nil.
func (s *Stations) Hear(data []byte) []byte {
	var f frame.Frame
	m, ok := parse(data)
	if !ok || !f.Parse(data) || m.fromMAC.IsGroup() || m.fromMAC == (frame.MAC{}) {
		return nil
	}
	tags := data[tagsAt : len(data)-len(f.Payload)-2]
	to := s.byPlace[placeOf(m.toIP, tags)]
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, one := range s.byGateway[placeOf(m.fromIP, tags)] {
		// Each asks until it is addressed itself, since only then does the gateway know of it.
		if one == to {
			one.askAt = host.Never
		}
		if one == to || one.gatewayMAC != (frame.MAC{}) {
			one.gatewayMAC = m.fromMAC
		}
	}
	if to == nil || m.answers {
		return nil
	}
	return to.say(&message{answers: true, toIP: m.fromIP, toMAC: m.fromMAC})
}

func (s *station) say(m *message) []byte {
	m.fromIP, m.fromMAC = s.IP, s.MAC
	wire, _ := m.encode(0) // both addresses are of one family
	return slices.Concat(wire[:tagsAt], s.Tags, wire[tagsAt:])
}
