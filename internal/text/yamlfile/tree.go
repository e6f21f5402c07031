package yamlfile

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pfcd/pfcd/internal/text/value"
)

const tooDeep = "nested more than %d levels deep; check the indentation and brackets"

// builder turns the library's nodes into ours, and counts them.
type builder struct {
	*origin
	nodes, maxNodes, bytes int
}

// counted returns the text of a key or a scalar. A few aliases of a long one could stand for gigabytes.
func (b *builder) counted(source *yaml.Node) (string, error) {
	if b.bytes += len(source.Value); b.bytes > MaxText {
		return "", &Error{Line: source.Line, Message: fmt.Sprintf("more than %d MiB of text, counting what aliases repeat; repeat this less often", MaxText>>20)}
	}
	return b.text(source)
}

func (b *builder) build(source *yaml.Node, depth int) (*Node, error) {
	node := &Node{Line: source.Line}
	if b.nodes++; b.nodes > b.maxNodes {
		return nil, node.Errorf("more than %d values, counting those that aliases repeat; use fewer", b.maxNodes)
	}
	if depth > MaxDepth {
		return nil, node.Errorf(tooDeep, MaxDepth)
	}
	switch source.Kind {
	case yaml.AliasNode:
		return b.build(source.Alias, depth+1)
	case yaml.SequenceNode:
		node.Kind = List
		for _, item := range source.Content {
			child, err := b.build(item, depth+1)
			if err != nil {
				return nil, err
			}
			node.Children = append(node.Children, child)
		}
	case yaml.MappingNode:
		node.Kind = Map
		return node, b.fillMap(node, source.Content, depth)
	default:
		if source.ShortTag() != "!!null" {
			text, err := b.counted(source)
			node.Kind, node.Text = Scalar, text
			return node, err
		}
	}
	return node, nil
}

func (b *builder) fillMap(node *Node, pairs []*yaml.Node, depth int) error {
	var inherited []*Node
	lines := map[string]int{}
	for pair := range slices.Chunk(pairs, 2) {
		key := pair[0]
		if _, err := b.counted(key); err != nil {
			return err
		}
		child, err := b.build(pair[1], depth+1)
		if err != nil {
			return err
		}
		child.Key, child.Spelling, child.Line = strings.TrimPrefix(value.Word(key.Value), "--"), key.Value, key.Line
		switch first, repeated := lines[child.Key]; {
		case key.Kind != yaml.ScalarNode:
			return child.Errorf("a key must be a plain word")
		case key.ShortTag() == "!!merge":
			for _, parent := range child.Items() {
				if parent.Kind != Map {
					return child.Errorf("<< takes an alias of a map")
				}
				inherited = append(inherited, parent.Children...)
			}
		case repeated:
			return child.Errorf("the key %s is also on line %d; keep one", value.Quote(child.Key), first)
		default:
			lines[child.Key] = child.Line
			node.Children = append(node.Children, child)
		}
	}
	for _, child := range inherited {
		if _, overridden := lines[child.Key]; !overridden {
			lines[child.Key] = child.Line
			node.Children = append(node.Children, child)
		}
	}
	return nil
}

// Items returns the items of a list. People leave the brackets off a list of
// one, so any other value counts as that, and Null or nil as none.
func (n *Node) Items() []*Node {
	switch {
	case n == nil || n.Kind == Null:
		return nil
	case n.Kind == List:
		return n.Children
	}
	return []*Node{n}
}

// Get returns the value of a map's key, or nil.
func (n *Node) Get(key string) *Node {
	if n.Kind == Map {
		for _, child := range n.Children {
			if child.Key == key {
				return child
			}
		}
	}
	return nil
}

// CheckKeys refuses a node that is not a map of the known keys. what names the
// node in the message.
func (n *Node) CheckKeys(what string, known ...string) error {
	switch {
	case n.Kind == Scalar && strings.Contains(n.Text, ":"):
		return n.Errorf("%s must hold keys and values; put a space after the colon in %s", what, value.Quote(n.Text))
	case n.Kind != Map && n.Kind != Null:
		return n.Errorf("%s must hold keys and values, such as %s: …", what, known[0])
	}
	for _, child := range n.Children {
		switch {
		case slices.Contains(known, child.Key):
		case child.Kind == Null && strings.Contains(child.Key, ":"):
			return child.Errorf("put a space after the colon in %s", value.Quote(child.Key))
		case child.Kind == Null && strings.ContainsAny(child.Key, "0123456789"):
			return child.Errorf("%s stands alone; inside { }, a list needs brackets, as in [3, 4]", value.Quote(child.Key))
		default:
			message := fmt.Sprintf("unknown key %s in %s; %s", value.Quote(child.Key), what, value.Suggest(child.Key, known))
			return &Error{Line: child.Line, Message: message, Unknown: child.Key, UnknownIn: what}
		}
	}
	return nil
}

// Value returns the text of a node that must be a single value.
func (n *Node) Value() (string, error) {
	switch n.Kind {
	case Scalar:
		return n.Text, nil
	case Null:
		return "", n.Errorf("%s has no value", n.name())
	}
	return "", n.Errorf("%s takes a single value, not a list or keys", n.name())
}

func (n *Node) name() string {
	if n.Key == "" {
		return "this item"
	}
	return value.Printable(n.Key)
}

// Parse reads a single value with the given parser, and places any error.
func Parse[T any](n *Node, parse func(string) (T, error)) (T, error) {
	var result T
	text, err := n.Value()
	if err != nil {
		return result, err
	}
	if result, err = parse(text); err != nil {
		return result, n.Errorf("%s: %v", n.name(), err)
	}
	return result, nil
}

// Field sets a field from a key of a map, if that is there.
func Field[T any](n *Node, key string, field *T, parse func(string) (T, error)) (err error) {
	if child := n.Get(key); child != nil {
		*field, err = Parse(child, parse)
	}
	return err
}

// Plain returns the node as maps, slices and strings, fit to be written as JSON.
func (n *Node) Plain() any {
	switch n.Kind {
	case Scalar:
		return n.Text
	case List:
		items := make([]any, len(n.Children))
		for i, child := range n.Children {
			items[i] = child.Plain()
		}
		return items
	case Map:
		fields := make(map[string]any, len(n.Children))
		for _, child := range n.Children {
			fields[child.Key] = child.Plain()
		}
		return fields
	}
	return nil
}
