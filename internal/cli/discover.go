package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/pfcd/pfcd/internal/exit"
	"github.com/pfcd/pfcd/internal/job/bridge"
	"github.com/pfcd/pfcd/internal/suite/discover"
	"github.com/pfcd/pfcd/internal/suite/discover/html"
	"github.com/pfcd/pfcd/internal/suite/reference"
)

// discoverRun is one call of pfcd discover.
type discoverRun struct {
	*app
	lab, sim                  bool
	device, fault, seed, html string
	// keys holds the flags that stand for keys of a device's description.
	keys map[string]*string

	options  discover.Options
	occasion discover.Occasion
	// model is nil unless the device is the reference switch.
	model *reference.Model
}

func (a *app) discoverCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "discover",
		Short: "Measure a switch's buffers, ECN curve and watchdog, and print its device file",
		Long: `Find a switch's lossless priorities, PCP and DSCP maps, XOFF and XON thresholds, headroom, cell size,
ECN curve, watchdog and ETS weights from outside. pfcd holds the last port with PFC, fills its queue
from the first, releases it, and counts what comes out, so this host need not fill the link.

It prints a device file for pfcd verify --device. Each figure's range is a comment there, and so is
what could not be found. It sets off the switch's PFC watchdog, so use ports that carry nothing else.

Ctrl-C releases every pause, and prints what was found so far. The exit status is then 4, as it is
if the lossless priorities or an XOFF threshold could not be measured.`,
		Example: `  pfcd discover --sim                                # the reference switch, simulated; no root, no NIC
  pfcd discover --sim --speed 400G --html switch.html
  pfcd discover --ports eth1,eth2,eth3 > leaf1.yaml
  pfcd discover --device leaf1.yaml --json > before.json   # for pfcd diff`,
		Args: cobra.NoArgs,
	}
	flags := command.Flags()
	flags.SortFlags = false
	d := &discoverRun{app: a, keys: map[string]*string{
		"ports":     flags.String("ports", "", "this host's two or three `PORTS` on the switch"),
		"speed":     flags.String("speed", "", "the links' `SPEED` (default: their own, or 100M with --lab and --sim)"),
		"host-rate": flags.String("host-rate", "", "the most that this host is to send on a port, a `RATE` (default 1G)"),
	}}
	flags.StringVar(&d.device, "device", "", "a device `FILE` with the ports, VLANs, addresses, model and firmware; if it has pfc, --lab and --sim set their switch up from it")
	flags.BoolVar(&d.options.Force, "force", false, "use a port although this host depends on it, or its driver drops pauses")
	flags.BoolVar(&d.lab, "lab", false, "measure the reference switch, in a private namespace")
	flags.BoolVar(&d.sim, "sim", false, "measure the reference switch from a simulated host")
	flags.StringVar(&d.seed, "seed", "", "with --sim, the `NUMBER` that seeds its random choices (default 1)")
	flags.StringVar(&d.fault, "fault", "", "with --lab or --sim, the `NAME` of a way for the switch to misbehave; see pfcd switch --help")
	flags.StringVar(&d.html, "html", "", "also draw the buffers and the ECN curves in an HTML `FILE`")
	_ = command.RegisterFlagCompletionFunc("fault", cobra.FixedCompletions(bridge.FaultOption(nil).Choices, cobra.ShellCompDirectiveNoFileComp))
	_ = command.RegisterFlagCompletionFunc("ports", completeInterface) // both flags are there
	a.addJSONFlag(command)
	group(flags, "The switch", "ports", "speed", "host-rate", "device", "force")
	group(flags, "The reference switch, in place of a device", "lab", "sim", "seed", "fault")
	group(flags, "Results", "html", "json")
	command.RunE = func(command *cobra.Command, _ []string) error {
		if err := refuseOverwrites(map[string]string{"device": d.device}, map[string]string{"html": d.html}); err != nil {
			return err
		}
		if err := d.read(); err != nil {
			return err
		}
		if d.lab {
			return a.inLab(command.Context(), d.run)
		}
		return d.run(command.Context())
	}
	return command
}

func (d *discoverRun) run(ctx context.Context) error {
	ctx, stop := untilHangup(ctx)
	defer stop()
	// A file that cannot be written should show now, and not after the run.
	page, err := createOutput(d.html)
	if err != nil {
		return err
	}
	defer page.abandon()
	d.occasion.StartedAt, d.options.Progress = time.Now(), d.showStep
	// A busy kernel may take long to close the ports, which must not cost what was found.
	measured := exit.Postpone()
	found, err := d.measure(ctx, d.suiteLog())
	measured()
	d.screen.Show()
	if d.occasion.Took = time.Since(d.occasion.StartedAt); ctx.Err() != nil {
		err = ctx.Err()
	}
	result := discover.NewResult(d.occasion, found, err)
	if result.Interrupted {
		err = nil
	}
	// For people, the error is all that there is to say of a run that never began.
	if d.json || found != nil || err == nil {
		err = errors.Join(err, d.print(result, result.WriteText))
	}
	if page != nil {
		defer exit.Postpone()()
		err = errors.Join(err, page.commit(html.Write(page, result)))
	}
	if err != nil {
		return err
	}
	// Standard output is usually a file, which nobody reads yet.
	d.tell(fmt.Sprintf("Result: %s. Not found: %d.", result.Check.Reason, len(result.NotFound)))
	return verdictError(&result.Check)
}

func (d *discoverRun) showStep(step string) {
	took := time.Since(d.occasion.StartedAt).Seconds()
	if d.screen.IsTerminal() {
		d.screen.Show(fmt.Sprintf("%3.0f s  Measuring %s. Ctrl-C ends it.", took, step))
	} else {
		d.tell(fmt.Sprintf("%3.0f s  Measuring %s", took, step))
	}
}

// tell keeps quiet where its line would land in the document.
func (d *discoverRun) tell(line string) {
	if !d.mixed {
		_, _ = fmt.Fprintln(d.screen, line)
	}
}
