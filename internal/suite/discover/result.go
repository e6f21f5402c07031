package discover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/bridge"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/suite/device"
	"github.com/pfcd/pfcd/internal/suite/measure"
	"github.com/pfcd/pfcd/internal/suite/reference"
)

// Occasion is what a result tells besides what was found.
type Occasion struct {
	// Name says what was measured, and Hostname from where.
	Name, Hostname string
	// Seed is nil unless the run was simulated.
	Seed  *uint64
	Fault bridge.Fault
	// Kept holds the keys of the user's device file that cannot be found out, and are passed on.
	Kept device.Document
	// Dropped names those that do not fit in the new file.
	Dropped   []string
	StartedAt time.Time
	Took      time.Duration
}

// Result is the document of a run.
type Result struct {
	report.Heading
	Name string `json:"name"`
	report.Bench
	reference.Origin
	Interrupted bool `json:"interrupted"`
	// Lossless is empty if the switch has no lossless priority, and Obeyed if no pause stops it.
	// Both are nil unless that is known of every priority.
	Lossless []int `json:"lossless"`
	Obeyed   []int `json:"obeyed"`
	// PCPMap gives the priority of each PCP that a pause stops. It is nil unless the switch trusts PCP.
	PCPMap       map[string]int       `json:"pcp_map"`
	Device       device.Document      `json:"device"`
	Measurements []report.Measurement `json:"measurements"`
	// Absent names the measurements that the switch was shown not to have. NotFound tells how.
	Absent     []Absent   `json:"absent"`
	NotFound   []NotFound `json:"not_found"`
	Trials     int        `json:"trials"`
	VoidTrials int        `json:"void_trials"`
	Warnings   []string   `json:"warnings"`
	Error      string     `json:"error,omitempty"`
	// Check passes unless the run was cut short, or lacks the lossless priorities or the XOFF of one.
	Check report.Check `json:"check"`

	// Found is nil if the run never began.
	Found *Found `json:"-"`
}

// Absent is a measurement of something that the switch lacks.
type Absent struct {
	ID       string `json:"id"`
	Priority *int   `json:"priority"`
}

// NotFound is something that could not be found.
type NotFound struct {
	What       string `json:"what"`
	Priorities []int  `json:"priorities"`
	Reason     string `json:"reason"`
}

func (n NotFound) String() string {
	var set frame.Priorities
	for _, p := range n.Priorities {
		set |= frame.SetOf(frame.Priority(p))
	}
	if set == 0 {
		return n.What + ", because " + n.Reason
	}
	return fmt.Sprintf("%s of %s, because %s", n.What, priorities(set), n.Reason)
}

func priorities(set frame.Priorities) string {
	if set.Len() == 1 {
		return "priority " + set.String()
	}
	return "priorities " + set.String()
}

// NewResult takes what [Run] has returned.
func NewResult(o Occasion, found *Found, err error) *Result {
	r := &Result{
		Heading: report.NewHeading("discover", o.StartedAt, o.Took), Name: o.Name, Interrupted: errors.Is(err, context.Canceled),
		Measurements: []report.Measurement{}, Absent: []Absent{}, NotFound: []NotFound{}, Found: found,
	}
	r.Origin, r.Warnings = reference.NewOrigin(o.Fault, o.Seed)
	if err != nil && !r.Interrupted {
		r.Error = err.Error()
	}
	if found != nil {
		r.Bench = found.Device.Bench(o.Hostname, found.Links)
		r.add(found)
		r.Device = found.describe(r.Measurements).With(o.Kept)
	}
	if len(o.Dropped) > 0 {
		r.Warnings = append(r.Warnings, "This file leaves out the old one's "+strings.Join(o.Dropped, " and ")+
			", since only the weights among the lossless priorities can be measured. To keep a whole scheduler, copy its ets, strict and cap.")
	}
	r.conclude()
	return r
}

func (r *Result) add(f *Found) {
	r.Measurements, r.Trials, r.VoidTrials = f.measurements(), f.Trials, f.Voided
	r.Absent, r.Warnings = append(r.Absent, f.absent()...), append(r.Warnings, f.Advice...)
	if len(f.Silent) > 0 {
		r.Warnings = append(r.Warnings, "The switch did not answer DCBX on "+strings.Join(f.Silent, ", ")+", so it may have had no PFC there.")
	} else if f.Settled && f.Obeyed == 0 && len(f.Device.Dialects) == 0 {
		r.Warnings = append(r.Warnings, "Some switches have PFC only toward a peer that speaks DCBX. For such a one, give --device a file with dcbx: true.")
	}
	if f.Settled {
		r.Lossless, r.Obeyed = report.Numbers(f.Lossless), report.Numbers(f.Obeyed)
	}
	for _, u := range f.Unknown {
		r.NotFound = append(r.NotFound, NotFound{u.What, report.Numbers(u.Priorities), u.Reason})
	}
	if f.Maps != nil && f.Maps.Trust() == measure.TrustsPCP {
		r.addPCPMap(f)
	}
	if leak := f.mostLeaked(); leak > toleratedLeak {
		r.Warnings = append(r.Warnings, fmt.Sprintf("A paused port still sent %d frames. These figures allow for that, but verify fails the cases that expect a pause to stop the port; "+
			"list those in known-failures if the chip is known to leak.", leak))
	}
	if w := f.Watchdog; w != nil && f.Lossless&^w.Priorities != 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("The watchdog was not seen to act on %s, but verify expects it on every lossless priority.", priorities(f.Lossless&^w.Priorities)))
	}
}

func (r *Result) addPCPMap(f *Found) {
	r.PCPMap = map[string]int{}
	for p := range f.Maps.Obeyed().All() {
		values := f.Maps.Values(p)
		for _, pcp := range values {
			r.PCPMap[strconv.Itoa(pcp)] = int(p)
		}
		if !slices.Equal(values, []int{int(p)}) {
			r.Warnings = append(r.Warnings, fmt.Sprintf("A pause on priority %s stops the PCP values %v. A device file cannot say that, and verify sends each priority with its own PCP.", p, values))
		}
	}
}

func (r *Result) conclude() {
	r.Check.Result = report.Inconclusive
	switch f := r.Found; {
	case r.Error != "":
		r.Check.Reason = "an error ended the run, so this is only what was found until then"
	case r.Interrupted:
		r.Check.Reason = "the run was interrupted, so this is only what was found until then"
	case !f.Settled && f.Lossless == 0:
		r.Check.Reason = "found no lossless priority, and could not tell that the switch has none"
	case !f.Settled:
		r.Check.Reason = "found the lossless " + priorities(f.Lossless) + ", and could not tell that the switch has no other"
	case f.Lossless == 0 && f.Obeyed != 0:
		r.Check = report.Check{Result: report.Pass, Reason: "found no lossless priority: the switch obeys PFC on " + priorities(f.Obeyed) + ", but drops frames and sends no pause"}
	case f.Lossless == 0:
		r.Check = report.Check{Result: report.Pass, Reason: "found no lossless priority: no PFC pause stopped any PCP or DSCP"}
	case f.thresholds() != f.Lossless:
		r.Check.Reason = "could not measure the XOFF threshold of " + priorities(f.Lossless&^f.thresholds())
	default:
		r.Check = report.Check{Result: report.Pass, Reason: "measured the lossless " + priorities(f.Lossless)}
	}
}

// toleratedLeak is how many frames verify lets a paused port send.
const toleratedLeak = 2

// mostLeaked leaves out the frames that are parked outside of the buffer, since those do wait for the release.
func (f *Found) mostLeaked() (frames int) {
	for _, q := range f.Queues {
		if q.Leak != nil && q.Cells != nil {
			frames = max(frames, q.Leak.Low-q.Cells.Parked().Low)
		}
	}
	return frames
}

// thresholds returns the priorities whose XOFF was found.
func (f *Found) thresholds() (set frame.Priorities) {
	for _, q := range f.Queues {
		if q.XOFF != nil {
			set |= frame.SetOf(q.Priority)
		}
	}
	return set
}
