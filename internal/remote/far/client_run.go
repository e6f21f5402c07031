package far

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/flows"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
)

// clientRun is a test at the far end, by the clock there.
type clientRun struct {
	client *Client
	test   *testbed.Test
	// started is answered when the last frame has been sent, and is nil before Start.
	started *call
	// latest stands in for the figures of a far end that is lost.
	latest atomic.Pointer[message]
}

func (r *clientRun) Start(at time.Time) { r.started = r.client.post(opStart, at) }

func (r *clientRun) Await(ctx context.Context) {
	clock := r.client.link.clock
	ctx, cancel := context.WithCancel(ctx)
	defer host.Background(clock, func(awaiting context.Context) {
		clock.Wait(awaiting, r.client.Lost(), host.Never)
		cancel()
	})()
	clock.Wait(ctx, r.started.done, host.Never)
}

func (r *clientRun) Steer(flow int, change respond.Change) error {
	return r.client.ask(opSteer, steerRequest{flow, change}, nil)
}

func (r *clientRun) Halt() { _ = r.client.ask(opHalt, nil, nil) } // Stop tells

func (r *clientRun) Read() *testbed.Result {
	result, _ := r.figures(opRead) // Stop tells
	return result
}

func (r *clientRun) Stop() (*testbed.Result, error) {
	result, err := r.figures(opStop)
	if r.started != nil {
		err = cmp.Or(r.client.await(r.started, nil), err)
	}
	return result, err
}

// figures always returns some: at worst the last that were heard, with a doubt on each.
func (r *clientRun) figures(op string) (*testbed.Result, error) {
	answer, err := r.client.exchange(op)
	if err == nil && answer.Body == nil {
		err = cmp.Or(answer.err(), errNoResult)
	}
	if err == nil {
		result, malformed := r.decode(answer)
		if malformed == nil {
			r.latest.Store(answer)
			return result, answer.err()
		}
		r.client.link.fail(malformed)
		err = malformed
	}
	result := blankResult(r.test)
	if last := r.latest.Load(); last != nil {
		result, _ = r.decode(last) // it has been decoded before
	}
	const doubt = "the last figures of the far end are missing"
	result.Doubts, result.Pausing = append(result.Doubts, doubt), false
	for i := range result.Flows {
		if f := &r.test.Flows[i]; isHere(&r.test.Fabric, f.From) || isHere(&r.test.Fabric, f.To) {
			result.Flows[i].Doubts = append(result.Flows[i].Doubts, doubt)
		}
	}
	for i := range result.Ports {
		if isHere(&r.test.Fabric, i) {
			result.Ports[i].Lost, result.Ports[i].Doubts = true, append(result.Ports[i].Doubts, doubt)
		}
	}
	return result, err
}

var errNoResult = errors.New("the far end's figures are not those of this test")

func blankResult(test *testbed.Test) *testbed.Result {
	return &testbed.Result{
		Flows: make([]testbed.FlowResult, len(test.Flows)), Ports: make([]testbed.PortResult, len(test.Ports)),
		PauseFlows: make([]testbed.PauseFlowResult, len(test.PauseFlows)),
	}
}

// decode returns a result that is safe to add up and to show.
func (r *clientRun) decode(answer *message) (*testbed.Result, error) {
	result, test := new(testbed.Result), r.test
	if err := answer.decode(result); err != nil {
		return nil, err
	}
	timeline := &result.Timeline
	strayLane := func(l testbed.PauseLane) bool { return !isHere(&test.Fabric, l.Port) || l.Timer >= frame.NumTimers }
	if len(result.Flows) != len(test.Flows) || len(result.PauseFlows) != len(test.PauseFlows) ||
		len(result.Ports) != len(test.Ports) || len(result.Events) > len(test.Ports) ||
		len(timeline.Flows) > len(test.Flows) || !isTime(timeline.Step) || slices.ContainsFunc(timeline.Pauses, strayLane) {
		return nil, errNoResult
	}
	for i := range result.Flows {
		if !isHere(&test.Fabric, test.Flows[i].To) {
			result.Flows[i].Figures = flows.Figures{}
		}
	}
	for i := range result.Ports {
		if p := &result.Ports[i]; !isHere(&test.Fabric, i) {
			*p = testbed.PortResult{}
		} else if !isLinkOf(&p.Received, &test.Ports[i]) || !isLinkOf(&p.Sent, &test.Ports[i]) {
			return nil, errNoResult
		}
	}
	rewrite(result, value.Printable)
	return result, nil
}

// isLinkOf also takes the empty figures of a test that has not started.
func isLinkOf(link *report.Link, port *testbed.Port) bool {
	return link.Name == "" || link.Name == port.Interface && len(link.Priorities) == frame.NumPriorities
}

// rewrite changes each sentence of a result.
func rewrite(result *testbed.Result, change func(string) string) {
	lists := [][]string{result.Doubts, result.Advice, result.Warnings}
	for i := range result.Flows {
		lists = append(lists, result.Flows[i].Doubts)
	}
	for i := range result.Ports {
		lists = append(lists, result.Ports[i].Doubts)
		if p := &result.Ports[i]; p.Problem != "" {
			p.Problem = change(p.Problem)
		}
	}
	for i := range result.PauseFlows {
		if f := &result.PauseFlows[i]; f.Failure != "" {
			f.Failure = change(f.Failure)
		}
	}
	for _, list := range lists {
		for i := range list {
			list[i] = change(list[i])
		}
	}
}
