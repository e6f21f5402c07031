package template

import (
	"slices"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/flows"
)

// Stack is any headers, ready-made, where [Headers] has only those of pfcd's own flows.
type Stack struct {
	// Head holds the headers, room for the signature, and any payload that is not zeros. A frame
	// that is shorter cuts the payload off. The other three are those of a [Template].
	Head      []byte
	Fields    []Field
	Lengths   []Length
	Checksums []Checksum
	// SignatureAt is 0 for frames without a signature. It is the kind that names its sender.
	SignatureAt int
}

// IsDeep reports whether the signature ends beyond what a port usually reads of a frame.
func (s *Stack) IsDeep() bool { return s.SignatureAt+flows.SteppingLen > flows.HeadLen }

// Fits reports whether all that is written for each frame lies within the head and the smallest size.
func (s *Stack) Fits(sizes Sizes) bool {
	room := min(len(s.Head), sizes.Least-frame.FCSLen)
	holds := func(at, length int) bool { return at >= 0 && at <= room && length >= 0 && length <= room-at }
	badField := func(f Field) bool { return f.Offset < 0 || f.Width < 1 || f.Width > 128 || f.Offset > 8*room-f.Width }
	badLength := func(l Length) bool { return l.Running || !holds(l.At, 2) || !holds(l.From, 0) }
	badChecksum := func(c Checksum) bool {
		ip := c.Transport - c.Network
		return c.Kind > TCPChecksum || ip != ipv4Len && ip != ipv6Len || !holds(c.Network, ip) || !holds(c.Transport, c.Between) ||
			!holds(c.Transport+c.Between, [...]int{UDPChecksum: udpLen, TCPChecksum: tcpLen}[c.Kind])
	}
	return room >= frame.HeaderLen && len(s.Head) <= frame.MaxSize && (s.SignatureAt == 0 || holds(s.SignatureAt, flows.SteppingLen)) &&
		!slices.ContainsFunc(s.Fields, badField) && !slices.ContainsFunc(s.Lengths, badLength) && !slices.ContainsFunc(s.Checksums, badChecksum)
}

// Template returns that of a flow's frames, whose sizes the stack must fit. They never merge
// into a super-frame, since cutting one up would change their IPv4 identification.
func (s *Stack) Template(sizes Sizes, flow uint16, sender uint32) Template {
	t := Template{Head: slices.Clone(s.Head), Sizes: sizes, Fields: slices.Clone(s.Fields), Lengths: s.Lengths, Checksums: s.Checksums}
	if at := s.SignatureAt; at > 0 {
		flows.PutSignature(t.Head[at:], frame.Probe{Flow: flow}, true, sender)
		t.Fields = append(t.Fields, Field{8 * (at + flows.SequenceAt), 8 * (flows.SentAt - flows.SequenceAt), Sequence{Step: Value{Low: 1}}})
		t.TimeAt = at + flows.SentAt
	}
	return t
}
