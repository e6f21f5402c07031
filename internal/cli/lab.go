package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/pfcd/pfcd/internal/exit"
	"github.com/pfcd/pfcd/internal/host/lab"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/suite/reference"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

// inLab runs the same command line again in a private namespace, and there
// calls run.
func (a *app) inLab(ctx context.Context, run func(context.Context) error) error {
	var err error
	if lab.Inside() {
		if err = lab.Prepare(); err == nil {
			return run(ctx)
		}
	} else {
		defer exit.Postpone()() // the child keeps its own time, and would die with us
		var status int
		if status, err = lab.Reexec(ctx, a.args); status != statusDone {
			return &exitError{status: status}
		}
	}
	if errors.Is(err, lab.ErrForbidden) {
		program, _ := os.Executable() // Reexec has found it already
		return fmt.Errorf("%w\nRun it as root instead; it still touches none of the host's interfaces:\n  sudo %s %s\n"+
			"In a container, add: --cap-add SYS_ADMIN --cap-add NET_ADMIN", err, program, a.args[0])
	}
	return err
}

// cable makes a veth pair for each cable, inside the lab.
func cable(cables [][2]string, mtu int) error {
	for _, ends := range cables {
		if err := lab.Veth(ends[0], ends[1], mtu); err != nil {
			return err
		}
	}
	return nil
}

// withLabPorts adds the reference switch's ports to the flags, for a description that has none.
func withLabPorts(root *yamlfile.Node, given map[string]string) map[string]string {
	if root.Get("ports") == nil {
		given["ports"] = strings.Join(reference.Device(reference.Speed, false).Fabric(false).Interfaces(), ",")
	}
	return given
}

var readSeed = option.Number[uint64](0, math.MaxInt64)

func parseSeed(text string) (uint64, error) {
	seed, err := readSeed(cmp.Or(text, "1"))
	if err != nil {
		return 0, badInput("--seed: %w", err)
	}
	return seed, nil
}
