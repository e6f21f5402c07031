package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const (
	launcherSource = "deploy/sonic/pfc_gen.py"
	stormPorts     = 32
	stormLength    = 5 * time.Second

	stormPaused   = "32 ports at 100G for 5 s: the least paused port, %"
	stormLastName = "32 ports: last frame after %s, ms"
	millionTime   = "a million frames on one port, s"
	millionWrong  = "a million frames: too many or too few"
)

var stormSignals = []struct {
	name   string
	signal syscall.Signal
}{{"SIGTERM", syscall.SIGTERM}, {"SIGKILL", syscall.SIGKILL}}

var pfcGenSuite = suite{
	name: "pfc-gen",
	round: func(b *bench) error {
		syslog, err := net.ListenUDP("udp", &net.UDPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 514})
		if err != nil {
			return err
		}
		defer syslog.Close()
		if err := b.storms(syslog); err != nil {
			return err
		}
		return b.million(syslog)
	},
	judge: func(r *results) {
		r.atLeast(stormPaused, 99.9)
		for _, s := range stormSignals {
			r.atMost(fmt.Sprintf(stormLastName, s.name), 100)
		}
		r.within(millionTime, 10, 25, "10 to 25")
		r.never(millionWrong)
	},
}

// storms runs the launcher on many ports, once for each way to kill it.
func (b *bench) storms(syslog *net.UDPConn) error {
	script, err := os.ReadFile(launcherSource)
	if err != nil {
		return fmt.Errorf("run the benchmark from the top of the repository: %w", err)
	}
	beside := filepath.Join(b.scratch, "pfcd")
	defer os.Remove(beside)
	if err := errors.Join(os.WriteFile(filepath.Join(b.scratch, "pfc_gen.py"), script, 0o600), os.Symlink(b.pfcd, beside)); err != nil {
		return err
	}
	nears, fars, remove, err := cable("storm", stormPorts)
	defer remove()
	if err != nil {
		return err
	}
	for _, s := range stormSignals {
		var signalled time.Time
		ports, err := tapMany(fars, func() error {
			p, err := b.start("python3 pfc_gen.py -m -p 8 -t 65535 -n 1000000 --speed 100G -i %s", strings.Join(nears, ","))
			if err != nil {
				return err
			}
			if _, err = awaitMarker(syslog, "START"); err == nil {
				time.Sleep(stormLength)
			}
			signalled = time.Now()
			err = errors.Join(err, p.Process.Signal(s.signal))
			// This waits for the sender too, which holds the same output.
			if waitErr := p.wait(); err != nil || p.ProcessState.Exited() {
				return errors.Join(err, waitErr)
			}
			return nil
		})
		if err != nil {
			return err
		}
		b.addStorm(s.name, ports, signalled)
	}
	return nil
}

// addStorm judges every port from the first frame on any, so that one that
// begins late or ends early loses by it.
func (b *bench) addStorm(signal string, ports [][]seen, signalled time.Time) {
	first, last, least := signalled.UnixNano(), int64(0), 100.0
	for _, frames := range ports {
		first, last = min(first, frames[0].at), max(last, frames[len(frames)-1].at)
	}
	for _, frames := range ports {
		least = min(least, pausedPercent(pausesOn(frames, 100), first, signalled.UnixNano()))
	}
	b.add(stormPaused, least)
	b.add(fmt.Sprintf(stormLastName, signal), float64(last-signalled.UnixNano())/1e6)
}

func (b *bench) million(syslog *net.UDPConn) error {
	const count = 1_000_000
	var started, ended time.Time
	frames, err := tap(far, func() error {
		p, err := b.start("pfcd pfc-gen -p 8 -t 65535 -n %d --speed 100G -i %s", count, near)
		if err != nil {
			return err
		}
		if started, err = awaitMarker(syslog, "START"); err == nil {
			ended, err = awaitMarker(syslog, "END")
		}
		return errors.Join(err, p.wait())
	})
	if err != nil {
		return err
	}
	first, last := frames[0].at, frames[len(frames)-1].at
	b.add(millionTime, float64(last-first)/1e9)
	b.add(millionWrong, float64(max(len(frames)-count, count-len(frames))))
	b.add("from START to the first frame, ms", float64(first-started.UnixNano())/1e6)
	b.add("from the last frame to END, ms", float64(ended.UnixNano()-last)/1e6)
	return nil
}

// awaitMarker returns when the marker was read.
func awaitMarker(syslog *net.UDPConn, name string) (time.Time, error) {
	message := make([]byte, 128)
	for err := syslog.SetReadDeadline(time.Now().Add(time.Minute)); ; {
		var n int
		if err == nil {
			n, err = syslog.Read(message)
		}
		if err != nil {
			return time.Time{}, fmt.Errorf("no %s marker: %w", name, err)
		}
		if strings.Contains(string(message[:n]), "PFC_STORM_"+name) {
			return time.Now(), nil
		}
	}
}
