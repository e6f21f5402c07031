package httpapi

import (
	"bytes"
	"context"
	"fmt"
	"net/http"

	"github.com/pfcd/pfcd/internal/remote"
	"github.com/pfcd/pfcd/internal/remote/far"
	"github.com/pfcd/pfcd/internal/service"
	"github.com/pfcd/pfcd/internal/service/work"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

// handler returns the status and document of a success.
type handler func(s *server, r *http.Request, body []byte) (int, any, error)

// routes holds the handlers by path and method.
var routes = map[string]map[string]handler{
	"/v1/status":           {http.MethodGet: getStatus},
	"/v1/events":           {http.MethodGet: getEvents},
	"/v1/reload":           {http.MethodPost: mayWait(postReload)},
	"/v1/stop":             {http.MethodPost: postStop},
	far.RestrictedPath:     {http.MethodPost: postTestbed},
	far.Path:               {http.MethodPost: postTestbed},
	"/v1/jobs":             {http.MethodGet: getJobs, http.MethodPost: mayWait(postJob)},
	"/v1/jobs/{name}":      {http.MethodGet: onJob(func(*service.Job, *http.Request) error { return nil })},
	"/v1/jobs/{name}/stop": {http.MethodPost: onJob(stopJob)},
	"/v1/jobs/{name}/wait": {http.MethodGet: mayWait(onJob(waitForJob))},

	"/v1/jobs/{name}/flows/{flow}/stop":  {http.MethodPost: mayWait(onFlow(work.Change{Stop: true}))},
	"/v1/jobs/{name}/flows/{flow}/start": {http.MethodPost: mayWait(onFlow(work.Change{Start: true}))},
	"/v1/jobs/{name}/flows/{flow}/rate":  {http.MethodPost: mayWait(postRate)},
}

func getStatus(s *server, _ *http.Request, _ []byte) (int, any, error) {
	return http.StatusOK, s.Status(), nil
}

func postReload(s *server, _ *http.Request, _ []byte) (int, any, error) {
	if err := s.Reload(); err != nil {
		return 0, nil, fmt.Errorf("%w\nThe old config stays in force", err)
	}
	return http.StatusOK, s.Status(), nil
}

func postStop(s *server, _ *http.Request, _ []byte) (int, any, error) {
	s.StopAll()
	return http.StatusOK, s.Status(), nil
}

func getJobs(s *server, _ *http.Request, _ []byte) (int, any, error) {
	return http.StatusOK, remote.Jobs{Jobs: s.List()}, nil
}

func postJob(s *server, r *http.Request, body []byte) (int, any, error) {
	description, err := yamlfile.Read(bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	client := context.Background()
	if r.URL.Query().Get("attended") == "true" {
		client = r.Context()
	}
	j, err := s.Start(client, description)
	if err != nil {
		return 0, nil, err
	}
	return http.StatusCreated, j.Describe(false), nil
}

// onJob makes a handler that acts on the named job, and answers with it.
func onJob(act func(*service.Job, *http.Request) error) handler {
	return func(s *server, r *http.Request, _ []byte) (int, any, error) {
		j, err := s.Find(r.PathValue("name"))
		if err == nil {
			err = act(j, r)
		}
		if err != nil {
			return 0, nil, err
		}
		return http.StatusOK, j.Describe(true), nil
	}
}

// onFlow makes a handler that steers the named flow.
func onFlow(change work.Change) handler {
	return onJob(func(j *service.Job, r *http.Request) error { return j.Steer(r.Context(), r.PathValue("flow"), change) })
}

func postRate(s *server, r *http.Request, body []byte) (int, any, error) {
	root, err := yamlfile.Read(bytes.NewReader(body))
	if err != nil {
		return 0, nil, err
	}
	if err := root.CheckKeys("the request", "rate"); err != nil {
		return 0, nil, err
	}
	if root.Get("rate") == nil {
		return 0, nil, refusal(http.StatusBadRequest, `give the new rate, as in {"rate": "200M"}`)
	}
	change, err := yamlfile.Parse(root.Get("rate"), work.ParseRate)
	if err != nil {
		return 0, nil, err
	}
	return onFlow(change)(s, r, nil)
}

func stopJob(j *service.Job, r *http.Request) error {
	j.Stop()
	return waitForJob(j, r)
}

func waitForJob(j *service.Job, r *http.Request) error {
	ctx := r.Context()
	if text := r.URL.Query().Get("timeout"); text != "" {
		limit, err := value.Time(text)
		if err != nil {
			return refusal(http.StatusBadRequest, "timeout: %v", err)
		}
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit.Std())
		defer cancel()
	}
	j.Wait(ctx)
	return nil
}
