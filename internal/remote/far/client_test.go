package far

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/pfcd/pfcd/internal/testbed"
)

// FuzzAnswer reads a far end's greeting and its figures.
func FuzzAnswer(f *testing.F) {
	test := &testbed.Test{Flows: []testbed.Flow{{From: 0, To: 1}}, PauseFlows: make([]testbed.PauseFlow, 1)}
	test.Ports = []testbed.Port{{Interface: "a", Host: "other"}, {Interface: "b"}}
	greeting, _ := json.Marshal(ownHello())
	f.Add(greeting)
	f.Add([]byte(`{"Flows":[{"Sent":5}],"Ports":[{},{}],"PauseFlows":[{}],"Doubts":["\u001b"],"Timeline":{"Step":1000,"Flows":[],"Pauses":[{"Port":1}]}}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		m := &message{Op: opHello, Body: body}
		if other, err := readHello(m); err == nil && other.Shape != ownHello().Shape {
			t.Errorf("%+v was greeted", other)
		}
		result, err := (&clientRun{test: test}).decode(m)
		if err != nil {
			return
		}
		sum := blankResult(test)
		sum.Add(result)
		sum.Add(result)
		rewrite(sum, func(sentence string) string {
			if strings.ContainsRune(sentence, 0x1b) {
				t.Errorf("%q is not fit for a terminal", sentence)
			}
			return sentence
		})
	})
}
