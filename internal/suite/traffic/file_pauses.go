package traffic

import (
	"cmp"
	"slices"
	"time"

	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/job/send"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
	"github.com/pfcd/pfcd/pacer"
)

// pauseKeys leaves out those of send's options that the test settles for all of its ports.
func pauseKeys() []string {
	keys := []string{"port", "start", "duration"}
	options, _ := send.Kind.Form(job.NewDraft())
	settled := append(job.NewDraft().FollowOptions(), option.Option{Name: "check"}, option.Option{Name: "bypass"})
	for _, o := range options {
		if !slices.ContainsFunc(settled, func(s option.Option) bool { return s.Name == o.Name }) {
			keys = append(keys, o.Name)
		}
	}
	return keys
}

func (f *File) readPauses(root *yamlfile.Node) error {
	keys := pauseKeys()
	for _, node := range root.Get("pauses").Items() {
		if err := node.CheckKeys("a pause", keys...); err != nil {
			return err
		}
		pauses, err := f.readPause(node)
		if err != nil {
			return err
		}
		ports := node.Get("port").Items()
		if len(ports) == 0 {
			return node.Errorf(`this pause has no "port"; name the one that sends it, as in port: %s`, f.PortName(0))
		}
		for _, item := range ports {
			item.Key = "port"
			if pauses.Port, err = yamlfile.Parse(item, f.ports.find); err != nil {
				return err
			}
			if err := f.addPauses(node, &pauses); err != nil {
				return err
			}
		}
	}
	return nil
}

// readPause reads the keys as those of a job, so that they are checked by the same rules.
func (f *File) readPause(node *yamlfile.Node) (p testbed.Pauses, err error) {
	asJob := &yamlfile.Node{Kind: yamlfile.Map, Line: node.Line, Children: []*yamlfile.Node{{Kind: yamlfile.Scalar, Key: "interface", Text: "a"}}}
	for _, child := range node.Children {
		own := *child
		if own.Key == "plan" && own.Kind == yamlfile.Scalar {
			if own.Text, err = f.named(child); err != nil {
				return p, err
			}
		}
		if own.Key != "port" && own.Key != "start" {
			asJob.Children = append(asJob.Children, &own)
		}
	}
	j, err := send.Kind.ReadNode(asJob, nil)
	if err != nil {
		return p, err
	}
	p.Settings, p.Length = *j.Settings().(*send.Settings), j.Common().Duration
	err = yamlfile.Field(node, "start", &p.Start, func(text string) (time.Duration, error) {
		start, err := value.Time(text)
		return start.Std(), err
	})
	return p, cmp.Or(err, f.checkStart(node, p.Start))
}

func (f *File) addPauses(node *yamlfile.Node, p *testbed.Pauses) error {
	if len(f.pauses) == MaxPauses {
		return node.Errorf("a test has at most %d pauses, counting each port; put those of one port in a plan", MaxPauses)
	}
	if f.steps += countSteps(p.Plan.Steps); f.steps > MaxSteps {
		return node.Errorf(`the plans of a test have at most %d steps together, counting each port; shorten them with "repeat"`, MaxSteps)
	}
	for i := range f.Test.Pauses {
		other := &f.Test.Pauses[i]
		if other.Port != p.Port || endOf(other) <= p.Start || endOf(p) <= other.Start {
			continue
		}
		if shared := other.Timers() & p.Timers(); shared != 0 {
			return node.Errorf(`the pause on line %d may still hold %s on %s, and one's XON would end the other; give the first a "duration" that ends before the second starts`,
				f.pauses[i].Line, shared, value.Quote(f.PortName(p.Port)))
		}
	}
	f.Test.Pauses, f.pauses = append(f.Test.Pauses, *p), append(f.pauses, node)
	return nil
}

func countSteps(steps []pacer.Step) int {
	count := len(steps)
	for i := range steps {
		count += countSteps(steps[i].Steps)
	}
	return count
}

// endOf returns the latest time at which pauses end.
func endOf(p *testbed.Pauses) time.Duration {
	switch step := &p.Plan.Steps[0]; {
	case p.Length > 0:
		return p.Start + p.Length
	case p.Schedule == "count":
		return p.Start + 1 + time.Duration(min(float64(step.Count.Max-1)*float64(step.Interval.Std()), float64(value.MaxTime.Std())))
	}
	return host.Never
}
