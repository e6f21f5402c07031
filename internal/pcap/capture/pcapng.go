package capture

import (
	"iter"
	"math"
	"math/bits"
	"strings"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/pcap/pcapng"
)

const (
	blockOldPacket    = 2
	blockSimplePacket = 3
	optionOffset      = 14
	optionDeviceDrops = 5
	flagCRCError      = 1 << 24
	// blockFraming is the type, and the length at both ends.
	blockFraming = 12
	maxNameLen   = 128
	// Times end in 2116, so that no difference of two overflows.
	maxSeconds = math.MaxInt64 / 2 / 1_000_000_000
)

// described is an interface as one section describes it.
type described struct {
	*Interface
	linkType  uint16
	fcsLen    int
	perSecond uint64
	offset    int64
	drops     uint64
}

type pcapngFile struct {
	*Reader
	order   byteOrder
	own     bool
	section []described
}

func (r *Reader) openPcapng() (format, error) {
	f := &pcapngFile{Reader: r}
	if _, err := r.in.Peek(28); err != nil {
		return nil, errorf("it ends within its pcapng header")
	}
	return f, f.readByteOrder()
}

func (f *pcapngFile) readByteOrder() error {
	head, err := f.in.Peek(12)
	switch {
	case err != nil:
		return midRecord(err)
	case littleEndian.Uint32(head[8:]) == pcapng.ByteOrderMagic:
		f.order = littleEndian
	case bigEndian.Uint32(head[8:]) == pcapng.ByteOrderMagic:
		f.order = bigEndian
	default:
		return errorf("a pcapng section header is damaged")
	}
	return nil
}

func (f *pcapngFile) next(record *Record, out *raw) error {
	for {
		kind, body, err := f.nextBlock()
		switch {
		case err != nil:
			return err
		case kind == pcapng.BlockPacket || kind == blockOldPacket:
			return f.readPacket(kind, body, record, out)
		case kind == blockSimplePacket:
			return errorf("the file has simple packet blocks, which lack timestamps; capture again with another tool")
		case kind == pcapng.BlockSection:
			f.readSection(body)
		case kind == pcapng.BlockInterface:
			err = f.readInterface(body)
		case kind == pcapng.BlockStatistics:
			f.readStatistics(body)
		}
		if err != nil {
			return err
		}
	}
}

// nextBlock returns no body for a large block of a kind that we do not read.
func (f *pcapngFile) nextBlock() (kind uint32, body []byte, err error) {
	if head, _ := f.in.Peek(4); len(head) == 4 && f.order.Uint32(head) == pcapng.BlockSection {
		if err := f.readByteOrder(); err != nil {
			return 0, nil, err
		}
	}
	head, err := f.take(8)
	if err != nil {
		return 0, nil, err
	}
	kind, length := f.order.Uint32(head), f.order.Uint32(head[4:])
	isRead := kind == pcapng.BlockSection || kind <= pcapng.BlockPacket && kind != 4
	switch {
	case length < blockFraming || length%4 != 0:
		return 0, nil, errorf("a block has the impossible length %d; the file is damaged there", length)
	case length > MaxRecord && isRead:
		return 0, nil, tooLong(length)
	case length > MaxRecord:
		_, err = f.in.Discard(int(length) - 8)
		return kind, nil, midRecord(err)
	}
	if body, err = f.takeRest(int(length) - 8); err != nil {
		return 0, nil, err
	}
	if f.order.Uint32(body[len(body)-4:]) != length {
		return 0, nil, errorf("a block's two lengths differ; the file is damaged there")
	}
	return kind, body[:len(body)-4], nil
}

// options yields the whole options that follow the fixed fields of a block.
func (f *pcapngFile) options(body []byte, fixed int) iter.Seq2[uint16, []byte] {
	return func(yield func(uint16, []byte) bool) {
		for at := fixed; at+4 <= len(body); {
			code, end := f.order.Uint16(body[at:]), at+4+int(f.order.Uint16(body[at+2:]))
			if code == 0 || end > len(body) || !yield(code, body[at+4:end]) {
				return
			}
			at = (end + 3) &^ 3
		}
	}
}

func (f *pcapngFile) readSection(body []byte) {
	f.section, f.own = nil, false
	for code, value := range f.options(body, 16) {
		f.own = f.own || code == pcapng.OptionApplication && strings.HasPrefix(string(value), pcapng.Application)
		if code == pcapng.OptionComment && strings.HasPrefix(string(value), pcapng.ClassificationPrefix) {
			f.readClassification(string(value))
		}
	}
}

func (f *pcapngFile) readClassification(comment string) {
	switch c, ok := pcapng.ParseClassification(strings.TrimRight(comment, "\x00\n")); {
	case f.ClassifierProblem != "":
	case !ok:
		f.Classifier, f.ClassifierProblem = nil, "its stored classification is damaged, or from a later pfcd"
	case f.Classifier != nil && *f.Classifier != c:
		f.Classifier, f.ClassifierProblem = nil, "its parts store different classifications"
	default:
		f.Classifier = &c
	}
}

func (f *pcapngFile) readInterface(body []byte) (err error) {
	if len(body) < 8 {
		return errorf("an interface block is damaged")
	}
	if len(f.section) == MaxInterfaces {
		return errorf("it has more than %d interfaces, which is the limit; capture on fewer, or merge fewer files into it", MaxInterfaces)
	}
	d := described{linkType: f.order.Uint16(body), perSecond: 1e6}
	var port Interface
	for code, value := range f.options(body, 8) {
		switch size := len(value); {
		case code == pcapng.OptionName:
			port.Name = strings.ToValidUTF8(strings.TrimRight(string(value[:min(size, maxNameLen)]), "\x00"), "?")
		case code == pcapng.OptionDescription:
			port.Own = f.own && strings.HasPrefix(string(value), pcapng.DescribesVirtual)
			port.Physical = port.Own && string(value) == pcapng.DescribesPhysical
		case code == pcapng.OptionMAC && size == 6:
			port.MAC = frame.MAC(value)
		case code == pcapng.OptionSpeed && size == 8:
			if speed := frame.Speed(f.order.Uint64(value)); speed >= frame.MinSpeed && speed <= frame.MaxSpeed {
				port.Speed = speed
			}
		case code == pcapng.OptionResolution && size == 1:
			if d.perSecond = unitsPerSecond(value[0]); d.perSecond == 0 {
				return errorf("an interface has an impossible timestamp resolution")
			}
		case code == pcapng.OptionFCSLen && size == 1 && (value[0] == 4 || value[0] == 32): // writers differ on bytes or bits
			d.fcsLen = frame.FCSLen
		case code == optionOffset && size == 8:
			d.offset = int64(f.order.Uint64(value))
		}
	}
	if d.Interface, err = f.describedInterface(len(f.section), port); err != nil {
		return err
	}
	d.Resolution = max(d.Resolution, frame.Duration(uint64(frame.Second)/d.perSecond), frame.Nanosecond)
	f.section = append(f.section, d)
	return nil
}

// unitsPerSecond reads a power of ten, or with the top bit one of two.
func unitsPerSecond(code byte) uint64 {
	if code&0x80 != 0 {
		return 1 << (code & 0x7f)
	}
	if code > 19 {
		return 0
	}
	units := uint64(1)
	for range code {
		units *= 10
	}
	return units
}

func (f *pcapngFile) readTime(d *described, b []byte) (int64, bool) {
	units := uint64(f.order.Uint32(b))<<32 | uint64(f.order.Uint32(b[4:]))
	hi, lo := bits.Mul64(units%d.perSecond, 1e9)
	nanoseconds, _ := bits.Div64(hi, lo, d.perSecond)
	seconds := int64(min(units/d.perSecond, 4*maxSeconds)) + max(min(d.offset, 2*maxSeconds), -2*maxSeconds)
	return seconds*1e9 + int64(nanoseconds), -maxSeconds < seconds && seconds < maxSeconds
}

func (f *pcapngFile) readStatistics(body []byte) {
	if len(body) < 12 || int(f.order.Uint32(body)) >= len(f.section) {
		return
	}
	d, drops := &f.section[f.order.Uint32(body)], uint64(0)
	for code, value := range f.options(body, 12) {
		if len(value) != 8 {
			continue
		}
		switch at, ok := f.readTime(d, value); {
		case code == pcapng.OptionOSDrops || code == optionDeviceDrops:
			drops += f.order.Uint64(value)
		case !ok || !d.Own: // other tools record when they ran, which is not the window
		case code == pcapng.OptionStart && (d.Start == 0 || at < d.Start):
			d.Start = at
		case code == pcapng.OptionEnd:
			d.End = max(d.End, at)
		}
	}
	d.Drops += max(drops, d.drops) - d.drops // each block counts from the section's start
	d.drops = max(drops, d.drops)
}

func (f *pcapngFile) readPacket(kind uint32, body []byte, record *Record, out *raw) error {
	const fixed = 20
	if len(body) < fixed {
		return errorf("a packet block is too short; the file is damaged there")
	}
	id, kept, length := f.order.Uint32(body), f.order.Uint32(body[12:]), f.order.Uint32(body[16:])
	if kind == blockOldPacket {
		id = uint32(f.order.Uint16(body))
	}
	switch {
	case max(kept, length) > MaxRecord:
		return tooLong(max(kept, length))
	case int(kept) > len(body)-fixed || int(id) >= len(f.section):
		return errorf("a packet block overruns its length or names no interface; the file is damaged there")
	}
	d := &f.section[id]
	at, ok := f.readTime(d, body[4:])
	if !ok {
		return errorf("a timestamp lies beyond the year 2116; the file is damaged there")
	}
	record.Time, record.Interface = at, d.Interface
	*out = raw{data: body[fixed : fixed+kept], length: int(length), linkType: d.linkType, fcsLen: d.fcsLen}
	for code, value := range f.options(body, fixed+int(kept+3)&^3) {
		if code != pcapng.OptionFlags || len(value) != 4 {
			continue
		}
		flags := f.order.Uint32(value)
		record.Direction, record.Damaged = Direction(flags&3%3), flags&flagCRCError != 0
		if fcsLen := int(flags >> 5 & 0xf); fcsLen != 0 {
			out.fcsLen = fcsLen
		}
	}
	return nil
}
