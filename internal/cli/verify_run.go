package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/pfcd/pfcd/internal/suite/verify"
	"github.com/pfcd/pfcd/internal/suite/verify/html"
)

func (a *app) runVerify(ctx context.Context, f *verifyFlags, options verify.Options, test tester) error {
	ctx, stop := untilHangup(ctx)
	defer stop()
	// A file that cannot be written should show now, and not after the last case.
	outputs, err := createResultOutputs(f.junit, f.html)
	defer outputs.abandon()
	if err != nil {
		return errors.Join(err, a.reportVerify(f, outputs, verify.NotStarted(options, err)))
	}
	// Traces make garbage, and each collection holds up the timed threads.
	debug.SetGCPercent(400)
	a.showProgress(&options)
	result, err := test(ctx, a.suiteLog(), options)
	if a.screen.Show(); result == nil {
		return err
	}
	if f.earlier != nil && len(result.Cases) > 0 {
		err = errors.Join(err, result.Compare(f.earlier, f.allowed))
	}
	if err = errors.Join(err, a.reportVerify(f, outputs, result)); err != nil {
		if len(result.Cases) > 0 {
			return &exitError{statusFailed, err}
		}
		return err
	}
	return verdictError(&result.Check)
}

func (a *app) reportVerify(f *verifyFlags, o resultOutputs, result *verify.Result) (err error) {
	f.reported = true
	// For people, the error is all that there is to say of a run that never began.
	if a.json || result.Error == "" || len(result.Cases) > 0 {
		err = a.print(result, func(w io.Writer) error { return result.WriteText(w, f.verbose) })
	}
	return errors.Join(err, o.write(result.WriteJUnit, func(w io.Writer) error { return html.Write(w, result) }))
}

// showProgress keeps the latest results in view on a terminal, and elsewhere
// writes each as a line.
func (a *app) showProgress(options *verify.Options) {
	const shown = 12
	var lines []string
	options.Progress = func(i int, c *verify.Case) {
		a.screen.Show(append(lines[max(len(lines)-shown, 0):len(lines):len(lines)],
			fmt.Sprintf("  %-28s running, %d of %d. Ctrl-C ends it.", c.Name, i+1, len(options.Cases)))...)
	}
	options.Done = func(o *verify.Outcome) {
		if lines = append(lines, o.Line()); !a.screen.IsTerminal() {
			_, _ = fmt.Fprintf(a.screen, "%2d/%d%s\n", len(lines), len(options.Cases), o.Line())
		}
	}
}
