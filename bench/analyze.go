package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/pcap/pcapng"
	"github.com/pfcd/pfcd/internal/pcap/samples"
)

const (
	million       = 1_000_000
	speedupRow    = "1 million frames: times as fast as tshark"
	stationsRow   = "1 million frames from 256 stations: times as long as from one"
	analyzeMemory = "%d million frames%s: resident, MB"
)

var analyzeRuns = []struct {
	millions int
	flags    string
}{{1, ""}, {10, ""}, {10, " --html out.html"}}

var analyzeSuite = suite{
	name: "analyze",
	round: func(b *bench) error {
		var oursTook time.Duration
		for _, run := range analyzeRuns {
			file, err := b.bigCapture(run.millions)
			if err != nil {
				return err
			}
			took, megabytes, err := b.measure("pfcd analyze %s --json%s", file, run.flags)
			if err != nil {
				return err
			}
			b.add(fmt.Sprintf("%d million frames%s: seconds", run.millions, run.flags), took.Seconds())
			b.add(fmt.Sprintf(analyzeMemory, run.millions, run.flags), megabytes)
			if run.millions == 1 {
				oursTook = took
			}
		}
		if err := b.compareStations(); err != nil {
			return err
		}
		if !has("tshark") {
			return nil
		}
		// It is spared name lookups, and all that lies above the tag.
		took, _, err := b.measure("tshark -n -r 1.pcapng --disable-protocol ip --disable-protocol data -T fields -e frame.time_epoch -e frame.len " +
			"-e eth.src -e vlan.priority -e macc.cbfc.enbv -e macc.cbfc.pause_time.c3")
		b.add("1 million frames, tshark: seconds", took.Seconds())
		b.add(speedupRow, took.Seconds()/oursTook.Seconds())
		return err
	},
	judge: func(r *results) {
		for _, run := range analyzeRuns {
			r.atMost(fmt.Sprintf(analyzeMemory, run.millions, run.flags), 64)
		}
		r.atMost(stationsRow, 2)
		if has("tshark") {
			r.atLeast(speedupRow, 20)
		}
	},
}

// compareStations times two captures that differ only in how many stations send their pauses.
func (b *bench) compareStations() error {
	var took []float64
	for _, stations := range []int{1, 256} {
		name := fmt.Sprintf("stations-%d.pcapng", stations)
		if err := writeStations(filepath.Join(b.scratch, name), stations); err != nil {
			return err
		}
		run, _, err := b.measure("pfcd analyze %s --json", name)
		if err != nil {
			return err
		}
		took = append(took, run.Seconds())
	}
	b.add(stationsRow, took[1]/took[0])
	return nil
}

// writeStations writes a million frames, of which every fiftieth is an XOFF or XON. The stations take
// turns, so that all are paused at once, and the data never stops: each frame is late for many.
func writeStations(path string, stations int) error {
	const every, turn = 50, 256
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	var link samples.Link
	link.Pause(0, frame.SetOf(3), frame.MaxQuanta)
	link.Pause(0, frame.SetOf(3), 0)
	link.Data(0, 3, 64)
	writer := pcapng.NewWriter(file, "bench")
	port := writer.AddInterface(pcapng.Interface{Name: "tap", Speed: 10 * frame.Gbps, SnapLen: 64})
	for i := range million {
		f := link.Frames[2].Bytes
		if n := i / every; i%every == 0 {
			f = link.Frames[n/turn%2].Bytes
			f[10] = byte(n % stations)
		}
		writer.PacketWithoutDirection(port, samples.Epoch+int64(i)*100, f, len(f))
	}
	return errors.Join(writer.Flush(), file.Sync(), file.Close())
}

// measure runs a command to its end.
func (b *bench) measure(format string, args ...any) (took time.Duration, megabytes float64, err error) {
	began := time.Now()
	p, err := b.start(format, args...)
	if err != nil {
		return 0, 0, err
	}
	megabytes, err = p.waitForPeak()
	return time.Since(began), megabytes, err
}

// waitForPeak polls the memory, because the kernel's final figure for a child includes what its parent had.
func (p *process) waitForPeak() (megabytes float64, err error) {
	done := make(chan error)
	go func() { done <- p.wait() }()
	for {
		select {
		case err := <-done:
			return megabytes, err
		case <-time.After(10 * time.Millisecond):
			if peak, err := p.peakMegabytes(); err == nil {
				megabytes = max(megabytes, peak) // a process that is ending has none
			}
		}
	}
}

// bigCapture writes the plugfest's ETS run over and over, unless the file is there.
func (b *bench) bigCapture(millions int) (string, error) {
	name := fmt.Sprintf("%d.pcapng", millions)
	file, err := os.OpenFile(filepath.Join(b.scratch, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return name, nil
	} else if err != nil {
		return "", err
	}
	frames := samples.UnderETS().Frames
	period := frames[len(frames)-1].At + time.Microsecond
	writer := pcapng.NewWriter(file, "bench")
	port := writer.AddInterface(pcapng.Interface{Name: "tap", Speed: 10 * frame.Gbps, SnapLen: 64})
	for i := range millions * million {
		f := frames[i%len(frames)]
		at := samples.Epoch + int64(time.Duration(i/len(frames))*period+f.At)
		writer.PacketWithoutDirection(port, at, f.Bytes[:min(len(f.Bytes), 64)], len(f.Bytes))
	}
	return name, errors.Join(writer.Flush(), file.Sync(), file.Close())
}
