// Package httpapi serves the control API on a Unix socket. docs/openapi.yaml describes it.
package httpapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/pfcd/pfcd/internal/remote"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/service"
	"github.com/pfcd/pfcd/internal/service/connlimit"
	"github.com/pfcd/pfcd/internal/service/work"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

const (
	// maxWaiting bounds the requests that may take long. The other connections
	// give way to new ones, so a request to stop always gets in.
	maxWaiting    = 1024
	maxClients    = maxWaiting + 256
	clientTimeout = 10 * time.Second
	// farewellLimit lets the clients that wait for a job get its report.
	farewellLimit = 300 * time.Millisecond
)

// Service is a [service.Manager] with the process around it.
type Service interface {
	Status() *remote.Status
	Events(after uint64) *remote.Events
	AwaitEvents(ctx context.Context, after uint64)
	Reload() error
	Start(client context.Context, description *yamlfile.Node) (*service.Job, error)
	List() []remote.Job
	Find(name string) (*service.Job, error)
	StopAll()
	Testbed(user context.Context, options service.TestbedOptions) testbed.Testbed
}

type server struct {
	Service
	// waiting counts the requests under mayWait.
	waiting  atomic.Int32
	testbeds atomic.Int32
	log      *zap.Logger
}

func refusal(status int, format string, args ...any) error {
	return &remote.Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

// Serve answers in the background until the returned function is called.
func Serve(listener net.Listener, served Service, log *zap.Logger) (stop func()) {
	s, mux := &server{Service: served, log: log}, http.NewServeMux()
	for path, methods := range routes {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) { s.dispatch(w, r, methods) })
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, refusal(http.StatusNotFound, "no such path; there are %s", strings.Join(slices.Sorted(maps.Keys(routes)), ", ")))
	})
	web := &http.Server{
		Handler: mux, ReadHeaderTimeout: clientTimeout, IdleTimeout: time.Minute,
		MaxHeaderBytes: 16 << 10, ErrorLog: zap.NewStdLog(log),
	}
	connlimit.Apply(web, maxClients)
	go func() { _ = web.Serve(listener) }() // it returns only once closed
	return func() {
		ctx, cancel := context.WithTimeout(context.Background(), farewellLimit)
		defer cancel()
		if web.Shutdown(ctx) != nil {
			_ = web.Close()
		}
	}
}

// dispatch reads the whole request first, and writes the answer last, so that
// a slow client is never waited for under a lock.
func (s *server) dispatch(w http.ResponseWriter, r *http.Request, methods map[string]handler) {
	handle := methods[r.Method]
	if handle == nil {
		allowed := strings.Join(slices.Sorted(maps.Keys(methods)), ", ")
		w.Header().Set("Allow", allowed)
		refuse(w, refusal(http.StatusMethodNotAllowed, "this path takes %s", allowed))
		return
	}
	controller := http.NewResponseController(w)
	_ = controller.SetReadDeadline(time.Now().Add(clientTimeout))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, yamlfile.MaxBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		refuse(w, refusal(http.StatusRequestEntityTooLarge, "the request is larger than the limit of 1 MiB; shorten it, or name its file in the service's config"))
		return
	} else if err != nil {
		refuse(w, refusal(http.StatusBadRequest, "the request did not arrive whole within %s", clientTimeout))
		return
	}
	_ = controller.SetReadDeadline(time.Time{})
	release := connlimit.Keep(r)
	status, document, err := handle(s, r, body)
	release()
	if take, ok := document.(takeover); ok {
		take(w)
	} else if err != nil {
		refuse(w, err)
	} else {
		answer(w, status, document)
	}
}

// mayWait marks a handler that waits for a job, or for its turn to change the service.
func mayWait(handle handler) handler {
	return func(s *server, r *http.Request, body []byte) (int, any, error) {
		defer s.waiting.Add(-1)
		if s.waiting.Add(1) > maxWaiting {
			return 0, nil, refusal(http.StatusTooManyRequests, "%d clients wait already, which is the limit; try again later", maxWaiting)
		}
		return handle(s, r, body)
	}
}

func answer(w http.ResponseWriter, status int, document any) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(clientTimeout))
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = report.WriteJSON(w, document) // the client has gone
}

func refuse(w http.ResponseWriter, err error) {
	status := statusOf(err)
	answer(w, status, remote.Error{Status: status, Message: err.Error()})
}

func statusOf(err error) int {
	if refused, ok := errors.AsType[*remote.Error](err); ok {
		return refused.Status
	}
	switch {
	case errors.As(err, new(service.NotFoundError)), errors.As(err, new(work.NoFlowError)):
		return http.StatusNotFound
	case errors.As(err, new(service.ConflictError)):
		return http.StatusConflict
	case errors.As(err, new(*yamlfile.Error)):
		return http.StatusBadRequest
	case errors.Is(err, service.ErrEnding):
		return http.StatusServiceUnavailable
	}
	return http.StatusUnprocessableEntity
}
