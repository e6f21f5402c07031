package cli

import (
	"errors"
	"io"

	"github.com/spf13/pflag"

	"github.com/pfcd/pfcd/internal/remote"
	traffichtml "github.com/pfcd/pfcd/internal/suite/traffic/html"
	verifyhtml "github.com/pfcd/pfcd/internal/suite/verify/html"
)

// resultFiles are what a client writes of a test or of verify. The service writes none.
type resultFiles struct {
	junit, html string
	verbose     bool
}

func (f *resultFiles) addFlags(flags *pflag.FlagSet, when string) {
	flags.StringVar(&f.junit, "junit", "", when+", also write the results to a JUnit `FILE`")
	flags.StringVar(&f.html, "html", "", when+", also write the results, with plots, to an HTML `FILE`")
}

func (f *resultFiles) paths() map[string]string {
	return map[string]string{"junit": f.junit, "html": f.html}
}

// printResults is printOutcome with the files. It opens those before it calls await, so
// that one that cannot be written shows at once. unstarted stands in for the report of a
// job that was refused, without which a CI server would show that of the run before.
func (c *ctl) printResults(await func() (*remote.Job, error), unstarted func(error) remote.Reports) error {
	outputs, err := createResultOutputs(c.files.junit, c.files.html)
	defer outputs.abandon()
	if err != nil {
		return err
	}
	job, err := await()
	var reports remote.Reports
	switch {
	case err == nil && job.EndedAt != nil:
		reports = job.Reports
	case err != nil && unstarted != nil:
		reports = unstarted(err)
	default:
		return c.printOutcome(job, err)
	}
	writeErr, err := writeResults(&reports, outputs), c.printOutcome(job, err)
	if e, ok := errors.AsType[*exitError](err); writeErr != nil && ok && e.cause == nil {
		return writeErr
	}
	return errors.Join(err, writeErr)
}

func writeResults(r *remote.Reports, o resultOutputs) error {
	switch {
	case r.Test != nil:
		return o.write(r.Test.WriteJUnit, func(w io.Writer) error { return traffichtml.Write(w, r.Test) })
	case r.Verify != nil:
		return o.write(r.Verify.WriteJUnit, func(w io.Writer) error { return verifyhtml.Write(w, r.Verify) })
	case o != resultOutputs{}:
		return errors.New("--junit and --html need the report of a test or of verify, and this job has none")
	}
	return nil
}
