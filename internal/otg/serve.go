// Package otg is the Open Traffic Generator's state, kept on a test bed of the service: one config,
// its traffic, and what has become of that.
package otg

import (
	"context"
	"errors"
	"net"

	"go.uber.org/zap"

	"github.com/pfcd/pfcd/internal/host/rt"
	"github.com/pfcd/pfcd/internal/otg/command"
	"github.com/pfcd/pfcd/internal/otg/transport"
	"github.com/pfcd/pfcd/internal/remote"
	"github.com/pfcd/pfcd/internal/remote/far"
)

// Serve answers clients until ctx ends, and then stops their traffic.
func Serve(ctx context.Context, options *command.Options, log *zap.Logger) error {
	server, err := transport.Listen(options, log)
	if err != nil {
		return err
	}
	dial := func(ctx context.Context) (Bed, error) {
		bed, err := far.DialRestricted(ctx, rt.Clock{}, options.Control)
		if _, ofSocket := errors.AsType[*net.OpError](err); ofSocket {
			return nil, remote.Client{Socket: options.Control}.Explain(err)
		}
		if err != nil {
			return nil, err
		}
		return bed, nil
	}
	generator := NewGenerator(rt.Clock{}, dial, options.Locations, log)
	defer generator.Close()
	generator.logPorts(ctx)
	return server.Serve(ctx, generator)
}
