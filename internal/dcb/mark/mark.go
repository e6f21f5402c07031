// Package mark classifies other programs' frames into priorities, and marks them for the peer.
package mark

import (
	"encoding/binary"
	"slices"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/checksum"
)

// PortRule gives a priority to TCP and UDP traffic from or to a range of ports.
type PortRule struct {
	First, Last uint16
	Priority    frame.Priority
}

// Marker classifies a program's frames into priorities.
type Marker struct {
	Classifier frame.Classifier
	// The first of Ports that matches goes before the classifier.
	Ports []PortRule
}

// Mark classifies the frame that follows [frame.TagLen] spare bytes of buffer, and
// returns it marked so that the peer classifies it alike: with a priority tag, and
// with a DSCP that fits if a port decided and DSCP counts.
func (m *Marker) Mark(buffer []byte) ([]byte, frame.Priority) {
	data := buffer[frame.TagLen:]
	var f frame.Frame
	if !f.Parse(data) {
		return data, 0
	}
	priority := m.Classifier.Priority(f.Marks())
	if byPort, found := m.byPort(&f); found && byPort != priority {
		priority = byPort
		if dscp := slices.Index(m.Classifier.Map[:], priority); m.Classifier.ByDSCP && dscp >= 0 {
			setDSCP(&f, byte(dscp))
		}
	}
	const tagControl = frame.HeaderLen
	switch {
	case f.Tagged:
		data[tagControl] = data[tagControl]&0x1f | byte(priority)<<5
	case priority != 0:
		f.Tagged, f.Tag.Priority = true, priority
		f.Append(buffer[:0], f.Type)
		data = buffer
	}
	return data, priority
}

func (m *Marker) byPort(f *frame.Frame) (frame.Priority, bool) {
	const ipv6Len, tcp, udp = 40, 6, 17
	var (
		ip       = f.Payload
		protocol byte
		offset   int
	)
	switch {
	case f.Type == frame.TypeIPv4 && len(ip) >= 20 && binary.BigEndian.Uint16(ip[6:])&0x1fff == 0:
		protocol, offset = ip[9], int(ip[0]&0x0f)*4
	case f.Type == frame.TypeIPv6 && len(ip) >= ipv6Len:
		protocol, offset = ip[6], ipv6Len
	}
	if protocol != tcp && protocol != udp || len(ip) < offset+4 {
		return 0, false
	}
	source, destination := binary.BigEndian.Uint16(ip[offset:]), binary.BigEndian.Uint16(ip[offset+2:])
	for _, r := range m.Ports {
		if r.First <= source && source <= r.Last || r.First <= destination && destination <= r.Last {
			return r.Priority, true
		}
	}
	return 0, false
}

// setDSCP needs a whole IP header.
func setDSCP(f *frame.Frame, dscp byte) {
	ip, be := f.Payload, binary.BigEndian
	before := be.Uint16(ip)
	if f.Type == frame.TypeIPv6 {
		be.PutUint16(ip, before&0xf03f|uint16(dscp)<<6)
		return
	}
	ip[1] = dscp<<2 | ip[1]&3
	checksum.Update(ip[10:], before, be.Uint16(ip))
}
