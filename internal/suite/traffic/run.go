package traffic

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/testbed"
)

const (
	// A sender may make up for so many bytes after a hiccup of its host: a part of the device's
	// headroom, or little if that is not known.
	catchUp, maxCatchUp = 32 << 10, 128 << 10
	// listedFlows is how many flows a warning names.
	listedFlows = 8
)

// Running is a test that has been started. Any goroutine may use it.
type Running struct {
	file *File
	// lab is nil unless the device is the reference switch.
	lab      *Lab
	test     testbed.Test
	run      testbed.Run
	clock    host.Clock
	began    time.Time
	startAt  time.Time
	warnings []string
	bench    report.Bench

	stop context.CancelFunc
	done chan struct{}
	// final and err are set when done is closed.
	final *Result
	err   error
}

// Start opens the test bed, tries each flow's path and starts the test, which ends early if
// ctx does. The caller closes the test bed after an error, or once the test is done.
func Start(ctx context.Context, on host.Host, bed testbed.Testbed, file *File) (*Running, error) {
	return start(ctx, on, bed, file, nil)
}

func start(ctx context.Context, on host.Host, bed testbed.Testbed, file *File, lab *Lab) (_ *Running, err error) {
	r := &Running{file: file, lab: lab, test: file.signed(uint32(on.Random()) | 1), clock: on, began: on.Wall(), done: make(chan struct{})}
	if err := r.open(ctx, bed, on.Hostname()); err != nil {
		return nil, err
	}
	reached, err := testbed.Probe(ctx, on, bed, &r.test)
	if err != nil {
		return nil, err
	}
	r.warnOfPaths(reached)
	if r.run, err = bed.Prepare(ctx, &r.test); err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		_, _ = r.run.Stop() // nothing has been sent
		return nil, ctx.Err()
	}
	// What went wrong in the switch before the start has not touched the test.
	lab.trouble()
	ctx, r.stop = context.WithCancel(ctx)
	r.startAt = testbed.Start(on, r.run)
	on.Go(func() { r.finish(ctx) })
	return r, nil
}

// signed returns a copy of the test whose frames and addresses differ from those of other tests.
func (f *File) signed(sender uint32) testbed.Test {
	t := f.Test
	t.Sender, t.Flows, t.CatchUp = sender, slices.Clone(t.Flows), min(maxCatchUp, cmp.Or(f.Device.Headroom/4, catchUp))
	for i := range t.Flows {
		if flow := &t.Flows[i]; f.flows.nodes[i].Get("dst-mac") == nil {
			flow.Frame.Dst = t.StationAddress(flow.To)
		}
	}
	return t
}

func (r *Running) open(ctx context.Context, bed testbed.Testbed, hostname string) error {
	if err := bed.Open(&r.test.Fabric); err != nil {
		return err
	}
	links, err := bed.Links()
	if err != nil {
		return err
	}
	if err := r.file.fit(links); err != nil {
		return err
	}
	r.describeBench(hostname, links)
	if r.lab == nil && len(r.file.Device.Dialects) > 0 {
		for _, port := range testbed.Agree(ctx, r.clock, bed, len(links), r.file.Device.Agreement()) {
			r.warnings = append(r.warnings, "the device did not answer DCBX on the port "+r.file.PortName(port)+", so it may have no PFC there.")
		}
	}
	return nil
}

func (r *Running) warnOfPaths(reached []bool) {
	var cut []string
	for i, ok := range reached {
		if f := &r.test.Flows[i]; !ok {
			cut = append(cut, fmt.Sprintf("%s (%s to %s)", f.Name, r.file.PortName(f.From), r.file.PortName(f.To)))
		}
	}
	if len(cut) > listedFlows {
		cut = append(cut[:listedFlows], fmt.Sprintf("and %d more", len(cut)-listedFlows))
	}
	if len(cut) > 0 {
		r.warnings = append(r.warnings, "before the test, no probe got through on the path of "+strings.Join(cut, ", ")+"; check the cabling, VLANs, routes and MTU.")
	}
}

func (r *Running) finish(ctx context.Context) {
	defer close(r.done)
	defer r.stop()
	measured, err := testbed.Finish(ctx, r.clock, &r.test, r.run)
	interrupted := err != nil && errors.Is(err, ctx.Err())
	if interrupted {
		err = nil
	}
	result := r.figures(measured)
	result.Interrupted = interrupted
	// A lost host's half of each course would be drawn as zero.
	if !slices.ContainsFunc(measured.Ports, isLost) {
		result.Timeline = r.timeline(&measured.Timeline)
	}
	var doubts []string
	if err != nil {
		result.Error, doubts = err.Error(), append(doubts, "the test failed: "+err.Error())
	}
	if interrupted && !r.file.Endless() {
		doubts = append(doubts, "the test was interrupted")
		result.Warnings = append(result.Warnings, "the test was interrupted before its end.")
	}
	r.judge(result, measured, doubts)
	r.final, r.err = result, err
}

// StartAt returns the time of the test's start.
func (r *Running) StartAt() time.Time { return r.startAt }

// Report returns the figures so far, or the final ones.
func (r *Running) Report() *Result {
	select {
	case <-r.done:
		return r.final
	default:
	}
	result := r.figures(r.run.Read())
	result.Running = true
	return result
}

// Steer stops, starts or re-rates the flow of a name.
func (r *Running) Steer(name string, change respond.Change) error {
	flow, err := r.file.flows.find(name)
	if err != nil {
		return err
	}
	return r.run.Steer(flow, change)
}

// Stop ends the test early, with XON. It does not wait.
func (r *Running) Stop() { r.stop() }

// Done is closed when the test has ended.
func (r *Running) Done() <-chan struct{} { return r.done }

// Wait returns the final result, which is never nil. To be stopped is no error.
func (r *Running) Wait() (*Result, error) {
	host.Await(r.clock, r.done)
	return r.final, r.err
}

// Follow calls show with the figures at every period, and returns what Wait does.
func (r *Running) Follow(period time.Duration, show func(*Result)) (*Result, error) {
	for !r.clock.Wait(context.Background(), r.done, r.clock.Now()+period) {
		show(r.Report())
	}
	return r.Wait()
}
