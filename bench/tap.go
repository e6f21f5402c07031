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
// afterwards. And each port has two, for the odd and the even cores: on veth the sender
// fills the ring, and one that stalled with the ring's lock would stop every other.
const (
	ringsPerPort = 2
	blockTimeout = 200 * time.Millisecond
)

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
		link, err := net.InterfaceByName(port)
		if err != nil {
			return nil, err
		}
		for j := range ringsPerPort {
			if captures[i][j], err = ring.OpenCapture(config); err != nil {
				return nil, err
			}
			defer captures[i][j].Close()
			if err := shareByCore(captures[i][j], link.Index); err != nil {
				return nil, err
			}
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

func shareByCore(capture *ring.Capture, index int) error {
	if err := capture.Bind(index); err != nil {
		return err
	}
	group := index&0xffff | unix.PACKET_FANOUT_CPU<<16
	return os.NewSyscallError("join a fanout", unix.SetsockoptInt(capture.Fd(), unix.SOL_PACKET, unix.PACKET_FANOUT, group))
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
