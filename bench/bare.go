package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/ring"
)

// The bare loops do nothing but the system calls: no accounts, no capture, no
// schedule. They show what the kernel allows.

// bare runs one of them, as "bench bare flood|respond|share PORT DURATION".
func bare(kind, port, duration string) error {
	length, err := time.ParseDuration(duration)
	link, linkErr := net.InterfaceByName(port)
	sender, senderErr := ring.OpenSender(ring.SenderConfig{Bypass: kind == "flood"})
	if err := errors.Join(err, linkErr, senderErr); err != nil {
		return err
	}
	if err := sender.Bind(link.Index); err != nil {
		return err
	}
	debug.SetGCPercent(-1)
	runtime.LockOSThread()
	switch kind {
	case "flood":
		batch := make([][]byte, ring.MaxBatch)
		for i := range batch {
			batch[i] = xoffFrame()
		}
		for began := time.Now(); time.Since(began) < length; {
			_, _ = sender.Send(batch) // the far end counts what left
		}
		return nil
	case "respond", "share":
		return bareResponder(sender, link.Index, length, kind == "share")
	}
	return fmt.Errorf("no bare loop %q", kind)
}

// bareResponder sends 1500-byte frames at 1 Gb/s while it is not paused. On a shared
// line, another priority takes that time.
func bareResponder(sender ring.Sender, index int, length time.Duration, shared bool) error {
	const gap, quantum = (1500 + 20) * 8, 512
	control, err := ring.OpenControl()
	if err == nil {
		err = control.Bind(index)
	}
	if err != nil {
		return err
	}
	test := frame.TestFrame{Size: 1500, Header: frame.Header{Dst: frame.MAC{2, 0, 0, 0, 0, 9}, Tagged: true, Tag: frame.Tag{Priority: pausedPriority}}}
	batch, packet := [][]byte{test.Append(nil)}, new(ring.Packet)
	test.Tag.Priority = 0
	other := [][]byte{test.Append(nil)}
	var due, pausedUntil time.Duration
	for began, now := time.Now(), time.Duration(0); now < length; now = time.Since(began) {
		for control.Next(packet) {
			pausedUntil = time.Duration(packet.Time-began.UnixNano()) + quantum*time.Duration(binary.BigEndian.Uint16(packet.Data[18+2*pausedPriority:]))
			due = max(due, min(pausedUntil, now))
		}
		if now >= max(due, pausedUntil) {
			_, _ = sender.Send(batch)
			due = max(due, pausedUntil, now-gap) + gap
		} else if shared && now >= due {
			_, _ = sender.Send(other)
			due = max(due, now-gap) + gap
		}
	}
	return nil
}

// bareCommand returns the command line of a bare loop, with what pfcd takes for itself.
func (b *bench) bareCommand(kind, port, duration string) string {
	// Go would interrupt a loop that never yields.
	return fmt.Sprintf("env GODEBUG=asyncpreemptoff=1 %s %s bare %s %s %s", favors()[0].command, b.self, kind, port, duration)
}
