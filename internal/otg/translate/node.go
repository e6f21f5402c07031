package translate

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/pfcd/pfcd/internal/text/value"
)

// maxReasons bounds those of one refusal, and likewise the warnings.
const maxReasons = 32

// reading is one pass over a config. It remembers which fields were read, so that
// any other that is set can be refused, whichever version of the model it is from.
type reading struct {
	nodes             []*node
	reasons, warnings []string
}

// node is a message of the config. One that is absent has every default.
type node struct {
	*reading
	message protoreflect.Message
	parent  *node
	// field and index tell where it is in its parent. The index is -1 outside a list.
	field string
	index int
	read  []string
	// failed is set once it, or anything in it, is refused. Its other fields may then go unread.
	failed bool
}

func (r *reading) newNode(m protoreflect.Message, parent *node, field string, index int) *node {
	n := &node{reading: r, message: m, parent: parent, field: field, index: index}
	if m.IsValid() {
		r.nodes = append(r.nodes, n)
	}
	return n
}

// path names a field as in flows["storm"].rate.pps, or the node itself for "".
func (n *node) path(field string) string {
	if n.parent == nil {
		return field
	}
	path := n.parent.path(n.field)
	if name := n.message.Descriptor().Fields().ByName("name"); name != nil && n.message.Has(name) {
		path += "[" + value.Quote(n.message.Get(name).String()) + "]"
	} else if n.index >= 0 {
		path += fmt.Sprintf("[%d]", n.index)
	}
	return strings.TrimSuffix(path+"."+field, ".")
}

func (n *node) note(list *[]string, field, format string, args ...any) {
	if len(*list) > maxReasons {
		return
	}
	if text := strings.TrimPrefix(n.path(field)+": ", ": ") + fmt.Sprintf(format, args...); !slices.Contains(*list, text) {
		*list = append(*list, text)
	}
}

func (n *node) refuse(field, format string, args ...any) {
	n.note(&n.reasons, field, format, args...)
	for ; n.parent != nil; n = n.parent {
		n.failed = true
	}
}

func (n *node) warn(field, format string, args ...any) { n.note(&n.warnings, field, format, args...) }

// refuseUnread puts its reasons first, since the others often follow from them.
func (r *reading) refuseUnread() {
	var unread []string
	for _, n := range r.nodes {
		if n.failed {
			continue
		}
		for i, fields := 0, n.message.Descriptor().Fields(); i < fields.Len(); i++ {
			if name := string(fields.Get(i).Name()); n.message.Has(fields.Get(i)) && !slices.Contains(n.read, name) {
				n.note(&unread, name, "pfcd does not support this; leave it out")
			}
		}
		if len(n.message.GetUnknown()) > 0 {
			n.note(&unread, "", "a field is from a newer model than pfcd knows; leave it out")
		}
	}
	r.reasons = append(unread, r.reasons...)
}

// shorten ends a list that was cut off with a line that says so.
func shorten(list []string) []string {
	if len(list) > maxReasons {
		return append(list[:maxReasons], "and more")
	}
	return list
}

func (n *node) descriptor(field string) protoreflect.FieldDescriptor {
	return n.message.Descriptor().Fields().ByName(protoreflect.Name(field))
}

// has reports whether a field is set. Asking counts as reading it.
func (n *node) has(field string) bool {
	set := n.message.Has(n.descriptor(field))
	if set && !slices.Contains(n.read, field) {
		n.read = append(n.read, field)
	}
	return set
}

func (n *node) get(field string) (protoreflect.Value, bool) {
	return n.message.Get(n.descriptor(field)), n.has(field)
}

func (n *node) isEmpty() (empty bool) {
	empty = true
	n.message.Range(func(protoreflect.FieldDescriptor, protoreflect.Value) bool {
		empty = false
		return false
	})
	return empty
}

// child must be called only once for a field.
func (n *node) child(field string) *node {
	v, _ := n.get(field)
	return n.newNode(v.Message(), n, field, -1)
}

// list returns no item of one that is too long.
func (n *node) list(field string, most int) (items []protoreflect.Value) {
	v, _ := n.get(field)
	if length := v.List().Len(); length > most {
		n.refuse(field, "has %d entries, and the limit is %d", length, most)
		return nil
	}
	for i := range v.List().Len() {
		items = append(items, v.List().Get(i))
	}
	return items
}

func (n *node) children(field string, most int) (nodes []*node) {
	for i, item := range n.list(field, most) {
		nodes = append(nodes, n.newNode(item.Message(), n, field, i))
	}
	return nodes
}

func (n *node) flag(field string, standard bool) bool {
	if v, set := n.get(field); set {
		return v.Bool()
	}
	return standard
}

// mustBeOff is for a feature that clients name, switched off, unasked.
func (n *node) mustBeOff(field string) {
	if n.flag(field, false) {
		n.refuse(field, "pfcd does not support this; set it to false")
	}
}

func (n *node) text(field, standard string) string {
	if v, set := n.get(field); set {
		return v.String()
	}
	return standard
}

func (n *node) required(field string) string {
	text := n.text(field, "")
	if text == "" {
		n.refuse(field, "is required")
	}
	return text
}

// number returns the default in place of one that it refuses, and so does real.
func (n *node) number(field string, standard, least, most uint64) uint64 {
	switch v, set := n.get(field); {
	case set && (v.Uint() < least || v.Uint() > most):
		n.refuse(field, "%d is out of range; use %d to %d", v.Uint(), least, most)
	case set:
		return v.Uint()
	}
	return standard
}

func (n *node) real(field string, standard, least, most float64) float64 {
	v, set := n.get(field)
	if !set {
		return standard
	}
	number := v.Float()
	if n.descriptor(field).Kind() == protoreflect.FloatKind {
		number = asWritten(float32(number))
	}
	if math.IsNaN(number) || number < least || number > most {
		n.refuse(field, "%g is out of range; use %g to %g", number, least, most)
		return standard
	}
	return number
}

func (n *node) enum(field, standard string) string {
	v, set := n.get(field)
	if !set || v.Enum() == 0 {
		return standard
	}
	known := n.descriptor(field).Enum().Values().ByNumber(v.Enum())
	if known == nil {
		n.refuse(field, "the value %d is from a newer model than pfcd knows", v.Enum())
		return standard
	}
	return string(known.Name())
}

// choice returns the branch that is named, or else the one that is set, or else the first of
// those that are supported. It refuses any other, and then returns the first too.
func (n *node) choice(supported ...string) string {
	chosen := n.enum("choice", "")
	for i, all := 0, n.descriptor("choice").Enum().Values(); i < all.Len(); i++ {
		switch branch := string(all.Get(i).Name()); {
		case n.descriptor(branch) == nil || !n.has(branch) || branch == chosen:
		case chosen == "":
			chosen = branch
		default:
			n.refuse(branch, "is set, but the choice is %s; leave one of them out", chosen)
		}
	}
	if slices.Contains(supported, chosen) {
		return chosen
	}
	if chosen != "" {
		n.refuse("", "pfcd does not support %s; use one of %s", chosen, strings.Join(supported, ", "))
	}
	return supported[0]
}

// asWritten returns 0.1 for the float32 that is nearest to 0.1.
func asWritten(f float32) float64 {
	number, _ := strconv.ParseFloat(strconv.FormatFloat(float64(f), 'g', -1, 32), 64)
	return number
}
