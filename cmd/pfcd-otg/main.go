// Command pfcd-otg serves the Open Traffic Generator API on the ports of the pfcd service.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/pfcd/pfcd/internal/otg"
	"github.com/pfcd/pfcd/internal/otg/command"
)

func main() {
	signal.Ignore(syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	// A second signal ends the process at once. The service then releases the pauses.
	context.AfterFunc(ctx, stop)
	os.Exit(command.Run(ctx, os.Args[1:], os.Stdout, os.Stderr, otg.Serve))
}
