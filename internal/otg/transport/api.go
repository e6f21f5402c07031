// Package transport carries the Open Traffic Generator's calls over gRPC and HTTPS.
package transport

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/open-traffic-generator/snappi/gosnappi/otg"
)

// MaxBody bounds a request, whether it comes whole or in chunks.
const MaxBody = 8 << 20

// API is the calls, apart from how they travel. No message is nil.
type API interface {
	SetConfig(context.Context, *otg.Config) (*otg.Warning, error)
	UpdateConfig(context.Context, *otg.ConfigUpdate) (*otg.Warning, error)
	SetControlState(context.Context, *otg.ControlState) (*otg.Warning, error)
	GetMetrics(context.Context, *otg.MetricsRequest) (*otg.MetricsResponse, error)
	GetStates(context.Context, *otg.StatesRequest) (*otg.StatesResponse, error)
	GetCapture(context.Context, *otg.CaptureRequest) ([]byte, error)
	GetConfig() *otg.Config
	GetVersion() *otg.Version
}

// Refusal is an error in a request, which the client can mend. Any other error is the server's.
type Refusal struct {
	// Status is that of HTTP.
	Status int
	// Cause may join several errors, which the client then gets as a list.
	Cause error
}

func (r *Refusal) Error() string { return r.Cause.Error() }
func (r *Refusal) Unwrap() error { return r.Cause }

// Refusef returns a [Refusal] with the status 400.
func Refusef(format string, args ...any) error {
	return &Refusal{http.StatusBadRequest, fmt.Errorf(format, args...)}
}

var (
	errTooLarge = &Refusal{http.StatusRequestEntityTooLarge, fmt.Errorf(
		"the request is larger than %d MiB, which is the limit; use fewer flows, or increments in place of long lists", MaxBody>>20)}
	errAppend = Refusef("append_config is not supported; send the whole config with set_config")
	errDelete = Refusef("delete_config is not supported; send the whole config with set_config")
	errAction = Refusef("set_control_action is not supported: pfcd neither pings, nor runs protocols, nor reboots ports")
)

// errorForm returns an error as the clients parse it.
func errorForm(err error) *otg.Error {
	form := &otg.Error{Code: new(int32(http.StatusInternalServerError)), Kind: otg.Error_Kind_internal.Enum()}
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		form.Code, form.Kind = new(int32(refusal.Status)), otg.Error_Kind_validation.Enum()
	}
	form.Errors = sentences(err)
	return form
}
