package port

import (
	"slices"
	"time"

	"github.com/pfcd/pfcd/internal/dcb/event"
)

// Traffic counts frames, and their bytes with the FCS.
type Traffic struct{ Frames, Bytes uint64 }

// Metered is the reading of a [Meter].
type Metered struct {
	Sent, Received Traffic
	// Missed counts the frames that the others lack.
	Missed uint64
	// At is up to when they are complete.
	At time.Time
}

// Meter counts all of a port's frames. Unlike a book it needs no speed, and can begin again.
// It belongs to the port's lock.
type Meter struct {
	port        *Port
	since       time.Duration
	dropsBefore uint64
	traffic     [2]Traffic
}

// OpenMeter begins to count. Close must follow.
func (p *Port) OpenMeter() *Meter {
	m := &Meter{port: p}
	m.Clear()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.meters = append(p.meters, m)
	return m
}

// Close ends the counting.
func (m *Meter) Close() {
	m.port.mu.Lock()
	defer m.port.mu.Unlock()
	m.port.meters = slices.DeleteFunc(m.port.meters, func(other *Meter) bool { return other == m })
}

// Clear also leaves out the earlier frames that have yet to be read.
func (m *Meter) Clear() {
	m.port.mu.Lock()
	defer m.port.mu.Unlock()
	m.since, m.dropsBefore, m.traffic = m.port.host.Now(), m.port.drops(), [2]Traffic{}
}

// Read waits a few milliseconds for the frames up to now.
func (m *Meter) Read() (reading Metered) {
	p := m.port
	p.readUpTo(p.host.Now(), livePatience, func() {
		reading = Metered{m.traffic[sent], m.traffic[received], p.drops() - m.dropsBefore, time.Unix(0, p.wall.UnixNano(p.horizon))}
	})
	return reading
}

func (m *Meter) enter(e *event.Event) {
	if e.At < m.since {
		return
	}
	traffic, frames := &m.traffic[received], 1+uint64(e.Followers)
	if e.Outgoing {
		traffic = &m.traffic[sent]
	}
	traffic.Frames += frames
	traffic.Bytes += frames * uint64(e.Size)
}
