package cli

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/service/config"
	"github.com/pfcd/pfcd/internal/suite/device"
	"github.com/pfcd/pfcd/internal/suite/traffic"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

func (a *app) checkConfigCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "check-config [FILE]",
		Short: "Check the service's configuration, a test or a device file",
		Long: `Check a configuration, test or device file, and show how it was read. Its keys tell which of
the three it is. This needs no rights, and does not look at this host's interfaces.`,
		Example: "  pfcd check-config\n  pfcd check-config --config pfcd.yaml\n  pfcd check-config incast.yaml",
		Args:    cobra.MaximumNArgs(1),
	}
	path := addConfigFlag(command)
	a.addJSONFlag(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 1 {
			if command.Flags().Changed("config") {
				return badInput("name the file once: as an argument, or with --config")
			}
			*path = args[0]
		}
		// The service's own file must never pass as one of another kind.
		return a.checkFile(*path, len(args) == 0 && !command.Flags().Changed("config"))
	}
	return command
}

func (a *app) checkFile(path string, onlyConfig bool) error {
	mebibytes := traffic.MaxMebibytes
	if onlyConfig {
		mebibytes = 1
	}
	root, err := yamlfile.LoadEither(path, mebibytes, traffic.IsTest)
	if err != nil {
		return err
	}
	switch kind, _ := kindOf(root); {
	case onlyConfig:
	case kind == testFile:
		return a.checkTest(root, path)
	case kind == deviceFile:
		return a.checkDevice(root, path)
	case kind == planFile:
		return yamlfile.InFile(path, root.Get("steps").Errorf("this is %s, which is for: %s %s\nIt is checked with the job or test that names it.", kind.name, kind.command, path))
	}
	loaded, err := config.Read(root, path)
	if err != nil {
		return err
	}
	summary := summarize(loaded)
	return a.print(summary, func(w io.Writer) error { return summary.writeText(w, path) })
}

// fileSummary tells how a test or a device file was read.
type fileSummary struct {
	Schema   int           `json:"schema"`
	Kind     string        `json:"kind"`
	Summary  string        `json:"summary"`
	Flows    []configEntry `json:"flows,omitempty"`
	Pauses   []configEntry `json:"pauses,omitempty"`
	Warnings []string      `json:"warnings"`
}

func (a *app) checkTest(root *yamlfile.Node, path string) error {
	file, err := traffic.ReadAt(root, path)
	if err != nil {
		return err
	}
	s := &fileSummary{Kind: "test", Summary: file.Summary(), Warnings: file.Notes()}
	for i := range file.Test.Flows {
		s.Flows = append(s.Flows, configEntry{file.Test.Flows[i].Name, file.FlowSummary(i)})
	}
	for i := range file.Test.Pauses {
		s.Pauses = append(s.Pauses, configEntry{file.PortName(file.Test.Pauses[i].Port), file.PauseSummary(i)})
	}
	return a.printSummary(s, path)
}

func (a *app) checkDevice(root *yamlfile.Node, path string) error {
	d, err := device.ReadWithoutNeeds(root)
	if err != nil {
		return yamlfile.InFile(path, err)
	}
	s := &fileSummary{Kind: "device", Summary: fmt.Sprintf("%s, %s, lossless on %s", d.Name, value.Count(len(d.Ports), "port"), d.Lossless)}
	if len(d.Ports) == 0 || d.Lossless == 0 {
		s.Warnings = append(s.Warnings, `pfcd verify needs both "ports" and "pfc", here or as flags. A test has its own.`)
	}
	return a.printSummary(s, path)
}

func (a *app) printSummary(s *fileSummary, path string) error {
	s.Schema, s.Warnings = report.Schema, append([]string{}, s.Warnings...)
	var t report.Text
	t.Printf("%s is valid: a %s: %s", path, s.Kind, s.Summary)
	for _, flow := range s.Flows {
		t.Wrap(fmt.Sprintf("  flow %s:", flow.Name), flow.Summary)
	}
	for _, pause := range s.Pauses {
		t.Wrap(fmt.Sprintf("  port %s:", pause.Name), pause.Summary)
	}
	(&report.Report{Warnings: s.Warnings}).WriteEnding(&t)
	return a.print(s, t.Write)
}

type configSummary struct {
	Schema    int           `json:"schema"`
	Metrics   string        `json:"metrics"`
	Page      bool          `json:"page"`
	PageHosts []string      `json:"page_hosts,omitempty"`
	Control   string        `json:"control"`
	Ports     []configEntry `json:"ports"`
	Jobs      []configEntry `json:"jobs"`
}

type configEntry struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

func summarize(c *config.Config) *configSummary {
	s := &configSummary{Schema: report.Schema, Metrics: c.Metrics, Page: c.Page.On, PageHosts: c.Page.Hosts, Control: c.Control, Ports: []configEntry{}, Jobs: []configEntry{}}
	for _, port := range c.Ports {
		s.Ports = append(s.Ports, configEntry{port.Name, port.Spec.Summary()})
	}
	for _, job := range c.Jobs {
		s.Jobs = append(s.Jobs, configEntry{job.Name, job.Spec.Summary()})
	}
	return s
}

func (s *configSummary) writeText(w io.Writer, path string) error {
	var t report.Text
	t.Printf("%s is valid: %s, %s", path, value.Count(len(s.Ports), "port"), value.Count(len(s.Jobs), "job"))
	t.Printf("  metrics: %s", cmp.Or(s.Metrics, "off"))
	t.Wrap("  page:", s.describePage())
	t.Printf("  control: %s", s.Control)
	for _, port := range s.Ports {
		t.Wrap(fmt.Sprintf("  port %s:", port.Name), port.Summary)
	}
	for _, job := range s.Jobs {
		t.Wrap(fmt.Sprintf("  job %s:", job.Name), job.Summary)
	}
	return t.Write(w)
}

func (s *configSummary) describePage() string {
	switch {
	case s.Page && len(s.PageHosts) > 0:
		return "on, also as " + strings.Join(s.PageHosts, ", ")
	case s.Page:
		return "on"
	case s.Metrics == "":
		return "off"
	}
	return `off; "page: true" serves it on the metrics address`
}
