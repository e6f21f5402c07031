package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pfcd/pfcd/internal/host/lab"
)

const (
	// watchdogTime is the unbroken pause that a switch's watchdog waits for.
	watchdogTime = 400 * time.Millisecond
	windowsRun   = 4400 * time.Millisecond
	cleanRow     = "%s, %s, %s: clean windows, %%"
	leastRow     = "%s, %s, %s: least paused, %%"
	idleHost     = "idle"
	busyHost     = "busy"
)

// pythonLoop is what labs use today, at its fastest.
const pythonLoop = `import socket, sys
frame, sends = bytes.fromhex("%x"), []
for name in sys.argv[1:]:
    s = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    s.bind((name, 0))
    sends.append(s.send)
while True:
    for send in sends:
        send(frame)
`

var windowsSuite = suite{
	name:     "windows",
	compares: true,
	round: func(b *bench) error {
		if err := errors.Join(b.writePeerInputs(1000), b.writeLoop()); err != nil {
			return err
		}
		return errors.Join(b.windows(idleHost), b.whileBusy(func() error { return b.windows(busyHost) }))
	},
	judge: func(r *results) { r.atLeast(fmt.Sprintf(leastRow, idleHost, "1 port at 400G", "pfcd"), 99.99) },
}

func (b *bench) writeLoop() error {
	return os.WriteFile(filepath.Join(b.scratch, "loop.py"), fmt.Appendf(nil, pythonLoop, xoffFrame()), 0o600)
}

func pythonHolder(ports []string) string {
	return favors()[0].command + " python3 loop.py " + strings.Join(ports, " ")
}

// cable makes veth pairs. remove is to be called even after an error.
func cable(name string, count int) (nears, fars []string, remove func(), err error) {
	for i := 0; i < count && err == nil; i++ {
		nears, fars = append(nears, fmt.Sprint(name, i)), append(fars, fmt.Sprint(name, i, "far"))
		err = lab.Veth(nears[i], fars[i], 1500)
	}
	return nears, fars, func() {
		// Each waits for the kernel, and they can wait together.
		var deleting sync.WaitGroup
		for _, name := range nears {
			deleting.Go(func() { _ = lab.Delete(name) }) // the namespace takes what is left
		}
		deleting.Wait()
	}, err
}

func (b *bench) windows(host string) (err error) {
	judge := func(name, command string, speeds ...float64) {
		frames, cores, failure := b.holdWith(command)
		if err = errors.Join(err, failure); failure != nil {
			return
		}
		for _, gbps := range speeds {
			clean, least := judgeWindows([][]seen{frames}, gbps)
			link := fmt.Sprintf("1 port at %gG", gbps)
			b.add(fmt.Sprintf(cleanRow, host, link, name), clean)
			b.add(fmt.Sprintf(leastRow, host, link, name), least)
			b.add(fmt.Sprintf("%s, %s, %s: cores", host, link, name), cores)
		}
	}
	for _, gbps := range []float64{100, 400} {
		judge("pfcd", fmt.Sprintf("pfcd send -i %s -p 3 --hold --speed %gG", near, gbps), gbps)
	}
	// Each peer sends as fast as it can.
	for _, peer := range [][2]string{
		{"tcpreplay", favors()[0].command + " tcpreplay -q -i " + near + " --preload-pcap --topspeed --loop 0 xoff.pcapng"},
		{"trafgen", trafgen("")},
		{"python3", pythonHolder([]string{near})},
	} {
		if b.peers && has(peer[0]) {
			judge(peer[0], peer[1], 100, 400)
		}
	}
	return err
}

// holdWith returns the frames of a steady part of the run, and the cores that it took.
func (b *bench) holdWith(command string) (frames []seen, cores float64, err error) {
	var from, to time.Time
	frames, err = tap(far, func() error {
		p, err := b.start("%s", command)
		if err != nil {
			return err
		}
		defer kill(p)
		time.Sleep(time.Second)
		busyBefore := cpuOf([]*process{p})
		from = time.Now()
		time.Sleep(windowsRun)
		to = time.Now()
		cores = (cpuOf([]*process{p}) - busyBefore).Seconds() / to.Sub(from).Seconds()
		return nil
	})
	frames = slices.DeleteFunc(frames, func(f seen) bool { return f.at <= from.UnixNano()-int64(time.Millisecond) || f.at >= to.UnixNano() })
	// These two mark the span, and are no pauses.
	return slices.Concat([]seen{{at: from.UnixNano(), quanta: -1}}, frames, []seen{{at: to.UnixNano(), quanta: -1}}), cores, err
}

// judgeWindows returns the share of watchdog times, over all ports, in which the
// pause never ran out, and how much the least paused port was.
func judgeWindows(ports [][]seen, gbps float64) (clean, least float64) {
	var windows float64
	least = 100
	for _, frames := range ports {
		from, to := frames[0].at, frames[len(frames)-1].at
		pauses := pausesOn(frames[1:len(frames)-1], gbps)
		least = min(least, pausedPercent(pauses, from, to))
		for ; from+int64(watchdogTime) <= to; from += int64(watchdogTime) {
			if windows++; pausedPercent(pauses, from, from+int64(watchdogTime)) == 100 {
				clean++
			}
		}
	}
	return 100 * clean / windows, least
}
