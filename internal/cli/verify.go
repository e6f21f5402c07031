package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/job/bridge"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/suite/compare"
	"github.com/pfcd/pfcd/internal/suite/verify"
	"github.com/pfcd/pfcd/internal/suite/verify/cases"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

type verifyFlags struct {
	lab, sim, list, verbose, force             bool
	device, fault, seed, junit, html, captures string
	repeat, baseline, tolerance                string
	skip                                       []string
	// earlier is the baseline, once it has been read, and allowed the tolerance.
	earlier *compare.Document
	allowed float64
	// keys holds the flags that stand for keys of a device's description.
	keys map[string]*string
	// reported is set once the results have been written.
	reported bool
}

func (a *app) verifyCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "verify [CASE…]",
		Short: "Test a switch or an end device, and get a verdict for each case",
		Long: `Run the PFC, ETS, DCBX, application and watchdog tests of the DCB plugfest and of SONiC
against a device. Name suites or cases to run only those; --list shows them.

A case that this host itself has spoilt is inconclusive, and one that needs more ports or
settings is skipped. The exit status is 3 if any failed, or else 4 if any was inconclusive
or a suite that you named was wholly skipped. Wrong cabling or marking is found first, and exits 1.
A case that the device file lists in known-failures may fail without changing the status.
With --baseline, a verdict that got worse or a measurement that moved exits 3, as in pfcd diff.`,
		Example: `  pfcd verify --lab                                  # the reference switch; no root, no NIC
  pfcd verify --sim                                  # the same in simulated time, in seconds
  pfcd verify pfc --sim --speed 400G --seed 7
  pfcd verify pfc --lab --fault ignore-pause
  pfcd verify --ports eth1,eth2,eth3 --pfc 3,4 --html report.html
  pfcd verify --ports eth1,eth2,eth3 --pfc 3,4 --dscp-map sonic
  pfcd verify ets watchdog --device leaf1.yaml --junit results.xml
  pfcd verify --device leaf1.yaml --skip apps --repeat 3 --baseline before.json`,
		ValidArgs: cases.Suites, Args: cobra.ArbitraryArgs,
	}
	flags := command.Flags()
	flags.SortFlags = false
	f := &verifyFlags{keys: map[string]*string{
		"ports":     flags.String("ports", "", "this host's `PORTS` on the device: one for an end device, two or three for a switch"),
		"pfc":       flags.String("pfc", "", "the device's lossless priorities, a `LIST` such as 3,4"),
		"speed":     flags.String("speed", "", "the links' `SPEED` (default: their own)"),
		"host-rate": flags.String("host-rate", "", "the most that this host is to send on a port, a `RATE` (default 1G)"),
		"classify":  flags.String("classify", "", "what the device takes a frame's priority from, `pcp|dscp` (default pcp)"),
		"dscp-map":  flags.String("dscp-map", "", "the device's `MAP` from DSCP to priority: roce (DSCP ÷ 8), sonic, or changes such as 26=3,48=7"),
	}}
	flags.StringVar(&f.device, "device", "", "a YAML `FILE` that describes the device; the flags above replace its keys, and --sim sets its switch up from it")
	flags.BoolVar(&f.lab, "lab", false, "test the reference switch, in a private namespace")
	flags.BoolVar(&f.sim, "sim", false, "test the reference switch from a simulated host, at --speed (default 100M)")
	flags.StringVar(&f.seed, "seed", "", "with --sim, the `NUMBER` that seeds its random choices (default 1)")
	flags.StringVar(&f.fault, "fault", "", "with --lab or --sim, the `NAME` of a way for the switch to misbehave; see pfcd switch --help")
	flags.BoolVar(&f.list, "list", false, "list the cases, and run none")
	flags.StringArrayVar(&f.skip, "skip", nil, "leave out a `CASE`, suite or pattern; repeat it, or give a list")
	flags.StringVar(&f.repeat, "repeat", "", "run each case `N` times; its worst result counts (default 1)")
	flags.StringVar(&f.baseline, "baseline", "", "show what has changed since the run whose --json is in this `FILE`")
	flags.StringVar(&f.tolerance, "tolerance", "", "with --baseline, "+toleranceHelp)
	flags.StringVar(&f.junit, "junit", "", "also write the results to a JUnit `FILE`")
	flags.StringVar(&f.html, "html", "", "also write the results, with plots, to an HTML `FILE`")
	flags.StringVar(&f.captures, "captures", "pfcd-captures", "the `FOLDER` in which failing cases keep their captures")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "show every measurement, also of the cases that pass")
	flags.BoolVar(&f.force, "force", false, "use a port although this host depends on it, its driver drops pauses, or another LLDP agent runs there")
	_ = command.RegisterFlagCompletionFunc("fault", cobra.FixedCompletions(bridge.FaultOption(nil).Choices, cobra.ShellCompDirectiveNoFileComp))
	for _, o := range option.Pick(job.NewDraft().AccountOptions(), "classify", "dscp-map") {
		_ = command.RegisterFlagCompletionFunc(o.Name, cobra.FixedCompletions(o.Choices, cobra.ShellCompDirectiveNoFileComp))
	}
	_ = command.RegisterFlagCompletionFunc("ports", completeInterface) // all these flags are there
	a.addJSONFlag(command)
	group(flags, "The device", "ports", "pfc", "speed", "host-rate", "classify", "dscp-map", "device", "force")
	group(flags, "The reference switch, in place of a device", "lab", "sim", "seed", "fault")
	group(flags, "Results", "baseline", "tolerance", "junit", "html", "captures", "verbose", "json")
	command.RunE = func(command *cobra.Command, args []string) error {
		if f.list {
			return a.listCases(args)
		}
		if err := refuseOverwrites(map[string]string{"device": f.device, "baseline": f.baseline}, map[string]string{"junit": f.junit, "html": f.html}); err != nil {
			return err
		}
		options := verify.Options{NamedSuites: cases.NamedSuites(args), Force: f.force, Captures: f.captures, Now: time.Now}
		err := a.startVerify(command.Context(), f, &options, args)
		// An error without a cause is the status of the process in the lab, which has reported.
		if e, ok := errors.AsType[*exitError](err); err == nil || f.reported || ok && e.cause == nil {
			return err
		}
		// Without a report, a CI server would show that of the run before.
		outputs, outputErr := createResultOutputs(f.junit, f.html)
		defer outputs.abandon()
		return errors.Join(err, outputErr, a.reportVerify(f, outputs, verify.NotStarted(options, err)))
	}
	return command
}

func (a *app) startVerify(ctx context.Context, f *verifyFlags, options *verify.Options, args []string) (err error) {
	if err := cmp.Or(planCases(options, args, f.skip, f.repeat), f.readBaseline()); err != nil {
		return err
	}
	test, err := f.target(options)
	if err != nil {
		return err
	}
	if options.KnownFailures, err = cases.KnownFailures(options.Device); err != nil {
		return yamlfile.InFile(f.device, err)
	}
	run := func(ctx context.Context) error { return a.runVerify(ctx, f, *options, test) }
	if f.lab {
		return a.inLab(ctx, run)
	}
	return run(ctx)
}

func (a *app) listCases(args []string) error {
	chosen, err := cases.Select(args)
	if err != nil {
		return badInput("%w", err)
	}
	type listed struct {
		Name     string   `json:"name"`
		Stimulus string   `json:"stimulus"`
		Expected string   `json:"expected"`
		Faults   []string `json:"caught_faults"`
	}
	var (
		list []listed
		t    report.Text
	)
	for _, c := range chosen {
		entry := listed{Name: c.Name, Stimulus: c.Stimulus, Expected: c.Expected}
		for _, fault := range c.CaughtFaults {
			entry.Faults = append(entry.Faults, fault.String())
		}
		list = append(list, entry)
		t.Wrap(fmt.Sprintf("%-24s", c.Name), c.Stimulus+" "+c.Expected)
	}
	return a.print(map[string]any{"schema": report.Schema, "cases": list}, t.Write)
}
