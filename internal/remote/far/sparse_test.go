package far

import (
	"reflect"
	"testing"

	"github.com/pfcd/pfcd/internal/testbed"
)

func TestOtherHostsFiguresTakeNoRoomInAnAnswer(t *testing.T) {
	const others = 1000
	sent := &testbed.Result{Flows: make([]testbed.FlowResult, others), Ports: make([]testbed.PortResult, others), Pausing: true}
	sent.Flows[7].Sent, sent.Ports[9].Problem = 5, "down"
	answer, got := compose(1, opRead, sparse(sent), nil), new(testbed.Result)
	if err := answer.decode(got); err != nil || !reflect.DeepEqual(got, sent) {
		t.Errorf("the result has changed on its way (%v)", err)
	}
	if len(answer.Body) > 20*others {
		t.Errorf("the answer has %d bytes", len(answer.Body))
	}
}
