// Package cli owns the command line: one file for each command, and the
// mapping from errors and verdicts to exit statuses.
package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"go.uber.org/zap"

	"github.com/pfcd/pfcd/internal/cli/live"
	"github.com/pfcd/pfcd/internal/exit"
	"github.com/pfcd/pfcd/internal/host/rt"
	"github.com/pfcd/pfcd/internal/job/all"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
	"github.com/pfcd/pfcd/internal/version"
)

// Exit statuses.
const (
	statusDone         = 0
	statusFailed       = 1
	statusBadInput     = 2
	statusVerdictFail  = 3
	statusInconclusive = 4
)

// app is what every command needs.
type app struct {
	args   []string
	stdout io.Writer
	stderr *errorStream
	screen *live.Screen
	log    *zap.Logger
	// notice is the log for what is said unless the user has asked for less.
	notice *zap.Logger

	// mixed is set if both streams go to one file or pipe, where a notice would spoil a JSON document.
	mixed bool
	// onScreen is set if standard output goes to the screen's terminal too.
	onScreen bool

	json                bool
	logLevel, logFormat string
	// running is set once the arguments are accepted. Errors before are the user's.
	running bool
}

// exitError carries an exit status. Without a cause, all has been said already.
type exitError struct {
	status int
	cause  error
}

func (e *exitError) Error() string { return fmt.Sprint(e.cause) }
func (e *exitError) Unwrap() error { return e.cause }

func badInput(format string, args ...any) error {
	return &exitError{statusBadInput, fmt.Errorf(format, args...)}
}

// Run runs pfcd with the given arguments and returns its exit status. When ctx
// ends, a running command winds up and reports, or else is left behind; the
// caller must then end the process.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	a := &app{args: args, stderr: newErrorStream(stderr)}
	a.screen, a.stdout = live.NewScreen(stderr, a.stderr), a.outputStream(stdout)
	a.mixed = !a.screen.IsTerminal() && sameFile(stdout, stderr)
	a.onScreen = a.screen.IsTerminal() && sameFile(stdout, stderr)
	status := statusDone
	if err := exit.Supervise(ctx, rt.Sending, func() error { return a.execute(ctx) }); err != nil {
		status = statusOf(err)
		if e, ok := errors.AsType[*exitError](err); !ok || e.cause != nil {
			message := strings.ReplaceAll(strings.TrimSpace(err.Error()), "\t", "  ")
			a.screen.Show()
			_, _ = fmt.Fprintf(a.stderr, "pfcd: %s\n", value.Printable(message))
		}
	}
	_ = flush(a.stderr.queue)
	return status
}

func (a *app) execute(ctx context.Context) error {
	root := a.rootCommand()
	root.SetArgs(joinImplied(a.args))
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !a.running {
		return badInput("%s\nSee: %s --help", strings.TrimSpace(err.Error()), command.CommandPath())
	}
	return nameWrongKind(err)
}

// Command returns the tree of commands, for making manuals from.
func Command() *cobra.Command { return new(app).rootCommand() }

func statusOf(err error) int {
	if e, ok := errors.AsType[*exitError](err); ok {
		return e.status
	}
	_, inFlags := errors.AsType[*option.Error](err)
	_, inFile := errors.AsType[*yamlfile.Error](err)
	if inFlags || inFile {
		return statusBadInput
	}
	return statusFailed
}

// verdictError turns a verdict that did not pass into an exit status.
func verdictError(check *report.Check) error {
	switch {
	case check == nil || check.Result == report.Pass:
		return nil
	case check.Result == report.Fail:
		return &exitError{status: statusVerdictFail}
	}
	return &exitError{status: statusInconclusive}
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "pfcd",
		Short: "Send, honor and measure PFC and PAUSE frames",
		Long: `pfcd tests lossless Ethernet from a plain Linux server. It sends IEEE 802.1Qbb PFC and
802.3x PAUSE frames on time, sends traffic that honors them, and measures both.

Exit status: 0 done, 1 could not run or failed, 2 bad flags or input file,
3 a check failed, 4 a check could not be decided.`,
		Example: `  pfcd demo                        # see it work; no root and no NIC needed
  pfcd send -i eth1 -p 3 --hold    # pause priority 3 until Ctrl-C
  pfcd watch -i eth1               # how much is each priority paused?
  pfcd verify --sim                # run every switch test against a simulated switch`,
		Version:       version.String(),
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: a.setUp,
	}
	root.SetVersionTemplate("pfcd {{.Version}}\n")
	root.SetFlagErrorFunc(suggestFlag)
	flags := root.PersistentFlags()
	flags.StringVar(&a.logLevel, "log-level", "", "log from this `LEVEL` up: debug, info, warn or error (default warn; info for run and dcbx)")
	flags.StringVar(&a.logFormat, "log-format", "text", "the log's `FORMAT` on standard error: text or json")
	onPorts := []*cobra.Command{a.pfcGenCommand()}
	for _, kind := range all.Kinds {
		onPorts = append(onPorts, a.jobCommand(kind))
	}
	addGroup(root, "Getting ready", a.demoCommand(), a.doctorCommand(), a.checkConfigCommand())
	addGroup(root, "Testing a switch", a.testCommand(), a.discoverCommand(), a.verifyCommand(), a.diffCommand())
	addGroup(root, "Sending and receiving on a port", onPorts...)
	addGroup(root, "Captures and calculators", a.analyzeCommand(), a.quantaCommand(), a.headroomCommand(), a.creditsCommand())
	addGroup(root, "The service", a.runCommand(), a.ctlCommand())
	root.AddCommand(a.farEndCommand())
	root.SetUsageTemplate(usageTemplate(root))
	return root
}

func (a *app) setUp(*cobra.Command, []string) error {
	a.running = true
	return a.openLog(a.logLevel, a.logFormat)
}

func (a *app) addJSONFlag(command *cobra.Command) {
	command.Flags().BoolVar(&a.json, "json", false, "print the result as one JSON document")
}

// print writes a result to standard output, in the form that the user chose.
func (a *app) print(document any, text func(io.Writer) error) (err error) {
	// After a signal, only the wait for a reader may cost the result, and not a slow host.
	var result bytes.Buffer
	composed := exit.Postpone()
	if a.json {
		err = report.WriteJSON(&result, document)
	} else {
		err = text(&result)
	}
	composed()
	if err == nil {
		_, err = result.WriteTo(a.stdout)
	}
	if err != nil {
		return fmt.Errorf("cannot print the result: %w", err)
	}
	return nil
}
