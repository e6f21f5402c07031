//go:build long

package e2e

import (
	"bytes"
	"encoding/binary"
	"errors"
	"net"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mdlayher/packet"
	"golang.org/x/sys/unix"

	"github.com/pfcd/pfcd/internal/host/lab"
	"github.com/pfcd/pfcd/internal/host/lab/labtest"
)

// tap captures at the switch's end of a cable, and shares no code with pfcd.
type tap struct {
	t    *testing.T
	conn *packet.Conn
	// own is the source of the switch's own pauses.
	own net.HardwareAddr

	mu sync.Mutex
	// pauses holds the quanta that the tester has sent, for each priority.
	pauses [8][]uint16
	// flows counts the frames of each flow, in whichever direction.
	flows map[uint16]uint64
	// packets counts all of IPv4.
	packets uint64
	// read counts all frames, and passed those that the kernel had seen at the last flush.
	read, passed int
}

func newTap(t *testing.T, port string) *tap {
	link, err := net.InterfaceByName(port)
	labtest.Must(t, err)
	conn, err := packet.Listen(link, packet.Raw, unix.ETH_P_ALL, nil)
	labtest.Must(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	raw, err := conn.SyscallConn()
	labtest.Must(t, err)
	labtest.Must(t, raw.Control(func(fd uintptr) {
		// Without the right, the default has to do. flush tells if it did not.
		_ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVBUFFORCE, 32<<20)
	}))
	w := &tap{t: t, conn: conn, own: link.HardwareAddr, flows: map[uint16]uint64{}}
	go func() {
		for b := make([]byte, 64); ; {
			if _, _, err := conn.ReadFrom(b); err == nil {
				w.note(b)
			} else if !errors.Is(err, unix.ENETDOWN) {
				return
			}
		}
	}()
	return w
}

func (w *tap) note(b []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	word := func(at int) uint16 { return binary.BigEndian.Uint16(b[at:]) }
	const signatureAt, magic, pfc = 14 + 20 + 8, 0xfcd1, 0x0101
	tag := 0
	if word(12) == unix.ETH_P_8021Q {
		tag = 4
	}
	switch {
	case word(12) == unix.ETH_P_PAUSE && word(14) == pfc && !bytes.Equal(b[6:12], w.own):
		for priority := range w.pauses {
			if word(16)>>priority&1 == 1 {
				w.pauses[priority] = append(w.pauses[priority], word(18+2*priority))
			}
		}
	case word(12+tag) == unix.ETH_P_IP:
		if w.packets++; word(signatureAt+tag) == magic {
			w.flows[word(signatureAt+tag+2)]++
		}
	}
	w.read++
}

// flush returns once the tap has read all that has passed, and fails if it has missed any.
func (w *tap) flush() {
	stats, err := w.conn.Stats()
	if labtest.Must(w.t, err); stats.Drops > 0 {
		w.t.Fatalf("the tap has dropped %d frames", stats.Drops)
	}
	w.passed += int(stats.Packets)
	labtest.Eventually(w.t, "the tap", func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		return w.read >= w.passed
	})
}

func (w *tap) frames(flow int) uint64 {
	w.flush()
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.flows[uint16(flow)]
}

func (w *tap) allPackets() uint64 {
	w.flush()
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.packets
}

// stormPauses returns the quanta of the priority that the tests hold.
func (w *tap) stormPauses() []uint16 {
	w.flush()
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.pauses[3]
}

// holding tells whether the last pause frame of some priority is an XOFF.
func (w *tap) holding() bool {
	w.flush()
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, seen := range w.pauses {
		if len(seen) > 0 && seen[len(seen)-1] > 0 {
			return true
		}
	}
	return false
}

// rig is the reference switch with two tapped cables. Traffic enters by the first, and the second is held.
type rig struct {
	*testing.T
	// ours are the tester's ports, and theirs the switch's.
	ours, theirs [2]string
	taps         [2]*tap
	// far is nil unless the held port is on another host.
	far *farHost
}

// newRig gives the switch room for all that a flow sends, so that it loses nothing whatever the tester does.
func newRig(t *testing.T, far *farHost, switchFlags string) *rig {
	r := &rig{T: t, far: far}
	r.ours[0], r.theirs[0] = labtest.Veth(t)
	if far == nil {
		r.ours[1], r.theirs[1] = labtest.Veth(t)
	} else {
		r.theirs[1], r.ours[1] = far.cable()
	}
	r.taps = [2]*tap{newTap(t, r.theirs[0]), newTap(t, r.theirs[1])}
	start(t, "switch -i %s --speed 100M --timing sleep --pfc 3 %s", strings.Join(r.theirs[:], ","), switchFlags).awaitLog("ready")
	return r
}

func (p *process) awaitLog(text string) *process {
	p.t.Helper()
	defer func() {
		if p.t.Failed() {
			p.t.Log(&p.stderr)
		}
	}()
	labtest.Eventually(p.t, text, func() bool { return strings.Contains(p.stderr.String(), text) })
	return p
}

func (r *rig) awaitHold() {
	r.Helper()
	labtest.Eventually(r, "a hold", func() bool { return len(r.taps[1].stormPauses()) > 0 })
}

func (r *rig) awaitXON() {
	r.Helper()
	labtest.Eventually(r, "XON as the last pause frame", func() bool { return !r.taps[0].holding() && !r.taps[1].holding() })
}

// plug connects or pulls a cable, at the switch.
func (r *rig) plug(cable int, in bool) { labtest.Must(r, lab.SetUp(r.theirs[cable], in)) }

func (r *rig) flap(cable int) {
	r.plug(cable, false)
	time.Sleep(300 * time.Millisecond)
	r.plug(cable, true)
}

// stall suspends a process for a hiccup.
func (r *rig) stall(p *os.Process) {
	labtest.Must(r, p.Signal(unix.SIGSTOP))
	time.Sleep(hiccup)
	labtest.Must(r, p.Signal(unix.SIGCONT))
}

// fullDisk returns a folder on a file system of its own, and a function that leaves no room there.
func (r *rig) fullDisk() (folder string, fill func()) {
	if folder = r.TempDir(); !lab.Inside() {
		labtest.Lacks(r, "a private mount namespace")
	}
	// The mount must not spread beyond the lab's own mount namespace.
	labtest.Must(r, unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""))
	labtest.Must(r, unix.Mount("tmpfs", folder, "tmpfs", 0, "size=1m"))
	r.Cleanup(func() { _ = unix.Unmount(folder, unix.MNT_DETACH) })
	return folder, func() {
		if err := os.WriteFile(folder+"/ballast", make([]byte, 1<<20+1), 0o600); !errors.Is(err, unix.ENOSPC) {
			r.Fatalf("the disk is not full: %v", err)
		}
	}
}

// rigPlaces bounds the rigs of all tests. Each has real-time threads, and keeps the kernel's one lock
// for links busy while it is built.
var rigPlaces = make(chan struct{}, 6)

// together runs subtests side by side whatever -parallel says, since they mostly wait.
func together(t *testing.T, tests map[string]func(*testing.T)) {
	var all sync.WaitGroup
	for name, test := range tests {
		rigPlaces <- struct{}{}
		all.Go(func() {
			defer func() { <-rigPlaces }()
			t.Run(name, test)
		})
	}
	all.Wait()
}
