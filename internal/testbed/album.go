package testbed

import (
	"encoding/binary"
	"slices"
)

// pageBytes is how much of a capture is allocated, overwritten and read at a time.
const pageBytes = 1 << 20

// album holds frames in pages of plain bytes, which cost the collector nothing to scan.
type album struct {
	overwrite bool
	// room is the most pages.
	room     int
	pages    []page
	overflow uint64
}

// page has, for each frame, its time, its length, the number of its bytes that follow, and those.
type page struct {
	frames int
	bytes  []byte
}

func (a *album) add(unixNano int64, data []byte, length int) {
	// A small frame might still fit after the first that did not, and would hide the gap.
	if a.overflow > 0 && !a.overwrite || !a.makeRoom(CaptureOverhead+len(data)) {
		a.overflow++
		return
	}
	p := &a.pages[len(a.pages)-1]
	p.bytes = binary.LittleEndian.AppendUint64(p.bytes, uint64(unixNano))
	p.bytes = binary.LittleEndian.AppendUint32(p.bytes, uint32(length))
	p.bytes = binary.LittleEndian.AppendUint32(p.bytes, uint32(len(data)))
	p.bytes = append(p.bytes, data...)
	p.frames++
}

func (a *album) makeRoom(bytes int) bool {
	switch n := len(a.pages); {
	case n > 0 && len(a.pages[n-1].bytes)+bytes <= pageBytes:
	case n < a.room:
		a.pages = append(a.pages, page{bytes: make([]byte, 0, pageBytes)})
	case a.overwrite:
		oldest := a.pages[0]
		a.overflow += uint64(oldest.frames)
		a.pages = append(slices.Delete(a.pages, 0, 1), page{bytes: oldest.bytes[:0]})
	default:
		return false
	}
	return true
}

func (a *album) count() (frames int) {
	for _, p := range a.pages {
		frames += p.frames
	}
	return frames
}

// read returns the frames from a place to the end of its page. Their data is the album's.
func (a *album) read(from int) []CapturedFrame {
	for _, p := range a.pages {
		if from < p.frames {
			return p.decode()[from:]
		}
		from -= p.frames
	}
	return nil
}

func (p *page) decode() []CapturedFrame {
	frames, rest := make([]CapturedFrame, p.frames), p.bytes
	for i := range frames {
		end := CaptureOverhead + int(binary.LittleEndian.Uint32(rest[12:]))
		frames[i] = CapturedFrame{int64(binary.LittleEndian.Uint64(rest)), int(binary.LittleEndian.Uint32(rest[8:])), rest[CaptureOverhead:end:end]}
		rest = rest[end:]
	}
	return frames
}
