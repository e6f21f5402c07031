package work

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/remote"
	"github.com/pfcd/pfcd/internal/suite/traffic"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

// test is a test file.
type test struct {
	file  *traffic.File
	parts []*job.Job
	files []string
	// expected is the file's expectations without their lines, which are no part of what it does.
	expected any
}

// readTest takes a path, "file" with a path, or the file's keys in place.
func readTest(node *yamlfile.Node, service *job.Service) (Spec, error) {
	described := without(node, "force")
	if path := node.Get("file"); path != nil {
		if err := node.CheckKeys("a test with a file", "file", "force"); err != nil {
			return nil, err
		}
		described = path
	}
	s, err := load(described, service, traffic.MaxMebibytes)
	if err != nil {
		return nil, err
	}
	t := new(test)
	if expected := s.root.Get("expect"); expected != nil {
		t.expected = expected.Plain()
	}
	if s.path != "" {
		t.file, err = traffic.ReadAt(s.root, s.path)
	} else {
		t.file, err = traffic.Read(s.root, service.Folder)
	}
	if err != nil {
		return nil, err
	}
	if err := yamlfile.InFile(s.path, VetTest(t.file, s.root)); err != nil {
		return nil, err
	}
	if t.file.Test.Force, err = readForce(node); err != nil {
		return nil, err
	}
	Inherit(&t.file.Test.Fabric, service)
	t.files = append(s.files(), t.file.Reads...)
	t.parts, err = testParts(&t.file.Test)
	return t, option.Locate(err, node)
}

func (t *test) Duration() time.Duration { return t.file.Test.Length }

// VetTest refuses what a test may do only in the foreground. root is the file's document.
func VetTest(file *traffic.File, root *yamlfile.Node) error {
	for i, p := range file.Test.Ports {
		if p.Host != "" {
			return file.PortErrorf(i, `host: the service does not run ssh; use only ports of this machine, or run "pfcd test" yourself`)
		}
	}
	unbounded := slices.ContainsFunc(file.Test.Pauses, func(p testbed.Pauses) bool { return p.Length == 0 })
	if unbounded && file.Endless() && root.Get("duration") == nil {
		return root.Get("pauses").Errorf(`a service job that sends pauses must state its "duration" (a time such as 5s, or forever), beside "ports" and not only in a pause`)
	}
	return nil
}

func (t *test) Command() string      { return remote.TestCommand }
func (t *test) Interfaces() []string { return t.parts[0].Interfaces() }
func (t *test) Parts() []*job.Job    { return t.parts }
func (t *test) Files() []string      { return t.files }

func (t *test) Summary() string {
	return "test on " + strings.Join(t.Interfaces(), ",") + ", with " + t.file.Summary()
}

// meaning returns all that makes a difference to the run or its report.
func (t *test) meaning() []any {
	meaning := []any{t.file.Name, t.file.Test, t.file.Device, t.expected}
	for i := range t.file.Test.Ports {
		meaning = append(meaning, t.file.PortName(i))
	}
	return meaning
}

func (t *test) Equal(other Spec) bool {
	o, ok := other.(*test)
	return ok && reflect.DeepEqual(t.meaning(), o.meaning())
}

func (t *test) Prepare(_ context.Context, e *engine.Engine, _ string) (Run, error) {
	r := &testRun{file: t.file, settled: make(chan struct{})}
	r.routine = newRoutine(context.Background(), e.Host, func(ctx context.Context) error {
		bed := testbed.NewLocal(foreground(e))
		defer bed.Close()
		running, err := traffic.Start(ctx, e.Host, bed, t.file)
		if err != nil {
			r.unstarted.Store(r.notStarted(err))
		}
		r.running.Store(running)
		close(r.settled)
		if err == nil {
			_, err = running.Wait()
		}
		return err
	})
	return r, nil
}

type testRun struct {
	*routine
	file *traffic.File
	// One of the two is set when settled is closed.
	settled   chan struct{}
	running   atomic.Pointer[traffic.Running]
	unstarted atomic.Pointer[traffic.Result]
}

func (r *testRun) notStarted(err error) *traffic.Result {
	if errors.Is(err, context.Canceled) {
		err = errors.New("stopped before the test began")
	}
	result := traffic.NotStarted(r.file, nil, err)
	result.StartedAt = r.clock.Wall().UTC()
	return result
}

func (r *testRun) Waiting() bool {
	running := r.running.Load()
	return running == nil || r.clock.Wall().Before(running.StartAt())
}

func (r *testRun) Report() remote.Reports {
	if running := r.running.Load(); running != nil {
		return remote.Reports{Test: running.Report()}
	}
	return remote.Reports{Test: r.unstarted.Load()}
}

func (r *testRun) Steer(ctx context.Context, flow string, change Change) error {
	place, err := findFlow(labelsOf(&r.file.Test), flow)
	if err != nil {
		return err
	}
	r.clock.Wait(ctx, r.settled, host.Never)
	if running := r.running.Load(); running != nil {
		return running.Steer(r.file.Test.Flows[place].Name, change)
	}
	return ErrNotRunning
}
