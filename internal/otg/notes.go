package otg

import (
	"fmt"
	"slices"

	"github.com/open-traffic-generator/snappi/gosnappi/otg"
	"go.uber.org/zap"

	"github.com/pfcd/pfcd/internal/text/value"
)

// maxPending bounds the warnings that wait for a client.
const maxPending = 2048

// notes logs warnings, and keeps them for the next reply that can carry some. Metrics cannot.
type notes struct {
	log     *zap.Logger
	pending []string
	dropped int
}

func (n *notes) warn(lines ...string) {
	for _, line := range lines {
		line = value.Printable(line)
		if slices.Contains(n.pending, line) {
			continue
		}
		n.log.Warn(line)
		if len(n.pending) < maxPending {
			n.pending = append(n.pending, line)
		} else {
			n.dropped++
		}
	}
}

func (n *notes) warnf(format string, args ...any) { n.warn(fmt.Sprintf(format, args...)) }

// take never returns nil, which the Python client would pass on as None.
func (n *notes) take() *otg.Warning {
	warning := &otg.Warning{Warnings: n.pending}
	if n.dropped > 0 {
		warning.Warnings = append(warning.Warnings, fmt.Sprintf("the log of pfcd-otg has %d more warnings", n.dropped))
	}
	n.pending, n.dropped = nil, 0
	return warning
}

func (n *notes) logFailure(call string, err *error) {
	if *err != nil {
		n.log.Info("refused a call", zap.String("call", call), zap.Error(*err))
	}
}

// retract takes back a warning that no client has got yet.
func (n *notes) retract(line string) {
	n.pending = slices.DeleteFunc(n.pending, func(pending string) bool { return pending == line })
}
