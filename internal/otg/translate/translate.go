// Package translate turns an Open Traffic Generator config into the typed test. It supplies the
// model's defaults, and refuses by name each field that is set and that it does not handle.
package translate

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/open-traffic-generator/snappi/gosnappi/otg"

	"github.com/pfcd/pfcd/internal/dcb/template"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/remote/far"
	"github.com/pfcd/pfcd/internal/text/value"
)

const maxNameLen = 256

// A test goes to the service as one message of at most 8 MiB and 262,144 list items. Each
// weight is at least the bytes that the thing takes there, and 28 for each item.
const (
	maxWeight                           = 7 << 20
	flowWeight, fieldWeight             = 1400, 200
	valueWeight, sizeWeight, byteWeight = 60, 28, 2
)

type translator struct {
	Plan
	links []Link
	// names holds the first object of each name, ports their places, and ends what flows may run between.
	names map[string]*node
	ports map[string]int
	ends  map[string]end
	// load is each port's bits a second, of the flows that have no delay.
	load []float64
	// weight and parts are those of the flows so far.
	weight, parts int
	// full is set once the flows have passed a limit, and the rest are left unread.
	full   bool
	buffer *template.Buffer
}

// Config translates one, and leaves it unchanged. Its error is a [*Refusal].
func Config(config *otg.Config, locate Locator) (*Plan, error) {
	t := &translator{names: map[string]*node{}, ports: map[string]int{}, ends: map[string]end{}, buffer: template.NewBuffer()}
	root := new(reading).newNode(config.ProtoReflect(), nil, "", -1)
	t.Test.Unannounced = true
	t.readOptions(root)
	t.readPorts(root, locate)
	t.readDevices(root)
	t.readCaptures(root)
	refused := 0
	for _, n := range root.children("flows", respond.MaxFlows) {
		if t.full || refused > maxReasons {
			n.failed = true
			continue
		}
		t.readFlow(n)
		if n.failed {
			refused++
		}
	}
	t.warnOfOverload(root)
	root.refuseUnread()
	if len(root.reasons) == 0 && len(t.Ports) > 0 {
		if err := far.Check(&t.Test); err != nil {
			root.refuse("", "the service would not take this test: %v", err)
		}
	}
	if len(root.reasons) > 0 {
		return nil, &Refusal{shorten(root.reasons)}
	}
	t.Warnings = shorten(root.warnings)
	return &t.Plan, nil
}

func (t *translator) readOptions(root *node) {
	options, events := root.child("options"), root.child("events")
	t.StartsProtocols = options.child("protocol_options").flag("auto_start_all", true)
	options.child("flow_options").mustBeOff("packet_loss_duration")
	ports := options.child("port_options")
	ports.has("location_preemption") // no client owns a port
	ports.mustBeOff("data_integrity")
	ports.child("frame_ordering_mode").choice("no_ordering")
	events.child("cp_events").mustBeOff("enable")
	dataPlane := events.child("dp_events")
	dataPlane.mustBeOff("enable")
	dataPlane.has("rx_rate_threshold")
}

// spend adds to the test's weight, and reports whether there was room.
func (t *translator) spend(n *node, weight int) bool {
	if t.weight += weight; t.weight > maxWeight && !t.full {
		t.full = true
		n.refuse("", "the flows up to this one are too large together; use fewer flows, or shorter lists of values, sizes and payload bytes")
	}
	return !t.full
}

// name reads that of an object, which no other object of any kind may have.
func (t *translator) name(n *node) string {
	name := n.required("name")
	switch other := t.names[name]; {
	case name == "":
	case utf8.RuneCountInString(name) > maxNameLen || strings.ContainsRune(name, '\n') || value.Printable(name) != name:
		n.refuse("name", "must have at most %d characters, all of them printable", maxNameLen)
	case other != nil:
		n.refuse("name", "is a duplicate of %s; give every object a name of its own", other.path("name"))
	default:
		t.names[name] = n
	}
	return name
}

// port returns the place of the one that a field names.
func (t *translator) port(n *node, field, name string) (int, bool) {
	place, ok := t.ports[name]
	if !ok && name != "" {
		n.refuse(field, "there is no port named %s", value.Quote(name))
	} else if !ok {
		n.refuse(field, "needs the name of a port")
	}
	return place, ok
}

// portList leaves out the names that it refuses, and those that come again.
func (t *translator) portList(n *node, field string) (places []int) {
	for _, name := range n.list(field, job.MaxInterfaces) {
		if place, ok := t.port(n, field, name.String()); ok {
			places = appendNew(places, place)
		}
	}
	return places
}

func appendNew(places []int, place int) []int {
	if slices.Contains(places, place) {
		return places
	}
	return append(places, place)
}
