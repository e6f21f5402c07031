package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
)

// endpoint returns a message, or a file's bytes.
type endpoint func(*http.Request) (any, error)

// routes has the endpoints by path and method.
type routes map[string]map[string]endpoint

// Handler serves the API's HTTP form.
func Handler(api API) http.Handler {
	return routes{
		"/config": {
			http.MethodGet:   func(*http.Request) (any, error) { return api.GetConfig(), nil },
			http.MethodPost:  withBody(api.SetConfig),
			http.MethodPatch: withBody(api.UpdateConfig),
		},
		"/config/append":        {http.MethodPatch: refusing(errAppend)},
		"/config/delete":        {http.MethodPatch: refusing(errDelete)},
		"/control/state":        {http.MethodPost: withBody(api.SetControlState)},
		"/control/action":       {http.MethodPost: refusing(errAction)},
		"/monitor/metrics":      {http.MethodPost: withBody(api.GetMetrics)},
		"/monitor/states":       {http.MethodPost: withBody(api.GetStates)},
		"/monitor/capture":      {http.MethodPost: withBody(api.GetCapture)},
		"/capabilities/version": {http.MethodGet: func(*http.Request) (any, error) { return api.GetVersion(), nil }},
	}
}

func refusing(err error) endpoint { return func(*http.Request) (any, error) { return nil, err } }

// message is a pointer to a generated message.
type message[T any] interface {
	*T
	proto.Message
}

func withBody[T any, Request message[T], Reply any](call func(context.Context, Request) (Reply, error)) endpoint {
	return func(r *http.Request) (any, error) {
		// A web page can post a form or plain text anywhere, but JSON only where it is invited.
		if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
			return nil, &Refusal{http.StatusUnsupportedMediaType, errors.New(`the body must be JSON; send "Content-Type: application/json"`)}
		}
		if r.ContentLength > MaxBody {
			return nil, errTooLarge
		}
		body, err := io.ReadAll(io.LimitReader(r.Body, MaxBody+1))
		switch {
		case err != nil:
			return nil, Refusef("the body did not arrive whole: %w", err)
		case len(body) > MaxBody:
			return nil, errTooLarge
		}
		request := Request(new(T))
		if err := decode(body, request); err != nil {
			return nil, err
		}
		return call(r.Context(), request)
	}
}

func (all routes) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	reply, err := all.answer(w.Header(), r)
	body, isFile := reply.([]byte)
	if err == nil && !isFile {
		body, err = encode(reply.(proto.Message))
	}
	status, kind := http.StatusOK, "application/json"
	if err != nil {
		form := errorForm(err)
		status = int(form.GetCode())
		body, _ = encode(form) // its text is valid
	} else if isFile {
		kind = "application/octet-stream"
	}
	w.Header().Set("Content-Type", kind)
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has gone needs no answer
}

func (all routes) answer(header http.Header, r *http.Request) (any, error) {
	methods := all[r.URL.Path]
	switch {
	case r.Header.Get("Origin") != "":
		// A page whose name was pointed at this address counts as invited.
		return nil, &Refusal{http.StatusForbidden, errors.New("requests from web pages are refused; use snappi, gosnappi, otgen or curl")}
	case methods == nil:
		return nil, &Refusal{http.StatusNotFound, fmt.Errorf("there is no such path; the paths are %s", listKeys(all))}
	case methods[r.Method] == nil:
		header.Set("Allow", listKeys(methods))
		return nil, &Refusal{http.StatusMethodNotAllowed, fmt.Errorf("%s takes only %s", r.URL.Path, listKeys(methods))}
	}
	return methods[r.Method](r)
}

func listKeys[V any](m map[string]V) string { return strings.Join(slices.Sorted(maps.Keys(m)), ", ") }
