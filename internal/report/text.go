package report

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/snapshot"
	"github.com/pfcd/pfcd/internal/text/value"
)

// WriteText writes the report of a live job for people.
func (r *Report) WriteText(w io.Writer) error {
	var t Text
	r.AddText(&t)
	return t.Write(w)
}

// AddText adds what WriteText writes.
func (r *Report) AddText(t *Text) {
	for i := range r.Interfaces {
		r.writePort(t, &r.Interfaces[i])
		r.Interfaces[i].Storms.AddText(t, r.Interfaces[i].Name)
		r.Interfaces[i].RoCE.AddText(t, r.Interfaces[i].Name)
		t.Gap()
	}
	if r.Timing != nil {
		t.Wrap("Timing:", r.Timing.describe())
	}
	if r.Trigger != nil {
		t.Wrap("Trigger:", r.Trigger.describe())
	}
	if r.hasLateFrames() {
		t.Wrap("Note:", "software timestamps include this host's own delays, so late frames are a count and not a verdict.")
	}
	r.WriteEnding(t)
}

func (t *Trigger) describe() string {
	switch {
	case !t.Fired:
		return "never fired, so " + t.File + " holds no frame."
	case t.Frame == 0:
		return fmt.Sprintf("fired, but %s holds only %s from before, and none of the storm.", t.File, value.Count(t.WrittenFrames, "frame"))
	}
	return fmt.Sprintf("fired at frame %d of the %d in %s.", t.Frame, t.WrittenFrames, t.File)
}

// WriteEnding adds the warnings and the verdict.
func (r *Report) WriteEnding(t *Text) {
	for _, warning := range r.Warnings {
		t.Wrap("Warning:", warning)
	}
	if r.Check != nil {
		t.Wrap("Check:", strings.ToUpper(r.Check.Result)+": "+r.Check.Reason+".")
	}
}

func (r *Report) writePort(t *Text, port *Interface) {
	if port.DCBX != nil {
		if port.DCBX.AddText(t, port.Name); r.Sides != nil && port.Error == "" && !r.hasPauses(port.Name) {
			return
		}
		t.Gap()
	}
	var last *Link
	shown := false
	for i := range r.Links {
		if link := &r.Links[i]; link.Name == port.Name {
			last = link
			shown = link.AddText(t) || shown
		}
	}
	if !shown && last != nil {
		t.Printf("%s at %s: no frames in %s", port.Name, frame.Speed(last.SpeedBPS), value.FormatSeconds(last.WindowSeconds))
	}
	if port.Send != nil {
		port.Send.write(t)
	}
	flows := Table{Left: 1}
	flows.Add("FLOW", "PRIORITY", "SIZE", "FRAMES", "OFFERED", "SENT", "HONORS PAUSES")
	for _, f := range port.Flows {
		flows.Add(cmp.Or(value.Printable(f.Name), strconv.Itoa(f.ID)), f.Priority, cmp.Or(value.Printable(f.Sizes), strconv.Itoa(f.Size)),
			f.Frames, value.FormatRate(float64(f.OfferedBPS)), value.FormatRate(f.SentBPS),
			map[bool]string{true: "yes", false: "no"}[f.Honors])
	}
	t.Table(&flows)
	if port.HonoredBy == "nic" {
		t.Printf("%sObeying the pauses is left to the NIC; its counters are the evidence", indent)
	} else if len(port.Flows) > 0 {
		t.Printf("%spfcd obeys the pauses, in software", indent)
	}
	port.writeDevice(t)
	sendErrors := value.Count(port.SendErrors, "send error")
	if port.SendErrors > 0 {
		sendErrors += " (" + counts(port.SendErrorsByReason) + ")"
	}
	if port.UnsentFrames > 0 {
		sendErrors += ", " + value.Count(port.UnsentFrames, "frame") + " that did not leave"
	}
	t.Printf("%s%s, %s", indent, value.Count(port.RingDrops+port.ControlRingDrops+port.DataRingDrops, "ring drop"), sendErrors)
	if port.Error != "" {
		t.Printf("%sFailed: %s", indent, port.Error)
	}
}

// AddText adds the link's tables, and reports whether it had anything to show.
func (l *Link) AddText(t *Text) bool {
	pauses, data := l.Tables()
	if pauses.Len()+data.Len() == 0 && counts(l.InvalidFrames) == "" {
		return false
	}
	what := "pauses received, data sent"
	if l.Direction == Sent {
		what = "pauses sent, data received"
	}
	clock := map[Word]string{
		snapshot.ClockSoftware: "kernel timestamps", snapshot.ClockSyscall: "times of the system calls",
		snapshot.ClockHardware: "the NIC's timestamps", "": "the NIC's counters; ? is what they cannot tell",
	}[l.Clock]
	t.Printf("%s at %s: %s (%s, by %s)", l.Name, frame.Speed(l.SpeedBPS), what, value.FormatSeconds(l.WindowSeconds), clock)
	l.WriteTables(t, pauses, data, l.QueueTable())
	return true
}

// WriteTables adds the given tables, and the counts of marked and invalid frames.
func (l *Link) WriteTables(t *Text, tables ...*Table) {
	for _, table := range tables {
		t.Table(table)
		if table.Len() > 0 {
			t.Gap()
		}
	}
	var marked []string
	for _, row := range l.Priorities {
		if row.CEFrames > 0 {
			marked = append(marked, fmt.Sprintf("%d on priority %d", row.CEFrames, row.Priority))
		}
	}
	if len(marked) > 0 {
		t.Printf("%sFrames with a congestion mark (CE): %s", indent, strings.Join(marked, ", "))
		t.Gap()
	}
	if invalid := counts(l.InvalidFrames); invalid != "" {
		t.Printf("%sInvalid control frames, not obeyed: %s", indent, invalid)
	}
}

// Tables returns the link's pauses and its data, a row for each priority that
// has any.
func (l *Link) Tables() (pauses, data *Table) {
	pauses, data = &Table{Left: 1}, &Table{Left: 1}
	pauses.Add("PRIO", "PAUSED", "PAUSES", "MEAN", "LONGEST", "LAPSES", "XOFF", "XON")
	data.Add("PRIO", "DATA RATE", "OF LINK", "FRAMES", "IN FLIGHT", "LATE", "REACTION P99", "MAX")
	for p, row := range l.Rows() {
		if row.Addressed() {
			xoff := row.cell("xoff_frames", row.XOFFFrames)
			if row.PauseFrames != nil {
				xoff = fmt.Sprintf("%d with XON", *row.PauseFrames)
			}
			pauses.Add(p, row.cell("paused_percent", value.FormatPercent(row.PausedPercent)), row.cell("pauses", row.Pauses),
				row.cell("mean_pause_seconds", value.FormatSeconds(row.MeanPauseSeconds)), row.cell("longest_pause_seconds", value.FormatSeconds(row.LongestPauseSeconds)),
				row.cell("lapses", row.Lapses), xoff, row.cell("xon_frames", row.XONFrames))
		}
		switch share := fmt.Sprintf("%.1f %%", row.DataPercent); {
		case row.DataFrames == 0:
		case row.Addressed() && slices.Contains(row.Unknown, "in_flight_frames"):
			data.Add(p, value.FormatRate(row.DataBPS), share, row.DataFrames, "?", "?", "?", "?")
		case row.Pauses > 0:
			data.Add(p, value.FormatRate(row.DataBPS), share, row.DataFrames, row.InFlightFrames, row.LateFrames,
				value.FormatSeconds(row.P99ReactionSeconds), value.FormatSeconds(row.MaxReactionSeconds))
		case p != frame.Link:
			data.Add(p, value.FormatRate(row.DataBPS), share, row.DataFrames, "-", "-", "-", "-")
		}
	}
	return pauses, data
}

func (s *Send) write(t *Text) {
	line := indent + "Sent " + value.Count(s.Frames, "frame")
	if s.Schedule != "count" {
		line += fmt.Sprintf(", %.0f a second", s.FramesPerSecond)
	}
	if s.GuardFrames > 0 {
		line += fmt.Sprintf("; the guard thread sent %d of them", s.GuardFrames)
	}
	t.Printf("%s", line)
	if e := s.PacingError; e != nil {
		t.Printf("%sPacing error at most: median %s, p99 %s, worst %s", indent,
			value.FormatSeconds(e.P50), value.FormatSeconds(e.P99), value.FormatSeconds(e.Max))
	}
	if s.LongestGapSeconds != nil {
		t.Printf("%sLongest gap in a held pause: %s", indent, value.FormatSeconds(*s.LongestGapSeconds))
		t.Printf("%sWitness: %s", indent, s.Witness)
	}
}

func (t *Timing) describe() string {
	parts := make([]string, len(t.Threads))
	for i, thread := range t.Threads {
		parts[i] = thread.Role + " on any core"
		if thread.CPU != nil {
			parts[i] = fmt.Sprintf("%s on core %d", thread.Role, *thread.CPU)
		}
		if thread.Realtime {
			parts[i] += " (real-time)"
		}
	}
	return t.Mode + "; " + strings.Join(parts, ", ") + "."
}

func (r *Report) hasPauses(name string) bool {
	for i := range r.Links {
		for _, row := range r.Links[i].Rows() {
			if r.Links[i].Name == name && row.Addressed() {
				return true
			}
		}
	}
	return false
}

func (r *Report) hasLateFrames() bool {
	for i := range r.Links {
		for _, row := range r.Links[i].Rows() {
			if row.LateFrames > 0 {
				return true
			}
		}
	}
	return false
}
