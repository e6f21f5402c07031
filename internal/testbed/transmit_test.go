package testbed_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/dcb/template"
	"github.com/pfcd/pfcd/internal/host/sim"
	"github.com/pfcd/pfcd/internal/job/jobtest"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/job/send"
	"github.com/pfcd/pfcd/internal/testbed"
)

// tenMS is a pause of about that length at the lab's speed.
const tenMS frame.Quanta = 1953

// pair is x and y back to back, with all that each has sent.
type pair struct {
	*lab
	run   testbed.Run
	start time.Duration
	sent  [2][]onWire
}

type onWire struct {
	at   time.Duration
	data []byte
}

func onPair(t *testing.T, f func(*pair)) {
	t.Helper()
	jobtest.Run(t, 1, speed, func(b *jobtest.Bench) {
		c := &pair{lab: &lab{Bench: b, bed: testbed.NewLocal(b.Engine(b.Near))}}
		x, y := sim.Connect(b.Near, "x", b.Near, "y", sim.Cable{Speed: speed})
		for i, nic := range []*sim.NIC{x, y} {
			nic.Filter = func(data []byte) bool {
				if _, isTest := sequenceOf(data); isTest || data[12] == 0x88 && data[13] == 0x08 {
					c.sent[i] = append(c.sent[i], onWire{b.Near.Now() - c.start, slices.Clone(data)})
				}
				return false
			}
		}
		c.Ports, c.Steered = []testbed.Port{{Interface: "x"}, {Interface: "y"}}, true
		if err := c.bed.Open(&c.Fabric); err != nil {
			t.Fatal(err)
		}
		defer c.bed.Close()
		f(c)
	})
}

func (c *pair) begin() {
	c.run = c.prepare()
	c.start = c.Near.Now() + testbed.StartLead
	testbed.Start(c.Near, c.run)
}

func (c *pair) at(when time.Duration) *pair {
	c.Sleep(c.start + when - c.Near.Now())
	return c
}

func (c *pair) steer(flow int, transmit respond.Transmit) {
	c.T.Helper()
	if err := c.run.Steer(flow, respond.Change{Transmit: transmit}); err != nil {
		c.T.Error(err)
	}
}

func (c *pair) stop() *testbed.Result {
	c.T.Helper()
	r, err := c.run.Stop()
	if err != nil {
		c.T.Error(err)
	}
	return r
}

func pfc(p frame.Priority, q frame.Quanta) []byte {
	return frame.NewControl(frame.SetOf(p), q).Append(nil, frame.MAC{})
}

// pauseFlow adds one from y.
func (c *pair) pauseFlow(start time.Duration, s send.Stream, frames ...[]byte) *testbed.PauseFlow {
	s.Frames = frames
	c.PauseFlows = append(c.PauseFlows, testbed.PauseFlow{Name: "storm", Port: 1, Start: start, Stream: s})
	return &c.PauseFlows[len(c.PauseFlows)-1]
}

// silences returns the start and the end of each gap in a port's frames, in whole milliseconds.
func (c *pair) silences(port int, longerThan time.Duration) (bounds []int) {
	for i, next := range c.sent[port][1:] {
		if last := c.sent[port][i]; next.at-last.at > longerThan {
			bounds = append(bounds, int(last.at.Round(ms)/ms), int(next.at.Round(ms)/ms))
		}
	}
	return bounds
}

func TestAPortObeysByItsOwnFlowControl(t *testing.T) {
	folded := &[...]frame.Priority{0, 1, 0, 3, 2, 0, 1, 0}
	for name, test := range map[string]struct {
		control responder.FlowControl
		queue   frame.Priority
		// pauses are sent 4 ms apart, from 10 ms on.
		pauses [][]byte
		silent []int
	}{
		"PFC":                    {responder.FlowControl{Honor: frame.AllPriorities}, 3, [][]byte{pfc(3, tenMS)}, []int{10, 20}},
		"nothing":                {responder.FlowControl{}, 3, [][]byte{pfc(3, tenMS), pfc(frame.Link, tenMS)}, nil},
		"PAUSE":                  {responder.FlowControl{Honor: frame.LinkPause}, 3, [][]byte{pfc(3, tenMS), pfc(frame.Link, tenMS)}, []int{14, 24}},
		"late and in full":       {responder.FlowControl{Honor: frame.AllPriorities, Delay: tenMS / 2}, 3, [][]byte{pfc(3, tenMS)}, []int{15, 25}},
		"late for XON too":       {responder.FlowControl{Honor: frame.AllPriorities, Delay: tenMS}, 3, [][]byte{pfc(3, tenMS), pfc(3, 0)}, []int{20, 24}},
		"the priority's queue":   {responder.FlowControl{Honor: frame.AllPriorities, Queues: folded}, 2, [][]byte{pfc(4, tenMS)}, []int{10, 20}},
		"not the queue's number": {responder.FlowControl{Honor: frame.AllPriorities, Queues: folded}, 2, [][]byte{pfc(2, tenMS)}, nil},
		"a shared queue":         {responder.FlowControl{Honor: frame.AllPriorities, Queues: folded}, 0, [][]byte{pfc(2, tenMS), pfc(5, 0)}, []int{10, 20}},
	} {
		t.Run(name, func(t *testing.T) {
			onPair(t, func(c *pair) {
				c.Lossless, c.Ports[0].FlowControl = frame.SetOf(3), &test.control
				c.flow(test.queue, 0).SetRate(respond.Rate{PPS: 5000})
				for i, wire := range test.pauses {
					c.pauseFlow(10*ms+time.Duration(i)*4*ms, send.Stream{PPS: 1000, Count: 1}, wire)
				}
				c.begin()
				r := c.at(30 * ms).stop()
				if got := c.silences(0, ms); !slices.Equal(got, test.silent) || strings.Contains(strings.Join(r.Warnings, ""), "--pfc") {
					t.Errorf("silent for %v, not %v; %q", got, test.silent, r.Warnings)
				}
			})
		})
	}
}

func TestATimedFlowEndsByTheClockThoughItIsPaused(t *testing.T) {
	onPair(t, func(c *pair) {
		c.Lossless = frame.SetOf(3)
		f := c.flow(3, 0)
		f.Start, f.Duration = 20*ms, 50*ms
		c.pauseFlow(0, send.Stream{PPS: 200}, pfc(3, tenMS))
		c.begin()
		var states []responder.State
		for _, at := range []time.Duration{10 * ms, 50 * ms, 120 * ms} {
			states = append(states, c.at(at).run.Read().Flows[0].State)
		}
		if r := c.stop(); !slices.Equal(states, []responder.State{responder.Pending, responder.Running, responder.Ended}) || r.Flows[0].Sent+r.Flows[0].NotOffered != 0 {
			t.Errorf("it was %v, with %+v", states, r.Flows[0])
		}
	})
}

func TestAFlowThatHasEndedHasAllOfItsFigures(t *testing.T) {
	onPair(t, func(c *pair) {
		c.flow(0, 20)
		c.begin()
		defer c.stop()
		f := c.run.Read().Flows[0]
		for ; f.State != responder.Ended && c.Near.Now() < c.start+time.Second; f = c.run.Read().Flows[0] {
			c.Sleep(ms)
		}
		if f.State != responder.Ended || f.Sent != 20 || f.Frames != 20 {
			t.Errorf("%+v", f)
		}
	})
}

// A flow and a pause flow of the same schedule have to take the controls alike.
func TestFlowsAndPauseFlowsAreSteeredOneByOne(t *testing.T) {
	type order struct {
		at       time.Duration
		transmit respond.Transmit
		state    responder.State
	}
	for name, test := range map[string]struct {
		count    uint64
		duration time.Duration
		bursts   responder.Bursts
		orders   []order
		frames   uint64
	}{
		"never started": {count: 5},
		"twice":         {count: 5, orders: []order{{0, respond.Restart, responder.Pending}, {100 * ms, respond.Restart, responder.Pending}}, frames: 10},
		"anew midway":   {count: 5, orders: []order{{0, respond.Restart, responder.Pending}, {45 * ms, respond.Restart, responder.Pending}}, frames: 8},
		"ended":         {orders: []order{{0, respond.Restart, responder.Pending}, {45 * ms, respond.End, responder.Ended}, {100 * ms, respond.Continue, responder.Ended}}, frames: 3},
		"a count waits": {count: 7, orders: []order{{0, respond.Restart, responder.Pending}, {45 * ms, respond.Suspend, responder.Stopped}, {100 * ms, respond.Continue, responder.Running}}, frames: 7},
		"a time waits":  {duration: 73 * ms, orders: []order{{0, respond.Restart, responder.Pending}, {49 * ms, respond.Suspend, responder.Stopped}, {100 * ms, respond.Continue, responder.Running}}, frames: 8},
		"a delay waits": {orders: []order{{0, respond.Restart, responder.Pending}, {5 * ms, respond.Suspend, responder.Stopped}, {150 * ms, respond.Continue, responder.Running}}, frames: 4},
		"bursts":        {bursts: responder.Bursts{Frames: 3, Gap: 45 * ms}, orders: []order{{0, respond.Restart, responder.Pending}}, frames: 9},
		"bursts wait": {count: 8, bursts: responder.Bursts{Frames: 3, Gap: 5 * ms}, frames: 8,
			orders: []order{{0, respond.Restart, responder.Pending}, {35 * ms, respond.Suspend, responder.Stopped}, {60 * ms, respond.Continue, responder.Running}}},
	} {
		for steered, kind := range []string{"flow", "pause flow"} {
			t.Run(name+"/"+kind, func(t *testing.T) {
				onPair(t, func(c *pair) {
					f := c.flow(0, test.count)
					f.SetRate(respond.Rate{PPS: 100})
					f.Start, f.Duration, f.Bursts, f.Waits = 20*ms, test.duration, test.bursts, true
					c.flow(1, 0).SetRate(respond.Rate{PPS: 100})
					c.pauseFlow(20*ms, send.Stream{PPS: 100, Count: test.count, Duration: test.duration, Bursts: test.bursts}, pfc(3, 1)).Waits = true
					c.begin()
					for _, o := range test.orders {
						c.at(o.at).steer(2*steered, o.transmit)
						r := c.run.Read()
						got := [...]responder.State{r.Flows[0].State, r.PauseFlows[0].State}[steered]
						if started := func(s responder.State) responder.State { return max(s, responder.Running) }; started(got) != started(o.state) && o.transmit != respond.End {
							t.Errorf("at %v it is %v, not %v", o.at, got, o.state)
						}
					}
					r := c.at(199 * ms).stop()
					sent := [...]uint64{r.Flows[0].Sent, r.PauseFlows[0].Sent}
					if sent[steered] != test.frames || sent[1-steered] != 0 || r.Flows[1].Frames != 20 || r.Flows[0].Missing() != 0 || r.Doubts != nil {
						t.Errorf("they sent %v, not %d, beside %d; %q", sent, test.frames, r.Flows[1].Frames, r.Doubts)
					}
				})
			})
		}
	}
}

func TestARestartBeginsThePatternsAnewAndKeepsTheSequence(t *testing.T) {
	onPair(t, func(c *pair) {
		f := c.flow(0, 3)
		f.Sizes = template.Sizes{Least: 496, Most: 500, Step: 1}
		c.begin()
		c.at(20*ms).steer(0, respond.Restart)
		r := c.at(40 * ms).stop().Flows[0]
		var sizes []int
		var sum uint64
		for i, sent := range c.sent[0] {
			if n, _ := sequenceOf(sent.data); int(n) != i {
				t.Errorf("frame %d has the number %d", i, n)
			}
			sizes, sum = append(sizes, len(sent.data)), sum+uint64(len(sent.data)+frame.FCSLen)
		}
		if len(sizes) != 6 || !slices.Equal(sizes[:3], sizes[3:]) || r.Received() != 6 || r.Gaps() != 0 || r.SentBytes != sum {
			t.Errorf("the sizes are %v: %+v", sizes, r)
		}
	})
}

func TestNothingRestartsInATestThatWasHalted(t *testing.T) {
	onPair(t, func(c *pair) {
		c.flow(0, 3)
		c.pauseFlow(0, send.Stream{PPS: 100, Count: 1}, pfc(3, 1))
		c.begin()
		defer c.stop()
		c.at(10 * ms).run.Halt()
		c.run.Await(t.Context())
		for flow := range 3 {
			if c.run.Steer(flow, respond.Change{Transmit: respond.Restart}) == nil {
				t.Errorf("flow %d was restarted", flow)
			}
		}
	})
}

func TestAPauseFlowSendsItsOwnBytesAndOnlyAHoldEndsWithXON(t *testing.T) {
	long, empty := append(pfc(3, tenMS), bytes.Repeat([]byte{7}, 64)...), frame.Control{}.Append(nil, frame.MAC{})
	for name, test := range map[string]struct {
		stream send.Stream
		frames [][]byte
		sent   int
		xon    frame.Priorities
	}{
		"a slow hold":   {send.Stream{PPS: 200, Duration: 49 * ms}, [][]byte{pfc(3, tenMS)}, 20, frame.SetOf(3)},
		"a fast hold":   {send.Stream{PPS: 1000, Duration: 50 * ms}, [][]byte{long}, 50, frame.SetOf(3)},
		"a train":       {send.Stream{PPS: 50, Duration: 45 * ms}, [][]byte{pfc(3, tenMS)}, 3, 0},
		"a count":       {send.Stream{PPS: 200, Count: 9}, [][]byte{pfc(3, tenMS)}, 9, 0},
		"a pattern":     {send.Stream{PPS: 2e6, Count: 200}, [][]byte{pfc(3, 9), pfc(3, 0), long}, 200, 0},
		"no priority":   {send.Stream{PPS: 200, Duration: 50 * ms}, [][]byte{empty}, 10, 0},
		"PAUSE of zero": {send.Stream{PPS: 200, Duration: 50 * ms}, [][]byte{pfc(frame.Link, 0)}, 10, 0},
	} {
		t.Run(name, func(t *testing.T) {
			onPair(t, func(c *pair) {
				f := c.pauseFlow(0, test.stream, test.frames...)
				c.begin()
				live := c.at(80 * ms).run.Read().PauseFlows[0]
				r, wire, size := c.stop(), c.sent[1], 0
				var xon frame.Control
				if last := new(frame.Frame); len(wire) > test.sent && last.Parse(wire[len(wire)-1].data) {
					xon, _ = last.Control(frame.MAC{})
					wire = wire[:len(wire)-1]
				}
				for i, got := range wire {
					if size += len(got.data) + frame.FCSLen; !bytes.Equal(got.data, test.frames[i%len(test.frames)]) {
						t.Fatalf("frame %d is % x", i, got.data)
					}
				}
				want := testbed.PauseFlowResult{State: responder.Ended, Sent: uint64(test.sent), SentBytes: uint64(size)}
				if len(wire) != test.sent || xon != (frame.Control{Vector: test.xon}) || live != want || r.PauseFlows[0] != want || r.Doubts != nil {
					t.Errorf("%d frames and the XON %v; %+v; %q", len(wire), xon, live, r.Doubts)
				}
				if faster := f.RateAt(speed) > f.PPS; faster != (name == "a slow hold") {
					t.Errorf("its rate is %g", f.RateAt(speed))
				}
			})
		})
	}
}

func TestManyStormsOnOnePortEachKeepTheirTimeAndCount(t *testing.T) {
	onPair(t, func(c *pair) {
		var want []int
		for i := range 15 {
			c.pauseFlow(time.Duration(i)*40*ms, send.Stream{PPS: 200, Count: 5}, pfc(3, tenMS))
			want = append(want, 40*i+20, 40*i+40)
		}
		c.Steered = false
		c.start = c.Near.Now() + testbed.StartLead
		r := c.play()
		if got := c.silences(1, 6*ms); len(c.sent[1]) != 75 || !slices.Equal(got, want[:28]) || r.PauseFlows[14].Sent != 5 || r.Doubts != nil {
			t.Errorf("%d frames, with silences %v; %q", len(c.sent[1]), got, r.Doubts)
		}
	})
}

func TestOnlyAHoldHasAGuardAndEveryLapseIsCounted(t *testing.T) {
	for name, test := range map[string]struct {
		count   uint64
		stalled sim.Threads
		lapses  uint64
	}{
		"a hold's worker": {0, sim.Workers, 0},
		"all of a hold":   {0, sim.AllThreads, 2},
		"a count":         {16, sim.Workers, 2},
	} {
		t.Run(name, func(t *testing.T) {
			onPair(t, func(c *pair) {
				c.pauseFlow(0, send.Stream{PPS: 200, Count: test.count}, pfc(3, tenMS))
				c.begin()
				c.Near.Stall(test.stalled, c.start+21*ms, 29*ms)
				c.Near.Stall(test.stalled, c.start+221*ms, 19*ms)
				c.at(200*ms).steer(0, respond.Restart)
				r := c.at(400 * ms).stop()
				f := r.PauseFlows[0]
				if f.Lapses != test.lapses || r.Ports[1].Sent.Priorities[3].Lapses != test.lapses || (f.LongestLapse >= 19*ms) != (test.lapses > 0) {
					t.Errorf("%+v", f)
				}
				if test.count > 0 && (f.Sent != 32 || len(c.sent[1]) != 32 || f.Missed == 0) {
					t.Errorf("%d frames left: %+v", len(c.sent[1]), f)
				}
			})
		})
	}
}

func TestAStreamThatCannotBeSentIsRefusedByName(t *testing.T) {
	other := pfc(3, 1)
	other[13] = 0
	for want, frames := range map[string][][]byte{
		"different frames":   nil,
		"not 24":             {pfc(3, 1)[:20]},
		"EtherType":          {other},
		"both PAUSE and PFC": {pfc(3, 1), pfc(frame.Link, 1)},
	} {
		onPair(t, func(c *pair) {
			c.pauseFlow(0, send.Stream{PPS: 1}, frames...).Waits = true
			if _, err := c.bed.Prepare(t.Context(), &c.Test); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "storm") {
				t.Errorf("%s: %v", want, err)
			}
		})
	}
}
