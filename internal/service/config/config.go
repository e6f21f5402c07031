// Package config owns the service's configuration file, and the description of
// a named job that the file and the API share.
package config

import (
	"errors"
	"path/filepath"
	"strings"

	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/job/watch"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/service/work"
	"github.com/pfcd/pfcd/internal/text/value"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

// Defaults and limits.
const (
	DefaultPath    = "/etc/pfcd/pfcd.yaml"
	DefaultMetrics = "127.0.0.1:8808"
	DefaultControl = "/run/pfcd/control.sock"
	MaxPorts       = 256
	MaxJobs        = 64

	version = 1
	// maxSocketPath is the room in struct sockaddr_un.
	maxSocketPath = 107
)

// Config is a validated configuration.
type Config struct {
	Path string
	// Metrics is "" if there is to be no TCP listener.
	Metrics string
	Page    Page
	Control string
	Ports   []Port
	Jobs    []Job
}

// Port is an interface that the service watches. Its Spec is a watch job on
// that interface alone.
type Port struct {
	Name string
	Spec *job.Job
	// Node is the port's place in the file.
	Node *yamlfile.Node
}

// Load reads and validates a file. It does not look at the host's interfaces.
func Load(path string) (*Config, error) {
	root, err := yamlfile.Load(path)
	if err != nil {
		return nil, err
	}
	return Read(root, path)
}

// Read is [Load] for a file's document.
func Read(root *yamlfile.Node, path string) (*Config, error) {
	c := &Config{Path: path, Metrics: DefaultMetrics, Control: DefaultControl}
	for _, read := range []func(*yamlfile.Node) error{c.readHead, c.readPage, c.readPorts, c.readJobs} {
		if err := read(root); err != nil {
			return nil, yamlfile.InFile(path, err)
		}
	}
	return c, nil
}

// Port returns the description of a configured port, or nil.
func (c *Config) Port(name string) *Port {
	for i := range c.Ports {
		if c.Ports[i].Name == name {
			return &c.Ports[i]
		}
	}
	return nil
}

func (c *Config) readHead(root *yamlfile.Node) (err error) {
	// The version comes first: a newer file may have keys that we do not know.
	if err := option.CheckVersion(root, version); err != nil {
		return err
	}
	if err := root.CheckKeys("the config", "ports", "jobs", "metrics", "page", "page-hosts", "control", "version"); err != nil {
		return err
	}
	if node := root.Get("metrics"); node != nil {
		if c.Metrics, err = yamlfile.Parse(node, parseMetrics); err != nil {
			return err
		}
	}
	if node := root.Get("control"); node != nil {
		c.Control, err = yamlfile.Parse(node, c.parseControl)
	}
	return err
}

func parseMetrics(text string) (string, error) {
	switch value.Word(text) {
	case "off", "none", "no", "false":
		return "", nil
	}
	return value.ListenAddress(text)
}

func (c *Config) parseControl(text string) (string, error) {
	path := strings.TrimSpace(text)
	switch {
	case path == "":
		return "", errors.New("needs the path of a socket, such as " + DefaultControl)
	case path[0] == '@':
		return "", errors.New("an abstract socket has no permissions; give a path")
	case !filepath.IsAbs(path):
		path = filepath.Join(filepath.Dir(c.Path), path)
	}
	if len(path) > maxSocketPath {
		return "", errors.New("the path of a socket can have at most 107 bytes; choose a shorter one")
	}
	return path, nil
}

// readPort takes a bare name too.
func readPort(node *yamlfile.Node) (*job.Job, error) {
	if node.Kind != yamlfile.Scalar {
		return watch.ConfiguredPort.ReadNode(node, nil)
	}
	watched, err := watch.ConfiguredPort.Read([]option.Setting{{Key: "interface", Value: node.Text}}, nil)
	return watched, option.Locate(err, node)
}

func (c *Config) readPorts(root *yamlfile.Node) error {
	for _, node := range root.Get("ports").Items() {
		watched, err := readPort(node)
		if err != nil {
			return err
		}
		for _, name := range watched.Interfaces() {
			if earlier := c.Port(name); earlier != nil {
				return node.Errorf("the port %s is also on line %d; keep one", name, earlier.Node.Line)
			}
			if len(c.Ports) == MaxPorts {
				return node.Errorf("more than %d ports, which is the limit of one service; watch fewer", MaxPorts)
			}
			c.Ports = append(c.Ports, Port{Name: name, Spec: watched.On(name), Node: node})
		}
	}
	return nil
}

func (c *Config) readJobs(root *yamlfile.Node) error {
	watched := map[string]bool{}
	for _, p := range c.Ports {
		watched[p.Name] = true
	}
	for _, node := range root.Get("jobs").Items() {
		if len(c.Jobs) == MaxJobs {
			return node.Errorf("more than %d jobs, which is the limit of one service; give one job several ports", MaxJobs)
		}
		job, err := c.ReadJob(node)
		if err != nil {
			return err
		}
		if job.Name == "" {
			return node.Errorf(`this job has no "name", by which a reload could know it`)
		}
		for _, name := range job.Spec.Interfaces() {
			watched[name] = true
		}
		if len(watched) > MaxPorts {
			return node.Errorf("with this job the config names %d ports, and a service takes at most %d; leave some out", len(watched), MaxPorts)
		}
		for _, earlier := range c.Jobs {
			if earlier.Name == job.Name {
				return node.Errorf("the name %q is also that of the job on line %d; rename one", job.Name, earlier.Node.Line)
			}
			if over := work.Conflict(job.Spec, earlier.Spec, func(name string) string { return name }); over != "" {
				return node.Errorf("the jobs %q and %q would fight over %s; put both in one job", earlier.Name, job.Name, over)
			}
		}
		c.Jobs = append(c.Jobs, job)
	}
	return nil
}
