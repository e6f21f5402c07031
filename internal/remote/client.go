package remote

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"sync"
	"syscall"
	"time"
)

// answerLimit is for the calls that do not wait for a job.
const answerLimit = time.Minute

// Client talks to the service at a control socket.
type Client struct{ Socket string }

// Status describes the service.
func (c Client) Status(ctx context.Context) (*Status, error) {
	return call[Status](ctx, c, answerLimit, http.MethodGet, "status", nil)
}

// Reload makes the service read its file again.
func (c Client) Reload(ctx context.Context) (*Status, error) {
	return call[Status](ctx, c, answerLimit, http.MethodPost, "reload", nil)
}

// Start starts a job, described as in the configuration file. If ctx ends
// before the service has got to it, the job does not start.
func (c Client) Start(ctx context.Context, description any) (*Job, error) {
	return call[Job](ctx, c, answerLimit, http.MethodPost, "jobs?attended=true", description)
}

// Job returns a job with its report so far.
func (c Client) Job(ctx context.Context, name string) (*Job, error) {
	return call[Job](ctx, c, answerLimit, http.MethodGet, "jobs/"+url.PathEscape(name), nil)
}

// Stop ends a job and returns it with its report.
func (c Client) Stop(ctx context.Context, name string) (*Job, error) {
	return call[Job](ctx, c, answerLimit, http.MethodPost, "jobs/"+url.PathEscape(name)+"/stop", nil)
}

// Steer acts on one flow of a job. The action is "stop", "start" or "rate", and only the
// last has a rate.
func (c Client) Steer(ctx context.Context, name, flow, action, rate string) (*Job, error) {
	var document any
	if rate != "" {
		document = map[string]string{"rate": rate}
	}
	return call[Job](ctx, c, answerLimit, http.MethodPost, "jobs/"+url.PathEscape(name)+"/flows/"+url.PathEscape(flow)+"/"+action, document)
}

// StopAll ends every job at once, and describes the service after that.
func (c Client) StopAll(ctx context.Context) (*Status, error) {
	status, err := call[Status](ctx, c, answerLimit, http.MethodPost, "stop", nil)
	if refusal, ok := errors.AsType[*Error](err); !ok || refusal.Status != http.StatusNotFound {
		return status, err
	}
	// An older service takes a request for each job.
	list, err := call[Jobs](ctx, c, answerLimit, http.MethodGet, "jobs", nil)
	if err != nil {
		return nil, err
	}
	var stops sync.WaitGroup
	errs := make([]error, len(list.Jobs))
	for i, job := range list.Jobs {
		if job.EndedAt == nil {
			stops.Go(func() { _, errs[i] = c.Stop(ctx, job.Name) })
		}
	}
	stops.Wait()
	status, err = c.Status(ctx)
	return status, errors.Join(append(errs, err)...)
}

// Wait returns a job once it has ended, or after the timeout if that is not zero.
func (c Client) Wait(ctx context.Context, name string, timeout time.Duration) (*Job, error) {
	path := "jobs/" + url.PathEscape(name) + "/wait"
	if timeout > 0 {
		path += fmt.Sprintf("?timeout=%dns", timeout)
	}
	return call[Job](ctx, c, 0, http.MethodGet, path, nil)
}

func call[T any](ctx context.Context, c Client, limit time.Duration, method, path string, document any) (*T, error) {
	var body bytes.Buffer
	if raw, ok := document.(json.RawMessage); ok {
		body.Write(raw) // the encoder would take its line ends out
	} else if document != nil {
		if err := json.NewEncoder(&body).Encode(document); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, "http://pfcd/v1/"+path, &body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	client := http.Client{Timeout: limit, Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", c.Socket)
		},
	}}
	response, err := client.Do(request)
	if err != nil {
		return nil, c.Explain(cmp.Or(ctx.Err(), errors.Unwrap(err)))
	}
	defer response.Body.Close()

	decoder := json.NewDecoder(response.Body)
	if response.StatusCode >= http.StatusBadRequest {
		refusal := &Error{Status: response.StatusCode, Message: response.Status}
		_ = decoder.Decode(refusal) // the status line will do
		return nil, refusal
	}
	result := new(T)
	if err := decoder.Decode(result); err != nil {
		return nil, fmt.Errorf("the answer from %s is not pfcd's: %w", c.Socket, err)
	}
	return result, nil
}

// Explain turns an error of the socket into advice.
func (c Client) Explain(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Errorf("no service listens on %s; start it with: sudo systemctl start pfcd, or name its socket with --control", c.Socket)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("you may not use %s; use sudo, or join the socket's group with: sudo usermod -aG pfcd $USER", c.Socket)
	case errors.Is(err, context.Canceled):
		return errors.New("interrupted; the service carries on; see its jobs with: pfcd ctl status")
	}
	return fmt.Errorf("no answer from the service on %s: %w", c.Socket, err)
}
