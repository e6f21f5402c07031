package far

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/remote"
)

// A request to Path on the service's socket, to upgrade to Upgrade, turns the connection
// into a stream for [Connect].
const (
	Path    = "/v1/testbed"
	Upgrade = "pfcd-testbed"
	// RestrictedPath leads to a test bed that has only the ports of the service's config, and forces none.
	RestrictedPath = Path + "/restricted"
)

// DialRestricted returns the test bed at a service's [RestrictedPath], for a program that acts for others.
func DialRestricted(ctx context.Context, clock host.Clock, socket string) (*Client, error) {
	stream, err := openPath(ctx, socket, RestrictedPath)
	if err != nil {
		return nil, err
	}
	return Connect(ctx, clock, stream)
}

// OpenService returns a stream to the test bed of the service at a control socket, for [Connect].
// Errors of the socket are wrapped.
func OpenService(ctx context.Context, socket string) (io.ReadWriteCloser, error) {
	return openPath(ctx, socket, Path)
}

func openPath(ctx context.Context, socket, path string) (io.ReadWriteCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://pfcd"+path, nil)
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Connection": {"Upgrade"}, "Upgrade": {Upgrade}}
	transport := http.Transport{
		ResponseHeaderTimeout: 10 * time.Second,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		},
	}
	defer transport.CloseIdleConnections()
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the service: %w", err)
	}
	if stream, ok := response.Body.(io.ReadWriteCloser); ok && response.StatusCode == http.StatusSwitchingProtocols {
		return stream, nil
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound {
		status, err := remote.Client{Socket: socket}.Status(ctx)
		if err != nil {
			return nil, err
		}
		return nil, &VersionError{status.Version}
	}
	refusal := &remote.Error{Status: response.StatusCode, Message: response.Status}
	_ = json.NewDecoder(io.LimitReader(response.Body, 64<<10)).Decode(refusal) // the status line will do
	return nil, refusal
}

// Relay joins a client's stream to a server's, until either ends or ctx does.
func Relay(ctx context.Context, client io.ReadWriter, server io.ReadWriteCloser) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	defer server.Close()
	pass := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from) // each end tells of its own troubles
		end()
	}
	go pass(server, client)
	go pass(client, server)
	<-ctx.Done()
}

// Refuse greets a client in the name of a version that has no test bed, so that the
// client can name that version and its own.
func Refuse(client io.Writer, refusal *VersionError) error {
	text, err := json.Marshal(compose(0, opHello, hello{Version: refusal.Far}, nil))
	_, writeErr := fmt.Fprintf(client, "%c%s\n", separator, text)
	return errors.Join(refusal, err, writeErr)
}
