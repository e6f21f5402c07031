package traffic

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/pfcd/pfcd/internal/testbed"
)

func TestALostHostsFiguresAreUnknownAndNoLoss(t *testing.T) {
	file := mustRead(t, twoPorts+`flows: [{name: out, from: a, to: b, count: 50}, {name: back, from: b, to: a, count: 50}]
expect: {flow: all, lost_frames: 0, rx_frames: 50}`)
	r := scene{}.run(t, file)
	running := &Running{file: file, test: file.Test}
	measured := &testbed.Result{Flows: make([]testbed.FlowResult, 2), Ports: []testbed.PortResult{{}, {Lost: true}}}
	r.Flows[0].RxFrames, r.Flows[0].LostFrames, r.Flows[1].TxFrames = 0, 50, 0
	r.Flows[0].forget(&measured.Ports[0], &measured.Ports[1])
	r.Flows[1].forget(&measured.Ports[1], &measured.Ports[0])
	r.Error, r.Expectations, r.Measurements, r.Warnings = "lost", nil, nil, nil
	running.judge(r, measured, []string{"lost"})

	wantVerdicts(t, r, "iiii")
	table := strings.Join(strings.Fields(textOf(r)), " ")
	document, err := json.Marshal(r)
	if !strings.Contains(table, "out a>b 0 50 ? ? ? ") || !strings.Contains(table, "back b>a 0 ? 50 ? ? ? ? ") || len(r.Warnings)+len(r.Measurements) > 0 {
		t.Error(textOf(r))
	}
	if err != nil || strings.Count(string(document), `"lost_frames":null`) != 2 || !strings.Contains(string(document), `"tx_frames":50`) {
		t.Errorf("%v in %s", err, document)
	}
}

func TestEveryFigureOfAFlowHasAHostThatItComesFrom(t *testing.T) {
	own := []string{"name", "from", "to", "priority", "clock_error_seconds"}
	for key := range flowKeys {
		if !slices.Contains(slices.Concat(own, senderKeys, receiverKeys, jointKeys), key) {
			t.Errorf("%s would read as zero after the loss of a host", key)
		}
	}
}
