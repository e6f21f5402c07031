package main

import (
	"encoding/binary"
	"slices"

	"github.com/pfcd/pfcd/ring"
)

// This file judges from bytes and timestamps alone. It uses neither pfcd's
// parser nor its ledger, so a fault in those cannot hide itself.

const pausedPriority = 3

// seen is one frame on the wire, at a time in nanoseconds.
type seen struct {
	at int64
	// quanta is what a PFC frame gives the paused priority, and -1 for data.
	quanta   int32
	priority uint8
	length   uint16
}

func see(packet *ring.Packet) seen {
	s := seen{at: packet.Time, quanta: -1, length: uint16(packet.Length)}
	switch data := packet.Data; binary.BigEndian.Uint16(data[12:]) {
	case 0x8808:
		s.quanta = int32(binary.BigEndian.Uint16(data[18+2*pausedPriority:]))
	case 0x8100:
		s.priority = data[14] >> 5
	}
	return s
}

// pause is an unbroken pause, and the frames that arrived during it.
type pause struct {
	begin, end, lastFrame int64
	inFlight              int
	ranOut                bool
}

func pausesOn(frames []seen, gbps float64) []pause {
	var pauses []pause
	for _, f := range frames {
		running := len(pauses) > 0 && f.at < pauses[len(pauses)-1].end
		if !running && f.quanta > 0 {
			pauses, running = append(pauses, pause{begin: f.at, lastFrame: f.at}), true
		}
		if !running {
			continue
		}
		switch p := &pauses[len(pauses)-1]; {
		case f.quanta >= 0:
			p.end, p.ranOut = f.at+int64(float64(f.quanta)*512/gbps), f.quanta > 0
		case f.priority == pausedPriority:
			p.inFlight++
			p.lastFrame = f.at
		}
	}
	return pauses
}

// pausedPercent returns the share of the time from one instant to another that
// was paused.
func pausedPercent(pauses []pause, from, to int64) float64 {
	var total int64
	for _, p := range pauses {
		total += max(min(p.end, to)-max(p.begin, from), 0)
	}
	return 100 * float64(total) / float64(to-from)
}

// judgeHold returns the paused share from the first frame to the last, and how
// often the pause ran out in between.
func judgeHold(frames []seen, gbps float64) (percent, lapses float64) {
	pauses, last := pausesOn(frames, gbps), frames[len(frames)-1].at
	for _, p := range pauses {
		if p.ranOut && p.end <= last {
			lapses++
		}
	}
	return pausedPercent(pauses, frames[0].at, last), lapses
}

// megabits returns the rate of a priority's data, preamble, gap and FCS included.
func megabits(frames []seen, priority uint8) float64 {
	frames = slices.DeleteFunc(slices.Clone(frames), func(f seen) bool { return f.quanta >= 0 || f.priority != priority })
	if len(frames) < 2 {
		return 0
	}
	bits := 0
	for _, f := range frames[1:] {
		bits += (int(f.length) + 24) * 8
	}
	return 1e3 * float64(bits) / float64(frames[len(frames)-1].at-frames[0].at)
}
