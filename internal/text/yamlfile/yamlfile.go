// Package yamlfile owns the reading of YAML and JSON documents that people
// write. It returns a plain tree with line numbers, within fixed limits, and
// leaves the meaning of values to the caller, so YAML's own guesses at types
// play no part.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pfcd/pfcd/internal/text/value"
)

// Limits of a document. Nodes and their text are counted with aliases expanded.
const (
	MaxBytes = 1 << 20
	MaxDepth = 32
	MaxNodes = 200_000
	MaxText  = 16 << 20
)

// Kind is the shape of a [Node].
type Kind uint8

// The kinds of node.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// Node is one value of a document.
type Node struct {
	Kind Kind
	Line int
	// Key is the node's key in its parent map, in lower case and with hyphens.
	// Spelling is the same as it was written, for a key that is a name.
	Key, Spelling string
	// Text is the value of a scalar.
	Text string
	// Children are the items of a list, or the values of a map, in order.
	Children []*Node
}

// Error is a fault at a place in a document. Line is 0 if it has no one place.
type Error struct {
	File    string
	Line    int
	Message string
	// Unknown is a key that [Node.CheckKeys] has refused, and UnknownIn what it was told the map is.
	Unknown, UnknownIn string
}

func (e *Error) Error() string {
	switch {
	case e.File == "" && e.Line == 0:
		return e.Message
	case e.File == "":
		return fmt.Sprintf("line %d: %s", e.Line, e.Message)
	case e.Line == 0:
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// Errorf returns an error at the node's line.
func (n *Node) Errorf(format string, args ...any) error {
	return &Error{Line: n.Line, Message: fmt.Sprintf(format, args...)}
}

// InFile names the file in an [Error] that does not name one yet.
func InFile(name string, err error) error {
	if e, ok := errors.AsType[*Error](err); ok && e.File == "" {
		e.File = name
	}
	return err
}

// anyFile stands in a message for a file whose name is not known.
const anyFile = "FILE"

// Load reads the document in a file.
func Load(path string) (*Node, error) { return LoadLarge(path, 1) }

// LoadLarge is [Load] for a kind of document that may have so many times the bytes and values.
func LoadLarge(path string, times int) (*Node, error) {
	return LoadEither(path, times, func(*Node) bool { return true })
}

// LoadEither is [Load], but gives the limits of [LoadLarge] to a document that isLarge accepts. It also gives
// them to one whose kind a fault hides, so that the error is the fault and not a limit that may not apply.
func LoadEither(path string, times int, isLarge func(*Node) bool) (*Node, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, InFile(path, unreadable(err))
	}
	defer file.Close()
	// A pipe can be read only once.
	var seen bytes.Buffer
	root, err := read(io.TeeReader(file, &seen), shellName(path), times)
	if err == nil && times > 1 && !isLarge(root) {
		root, err = read(&seen, shellName(path), 1)
	}
	return root, InFile(path, err)
}

// shellName is what a command in a message calls the file.
func shellName(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || strings.HasPrefix(path, "/dev/") {
		return anyFile
	}
	return path
}

// Read reads one document. An empty one is a Null node.
func Read(r io.Reader) (*Node, error) { return read(r, anyFile, 1) }

func read(r io.Reader, name string, times int) (*Node, error) {
	file, err := io.ReadAll(io.LimitReader(r, int64(times)*MaxBytes+1))
	if err != nil {
		return nil, unreadable(err)
	}
	if len(file) > times*MaxBytes {
		return nil, &Error{Message: fmt.Sprintf("larger than the limit of %d MiB; shorten it, or check that it is the right file", times)}
	}
	text, err := value.Text(file)
	if err != nil {
		return nil, unreadable(err)
	}
	// The library takes 150 bytes for a value before any can be counted. In a file of
	// one mebibyte that is bearable, and the exact count can name a line.
	if times > 1 && countSeparators(text) > times*MaxNodes {
		return nil, &Error{Message: fmt.Sprintf("more than %d values or lines; shorten it, or check that it is the right file", times*MaxNodes)}
	}
	text = normalize(text)
	from := &origin{name, bytes.Split(file, []byte("\n"))}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	root := &Node{Line: 1}
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root, nil
		} else if err != nil {
			return nil, from.syntaxError(err, text)
		}
		node, err := (&builder{origin: from, maxNodes: times * MaxNodes}).build(document.Content[0], 1)
		switch {
		case err != nil:
			return nil, err
		case node.Kind == Null:
		case root.Kind != Null:
			return nil, node.Errorf("a second document begins here; remove the --- line above it")
		default:
			root = node
		}
	}
}

// countSeparators estimates the values of a document without parsing it.
func countSeparators(text []byte) (count int) {
	for _, separator := range []string{",", "\n", "- "} {
		count += bytes.Count(text, []byte(separator))
	}
	return count
}

func unreadable(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return &Error{Message: "cannot be read: " + err.Error()}
}

// normalize undoes what editors and web pages do to text.
func normalize(text []byte) []byte {
	text = bytes.TrimRight(text, "\x1a\x00")
	text = bytes.ReplaceAll(text, []byte("\u00a0"), []byte(" "))
	return blankWithTabs.ReplaceAll(text, []byte("$1"))
}

var (
	blankWithTabs = regexp.MustCompile(`(?m)^ *\t[ \t]*(#|\r?$)`)
	strayInIndent = regexp.MustCompile(`(?m)^[ -]*` + stray)
	linePrefix    = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
)

var commonMistakes = []struct {
	pattern *regexp.Regexp
	message string
}{
	{regexp.MustCompile("(?m)^```"), "this line is a Markdown fence, and not part of the file; remove it"},
	{regexp.MustCompile(`(?m)^ *\t`), "this line is indented with a tab, which YAML forbids; use spaces"},
}

func (o *origin) syntaxError(err error, text []byte) error {
	if at := strayInIndent.FindIndex(text); at != nil {
		return o.notUTF8(lineAt(text, at[0]), "this line")
	}
	isJSON := bytes.HasPrefix(bytes.TrimSpace(text), []byte("{")) // where tabs are fine
	for _, mistake := range commonMistakes {
		if at := mistake.pattern.FindIndex(text); at != nil && !isJSON {
			return &Error{Line: lineAt(text, at[0]), Message: mistake.message}
		}
	}
	e := &Error{Line: 1, Message: err.Error()}
	if match := linePrefix.FindStringSubmatch(e.Message); match != nil {
		e.Message = strings.TrimPrefix(e.Message, match[0])
		if line, err := strconv.Atoi(match[1]); err == nil {
			e.Line = line
		}
	}
	if strings.HasPrefix(e.Message, "exceeded max depth") {
		e.Message = fmt.Sprintf(tooDeep, MaxDepth)
		return e
	}
	e.Message = "not valid YAML: " + value.Printable(e.Message) + "; check the indentation, quotes and brackets from here on"
	return e
}

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }
