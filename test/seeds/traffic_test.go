package seeds

import (
	"fmt"
	"strings"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/bridge"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/suite/reference"
	"github.com/pfcd/pfcd/internal/suite/traffic"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

const (
	// Each flow of a test has so many frames of that size, however long it is.
	flowFrames, frameSize = 100, 1000
	held                  = frame.Priority(3)
)

// stormTest is a test file: a storm on the receiver's port beside a victim, and a flow in the other direction.
type stormTest struct {
	layout
	speed  frame.Speed
	length time.Duration
	// The storm starts after a quarter of the test. It lasts for half of it, or toTheEnd.
	toTheEnd bool
	// A lossy switch never pauses the sender.
	lossy bool
}

func drawTest(d dice) stormTest {
	l := layout{farSender: d.IntN(2) == 0, farReceiver: d.IntN(2) == 0}
	l.service = l.hasFar() && d.IntN(2) == 0
	return stormTest{
		layout: l, speed: oneOf(d, 100*frame.Mbps, frame.Gbps), length: oneOf(d, 200*time.Millisecond, 200*time.Millisecond, time.Second, 8*time.Second),
		toTheEnd: d.IntN(3) == 0, lossy: d.IntN(4) == 0,
	}
}

func (t stormTest) String() string {
	return fmt.Sprintf("a test of %s at %s, %+v, storm to the end %t, lossy %t", t.length, t.speed, t.layout, t.toTheEnd, t.lossy)
}

func (t stormTest) stage() (layout, *reference.Model) {
	m := smallSwitch(t.speed)
	if m.Device.Watchdog = (bridge.Watchdog{}); t.lossy {
		m.Fault = bridge.NeverPause
	}
	return t.layout, m
}

func (t stormTest) storm() time.Duration {
	if t.toTheEnd {
		return t.length * 3 / 4
	}
	return t.length / 2
}

// claim is an expectation, and whether it is true of the switch.
type claim struct {
	text   string
	isTrue bool
}

func (t stormTest) claims() []claim {
	bps := 8 * flowFrames * (frameSize + frame.Overhead) / t.length.Seconds()
	return []claim{
		{"flow: storage, lost_frames: 0", !t.lossy},
		{"flow: storage, lost_frames: {min: 1}", t.lossy},
		{fmt.Sprintf("flow: storage, latency_max_seconds: {max: %s}", t.storm()/2), false},
		{fmt.Sprintf("flow: storage, latency_max_seconds: {max: %s}", t.storm()*5/4), true},
		{"flow: victim, lost_frames: 0", true},
		{"flow: victim, latency_max_seconds: {max: 10ms}", true},
		{"flow: victim, latency_p50_seconds: {max: 10ms}", true},
		{fmt.Sprintf("flow: victim, rx_frames: {min: %d}", flowFrames*9/10), true},
		{fmt.Sprintf("flow: victim, rx_bps: {min: %.0f, max: %.0f}", 0.9*bps, 1.1*bps), true},
		{"flow: back, lost_frames: 0", true},
		{"flow: back, latency_p99_seconds: {max: 10ms}", true},
		{fmt.Sprintf("flow: back, rx_frames: {min: %d}", flowFrames*9/10), true},
		{"port: a, direction: rx, priority: 3, xoff_frames: {min: 1}", !t.lossy},
		{fmt.Sprintf("port: a, direction: rx, priority: 3, paused_seconds: {max: %s}", t.storm()*5/4), true},
		{"port: a, direction: rx, priority: 0, xoff_frames: 0", true},
		{fmt.Sprintf("port: b, direction: rx, priority: 0, data_frames: {min: %d}", flowFrames*9/10), true},
	}
}

func (t stormTest) file() (*traffic.File, error) {
	where := map[bool]string{true: ", host: two"}
	flow := fmt.Sprintf("size: %d, rate: %.0fk", frameSize, 8*flowFrames*(frameSize+frame.Overhead)/t.length.Seconds()/1000)
	text := fmt.Sprintf(`
speed: %s
pfc: [3]
duration: %s
ports: {a: {interface: host1%s}, b: {interface: host2%s}}
flows:
- {name: storage, from: a, to: b, priority: 3, %[5]s}
- {name: victim, from: a, to: b, priority: 0, %[5]s}
- {name: back, from: b, to: a, priority: 0, %[5]s}
pauses: [{port: b, priority: 3, hold: true, start: %s, duration: %s}]
expect:
`, t.speed, t.length, where[t.farSender], where[t.farReceiver], flow, t.length/4, t.storm())
	for _, c := range t.claims() {
		text += "- {" + c.text + "}\n"
	}
	root, err := yamlfile.Read(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	return traffic.Read(root, "")
}

func (t stormTest) do(s *scene, bed testbed.Testbed) func() {
	defer bed.Close()
	file, err := t.file()
	if err != nil {
		return func() { s.wrongf("the file: %v", err) }
	}
	running, err := traffic.Start(s.controller.ctx, s.controller.Host, bed, file)
	if err != nil {
		return func() { t.check(s, traffic.NotStarted(file, nil, err)) }
	}
	// Someone watches, as a terminal or a page does.
	result, _ := running.Follow(time.Second, func(*traffic.Result) {})
	return func() { t.check(s, result) }
}

func (t stormTest) check(s *scene, r *traffic.Result) {
	for i, c := range t.claims() {
		switch e := r.Expectations[i]; {
		case e.Result == report.Inconclusive:
			if s.undecided++; !s.struck {
				s.wrongf("{%s} is inconclusive without a fault: %s %s", c.text, e.Reason, r.Error)
			}
		case (e.Result == report.Pass) != c.isTrue:
			s.wrongf("{%s} is %s, with %s; warnings: %q", c.text, e.Result, e.Figure(), r.Warnings)
		default:
			s.decided++
		}
	}
	if r.Error == "" {
		t.checkCounts(s, r)
	}
}

// checkCounts compares a result that claims to be whole with the wire.
func (t stormTest) checkCounts(s *scene, r *traffic.Result) {
	cables := map[string]*cable{"a": s.cables[0], "b": s.cables[1]}
	for i, f := range r.Flows {
		sent, received := cables[f.From].sent.frames[uint16(i)], cables[f.To].received.frames[uint16(i)]
		if f.TxFrames != sent || f.RxFrames != received {
			s.wrongf("%s has %d of %d frames, and the wire %d of %d; warnings: %q", f.Name, f.RxFrames, f.TxFrames, received, sent, r.Warnings)
		}
	}
	if link, wire := r.Link("b", report.Sent), &s.cables[1].sent; link != nil {
		if row := &link.Priorities[held]; row.XOFFFrames != wire.xoff[held] || row.XONFrames != wire.xon[held] {
			s.wrongf("b sent %d XOFF and %d XON, and the wire has %d and %d; warnings: %q", row.XOFFFrames, row.XONFrames, wire.xoff[held], wire.xon[held], r.Warnings)
		}
	}
}
