package cli

import (
	"cmp"
	"context"
	"fmt"

	"go.uber.org/zap"

	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/host/lab"
	"github.com/pfcd/pfcd/internal/job/bridge"
	"github.com/pfcd/pfcd/internal/suite/device"
	"github.com/pfcd/pfcd/internal/suite/discover"
	"github.com/pfcd/pfcd/internal/suite/reference"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

// read takes in the flags and the device file.
func (d *discoverRun) read() (err error) {
	given, onReference := givenKeys(d.keys), d.lab || d.sim
	switch err := bridge.FaultOption(&d.occasion.Fault).Set(cmp.Or(d.fault, "none")); {
	case err != nil:
		return badInput("--fault: %w", err)
	case d.lab && d.sim:
		return badInput("--lab and --sim are two places for the reference switch; keep one")
	case !d.sim && d.seed != "":
		return badInput("--seed is for the simulator; add --sim")
	case !onReference && d.fault != "":
		return badInput("--fault is for the reference switch; add --lab or --sim")
	case onReference && given["ports"] != "":
		return badInput("--lab and --sim bring their own ports, so leave out --ports")
	case !onReference && d.device == "" && given["ports"] == "":
		return badInput("name what to measure: --ports with two or three of this host's ports, or --device FILE, or --lab, or --sim")
	}
	root := &yamlfile.Node{Kind: yamlfile.Map}
	if d.device != "" {
		if root, err = yamlfile.Load(d.device); err != nil {
			return err
		}
	}
	if onReference {
		given = withLabPorts(root, given)
	}
	described, kept, err := device.ReadUnknown(root, given)
	switch {
	case err != nil && d.device == "":
		return badInput("--%w", err)
	case err != nil:
		return yamlfile.InFile(d.device, err)
	case described.End:
		return badInput("discover needs two or three ports on the switch, to send through it; name them, as in --ports eth1,eth2")
	case described.Willing && len(described.Dialects) > 0 && described.Lossless == 0:
		return badInput("%s describes a switch that is willing, and so takes its lossless priorities from this host; add those as pfc", d.device)
	}
	if len(described.Dialects) > 0 {
		d.options.Agreement = new(described.Agreement())
	}
	for _, key := range []string{"strict", "cap"} {
		if root.Get(key) != nil {
			d.occasion.Dropped = append(d.occasion.Dropped, key)
		}
	}
	if d.occasion.Name, d.occasion.Kept = described.Name, kept; onReference {
		err = d.useReference(described)
	}
	// The run is told nothing that it is to find.
	d.options.Device = &device.Device{
		Name: described.Name, Model: described.Model, Firmware: described.Firmware, Serial: described.Serial,
		Ports: described.Ports, VLAN: described.VLAN, Speed: described.Speed, HostRate: described.HostRate, MTU: described.MTU,
		Dialects: described.Dialects, Willing: described.Willing,
	}
	return err
}

// useReference moves the description to the reference switch's cables.
func (d *discoverRun) useReference(described *device.Device) error {
	if d.model = reference.Described(described); described.Lossless == 0 {
		own := reference.Device(described.Speed, d.sim)
		own.Ports, own.HostRate = described.Ports, described.HostRate
		d.model = reference.NewModel(own)
	}
	d.model.Fault, d.occasion.Name = d.occasion.Fault, "the reference switch"
	if d.lab {
		return nil
	}
	seed, err := parseSeed(d.seed)
	if err != nil {
		return err
	}
	d.occasion.Seed, d.occasion.Name = &seed, fmt.Sprintf("the simulated reference switch (seed %d)", seed)
	if err := reference.CheckSimulatedRate(described.Rate()); err != nil {
		return badInput("%w", err)
	}
	return nil
}

// measure runs where the flags say.
func (d *discoverRun) measure(ctx context.Context, log *zap.Logger) (found *discover.Found, err error) {
	var runErr error
	run := func(e *engine.Engine, _ *reference.Switches) {
		d.occasion.Hostname = e.Host.Hostname()
		found, runErr = discover.Run(ctx, e.Host, testbed.NewLocal(e), d.options)
	}
	if d.sim {
		err = d.model.World(*d.occasion.Seed).RunModel(ctx, log, d.model, run)
		return found, cmp.Or(err, runErr)
	}
	if d.lab {
		if err := cable(reference.Cables, lab.JumboMTU); err != nil {
			return nil, err
		}
	}
	err = onThisHost(log, func(e *engine.Engine) error {
		if d.lab {
			switches := &reference.Switches{Engine: e}
			defer switches.Stop()
			if err := switches.StartModel(ctx, d.model); err != nil {
				return err
			}
			d.options.Trouble = troubleOf(switches)
		}
		run(e, nil)
		return runErr
	})
	return found, err
}

// troubleOf voids a trial in which the lab's switch has not kept up.
func troubleOf(switches *reference.Switches) func() string {
	var dropsBefore uint64
	return func() string {
		stalls, drops := switches.Trouble()
		dropped := drops > dropsBefore
		if dropsBefore = drops; dropped || stalls.Longest > reference.StallLimit {
			return "the reference switch itself stalled for " + value.FormatSeconds(stalls.Longest.Seconds())
		}
		return ""
	}
}
