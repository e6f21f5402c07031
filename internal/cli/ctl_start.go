package cli

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/pfcd/pfcd/internal/exit"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/job/all"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/remote"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

// startFlags are those that every job takes.
type startFlags struct {
	name string
	wait bool
}

func (c *ctl) startCommand() *cobra.Command {
	start := groupCommand(&cobra.Command{
		Use:   "start",
		Short: "Start a job, with the flags of its command, and print its name",
		Example: `  pfcd ctl start send -i eth1 -p 3 --hold --duration 5s --check --wait
  pfcd ctl start respond -i eth2 --flow priority=3,rate=1G --name load
  pfcd ctl start test incast.yaml --wait --junit results.xml`,
	})
	s := new(startFlags)
	start.PersistentFlags().StringVar(&s.name, "name", "", "the job's `NAME` (default: the command and a number)")
	start.PersistentFlags().BoolVar(&s.wait, "wait", false, `go on as "pfcd ctl wait" does; Ctrl-C stops the job`)
	for _, kind := range all.Kinds {
		command := &cobra.Command{
			Use: kind.Name + " " + kind.Use, Short: fmt.Sprintf(`Start a job that does what "pfcd %s" does`, kind.Name),
			Args: noArguments, ValidArgsFunction: cobra.NoFileCompletions,
		}
		readSettings := addOptionsAndDevice(command, kind.Options())
		command.RunE = func(command *cobra.Command, _ []string) error {
			settings, err := readSettings()
			if err != nil {
				return err
			}
			return c.start(command.Context(), s, kind.Name, func() (any, error) { return describeJob(kind, settings) }, nil)
		}
		start.AddCommand(command)
	}
	start.AddCommand(c.startTestCommand(s), c.startVerifyCommand(s))
	return start
}

// start sends the job that describe returns, under the key of its command.
func (c *ctl) start(ctx context.Context, s *startFlags, command string, describe func() (any, error), unstarted func(error) remote.Reports) error {
	// An interrupt must not leave a job whose name nobody has seen, so these
	// calls get all the time that there is.
	steady := exit.Overdue()
	begin := func() (*remote.Job, error) {
		options, err := describe()
		if err != nil {
			return nil, err
		}
		description, err := jobDocument(s.name, command, options)
		if err != nil {
			return nil, err
		}
		return c.client.Start(steady, description)
	}
	if s.wait {
		return c.printResults(func() (*remote.Job, error) {
			job, err := begin()
			if err != nil {
				return nil, err
			}
			ended, err := c.awaitJobs(ctx, []string{job.Name}, 0)
			if ctx.Err() != nil {
				return c.client.Stop(steady, job.Name)
			}
			return ended[0], err
		}, unstarted)
	}
	if c.files != (resultFiles{}) {
		return badInput("--junit, --html and --verbose are for the results; add --wait, or get the files later with: pfcd ctl wait JOB")
	}
	job, err := begin()
	if err != nil {
		return refused(err)
	}
	return c.print(job, func(w io.Writer) error {
		_, err := fmt.Fprintln(w, value.Printable(job.Name))
		return err
	})
}

// describeJob turns flags into a request. It checks them first, so that errors
// speak of flags.
func describeJob(kind *job.Kind, settings []option.Setting) (_ map[string]any, err error) {
	if _, err = kind.Read(settings, &job.Service{Port: func(string) *job.Common { return nil }, Remote: true}); err != nil {
		return nil, err
	}
	options := map[string]any{}
	for _, o := range kind.Options() {
		var values []string
		for _, s := range settings {
			if s.Key == o.Name {
				values = append(values, s.Value)
			}
		}
		if len(values) > 0 {
			if options[o.Name], err = requestValue(o, values); err != nil {
				return nil, err
			}
		}
	}
	return options, nil
}

func requestValue(o option.Option, values []string) (any, error) {
	switch {
	case o.Document != nil:
		// The service may not be able to read the user's files.
		plan, err := yamlfile.Load(values[0])
		if err != nil {
			return nil, err
		}
		return plan.Plain(), nil
	case o.Name == "write":
		return filepath.Abs(values[0])
	case o.Arity == option.Joined || o.Arity == option.Repeated:
		return values, nil
	}
	return values[0], nil
}
