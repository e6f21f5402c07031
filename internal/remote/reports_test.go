package remote_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/pfcd/pfcd/internal/remote"
)

// FuzzAnswer reads what a service of any version may answer, and prints it as ctl does.
func FuzzAnswer(f *testing.F) {
	f.Add(`{"name": "a", "command": "send", "state": "done", "report": {"interfaces": [{"name": "eth1"}], "links": [{"priorities": [{"priority": 3}]}]}}`)
	f.Add(`{"name": "a", "command": "test", "report": {"flows": [{"name": "f"}], "ports": [{"name": "p"}], "check": {}}}`)
	f.Add(`{"name": "a", "command": "verify", "report": {"cases": [{"name": "pfc-stop", "result": "fail"}]}}`)
	f.Add(`{"ports": [{"name": "eth1", "links": [{}]}], "jobs": [{"name": "a"}], "events": [{"kind": "storm", "priority": "link"}]}`)
	f.Fuzz(func(t *testing.T, answer string) {
		var (
			job    remote.Job
			status remote.Status
			events remote.Events
		)
		check := func(document any, write func(*strings.Builder) error) {
			if json.Unmarshal([]byte(answer), document) != nil {
				return
			}
			var text strings.Builder
			if err := write(&text); err != nil || text.Len() == 0 {
				t.Errorf("a %T is printed as %q (%v)", document, &text, err)
			}
		}
		check(&job, func(w *strings.Builder) error { return job.WriteText(w, true) })
		check(&status, func(w *strings.Builder) error { return status.WriteText(w) })
		check(&events, func(w *strings.Builder) error { return events.WriteText(w, events.StartedAt) })
	})
}
