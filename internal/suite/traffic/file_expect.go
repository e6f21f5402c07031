package traffic

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

// expectation is an [Expectation] that is yet to be judged, with the places of what it names.
type expectation struct {
	Expectation
	flow, port int
	// timer is that of a key of one row of a link.
	timer frame.Priority
}

var subjectKeys = []string{"flow", "port", "direction", "priority", "pause"}

func (f *File) readExpectations(root *yamlfile.Node) error {
	for _, node := range root.Get("expect").Items() {
		var err error
		switch {
		case node.Kind != yamlfile.Map:
			err = node.Errorf("an expectation must hold keys and values, as in {flow: storage, lost_frames: 0}")
		case node.Get("flow") != nil && node.Get("port") != nil:
			err = node.Errorf(`this expectation names both a "flow" and a "port"; write one for each`)
		case node.Get("flow") != nil:
			err = f.expectOfFlows(node)
		case node.Get("port") != nil:
			err = f.expectOfLink(node)
		default:
			err = node.Errorf(`this expectation names no "flow" or "port"; add one, or write flow: all for every flow`)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *File) expectOfFlows(node *yamlfile.Node) error {
	var subjects []expectation
	for _, item := range node.Get("flow").Items() {
		item.Key = "flow"
		places, err := yamlfile.Parse(item, f.flowsNamed)
		if err != nil {
			return err
		}
		if err := f.roomFor(node, len(subjects)+len(places)); err != nil {
			return err
		}
		for _, place := range places {
			subjects = append(subjects, expectation{Expectation: Expectation{Flow: f.Test.Flows[place].Name}, flow: place})
		}
	}
	if len(subjects) == 0 {
		return node.Errorf("flow: name a flow of this test")
	}
	return f.expect(node, []string{"flow"}, subjects, flowKeys)
}

// flowsNamed takes "all" for every flow, unless one has that name.
func (f *File) flowsNamed(name string) (places []int, _ error) {
	place, err := f.flows.find(name)
	if err == nil || value.Word(name) != "all" {
		return []int{place}, err
	}
	for place := range f.Test.Flows {
		places = append(places, place)
	}
	return places, nil
}

func (f *File) expectOfLink(node *yamlfile.Node) error {
	var (
		subject    expectation
		priorities frame.Priorities
		pause      bool
	)
	err := cmp.Or(yamlfile.Field(node, "port", &subject.port, f.ports.find), yamlfile.Field(node, "direction", &subject.Direction, parseDirection),
		yamlfile.Field(node, "pause", &pause, value.Bool), readPriorities(node.Get("priority"), &priorities))
	switch {
	case err != nil:
		return err
	case subject.Direction == "":
		return node.Errorf(`this expectation has no "direction"; write rx for the pauses that the port receives, or tx for those that it sends`)
	case pause && priorities != 0:
		return node.Errorf(`"pause" stands for the whole link, so it cannot go with "priority"; keep one`)
	case pause:
		priorities = frame.LinkPause
	}
	subject.Port = f.ports.names[subject.port]
	if priorities == 0 {
		for _, child := range node.Children {
			if key := resultKey(child); rowKeys.has(key) {
				return child.Errorf("%s is counted by priority; add one, as in priority: 3, or pause: true for link PAUSE", key)
			}
		}
		return f.expect(node, subjectKeys, []expectation{subject}, linkKeys)
	}
	var subjects []expectation
	for timer := range priorities.All() {
		if subject.timer = timer; timer != frame.Link {
			subject.Priority = new(int(timer))
		}
		subjects = append(subjects, subject)
	}
	return f.expect(node, subjectKeys, subjects, rowKeys, linkKeys)
}

func parseDirection(text string) (string, error) {
	directions := []string{report.Received, report.Sent}
	i, err := value.Choice(text, directions...)
	if err != nil {
		return "", err
	}
	return directions[i], nil
}

func readPriorities(node *yamlfile.Node, set *frame.Priorities) error {
	for _, item := range node.Items() {
		item.Key = node.Key
		some, err := yamlfile.Parse(item, value.Priorities)
		if err != nil {
			return err
		}
		*set |= some
	}
	return nil
}

// resultKey spells a key of the file as the result does.
func resultKey(node *yamlfile.Node) string { return strings.ReplaceAll(node.Key, "-", "_") }

// expect adds an expectation for each subject and each key of the node that does not select.
func (f *File) expect(node *yamlfile.Node, selectors []string, subjects []expectation, sets ...keySet) error {
	var bounds []Expectation
	for _, child := range node.Children {
		if slices.Contains(selectors, child.Key) {
			continue
		}
		bound, err := readBound(child, sets)
		if err != nil {
			return err
		}
		bounds = append(bounds, bound)
	}
	if len(bounds) == 0 {
		return node.Errorf("this expectation expects nothing; add a key of the result, as in lost_frames: 0 or xoff_frames: {min: 1}")
	}
	if err := f.roomFor(node, len(bounds)*len(subjects)); err != nil {
		return err
	}
	for _, e := range subjects {
		for _, b := range bounds {
			e.Key, e.Min, e.Max, e.Text, e.Line = b.Key, b.Min, b.Max, b.Text, b.Line
			f.expectations = append(f.expectations, e)
		}
	}
	return nil
}

func (f *File) roomFor(node *yamlfile.Node, more int) error {
	if len(f.expectations)+more > MaxExpectations {
		return node.Errorf("a test has at most %d expectations, counting each key of each flow; remove some", MaxExpectations)
	}
	return nil
}

func readBound(node *yamlfile.Node, sets []keySet) (e Expectation, err error) {
	e.Key, e.Line = resultKey(node), node.Line
	set := slices.IndexFunc(sets, func(s keySet) bool { return s.has(e.Key) })
	if set < 0 {
		var known []string
		for _, s := range sets {
			known = slices.AppendSeq(known, maps.Keys(s))
		}
		slices.Sort(known)
		if node.Kind == yamlfile.Null && strings.Contains(node.Key, ":") {
			return e, node.Errorf("put a space after the colon in %s", value.Quote(e.Key))
		}
		return e, node.Errorf("unknown key %s in an expectation; %s", value.Quote(e.Key), value.Suggest(e.Key, known))
	}
	named := *node
	named.Key = e.Key
	parse := option.Optional(func(text string) (float64, error) { return parseFigure(e.Key, text) })
	switch {
	case sets[set].isText(e.Key):
		e.Text, err = named.Value()
	case node.Kind != yamlfile.Map:
		e.Min, err = yamlfile.Parse(&named, parse)
		e.Max = e.Min
	case len(node.Children) == 0:
		err = node.Errorf(`%s: give "min", "max" or both`, e.Key)
	default:
		err = cmp.Or(node.CheckKeys(e.Key, "min", "max"), yamlfile.Field(node, "min", &e.Min, parse), yamlfile.Field(node, "max", &e.Max, parse))
		if err == nil && e.Min != nil && e.Max != nil && *e.Min > *e.Max {
			err = node.Errorf(`%s: "min" is above "max", so nothing can pass; swap them`, e.Key)
		}
	}
	return e, err
}
