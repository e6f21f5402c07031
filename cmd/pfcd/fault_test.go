package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pfcd/pfcd/internal/lab/labtest"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/timing"
)

func TestAClosedOutputPipeLeavesNoPauseBehind(t *testing.T) {
	near, far := labtest.Veth(t)
	watch := startJob(t, "watch -i %s", far)
	reader, writer, err := os.Pipe()
	labtest.Must(t, err)
	defer writer.Close()
	labtest.Must(t, reader.Close())
	p := command(t, "send -i %s -p 3 --hold --duration 50ms", near)
	p.Stdout = writer
	labtest.Must(t, p.Start())
	wantText(t, &p.exit(1).stderr, "cannot print the result")
	if row := received(watch.stop(), far, 3); row.XONFrames != 1 {
		t.Errorf("%+v", row)
	}
}

func TestAFullTransmitQueueLosesNothing(t *testing.T) {
	near, far := labtest.Veth(t)
	labtest.Tool(t, "", "tc", "qdisc", "add", "dev", near, "root", "tbf", "rate", "2mbit", "burst", "2000", "limit", "2000")
	sink := startJob(t, "sink -i %s %s", far, slow)
	data := start(t, "respond -i %s %s --flow priority=3,size=500,count=200 --json", near, slow).exit(0).report()
	pauses := start(t, "send -i %s -p 3 --count 1000 --json", near).exit(0).report()
	sink.await(`pfcd_pause_frames_total direction="rx"`, 1000)
	r := sink.stop()
	if row := sent(r, far, 3); row.ReceivedFrames != 200 || *row.LostFrames+*row.ReorderedFrames+*row.DuplicateFrames > 0 || received(r, far, 3).XOFFFrames != 1000 {
		t.Errorf("%+v, and %d XOFF", row.Queue, received(r, far, 3).XOFFFrames)
	}
	for _, r := range []*report.Report{data, pauses} {
		if r.Interfaces[0].SendErrorsByReason["queue_full"] == 0 {
			t.Errorf("%s does not tell of the full queue", r.Command)
		}
	}
}

func TestAFloodOfInvalidFramesPausesNothing(t *testing.T) {
	near, far := labtest.Veth(t)
	responder := startJob(t, "respond -i %s %s --flow priority=3,size=200", far, slow)
	const frames = 100_000
	start(t, "send -i %s -p 3 --opcode 0x0102 --count %d", near, frames).exit(0)
	responder.await("pfcd_data_frames_total", responder.metric("pfcd_data_frames_total")+100)
	r := responder.stop()
	// What the ring could not hold is owned up to, and may have been data too.
	if link := r.Link(far, report.Received); link.Priorities[3].Pauses > 0 || link.InvalidFrames["opcode"] > frames || link.InvalidFrames["opcode"]+r.Interfaces[0].RingDrops < frames {
		t.Errorf("%d pauses, %v invalid, %d ring drops", link.Priorities[3].Pauses, link.InvalidFrames, r.Interfaces[0].RingDrops)
	}
}

// Under the race detector the guard is an ordinary goroutine, so this builds the
// real thing, also without optimization, where a call could grow its stack.
func TestTheGuardCoversForTheGarbageCollector(t *testing.T) {
	near, _ := labtest.Veth(t)
	for _, test := range []struct{ flags, options, clock string }{
		{"-gcflags=", "", "software"}, {"-gcflags=", "--bypass", "syscall"}, {"-gcflags=github.com/pfcd/pfcd/...=-N -l", "", "software"},
	} {
		p := command(t, "send -i %s -p 3 --hold --speed 400G %s --json --metrics %s", near, test.options, freeAddress())
		p.Path, p.metrics, p.Env = filepath.Join(t.TempDir(), "pfcd"), p.Args[len(p.Args)-1], append(p.Env, "GOGC=1")
		labtest.Tool(t, "", "go", "build", test.flags, "-o", p.Path, ".")
		labtest.Must(t, p.Start())
		p.await("pfcd_observed_seconds_total", 1)
		shielded := runtime.NumCPU() == 1 || oneThreadHasACore(p.Process.Pid)
		r := p.stop()
		if !shielded {
			t.Errorf("%s: other threads may run on the worker's core", test)
		}
		if send := r.Interfaces[0].Send; strings.Contains(p.stdout.String(), "no guard thread") {
			labtest.Lacks(t, "a second core")
		} else if row := sent(r, near, 3); send.GuardFrames == 0 || string(r.Links[0].Clock) != test.clock || row.XOFFFrames+1 != send.Frames && r.Interfaces[0].RingDrops == 0 {
			t.Errorf("%s: %+v, and %d XOFF on the wire, by the %s clock", test, send, row.XOFFFrames, r.Links[0].Clock)
		}
	}
}

// oneThreadHasACore looks many times, since a worker changes its thread now and then.
func oneThreadHasACore(pid int) bool {
	for range 200 {
		tasks, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
		threadsOn := map[int]int{}
		for _, task := range tasks {
			tid, _ := strconv.Atoi(task.Name())
			var mask unix.CPUSet
			_ = unix.SchedGetaffinity(tid, &mask)
			for _, cpu := range timing.AllowedCPUs() {
				if mask.IsSet(cpu) {
					threadsOn[cpu]++
				}
			}
		}
		if slices.Contains(slices.Collect(maps.Values(threadsOn)), 1) {
			return true
		}
		time.Sleep(10 * time.Millisecond)
	}
	return false
}
