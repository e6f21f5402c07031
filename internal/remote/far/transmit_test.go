package far

import (
	"strings"
	"testing"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/job/send"
	"github.com/pfcd/pfcd/internal/testbed"
)

func stormTest() *testbed.Test {
	test := &testbed.Test{Fabric: testbed.Fabric{Ports: []testbed.Port{{Interface: "b"}}}, Steered: true}
	wire := frame.NewControl(frame.SetOf(3), 1).Append(nil, frame.MAC{})
	test.PauseFlows = []testbed.PauseFlow{{Name: "storm", Waits: true, Stream: send.Stream{Frames: [][]byte{wire}, PPS: 1000, Count: 5}}}
	return test
}

func TestAPauseFlowIsSteeredAndReadOverTheStream(t *testing.T) {
	inScene(t, func(s *scene) {
		client, err := s.dial(t.Context(), s.Near, "")
		s.must(err)
		defer client.Close()
		test := stormTest()
		s.must(client.Open(&test.Fabric))
		run, err := client.Prepare(t.Context(), test)
		s.must(err)
		testbed.Start(s.Near, run)
		s.must(run.Steer(0, respond.Change{Transmit: respond.Restart}))
		host.Sleep(t.Context(), s.Near, 100*time.Millisecond)
		if run.Steer(1, respond.Change{Transmit: respond.End}) == nil || run.Steer(0, respond.Change{Transmit: respond.Continue + 1}) == nil {
			t.Error("a flow or a change that does not exist was taken")
		}
		result, err := run.Stop()
		if want := (testbed.PauseFlowResult{State: responder.Ended, Sent: 5, SentBytes: 5 * frame.MinSize}); err != nil || result.PauseFlows[0] != want {
			t.Errorf("%+v: %v", result.PauseFlows, err)
		}
	})
}

func TestPauseFlowsAndFlowControlAreHeldToTheirRanges(t *testing.T) {
	for want, spoil := range map[string]func(*testbed.Test){
		"the port":              func(t *testbed.Test) { t.PauseFlows[0].Port = 1 },
		"the start":             func(t *testbed.Test) { t.PauseFlows[0].Start = -1 },
		"frames a second":       func(t *testbed.Test) { t.PauseFlows[0].PPS = 0 },
		"duration and gap":      func(t *testbed.Test) { t.PauseFlows[0].Bursts.Gap = -1 },
		"number of pause flows": func(t *testbed.Test) { t.PauseFlows = make([]testbed.PauseFlow, testbed.MaxPauseFlows+1) },
		"flow control": func(t *testbed.Test) {
			t.Ports[0].FlowControl = &responder.FlowControl{Queues: &[frame.NumPriorities]frame.Priority{frame.Link}}
		},
	} {
		test := stormTest()
		spoil(test)
		if err := checkTest(&test.Fabric, test); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", want, err)
		}
	}
}
