package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/pfcd/pfcd/internal/service/config"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

// jobDocument returns the request that starts a job. Options that are JSON already keep their lines.
func jobDocument(name, command string, options any) (_ json.RawMessage, err error) {
	keys, ready := options.(json.RawMessage)
	if !ready {
		if keys, err = json.Marshal(options); err != nil {
			return nil, err
		}
	}
	document := fmt.Appendf(nil, "{%s:%s", jsonText(command), keys)
	if name != "" {
		if name, err = config.ParseName(name); err != nil {
			return nil, badInput("--name: %w", err)
		}
		document = fmt.Appendf(document, `,"name":%s`, jsonText(name))
	}
	return append(document, '}'), nil
}

// jsonText encodes a string or nil, which cannot fail.
func jsonText(scalar any) []byte {
	text, _ := json.Marshal(scalar)
	return text
}

// inOrder returns a document as JSON. Its maps keep their order, which numbers a test's ports, and
// a test's expectations keep their lines, which its report cites.
func inOrder(root *yamlfile.Node) json.RawMessage {
	w := documentWriter{cited: root.Get("expect"), line: 1}
	w.write(root, false)
	return w.text.Bytes()
}

type documentWriter struct {
	text bytes.Buffer
	// cited is the part that keeps its lines. Others may come from further files, whose lines would get ahead of it.
	cited *yamlfile.Node
	line  int
}

func (w *documentWriter) write(node *yamlfile.Node, keepLines bool) {
	brackets, ok := map[yamlfile.Kind]string{yamlfile.Map: "{}", yamlfile.List: "[]"}[node.Kind]
	if !ok {
		w.text.Write(jsonText(node.Plain()))
		return
	}
	w.text.WriteByte(brackets[0])
	for i, child := range node.Children {
		if i > 0 {
			w.text.WriteByte(',')
		}
		for ; keepLines && w.line < child.Line; w.line++ {
			w.text.WriteByte('\n')
		}
		if node.Kind == yamlfile.Map {
			w.text.Write(append(jsonText(cmp.Or(child.Spelling, child.Key)), ':'))
		}
		w.write(child, keepLines || child == w.cited)
	}
	w.text.WriteByte(brackets[1])
}
