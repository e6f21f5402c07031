package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/pfcd/pfcd/internal/suite/device"
	"github.com/pfcd/pfcd/internal/suite/traffic"
	"github.com/pfcd/pfcd/internal/text/yamlfile"
)

// fileKind is one of the documents that people write for pfcd.
type fileKind struct {
	// readAs is what its reader calls it in an error.
	readAs string
	name   string
	// command is followed by the file's path.
	command string
}

var (
	configFile = fileKind{"the config", "a config of the service", "pfcd run --config"}
	testFile   = fileKind{"a test", "a test", "pfcd test"}
	planFile   = fileKind{"the plan", "a plan of pauses", "pfcd send -i PORT --plan"}
	deviceFile = fileKind{"a device", "a device file", "pfcd verify --device"}
	fileKinds  = []fileKind{configFile, testFile, planFile, deviceFile}
)

// kindOf tells a document's kind by its keys. sure is false if that is only the likeliest.
func kindOf(root *yamlfile.Node) (kind fileKind, sure bool) {
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return root.Get(key) != nil })
	}
	switch {
	case has("jobs", "metrics", "control"):
		return configFile, true
	case traffic.IsTest(root):
		return testFile, true
	case has("steps"):
		return planFile, true
	case has("device", "duration"):
		return testFile, false
	case slices.ContainsFunc(root.Children, isDevicesOwnKey):
		return deviceFile, !slices.ContainsFunc(root.Children, func(n *yamlfile.Node) bool { return !device.IsKey(n.Key) })
	}
	return configFile, false
}

// isDevicesOwnKey leaves out the keys that the service's configuration has too.
func isDevicesOwnKey(n *yamlfile.Node) bool {
	return device.IsKey(n.Key) && n.Key != "ports" && n.Key != "version"
}

// nameWrongKind adds the right command to the error of a file that was read as another kind than it is.
func nameWrongKind(err error) error {
	fault, ok := errors.AsType[*yamlfile.Error](err)
	if !ok || !slices.ContainsFunc(fileKinds, func(k fileKind) bool { return k.readAs == fault.UnknownIn }) {
		return err
	}
	// A pipe cannot be read again.
	if info, statErr := os.Stat(fault.File); statErr != nil || !info.Mode().IsRegular() {
		return err
	}
	root, loadErr := yamlfile.Load(fault.File)
	if loadErr != nil {
		return err
	}
	// The fault may lie in a part that is of another kind by right, such as a test in a config.
	key := root.Get(fault.Unknown)
	atTop := key != nil && key.Line == fault.Line
	if kind, sure := kindOf(root); sure && atTop && kind.readAs != fault.UnknownIn {
		return fmt.Errorf("%w\nThe file looks like %s, which is for: %s %s", err, kind.name, kind.command, fault.File)
	}
	return err
}
