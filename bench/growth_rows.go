package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/pcap/samples"
	"github.com/pfcd/pfcd/internal/remote"
)

const (
	usualPorts = 24
	briefly    = " --speed 100M --duration 200ms"
	allReports = " --json --junit out.xml --html out.html"
)

var growths = []growth{
	{"send", "ports", usualPorts, onPorts("send -p 3 --hold")},
	{"watch", "ports", usualPorts, onPorts("watch")},
	{"respond", "ports", usualPorts, onPorts("respond --pfc 3 --flow priority=3,rate=1M")},
	{"sink", "ports", usualPorts, onPorts("sink --pfc 3")},
	{"switch", "ports", 6, onPorts("switch --pfc 3")},
	{"run", "ports", usualPorts, (*grower).servePorts},
	{"test", "ports", usualPorts, func(g *grower, n int) (cost, error) { return g.test(testShape{ports: n, flows: n}, "") }},
	{"test --sim", "ports", 6, func(g *grower, n int) (cost, error) { return g.test(testShape{ports: n, flows: n}, "--sim") }},
	{"test", "hosts", 6, func(g *grower, n int) (cost, error) { return g.test(testShape{ports: n, flows: n, far: true}, "") }},
	{"respond", "flows", 400, func(g *grower, n int) (cost, error) {
		return g.cost("pfcd respond -i %s%s%s", g.ports[0], briefly, strings.Repeat(" --flow rate=20k,size=64", n))
	}},
	{"test", "flows", 400, func(g *grower, n int) (cost, error) { return g.test(testShape{ports: 2, flows: n}, "") }},
	{"test --sim", "flows", 400, func(g *grower, n int) (cost, error) { return g.test(testShape{ports: 2, flows: n}, "--sim") }},
	{"diff", "flows", 400, (*grower).diff},
	{"test --sim", "pauses", 100, func(g *grower, n int) (cost, error) { return g.test(testShape{ports: 2, flows: 2, pauses: n}, "--sim") }},
	{"run", "events", 1000, (*grower).serveEvents},
	{"watch --write", "frames", 20_000, (*grower).record},
	{"analyze", "frames", 100_000, analyzing(func(l *samples.Link, _ int, at time.Duration) { l.Data(at, 3, 64) })},
	{"analyze", "queue pairs", 5000, analyzing(func(l *samples.Link, i int, at time.Duration) {
		l.RoCE(at, samples.RoCE{Src: uint8(i % 100), Dst: 200, QP: uint32(i + 2), Priority: 3, Opcode: samples.WriteMiddle})
	})},
	{"analyze", "pauses", 10_000, analyzing(func(l *samples.Link, _ int, at time.Duration) {
		l.Pause(at, frame.SetOf(3), frame.MaxQuanta)
		l.Data(at+50*time.Microsecond, 3, 64)
		l.Pause(at+60*time.Microsecond, frame.SetOf(3), 0)
	})},
	{"switch", "kB of buffer", 1200, func(g *grower, n int) (cost, error) {
		return onPorts(fmt.Sprintf("switch --pfc 3 --buffer %dkB", n))(g, 2)
	}},
	{"discover --sim", "kB of XOFF", 46, onDevice("discover")},
	{"verify --sim", "kB of XOFF", 46, onDevice("verify pfc.thresholds")},
	{"verify --sim", "repeats", 1, func(g *grower, n int) (cost, error) {
		return g.cost("pfcd verify pfc.stop --sim --repeat %d%s", n, allReports)
	}},
}

func (g *grower) write(name, text string) error {
	return os.WriteFile(filepath.Join(g.scratch, name), []byte(text), 0o600)
}

func onPorts(command string) func(*grower, int) (cost, error) {
	return func(g *grower, ports int) (cost, error) {
		return g.cost("pfcd %s -i %s%s", command, strings.Join(g.ports[:ports], ","), briefly)
	}
}

func onDevice(command string) func(*grower, int) (cost, error) {
	return func(g *grower, kilobytes int) (cost, error) {
		device := fmt.Sprintf("{ports: [a, b, c], speed: 100G, pfc: [3], xoff: %dkB, xon: %dkB, headroom: %[1]dkB}", kilobytes, kilobytes/2)
		if err := g.write("device.yaml", device); err != nil {
			return cost{}, err
		}
		return g.cost("pfcd %s --sim --device device.yaml --json --html out.html", command)
	}
}

// testShape is a test whose flows each go to the other end of a cable. With far, each port has a host of its own.
type testShape struct {
	ports, flows, pauses int
	far                  bool
}

func (g *grower) writeTest(shape testShape) error {
	var file strings.Builder
	fmt.Fprintf(&file, "speed: 100M\npfc: [3]\nduration: %dms\nports:\n", 200+shape.pauses)
	for i, name := range g.ports[:shape.ports] {
		if shape.far {
			name = fmt.Sprintf("{interface: %s, host: server%d}", name, i)
		}
		fmt.Fprintf(&file, "  p%d: %s\n", i, name)
	}
	file.WriteString("flows:\n")
	for i := range shape.flows {
		fmt.Fprintf(&file, "  - {from: p%d, to: p%d, priority: 3, rate: 20k, size: 100}\n", i%shape.ports, i%shape.ports^1)
	}
	file.WriteString("pauses:\n")
	for i := range shape.pauses {
		fmt.Fprintf(&file, "  - {port: p0, priority: 3, hold: true, start: %dms, duration: 500us}\n", i+1)
	}
	return g.write("test.yaml", file.String()+"expect: [{flow: all, duplicate_frames: 0}]\n")
}

func (g *grower) test(shape testShape, flags string) (cost, error) {
	if err := g.writeTest(shape); err != nil {
		return cost{}, err
	}
	// Each far end is a process in this namespace, and a child whose CPU time counts.
	ssh := filepath.Join(g.scratch, "ssh")
	if err := os.WriteFile(ssh, fmt.Appendf(nil, "#!/bin/sh\nshift 2\nexec %q \"$@\"\n", g.pfcd), 0o700); err != nil { //nolint:gosec // it is run
		return cost{}, err
	}
	return g.cost("env PFCD_SSH=%s PFCD_CONTROL=none.sock %s test test.yaml %s%s", ssh, g.pfcd, flags, allReports)
}

func (g *grower) diff(flows int) (cost, error) {
	if err := g.writeTest(testShape{ports: 2, flows: flows}); err != nil {
		return cost{}, err
	}
	test, err := g.start("pfcd test test.yaml --sim --json")
	if err != nil {
		return cost{}, err
	}
	if err := errors.Join(test.wait(), g.write("result.json", test.stdout.String())); err != nil {
		return cost{}, err
	}
	return g.cost("pfcd diff result.json result.json --html out.html")
}

func (g *grower) servePorts(ports int) (spent cost, err error) {
	err = g.withService(g.ports[:ports], func(service *process, _ remote.Client) (err error) {
		for i := 0; i < 5 && err == nil; i++ {
			_, err = g.scrape()
		}
		if err == nil {
			spent, err = service.costSoFar()
		}
		return err
	})
	return spent, err
}

// serveEvents has the service watch both ends of a link, on which eight priorities have storms.
func (g *grower) serveEvents(events int) (spent cost, err error) {
	const period, eventsPerPeriod = 2 * time.Millisecond, 2 * frame.NumPriorities
	client := remote.Client{Socket: filepath.Join(g.scratch, "control.sock")}
	config := fmt.Sprintf("{metrics: off, control: %s, ports: [{interface: [%s, %s], speed: 100M, storm: 1ms}]}", client.Socket, g.ports[0], g.ports[1])
	if err := g.write("pfcd.yaml", config); err != nil {
		return spent, err
	}
	service, err := g.start("pfcd run --config pfcd.yaml")
	if err != nil {
		return spent, err
	}
	err = g.onceUp(service, client, func() error {
		err := errors.Join(
			g.run("pfcd send -i %s -p 0-7 --speed 100M --duty 75%% --period %s --duration %s", g.ports[0], period, period*time.Duration(events/eventsPerPeriod)),
			g.run("pfcd ctl events --json --control %s", client.Socket))
		if err == nil {
			spent, err = service.costSoFar()
		}
		return err
	})
	return spent, err
}

func (g *grower) record(frames int) (spent cost, err error) {
	_, err = g.reportAfter(func(watch *process) error {
		time.Sleep(settle)
		err := g.run("pfcd send -i %s -p 3 --speed 100G --interval 10us --count %d", g.ports[0], frames)
		if err == nil {
			spent, err = watch.costSoFar()
		}
		return errors.Join(err, watch.Process.Signal(os.Interrupt))
	}, "pfcd watch -i %s --speed 100G --write out.pcapng --duration 60s", g.ports[1])
	return spent, err
}

// analyzing makes a capture by so many steps, 100 µs apart.
func analyzing(step func(l *samples.Link, i int, at time.Duration)) func(*grower, int) (cost, error) {
	return func(g *grower, steps int) (cost, error) {
		link := samples.Link{}
		for i := range steps {
			step(&link, i, time.Duration(i)*100*time.Microsecond)
		}
		file, err := os.Create(filepath.Join(g.scratch, "grown.pcapng"))
		if err != nil {
			return cost{}, err
		}
		if err := errors.Join(link.Write(file, "bench"), file.Close()); err != nil {
			return cost{}, err
		}
		return g.cost("pfcd analyze grown.pcapng --speed 10G --json --html out.html")
	}
}
