package traffic

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pfcd/pfcd/internal/job/arp"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

func (f *File) readFlows(root *yamlfile.Node) error {
	nodes := root.Get("flows").Items()
	if len(nodes) > MaxFlows {
		return nodes[MaxFlows].Errorf("a test has at most %d flows; one flow with a range of addresses or ports can stand for many", MaxFlows)
	}
	keys := slices.Concat([]string{"from", "to"}, slices.DeleteFunc(respond.FlowKeys(), func(key string) bool { return key == "interface" }))
	for i, node := range nodes {
		if err := node.CheckKeys("a flow", keys...); err != nil {
			return err
		}
		flow, err := f.readFlow(node)
		if err != nil {
			return err
		}
		flow.Name = cmp.Or(flow.Name, fmt.Sprint("flow", i+1))
		if err := cmp.Or(f.flows.add(flow.Name, node), f.checkStart(node, flow.Start), f.checkRoute(node, &flow)); err != nil {
			return err
		}
		if flow.Note != "" {
			f.notes = append(f.notes, "flow "+flow.Name+": "+strings.TrimSuffix(flow.Note, ".")+".")
			flow.Note = ""
		}
		f.Test.Flows, f.rated = append(f.Test.Flows, flow), append(f.rated, node.Get("rate") != nil)
	}
	return nil
}

func (f *File) readFlow(node *yamlfile.Node) (flow testbed.Flow, err error) {
	for _, key := range []string{"from", "to"} {
		if node.Get(key) == nil {
			return flow, node.Errorf("this flow has no %q; name one of the ports, as in %[1]s: %s", key, f.PortName(0))
		}
	}
	if err := cmp.Or(yamlfile.Field(node, "from", &flow.From, f.ports.find), yamlfile.Field(node, "to", &flow.To, f.ports.find)); err != nil {
		return flow, err
	}
	flow = f.Test.NewFlow(flow.From, flow.To, 0)
	form := respond.FlowForm{Flow: flow.Flow}
	for _, child := range node.Children {
		if child.Key == "from" || child.Key == "to" {
			continue
		}
		text, err := child.Value()
		if err != nil {
			return flow, err
		}
		if err := form.Set(child.Key, text); err != nil {
			return flow, child.Errorf("%v", err)
		}
	}
	flow.Flow = form.Flow
	f.Test.Address(&flow)
	form.Flow = flow.Flow
	if flow.Flow, err = form.Finish(&f.Test.Classifier.Map); err != nil {
		return flow, option.Locate(err, node)
	}
	if flow.From == flow.To && !flow.Gateway.IsValid() && !form.Given("dst-mac") {
		return flow, node.Get("to").Errorf("to: a switch sends no frame back to the port that it came from; name another port")
	}
	return flow, nil
}

func (f *File) checkStart(node *yamlfile.Node, start time.Duration) error {
	if length := f.Test.Length; length > 0 && start >= length {
		return node.Get("start").Errorf(`start: the test is over by then, after %s; start earlier, or give the test a longer "duration"`, value.FormatSeconds(length.Seconds()))
	}
	return nil
}

// checkRoute refuses a flow that its ports have no addresses for.
func (f *File) checkRoute(node *yamlfile.Node, flow *testbed.Flow) error {
	source, destination := flow.Frame.SrcIP.First, flow.Frame.DstIP.First
	switch kind := value.Family(cmp.Or(source, destination)); {
	case len(f.Test.Ports[flow.From].Gateways) > 0 && !flow.Gateway.IsValid() && node.Get("dst-mac") == nil:
		return node.Errorf(`this flow is %s, but the routed port %s has no %[1]s gateway; give the port an "address" and a "gateway" of that family`,
			kind, value.Quote(f.PortName(flow.From)))
	case flow.Gateway.IsValid() && !destination.IsValid():
		return node.Errorf(`this flow is routed over %s, but the port %s has no %[1]s "address"; give it one, or the flow a "dst-ip"`,
			kind, value.Quote(f.PortName(flow.To)))
	case f.Test.AsksTooMany(flow):
		return cmp.Or(node.Get("dst-ip"), node).Errorf("dst-ip: the port %s answers the router for at most %d addresses of a flow; narrow the range",
			value.Quote(f.PortName(flow.To)), arp.MaxRange)
	}
	return nil
}
