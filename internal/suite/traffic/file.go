// Package traffic owns pfcd test: the file that names ports, flows, pauses and
// expectations, its run on a test bed, and the verdicts on what was measured.
package traffic

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/suite/device"
	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
	"github.com/pfcd/pfcd/pacer"
)

// Limits of a test file.
const (
	MaxPorts        = job.MaxInterfaces
	MaxFlows        = respond.MaxFlows
	MaxPauses       = 1024
	MaxExpectations = 100_000
	MaxHosts        = 64
	// MaxSteps is for all plans together, since many pauses can name one file.
	MaxSteps = 100_000
	// MaxMebibytes leaves room for every key of so many flows.
	MaxMebibytes = 8

	fileVersion = 1
)

var fileKeys = []string{"ports", "flows", "pauses", "expect", "name", "duration", "speed", "pfc", "classify", "dscp-map", "device", "version"}

// File is a test that has been validated.
type File struct {
	Name string
	Test testbed.Test
	// Device describes what the ports are cabled to. The file's own keys have replaced its.
	Device *device.Device
	// Reads lists the other files that settings came from.
	Reads []string

	path, folder string
	ports, flows names
	// rated is set for each flow that states its rate.
	rated        []bool
	pauses       []*yamlfile.Node
	steps        int
	expectations []expectation
	notes        []string
}

// Load reads and validates a file. It does not look at any interface.
func Load(path string) (*File, error) {
	root, err := yamlfile.LoadLarge(path, MaxMebibytes)
	if err != nil {
		return nil, err
	}
	return ReadAt(root, path)
}

// ReadAt is [Read] for the document of a file, whose name it takes and puts in its errors.
func ReadAt(root *yamlfile.Node, path string) (*File, error) {
	f, err := Read(root, filepath.Dir(path))
	if err != nil {
		return nil, yamlfile.InFile(path, err)
	}
	if f.path = path; root.Get("name") == nil {
		f.Name = strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	}
	return f, nil
}

// Read validates a test. The paths in it start from folder.
func Read(root *yamlfile.Node, folder string) (*File, error) {
	f := &File{Name: "test", folder: folder, ports: newNames("port"), flows: newNames("flow")}
	for _, read := range []func(*yamlfile.Node) error{f.readHead, f.readDevice, f.readPorts, f.readFlows, f.readPauses, f.readExpectations} {
		if err := read(root); err != nil {
			return nil, err
		}
	}
	if len(f.Test.Flows)+len(f.Test.Pauses) == 0 {
		return nil, root.Errorf(`this test sends nothing; add "flows", as in [{from: a, to: b, rate: 10M}], or "pauses"`)
	}
	return f, f.fit(nil)
}

// IsTest tells a test's document from those of other kinds, also if it has faults.
func IsTest(root *yamlfile.Node) bool {
	return slices.ContainsFunc([]string{"flows", "pauses", "expect"}, func(key string) bool { return root.Get(key) != nil })
}

func (f *File) readHead(root *yamlfile.Node) error {
	// The version comes first: a newer file may have keys that we do not know.
	if err := option.CheckVersion(root, fileVersion); err != nil {
		return err
	}
	for _, child := range root.Children {
		if !slices.Contains(fileKeys, child.Key) && device.IsKey(child.Key) {
			return child.Errorf(`%s describes the device; move it under "device", or into the file that "device" names`, value.Quote(child.Key))
		}
	}
	return cmp.Or(root.CheckKeys("a test", fileKeys...), yamlfile.Field(root, "duration", &f.Test.Length, option.Duration),
		yamlfile.Field(root, "name", &f.Name, func(text string) (string, error) { return strings.TrimSpace(text), checkName("test", text) }))
}

// readDevice reads the device from its file or in place, and then the keys that replace its own.
func (f *File) readDevice(root *yamlfile.Node) (err error) {
	description, path := cmp.Or(root.Get("device"), new(yamlfile.Node)), ""
	if description.Kind == yamlfile.Scalar {
		if path, err = f.named(description); err != nil {
			return err
		}
		if description, err = yamlfile.Load(path); err != nil {
			return err
		}
	}
	if f.Device, err = device.ReadWithoutNeeds(description); err != nil {
		return yamlfile.InFile(path, err)
	}
	own := &yamlfile.Node{Kind: yamlfile.Map, Line: root.Line}
	for _, key := range []string{"speed", "pfc", "classify", "dscp-map"} {
		if child := root.Get(key); child != nil {
			own.Children = append(own.Children, child)
		}
	}
	stated, err := device.ReadWithoutNeeds(own)
	if err != nil {
		return err
	}
	d := f.Device
	if d.Speed = cmp.Or(stated.Speed, d.Speed); own.Get("pfc") != nil {
		d.Lossless = stated.Lossless
	}
	if own.Get("dscp-map") != nil {
		d.Classifier = stated.Classifier
	} else if own.Get("classify") != nil {
		d.Classifier.ByDSCP = stated.Classifier.ByDSCP
	}
	f.Test.Speed, f.Test.Lossless, f.Test.Classifier = d.Speed, d.Lossless, d.Classifier
	return nil
}

// named returns the path of the file that a key names. A pipe would hold up a service.
func (f *File) named(node *yamlfile.Node) (string, error) {
	path := strings.TrimSpace(node.Text)
	if !filepath.IsAbs(path) {
		path = filepath.Join(f.folder, path)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", node.Errorf("%s: there is no regular file %q; a relative path starts from the test's own folder", node.Key, path)
	}
	f.Reads = append(f.Reads, path)
	return path, nil
}

// SetSpeed replaces the speed of every port.
func (f *File) SetSpeed(speed frame.Speed) error {
	f.Test.Speed = speed
	for i := range f.Test.Ports {
		f.Test.Ports[i].Speed = 0
	}
	return f.fit(nil)
}

// Endless reports whether the test runs until it is stopped.
func (f *File) Endless() bool {
	t := &f.Test
	return t.Length == 0 && (slices.ContainsFunc(t.Flows, func(f testbed.Flow) bool { return f.Count == 0 && f.Duration == 0 }) ||
		slices.ContainsFunc(t.Pauses, func(p testbed.Pauses) bool { return p.Length == 0 && isEndless(p.Plan.Steps) }))
}

func isEndless(steps []pacer.Step) bool {
	return slices.ContainsFunc(steps, func(s pacer.Step) bool { return s.For.Max == 0 && (s.Count.Max == 0 || isEndless(s.Steps)) })
}

// Summary says in a line what the test has.
func (f *File) Summary() string {
	t := &f.Test
	parts := value.Sentences{value.Count(len(t.Ports), "port"), value.Count(len(t.Flows), "flow"), value.Count(len(t.Pauses), "pause"), value.Count(len(f.expectations), "expectation")}
	parts.AddIf(t.Length > 0, "for %s", value.FormatSeconds(t.Length.Seconds()))
	parts.AddIf(f.Endless(), "until it is stopped")
	return strings.Join(parts, ", ")
}

// FlowSummary says in a line how a flow was read.
func (f *File) FlowSummary(i int) string {
	flow := &f.Test.Flows[i]
	parts := value.Sentences{f.PortName(flow.From) + " to " + f.PortName(flow.To)}
	unnamed := flow.Flow
	unnamed.Name = ""
	parts = append(parts, unnamed.Summary())
	parts.AddIf(flow.Count > 0, "%s", value.Count(flow.Count, "frame"))
	parts.AddIf(flow.Gateway.IsValid(), "by way of %s", flow.Gateway)
	return strings.Join(parts, ", ")
}

// PauseSummary does so for pauses.
func (f *File) PauseSummary(i int) string {
	var parts value.Sentences
	p := &f.Test.Pauses[i]
	p.Summarize(&parts)
	parts.AddIf(p.Start > 0, "after %s", value.FormatSeconds(p.Start.Seconds()))
	parts.AddIf(p.Length > 0, "for %s", value.FormatSeconds(p.Length.Seconds()))
	return strings.Join(parts, ", ")
}

// PortName returns the name of the port at a place.
func (f *File) PortName(port int) string { return f.ports.names[port] }

// PortErrorf returns an error at the line of a port.
func (f *File) PortErrorf(port int, format string, args ...any) error {
	return yamlfile.InFile(f.path, f.ports.nodes[port].Errorf(format, args...))
}

// Notes tells where the test differs from what the file says, or may not do what was meant.
func (f *File) Notes() []string { return f.notes }
