// Package command is the command line of pfcd-otg. It imports neither gRPC nor the API's
// messages, so that making the manual does not compile them.
package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/pfcd/pfcd/internal/service/config"
	"github.com/pfcd/pfcd/internal/text/logs"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/internal/version"
)

const (
	statusFailed   = 1
	statusBadInput = 2
)

// Serve runs the server until ctx ends.
type Serve func(context.Context, *Options, *zap.Logger) error

// failure is an error that came after the flags were accepted.
type failure struct{ error }

// Run runs pfcd-otg with the given arguments, and returns its exit status.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer, serve Serve) int {
	root := New(serve)
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	_, _ = fmt.Fprintf(stderr, "pfcd-otg: %s\n", value.Printable(err.Error()))
	if _, ok := errors.AsType[failure](err); ok {
		return statusFailed
	}
	_, _ = fmt.Fprintln(stderr, "See: pfcd-otg --help")
	return statusBadInput
}

// New returns the command. To make a manual from it, serve may be nil.
func New(serve Serve) *cobra.Command {
	var typed flags
	root := &cobra.Command{
		Use:   "pfcd-otg",
		Short: "Serve the Open Traffic Generator API on the pfcd service's ports",
		Long: `pfcd-otg lets snappi, gosnappi and otgen drive pfcd, over gRPC and HTTPS. It needs no
privileges: the pfcd service sends and receives the frames, and only on the ports that its
config lists. A port's location is its interface name. When pfcd-otg ends, its traffic stops
and its pauses are released.

The API has no passwords. Every user of this machine can reach a loopback address. Any other
address needs --client-ca or --open-to-all.

Exit status: 0 stopped by a signal, 1 could not run, 2 bad flags.`,
		Example: `  pfcd-otg                                 # gRPC on 40051 and HTTPS on 8443, on loopback
  pfcd-otg --location '10.0.0.1;1;2=eth1'  # take a chassis port's name for eth1
  pfcd-otg --https off --grpc :40051 --cert otg.pem --key otg.key --client-ca lab.pem`,
		Version: version.String(), Args: cobra.NoArgs, SilenceErrors: true, SilenceUsage: true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
		RunE: func(c *cobra.Command, _ []string) error {
			log, err := logs.New(c.ErrOrStderr(), typed.logLevel, typed.logFormat)
			if err != nil {
				return err
			}
			options, err := typed.parse()
			if err != nil {
				return err
			}
			if options.Exposed {
				log.Warn("anyone who can reach this address can send traffic and pause frames on the service's ports")
			}
			if err := serve(c.Context(), options, log); err != nil {
				return failure{err}
			}
			return nil
		},
	}
	root.SetVersionTemplate("pfcd-otg {{.Version}}\n")
	set := root.Flags()
	set.SortFlags = false
	set.StringVar(&typed.control, "control", cmp.Or(os.Getenv("PFCD_CONTROL"), config.DefaultControl), "the `PATH` of the service's control socket")
	set.StringVar(&typed.grpc, "grpc", "127.0.0.1:40051", "serve gRPC on this `ADDRESS`, or off")
	set.StringVar(&typed.https, "https", "127.0.0.1:8443", "serve HTTPS on this `ADDRESS`, or off")
	set.StringArrayVar(&typed.locations, "location", nil, "take a location for a port, as `NAME=INTERFACE`; may be repeated")
	set.StringVar(&typed.cert, "cert", "", "the server's certificate, as a PEM `FILE` (default: a new self-signed one)")
	set.StringVar(&typed.key, "key", "", "the key of --cert, as a PEM `FILE`")
	set.StringVar(&typed.clientCA, "client-ca", "", "admit only clients whose certificate a CA in this PEM `FILE` has signed")
	set.BoolVar(&typed.grpcTLS, "grpc-tls", false, "use TLS for gRPC too; --client-ca implies it")
	set.BoolVar(&typed.openToAll, "open-to-all", false, "allow an address other than loopback without client certificates")
	set.StringVar(&typed.logLevel, "log-level", "info", "log from this `LEVEL` up: debug, info, warn or error")
	set.StringVar(&typed.logFormat, "log-format", "text", "the log's `FORMAT` on standard error: text or json")
	return root
}
