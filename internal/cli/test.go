package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/pfcd/pfcd/internal/exit"
	"github.com/pfcd/pfcd/internal/job/bridge"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/suite/traffic"
	traffichtml "github.com/pfcd/pfcd/internal/suite/traffic/html"
)

// livePeriod is how often a terminal shows new figures.
const livePeriod = 500 * time.Millisecond

type testFlags struct {
	lab, sim, force                                   bool
	speed, hostRate, seed, fault, junit, html, device string
}

// testRun is one call of pfcd test.
type testRun struct {
	*app
	testFlags
	// file is nil until it has been read, and reference unless the device is the reference switch.
	file      *traffic.File
	reference *traffic.Lab
}

func (a *app) testCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "test FILE",
		Short: "Send the flows and pauses of a file, and show what each flow lost",
		Long: `Run a test file: named ports, flows between them, timed pauses, and what you expect. The result
is one table of frames sent, received and lost, and of latency, by flow.

  ports: {a: eth1, b: eth2}
  pfc: [3]
  duration: 3s
  flows:
    - {name: storage, from: a, to: b, priority: 3, rate: 20M}
  pauses:
    - {port: b, priority: 3, hold: true, start: 1s, duration: 300ms}
  expect:
    - {flow: storage, lost_frames: 0}

Flows take the keys of respond --flow, and pauses the flags of send. The exit status is 3 if
an expectation failed, or else 4 if this host itself kept one from being decided.`,
		Example: `  pfcd test storm-victim.yaml --sim      # in simulated time; no root, no NIC
  pfcd test storm-victim.yaml --lab      # through the reference switch, on virtual links
  pfcd test incast.yaml --junit results.xml --html report.html`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("name one test file, as in pfcd test incast.yaml; got %d", len(args))
			}
			return nil
		},
	}
	t, flags := &testRun{app: a}, command.Flags()
	flags.SortFlags = false
	flags.StringVar(&t.speed, "speed", "", "the links' `SPEED`, in place of the file's (default: their own, or 100M with --lab and --sim)")
	flags.StringVar(&t.device, "device", "", "a device `FILE`, in place of the one that the test names")
	flags.BoolVar(&t.force, "force", false, "use a port although this host depends on it, or its driver drops pauses")
	flags.BoolVar(&t.lab, "lab", false, "join the ports by the reference switch, in a private namespace")
	flags.BoolVar(&t.sim, "sim", false, "join the ports by the reference switch, on a simulated host")
	flags.StringVar(&t.seed, "seed", "", "with --sim, the `NUMBER` that seeds its random choices (default 1)")
	flags.StringVar(&t.hostRate, "host-rate", "", "with --sim, the most that the simulated server can send on a port, a `RATE` (default 1G)")
	flags.StringVar(&t.fault, "fault", "", "with --lab or --sim, the `NAME` of a way for the switch to misbehave; see pfcd switch --help")
	flags.StringVar(&t.junit, "junit", "", "also write the expectations to a JUnit `FILE`")
	flags.StringVar(&t.html, "html", "", "also write the results, with charts, to an HTML `FILE`")
	_ = command.RegisterFlagCompletionFunc("fault", cobra.FixedCompletions(bridge.FaultOption(nil).Choices, cobra.ShellCompDirectiveNoFileComp)) // the flag is there
	a.addJSONFlag(command)
	group(flags, "The ports", "speed", "device", "force")
	group(flags, "The reference switch, in place of a device", "lab", "sim", "seed", "host-rate", "fault")
	group(flags, "Results", "junit", "html", "json")
	command.RunE = func(command *cobra.Command, args []string) error { return t.execute(command.Context(), args[0]) }
	return command
}

func (t *testRun) execute(ctx context.Context, path string) error {
	outputs := map[string]string{"junit": t.junit, "html": t.html}
	if err := refuseOverwrites(map[string]string{"the test": path, "the device file": t.device}, outputs); err != nil {
		return err
	}
	if err := t.read(path); err != nil {
		// A file that was not read to its end may name an output as its device or plan.
		if t.file == nil && slices.ContainsFunc([]string{t.junit, t.html}, isYAML) {
			return err
		}
		return t.fail(err)
	}
	for _, input := range t.file.Reads {
		if err := refuseOverwrites(map[string]string{"a file of the test": input}, outputs); err != nil {
			return err
		}
	}
	if !t.lab {
		return t.run(ctx)
	}
	// An exit status is that of the process in the lab, which has reported.
	ran := false
	err := t.inLab(ctx, func(ctx context.Context) error { ran = true; return t.run(ctx) })
	if _, reported := errors.AsType[*exitError](err); err == nil || reported || ran {
		return err
	}
	return t.fail(err)
}

func isYAML(path string) bool {
	return slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(path)))
}

// fail reports a test that never began, or a CI server would show the report of the run before.
func (t *testRun) fail(err error) error {
	outputs, outputErr := createResultOutputs(t.junit, t.html)
	defer outputs.abandon()
	return errors.Join(err, outputErr, t.report(outputs, t.notStarted(err)))
}

func (t *testRun) notStarted(err error) *traffic.Result {
	result := traffic.NotStarted(t.file, t.reference, err)
	result.StartedAt = time.Now().UTC()
	return result
}

func (t *testRun) run(ctx context.Context) error {
	ctx, stop := untilHangup(ctx)
	defer stop()
	// A file that cannot be written should show now, and not after the test.
	outputs, err := createResultOutputs(t.junit, t.html)
	defer outputs.abandon()
	var result *traffic.Result
	if err == nil {
		// A busy kernel may take long to close the ports, which must not cost the result.
		played := exit.Postpone()
		result, err = t.play(ctx)
		played()
	}
	if result == nil {
		if errors.Is(err, context.Canceled) {
			err = errors.New("interrupted before the test began")
		}
		return errors.Join(err, t.report(outputs, t.notStarted(err)))
	}
	t.logWarnings(&report.Report{Warnings: result.Warnings})
	if err = errors.Join(err, t.report(outputs, result)); err != nil {
		return &exitError{statusFailed, err}
	}
	return verdictError(result.Check)
}

// follow shows a test until it is done.
func (t *testRun) follow(running *traffic.Running) (*traffic.Result, error) {
	if !t.sim {
		t.notice.Info("ready", zap.String("command", "test"), zap.String("start_at", running.StartAt().Format(time.RFC3339Nano)))
	}
	if !t.screen.IsTerminal() {
		return running.Wait()
	}
	defer t.screen.Show()
	previous := new(traffic.Result)
	return running.Follow(livePeriod, func(current *traffic.Result) {
		t.screen.Show(current.Live(previous)...)
		previous = current
	})
}

func (t *testRun) report(o resultOutputs, result *traffic.Result) (err error) {
	// For people, the error is all that there is to say of a test that never began.
	if t.json || len(result.Links) > 0 {
		err = t.print(result, result.WriteText)
	}
	return errors.Join(err, o.write(result.WriteJUnit, func(w io.Writer) error { return traffichtml.Write(w, result) }))
}
