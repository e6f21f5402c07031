package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pfcd/pfcd/internal/engine"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/suite/demo"
	"github.com/pfcd/pfcd/internal/text/value"
)

func (a *app) demoCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "demo [SCENARIO]",
		Short: "See pauses at work, on private links",
		Long: `Run real jobs against each other over veth pairs, in a network namespace of their own.
It needs no root and no NIC, and leaves nothing behind. The scenarios:

` + scenarioList(),
		Example: "  pfcd demo\n  pfcd demo storm\n  pfcd demo ets --json",
		Args:    cobra.MaximumNArgs(1), ValidArgs: demo.Names(),
		RunE: func(command *cobra.Command, args []string) error {
			chosen, err := value.Choice(append(args, demo.Scenarios[0].Name)[0], demo.Names()...)
			if err != nil {
				return badInput("demo: %w", err)
			}
			return a.inLab(command.Context(), func(ctx context.Context) error { return a.runDemo(ctx, &demo.Scenarios[chosen]) })
		},
	}
	a.addJSONFlag(command)
	return command
}

func scenarioList() string {
	table := report.Table{Left: 2}
	for _, s := range demo.Scenarios {
		table.Add(s.Name, s.Summary)
	}
	return strings.Join(table.Lines("  "), "\n")
}

func (a *app) runDemo(ctx context.Context, scenario *demo.Scenario) error {
	if err := cable(scenario.Cables, 1500); err != nil {
		return err
	}
	if !a.json {
		if err := scenario.WriteIntro(a.stdout); err != nil {
			return err
		}
	}
	return onThisHost(a.log, func(e *engine.Engine) error {
		result, err := scenario.Run(ctx, e, func(run *engine.Run) { a.follow(ctx, run) })
		if result == nil {
			return err
		}
		return errors.Join(err, a.print(result.Report, result.WriteText))
	})
}
