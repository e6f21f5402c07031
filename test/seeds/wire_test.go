package seeds

import (
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/flows"
	"github.com/pfcd/pfcd/internal/host/sim"
)

// cable joins a port of pfcd to the switch. Its taps are the truth that results are held to.
type cable struct {
	port           *sim.NIC
	owner          *process
	sent, received tap
}

// tap is what one direction of a cable has carried.
type tap struct {
	// frames counts those of each flow, by its id.
	frames map[uint16]uint64
	// xoff and xon count the pause frames that name each priority.
	xoff, xon [frame.NumPriorities]uint64
	// paused holds the priorities whose last pause frame was an XOFF.
	paused frame.Priorities
	// edges has the times at which that changed, and times those of all frames.
	edges, times []time.Duration
}

func (t *tap) see(data []byte, at time.Duration) {
	var (
		f         frame.Frame
		signature flows.Signature
	)
	f.Parse(data)
	t.times = append(t.times, at)
	if signature.Read(&f) {
		t.frames[signature.Flow]++
	}
	if f.Type != frame.TypeControl {
		return
	}
	control, _ := f.Control(frame.MAC{})
	for p := range (control.Vector & frame.AllPriorities).All() {
		if control.Quanta[p] > 0 {
			t.xoff[p]++
		} else {
			t.xon[p]++
		}
	}
	if paused := t.paused&^control.Vector | control.XOFF(); paused != t.paused {
		t.paused, t.edges = paused, append(t.edges, at)
	}
}

func (s *scene) plug(owner *process, ends [2]string, speed frame.Speed) {
	c := &cable{owner: owner, sent: tap{frames: map[uint16]uint64{}}, received: tap{frames: map[uint16]uint64{}}}
	port, peer := sim.Connect(owner.Host, ends[0], s.device.Host, ends[1], sim.Cable{Speed: speed, Delay: 15 * time.Nanosecond})
	c.port, peer.Wire, port.Wire = port, c.sent.see, c.received.see
	port.Driver = func([]byte) bool { return owner.killed }
	s.cables = append(s.cables, c)
}

// wantXON holds every port to its last pause frame, if its process lived.
func (s *scene) wantXON() {
	for i, c := range s.cables {
		if c.sent.paused != 0 && !c.owner.killed {
			s.wrongf("the last pause frame of cable %d is an XOFF for %s", i, c.sent.paused)
		}
	}
}
