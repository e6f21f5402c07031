// Package pcapng owns the writing of capture files. It exists because writing
// is on the packet path, where gopacket's writer allocates for every frame
// that has a direction.
package pcapng

import (
	"bufio"
	"encoding/binary"
	"io"

	"github.com/pfcd/pfcd/frame"
)

// Block types and option codes of the format.
const (
	BlockSection    = 0x0a0d0d0a
	BlockInterface  = 1
	BlockStatistics = 5
	BlockPacket     = 6
	ByteOrderMagic  = 0x1a2b3c4d

	OptionComment     = 1 // of any block
	OptionApplication = 4 // of a section
	OptionName        = 2 // of an interface
	OptionDescription = 3
	OptionMAC         = 6
	OptionSpeed       = 8
	OptionResolution  = 9
	OptionFCSLen      = 13
	OptionFlags       = 2 // of a packet
	OptionStart       = 2 // of statistics
	OptionEnd         = 3
	OptionOSDrops     = 7

	FlagInbound  = 1
	FlagOutbound = 2

	linkTypeEthernet = 1
	nanoseconds      = 9
)

// What pfcd writes about itself, so that it knows its own files again.
const (
	Application       = "pfcd "
	DescribesVirtual  = "kernel timestamps"
	DescribesPhysical = DescribesVirtual + " behind a physical NIC"
)

var order = binary.LittleEndian

// Interface describes a port in the file.
type Interface struct {
	Name, Description string
	MAC               frame.MAC
	Speed             frame.Speed
	SnapLen           int
	// FCS is set if the frames end with theirs.
	FCS bool
}

// Writer writes one section. Times are nanoseconds since the Unix epoch. After
// an error it writes nothing more, and Flush returns that error.
type Writer struct {
	out        *bufio.Writer
	block      []byte
	interfaces int
}

// NewWriter begins a file that names the given application.
func NewWriter(out io.Writer, application string) *Writer {
	w := &Writer{out: bufio.NewWriterSize(out, 256<<10), block: make([]byte, 0, 2*frame.MaxSize)}
	w.begin(BlockSection)
	w.block = order.AppendUint32(w.block, ByteOrderMagic)
	w.block = order.AppendUint32(w.block, 1)          // version 1.0
	w.block = order.AppendUint64(w.block, ^uint64(0)) // length unknown
	w.option(OptionApplication, []byte(application))
	w.end()
	return w
}

// AddInterface describes a port and returns its number.
func (w *Writer) AddInterface(port Interface) int {
	w.begin(BlockInterface)
	w.block = order.AppendUint32(w.block, linkTypeEthernet)
	w.block = order.AppendUint32(w.block, uint32(port.SnapLen))
	w.option(OptionName, []byte(port.Name))
	if port.Description != "" {
		w.option(OptionDescription, []byte(port.Description))
	}
	w.option(OptionResolution, []byte{nanoseconds})
	if port.MAC != (frame.MAC{}) {
		w.option(OptionMAC, port.MAC[:])
	}
	if port.FCS {
		w.option(OptionFCSLen, []byte{frame.FCSLen})
	}
	if port.Speed > 0 {
		w.option(OptionSpeed, order.AppendUint64(nil, uint64(port.Speed)))
	}
	w.end()
	w.interfaces++
	return w.interfaces - 1
}

// Packet writes the first bytes of a frame of the given length.
func (w *Writer) Packet(port int, at int64, data []byte, length int, outgoing bool) {
	flags := [4]byte{FlagInbound}
	if outgoing {
		flags[0] = FlagOutbound
	}
	w.beginPacket(port, at, data, length)
	w.option(OptionFlags, flags[:])
	w.end()
}

// PacketWithoutDirection is like Packet, for a frame that went either way.
func (w *Writer) PacketWithoutDirection(port int, at int64, data []byte, length int) {
	w.beginPacket(port, at, data, length)
	w.end()
}

func (w *Writer) beginPacket(port int, at int64, data []byte, length int) {
	w.begin(BlockPacket)
	w.block = appendTime(order.AppendUint32(w.block, uint32(port)), at)
	w.block = order.AppendUint32(w.block, uint32(len(data)))
	w.block = order.AppendUint32(w.block, uint32(length))
	w.padded(data)
}

// Window records when the capture of a port began and ended, and how many
// frames the kernel dropped. A start of zero leaves the times out.
func (w *Writer) Window(port int, start, end int64, drops uint64) {
	w.begin(BlockStatistics)
	w.block = appendTime(order.AppendUint32(w.block, uint32(port)), end)
	if start != 0 {
		w.option(OptionStart, appendTime(nil, start))
		w.option(OptionEnd, appendTime(nil, end))
	}
	w.option(OptionOSDrops, order.AppendUint64(nil, drops))
	w.end()
}

// Flush writes out what is buffered.
func (w *Writer) Flush() error { return w.out.Flush() }

func (w *Writer) begin(blockType uint32) {
	w.block = order.AppendUint64(w.block[:0], uint64(blockType))
}

func (w *Writer) option(code uint16, value []byte) {
	w.block = order.AppendUint16(order.AppendUint16(w.block, code), uint16(len(value)))
	w.padded(value)
}

func (w *Writer) padded(data []byte) {
	var zeros [3]byte
	w.block = append(append(w.block, data...), zeros[:-len(data)&3]...)
}

func (w *Writer) end() {
	w.option(0, nil)
	length := uint32(len(w.block) + 4)
	w.block = order.AppendUint32(w.block, length)
	order.PutUint32(w.block[4:], length)
	_, _ = w.out.Write(w.block) // bufio keeps the error for Flush
}

func appendTime(b []byte, at int64) []byte {
	return order.AppendUint32(order.AppendUint32(b, uint32(at>>32)), uint32(at))
}
