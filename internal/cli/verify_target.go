package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"go.uber.org/zap"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/host/lab"
	"github.com/pfcd/pfcd/internal/job/bridge"
	"github.com/pfcd/pfcd/internal/suite/device"
	"github.com/pfcd/pfcd/internal/suite/reference"
	"github.com/pfcd/pfcd/internal/suite/verify"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

// tester runs the cases. Its result is nil if it could not begin.
type tester func(context.Context, *zap.Logger, verify.Options) (*verify.Result, error)

// target adds what is under test to the options, and returns how to test it.
func (f *verifyFlags) target(options *verify.Options) (_ tester, err error) {
	given := givenKeys(f.keys)
	switch err := bridge.FaultOption(&options.Fault).Set(cmp.Or(f.fault, "none")); {
	case err != nil:
		return nil, badInput("--fault: %w", err)
	case f.sim:
		return f.simulated(options, given)
	case f.seed != "":
		return nil, badInput("--seed is for the simulator; add --sim")
	case f.lab && (len(given) > 0 || f.device != ""):
		return nil, badInput("--lab brings its own device, so leave out --ports, --pfc, --speed, --host-rate, --classify, --dscp-map and --device")
	case f.lab:
		options.Device = verify.ReferenceDevice(reference.Speed)
		return testInLab, nil
	case f.fault != "":
		return nil, badInput("--fault is for the reference switch; add --lab or --sim")
	case f.device == "" && given["ports"] == "":
		return nil, badInput("name what to test: --ports with --pfc, or --device FILE, or --lab, or --sim")
	}
	root := new(yamlfile.Node)
	if f.device != "" {
		if root, err = yamlfile.Load(f.device); err != nil {
			return nil, err
		}
	}
	if options.Device, err = device.Read(root, given); err != nil && f.device == "" {
		return nil, badInput("--%w", err)
	}
	return testOnThisHost, yamlfile.InFile(f.device, err)
}

func givenKeys(flags map[string]*string) map[string]string {
	given := map[string]string{}
	for key, text := range flags {
		if *text != "" {
			given[key] = *text
		}
	}
	return given
}

func testOnThisHost(ctx context.Context, log *zap.Logger, options verify.Options) (result *verify.Result, _ error) {
	err := onThisHost(log, func(e *engine.Engine) (err error) {
		var switches *engine.Engine
		if options.Device.Lab {
			switches = e
		}
		options.Hostname = e.Host.Hostname()
		result, err = verify.Run(ctx, e.Host, testbed.NewLocal(e), switches, options)
		return err
	})
	return result, err
}

func testInLab(ctx context.Context, log *zap.Logger, options verify.Options) (*verify.Result, error) {
	if err := cable(append(slices.Clip(verify.ReferenceCables), verify.ReferenceTrunk), lab.JumboMTU); err != nil {
		return nil, err
	}
	return testOnThisHost(ctx, log, options)
}

func (f *verifyFlags) simulated(options *verify.Options, given map[string]string) (tester, error) {
	seed, err := parseSeed(f.seed)
	if err != nil {
		return nil, err
	}
	speeds := map[string]frame.Speed{}
	for _, key := range []string{"speed", "host-rate"} {
		if text, ok := given[key]; ok {
			if speeds[key], err = value.Speed(text); err != nil {
				return nil, badInput("--%s: %w", key, err)
			}
		}
	}
	if f.lab || len(given) > len(speeds) {
		return nil, badInput("--sim brings its own device, so leave out --lab, --ports, --pfc, --classify and --dscp-map; --device sets it up otherwise")
	}
	if f.device == "" {
		err = options.Simulate(seed, speeds["speed"], speeds["host-rate"])
	} else {
		err = simulateFile(options, seed, f.device, given)
	}
	if err != nil {
		return nil, badInput("%w", err)
	}
	return func(ctx context.Context, log *zap.Logger, options verify.Options) (*verify.Result, error) {
		return verify.NewSimulation(options).Run(ctx, log)
	}, nil
}

func simulateFile(options *verify.Options, seed uint64, path string, given map[string]string) error {
	root, err := yamlfile.Load(path)
	if err != nil {
		return fmt.Errorf("--sim brings its own device, and cannot set that up from --device: %w", err)
	}
	d, err := device.Read(root, withLabPorts(root, given))
	if err != nil {
		return yamlfile.InFile(path, err)
	}
	if d.End {
		return fmt.Errorf("%s has one port, so it describes an end device; --sim has only a switch", path)
	}
	return options.SimulateDescribed(seed, d)
}
