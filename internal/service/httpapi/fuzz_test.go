package httpapi

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/host/sim"
	"github.com/pfcd/pfcd/internal/service"
)

// fileless is a service that has no file to reload.
type fileless struct{ *service.Manager }

func (fileless) Reload() error { return nil }

// The host has no ports, so each job is read to the end and then refused.
func FuzzAPI(f *testing.F) {
	f.Add(`{"name": "a", "send": {"interface": "eth1", "priority": [3], "hold": true, "duration": "1s"}}`)
	f.Add(`{"switch": {"interface": ["eth1", "b"], "ets": {"0": 60, "3+4": 40}, "dcbx": true, "app": "fcoe=3", "drain": "3=1M"}}`)
	f.Add(`{"respond": {"interface": "eth1", "flow": [{"rate": "1%", "burst": "4kB"}], "tap": "t", "port-map": "1-9=3"}}`)
	f.Add(`{"send": {"interface": "eth1", "duration": "1s", "plan": [{"priority": 3, "count": 2}]}}`)
	f.Fuzz(func(t *testing.T, body string) {
		world, answer := sim.NewWorld(1), httptest.NewRecorder()
		world.Run(func() {
			e := engine.New(engine.Config{Host: world.NewHost(sim.Server("server")), Log: zap.NewNop(), Persistent: true})
			defer e.Close()
			m := service.New(t.Context(), e)
			defer m.Close()
			s := &server{Service: fileless{m}}
			s.dispatch(answer, httptest.NewRequest(http.MethodPost, "/v1/jobs", strings.NewReader(body)), routes["/v1/jobs"])
		})
		var refused struct{ Error string }
		if err := json.Unmarshal(answer.Body.Bytes(), &refused); err != nil || answer.Code < 400 || refused.Error == "" {
			t.Errorf("%d: %s", answer.Code, answer.Body)
		}
	})
}

func FuzzEventQuery(f *testing.F) {
	f.Add("after=12&since=10m&wait=1.5s")
	f.Add("since=2030-01-31T09:00:00%2B01:00")
	f.Fuzz(func(t *testing.T, query string) {
		if q, err := readEventQuery(&http.Request{URL: &url.URL{RawQuery: query}}); err == nil && q.Wait < 0 {
			t.Errorf("%+v", q)
		}
	})
}
