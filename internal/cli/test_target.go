package cli

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/host/lab"
	"github.com/pfcd/pfcd/internal/job/bridge"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/remote/far"
	"github.com/pfcd/pfcd/internal/suite/traffic"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
)

// read takes in the flags and the file.
func (t *testRun) read(path string) error {
	target, err := t.readFlags()
	if err != nil {
		return err
	}
	if t.lab || t.sim {
		t.reference = target
	}
	if t.file, _, err = loadTest(path, t.device); err != nil {
		t.file = nil
		return err
	}
	t.file.Test.Force = t.force
	switch {
	case t.reference != nil:
		return t.reference.Adopt(t.file)
	case target.Speed != 0:
		return t.file.SetSpeed(target.Speed)
	}
	return nil
}

func (t *testRun) readFlags() (_ *traffic.Lab, err error) {
	switch {
	case t.lab && t.sim:
		return nil, badInput("--lab and --sim are two places to run the test; keep one")
	case !t.sim && t.seed != "":
		return nil, badInput("--seed is for the simulator; add --sim")
	case !t.sim && t.hostRate != "":
		return nil, badInput("--host-rate is for the simulator; add --sim, or lower the rates in the file")
	case !t.sim && !t.lab && t.fault != "":
		return nil, badInput("--fault is for the reference switch; add --lab or --sim")
	}
	target := new(traffic.Lab)
	read := func(flag, text string, set func(string) error) {
		if text != "" && err == nil {
			if err = set(text); err != nil {
				err = badInput("--%s: %w", flag, err)
			}
		}
	}
	read("speed", t.speed, option.Into(&target.Speed, value.Speed))
	read("host-rate", t.hostRate, option.Into(&target.HostRate, value.Speed))
	read("fault", t.fault, bridge.FaultOption(&target.Fault).Set)
	if t.sim {
		read("seed", cmp.Or(t.seed, "1"), option.Into(&target.Seed, option.Optional(readSeed)))
	}
	return target, err
}

// play runs the test where the flags say. Its result is nil if the test could not begin.
func (t *testRun) play(ctx context.Context) (result *traffic.Result, err error) {
	log := t.suiteLog()
	var runErr error
	follow := func(running *traffic.Running) { result, runErr = t.follow(running) }
	switch began := time.Now(); {
	case t.sim:
		if err = t.reference.Simulate(ctx, log, follow); result != nil {
			result.StartedAt, result.Seconds = began.UTC(), time.Since(began).Seconds()
		}
	case t.lab:
		if err = cable(t.reference.Cables, lab.JumboMTU); err == nil {
			err = onThisHost(log, func(e *engine.Engine) error { return t.reference.Run(ctx, e, e, follow) })
		}
	default:
		err = onThisHost(log, func(e *engine.Engine) error { return t.playOnPorts(ctx, e, follow) })
	}
	return result, cmp.Or(err, runErr)
}

func (t *testRun) playOnPorts(ctx context.Context, e *engine.Engine, follow func(*traffic.Running)) error {
	var bed testbed.Testbed = testbed.NewLocal(e)
	if slices.ContainsFunc(t.file.Test.Ports, func(p testbed.Port) bool { return p.Host != "" }) {
		bed = far.NewSpan(ctx, e.Host, bed, far.DialSSH)
	}
	defer bed.Close()
	running, err := traffic.Start(ctx, e.Host, bed, t.file)
	if err == nil {
		follow(running)
	}
	return err
}
