// Package job owns what all kinds of job have in common: their settings, what they claim
// of a port, and the shape of their tasks. Each kind is a package below this one, and
// package all lists them.
package job

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/dcbx"
	"github.com/pfcd/pfcd/internal/host"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/port"
	"github.com/pfcd/pfcd/internal/text/value"
)

// MaxInterfaces bounds the ports of one job.
const MaxInterfaces = 256

// Common holds the settings that a job of any kind has.
type Common struct {
	Interfaces []string
	port.Accounting
	// Duration is 0 for a job that runs until it is done or stopped.
	Duration time.Duration
	// StartIn stands in place of StartAt, and counts from when the job has opened its ports.
	StartAt time.Time
	StartIn time.Duration
	Force   bool
	Timing  host.Timing

	// Write names a capture file, or is "". SnapLen is 0 for whole frames, and Trigger nil for all.
	Write   string
	SnapLen int
	Trigger *port.Trigger
	// Keeping is for a service's port that writes a capture at each storm.
	Keeping port.Keeping

	// Offer is what the job says by DCBX, or nil. Without one, FollowsDCBX takes the results
	// of the port's agent all the same. Forced holds the features that never follow.
	Offer       *dcbx.Config
	FollowsDCBX bool
	Forced      dcbx.FeatureSet
}

// Negotiates reports whether DCBX may change what the job does.
func (c *Common) Negotiates() bool { return c.Offer != nil || c.FollowsDCBX }

// Job is a job that has been validated. It never changes, and neither may what its
// methods return.
type Job struct {
	common   Common
	settings Settings
	// These tell how it was written, and not what it does.
	reads   string
	endless bool
}

// New validates a job. Its errors spell settings as flags.
func New(common Common, settings Settings) (*Job, error) {
	if common.Classifier == (frame.Classifier{}) {
		common.Classifier.Map = frame.RoCEMap()
	}
	if len(common.Interfaces) == 0 {
		return nil, errNoPort
	}
	if err := CheckInterfaces(common.Interfaces); err != nil {
		return nil, option.Errorf("interface", "%v", err)
	}
	if common.SnapLen != 0 && common.Write == "" {
		return nil, option.Errorf("snaplen", "has no effect without --write")
	}
	if common.SnapLen == port.MaxSnapLen {
		common.SnapLen = 0
	}
	common.StartAt = common.StartAt.UTC()
	settings, err := settings.Complete(&common)
	if err != nil {
		return nil, err
	}
	return &Job{common: common, settings: settings}, nil
}

var errNoPort = option.Errorf("", "name the port with --interface (there is no default, because pauses can stall a network)")

// CheckInterfaces refuses names that cannot be the ports of one job.
func CheckInterfaces(names []string) error {
	const maxNameLen = 127 // the kernel's limit for an alternative name
	if len(names) > MaxInterfaces {
		return fmt.Errorf("names %d ports; one job takes at most %d, so divide them among several", len(names), MaxInterfaces)
	}
	for i, name := range names {
		if len(name) > maxNameLen || value.Printable(name) != name || strings.ContainsAny(name, "/=") {
			return fmt.Errorf("%s cannot be the name of an interface", value.Quote(name))
		}
		if slices.Contains(names[:i], name) {
			return fmt.Errorf("%s is named twice", name)
		}
	}
	return nil
}

// CheckNamed refuses a port that the job does not have. "" stands for all of them.
func (c *Common) CheckNamed(key, name string) error {
	if name != "" && !slices.Contains(c.Interfaces, name) {
		return option.Errorf(key, "names the port %s, which --interface does not list", value.Quote(name))
	}
	return nil
}

// Common returns the settings that any job has.
func (j *Job) Common() *Common { return new(j.common) }

// Settings returns those of the job's kind.
func (j *Job) Settings() Settings { return j.settings }

// Command returns the name of the job's kind.
func (j *Job) Command() string { return j.settings.Name() }

// Interfaces returns the names of the job's ports.
func (j *Job) Interfaces() []string { return j.common.Interfaces }

// Traits returns how the job's kind wants to be run.
func (j *Job) Traits() Traits { return j.settings.Traits() }

// Reads returns the file that some of the settings came from, or "".
func (j *Job) Reads() string { return j.reads }

// On returns the same job on one of its ports.
func (j *Job) On(name string) *Job {
	one := *j
	one.common.Interfaces = []string{name}
	return &one
}

// Equal reports whether two jobs do the same, however they were spelt.
func (j *Job) Equal(other *Job) bool {
	return reflect.DeepEqual(j.common, other.common) && reflect.DeepEqual(j.settings, other.settings)
}

// AnyMTU makes [Job.Fit] check all but the size of frames.
const AnyMTU = math.MaxInt

// Fit checks the job against one of its ports, and returns the speed to use.
func (j *Job) Fit(name string, linkSpeed frame.Speed, mtu int) (frame.Speed, error) {
	speed := cmp.Or(j.common.Speed, linkSpeed)
	if speed == 0 && !j.Traits().NeedsNoSpeed {
		return 0, option.Errorf("", "%s does not tell its speed, which sets the length of a quantum; give it, as in --speed 100G", name)
	}
	return speed, j.settings.Fit(name, speed, mtu)
}

// Summary says in a line what the job does, as pfcd has understood it.
func (j *Job) Summary() string {
	c := &j.common
	parts := value.Sentences{j.Command() + " on " + strings.Join(c.Interfaces, ",")}
	add := parts.AddIf
	add(c.Speed != 0, "at %s", c.Speed)
	switch j.settings.Summarize(&parts); {
	case c.FollowsDCBX:
		add(true, "following the port's DCBX")
	case c.Offer == nil:
	case c.Offer.Speaks():
		add(true, "offering DCBX %s", (&dcbx.Offer{Dialect: c.Offer.Dialect, Flags: c.Offer.Flags, Values: c.Offer.Values}).Summary())
	default:
		add(true, "listening to DCBX")
	}
	add(c.Classifier.ByDSCP, "sorting by DSCP")
	add(c.Storm != 0, "with storms from %s", value.FormatSeconds(c.Storm.Seconds()))
	add(!c.StartAt.IsZero(), "from %s", c.StartAt.Format(time.RFC3339Nano))
	add(c.StartIn != 0, "after %s", value.FormatSeconds(c.StartIn.Seconds()))
	add(c.Duration != 0, "for %s", value.FormatSeconds(c.Duration.Seconds()))
	add(j.endless, "without a time limit")
	add(c.Write != "", "writing %s", c.Write)
	add(c.Keeping.Folder != "", "capturing storms in %s within %d bytes", c.Keeping.Folder, c.Keeping.Budget)
	add(c.Force, "forced")
	return strings.Join(parts, ", ")
}
