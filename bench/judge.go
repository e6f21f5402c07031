package main

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pfcd/pfcd/ring"
)

// A judge must not disturb what it judges. So its rings hold a whole run, and are read
// afterwards. Each port has two, for the odd and the even cores: on veth the sender
// fills the ring, and one that stalled with the ring's lock would stop every other.
// And they are never freed: a guest hands free memory back to its hypervisor over the
// next seconds, which can stop all of its cores.
const (
	ringsPerPort = 2
	blockTimeout = 200 * time.Millisecond
	// parked is a link that is down, for the rings that are not in use.
	parked = "parked"
)

var spareRings = map[ring.CaptureConfig][]*ring.Capture{}

// tap records a port while load runs.
func tap(port string, load func() error) ([]seen, error) {
	ports, err := record([]string{port}, ring.CaptureConfig{Blocks: 512, BlockSize: 1 << 20}, load)
	if err != nil {
		return nil, err
	}
	return ports[0], nil
}

// tapMany has smaller rings, which hold 5 s of 24000 frames a second.
func tapMany(ports []string, load func() error) ([][]seen, error) {
	return record(ports, ring.CaptureConfig{Blocks: 256}, load)
}

func record(ports []string, config ring.CaptureConfig, load func() error) ([][]seen, error) {
	config.Timeout, config.SnapLen = blockTimeout, 40
	captures := make([][ringsPerPort]*ring.Capture, len(ports))
	for i, port := range ports {
		for j := range ringsPerPort {
			capture, err := takeRing(config, port, j)
			if err != nil {
				return nil, err
			}
			defer putRing(config, capture)
			captures[i][j] = capture
		}
	}
	runtime.GC()
	if err := load(); err != nil {
		return nil, err
	}
	frames := make([][]seen, len(ports))
	for i, port := range ports {
		var drops uint64
		for _, capture := range captures[i] {
			frames[i], drops = readAll(capture, frames[i]), drops+capture.Drops()
		}
		if drops > 0 || len(frames[i]) < 2 {
			return nil, fmt.Errorf("on %s the judge saw %d frames and dropped %d", port, len(frames[i]), drops)
		}
		slices.SortStableFunc(frames[i], func(a, b seen) int { return cmp.Compare(a.at, b.at) })
	}
	return frames, nil
}

// takeRing returns an empty ring for what the odd or the even cores see of a port.
func takeRing(config ring.CaptureConfig, port string, parity int) (capture *ring.Capture, err error) {
	if spare := spareRings[config]; len(spare) > 0 {
		capture, spareRings[config] = spare[0], spare[1:]
	} else if capture, err = ring.OpenCapture(config); err != nil {
		return nil, err
	}
	const core = 0xfffff000 + 36 // SKF_AD_OFF + SKF_AD_CPU
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: core},
		{Code: unix.BPF_ALU | unix.BPF_AND | unix.BPF_K, K: ringsPerPort - 1},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: uint32(parity), Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: uint32(config.SnapLen)},
		{Code: unix.BPF_RET | unix.BPF_K},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if err := unix.SetsockoptSockFprog(capture.Fd(), unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &program); err != nil {
		return nil, os.NewSyscallError("attach a filter", err)
	}
	return capture, bindTo(capture, port)
}

// putRing keeps a ring for the next run, unless it has frames or drops to confuse that.
func putRing(config ring.CaptureConfig, capture *ring.Capture) {
	if bindTo(capture, parked) != nil || capture.Next(new(ring.Packet)) || capture.Pending() || capture.Drops() > 0 {
		_ = capture.Close()
		return
	}
	spareRings[config] = append(spareRings[config], capture)
}

func bindTo(capture *ring.Capture, port string) error {
	link, err := net.InterfaceByName(port)
	if err != nil {
		return err
	}
	return capture.Bind(link.Index)
}

func readAll(capture *ring.Capture, frames []seen) []seen {
	for packet := new(ring.Packet); ; time.Sleep(blockTimeout / 4) {
		for capture.Next(packet) {
			frames = append(frames, see(packet))
		}
		if capture.Drops() > 0 || !capture.Pending() {
			return frames
		}
	}
}
