package verify

import (
	"context"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/text/value"
)

const commandTimeout = 30 * time.Second

// lastNumber allows for a switch that groups the digits.
var lastNumber = regexp.MustCompile(`(\d+(?:,\d{3})*)\D*$`)

// Counter returns the device's own count of the PFC frames that it has received
// from the last port for a priority.
func (t *Try) Counter(p frame.Priority) uint64 {
	if t.Lab {
		return t.rig.reference.PauseFrames(p)
	}
	ctx, cancel := context.WithTimeout(t.ctx, commandTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, "/bin/sh", "-c", t.CounterCommand)
	command.Env = append(os.Environ(), "PORT="+t.Ports[t.Target()].DevicePort, "PRIORITY="+p.String())
	command.WaitDelay = time.Second
	output, err := command.Output()
	t.must(t.ctx.Err())
	t.Require(err == nil, "the pfc-counter command failed: %v", err)
	match := lastNumber.FindSubmatch(output)
	t.Require(match != nil, "the pfc-counter command printed no number, but %s", value.Quote(string(output)))
	count, err := strconv.ParseUint(strings.ReplaceAll(string(match[1]), ",", ""), 10, 64)
	t.Require(err == nil, "the pfc-counter command printed %s, which is no count", value.Quote(string(match[1])))
	return count
}
