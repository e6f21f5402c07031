package otg

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/pcap/pcapng"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/version"
)

const (
	pcapNanoseconds = 0xa1b23c4d
	pcapVersion     = 2 | 4<<16
	pcapEthernet    = 1
	fileSnapLen     = 256 << 10
)

// addFCS puts back what the NIC has checked and taken off, since scripts expect a frame to have its configured size.
func addFCS(f *testbed.CapturedFrame, snapLen int) {
	if len(f.Data) == f.Length {
		f.Data = binary.LittleEndian.AppendUint32(slices.Clip(f.Data), crc32.ChecksumIEEE(f.Data))
	}
	if snapLen > 0 {
		f.Data = f.Data[:min(len(f.Data), snapLen)]
	}
	f.Length += frame.FCSLen
}

// asPCAP does not flag the FCS in the link type, which the common readers would then not know.
func asPCAP(frames []testbed.CapturedFrame) (file []byte) {
	put := func(words ...uint32) {
		for _, word := range words {
			file = binary.LittleEndian.AppendUint32(file, word)
		}
	}
	put(pcapNanoseconds, pcapVersion, 0, 0, fileSnapLen, pcapEthernet)
	for _, f := range frames {
		put(uint32(f.UnixNano/1e9), uint32(f.UnixNano%1e9), uint32(len(f.Data)), uint32(f.Length))
		file = append(file, f.Data...)
	}
	return file
}

func asPCAPNG(frames []testbed.CapturedFrame, name string, speed frame.Speed) []byte {
	var file bytes.Buffer
	w := pcapng.NewWriter(&file, "pfcd-otg "+version.String())
	port := w.AddInterface(pcapng.Interface{Name: name, Speed: speed, SnapLen: fileSnapLen, FCS: true})
	for _, f := range frames {
		w.Packet(port, f.UnixNano, f.Data, f.Length, false)
	}
	_ = w.Flush() // a buffer takes all
	return file.Bytes()
}
