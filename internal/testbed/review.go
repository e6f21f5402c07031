package testbed

import (
	"slices"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/job/send"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/snapshot"
	"github.com/pfcd/pfcd/internal/text/value"
)

func addOnce(list *[]string, lines ...string) {
	for _, line := range lines {
		if !slices.Contains(*list, line) {
			*list = append(*list, line)
		}
	}
}

// review notes where a part fell short, and takes what its observers have kept.
func (r *localRun) review(result *Result, p *part, final *snapshot.Run) {
	late := lateness(p, final, r.start)
	addOnce(&result.Warnings, final.Notes...)
	for i, place := range p.ports {
		port := final.Ports[i]
		doubt := func(when bool, what string) {
			if when {
				addOnce(&result.Doubts, what+" on "+port.Name)
				addOnce(&result.Ports[place].Doubts, what+" on "+port.Name)
			}
		}
		doubt(late > StartLead && p.role != answering, "a job started "+value.FormatSeconds(late.Seconds())+" late")
		doubt(port.RingDrops+port.ControlDrops > 0, "pfcd's ring dropped frames")
		doubt(port.Lapses.Count != [frame.NumTimers]uint64{}, "a held pause lapsed")
		doubt(port.Unsent() > 0, "frames did not leave")
		doubt(port.PausedItself != 0, "pause frames waited for a pause of the device's")
		doubt(port.Resets > 0, "the kernel reset a paused queue")
		doubt(port.LinkChanges > 0, "the link changed")
		r.doubtFlows(result, p, place, &port)
		slip, sum := send.Slip(&port), &result.Ports[place].Slip
		sum.Short, sum.Long = sum.Short+slip.Short, sum.Long+slip.Long
		if o := r.observers[port.Name]; p.role == watching {
			doubt(o.full, "there were too many frames to keep (lower host-rate)")
			result.Ports[place].Lead = watchLead - late
			result.Timeline.add(o.finish(port.Sent.Window.Floor(), late))
			if r.test.KeepsEvents {
				result.Events[place] = o.events
			}
		}
		for _, line := range port.Advice {
			addOnce(&result.Advice, port.Name+": "+line)
		}
		addOnce(&result.Warnings, warnings(p, &port)...)
	}
}

// doubtFlows notes what may have cost a port's flows frames that no count shows.
func (r *localRun) doubtFlows(result *Result, p *part, place int, port *snapshot.Port) {
	var unseen uint64
	for _, sent := range respond.SentFlows(port) {
		unseen += sent.Frames - min(result.Flows[sent.ID-r.test.FirstID].Sent, sent.Frames)
	}
	for i := range r.test.Flows {
		f := &r.test.Flows[i]
		doubt := func(when bool, what string) {
			if when {
				addOnce(&result.Flows[i].Doubts, what+" on "+port.Name)
			}
		}
		doubt(p.role == watching && (f.From == place || f.To == place) && port.LinkChanges > 0, "the link changed")
		if p.role == sending && f.From == place {
			doubt(port.ControlDrops > 0 && r.test.Lossless != 0, "pfcd missed pause frames")
			doubt(port.Resets > 0, "the kernel reset a paused queue")
			// The port's counter may deny a frame that its capture has seen.
			d := &port.Departures[snapshot.DataTraffic]
			doubt(d.Missing > unseen, "frames that count as sent did not leave")
			doubt(d.Queued, "frames still waited in this host's queue")
		}
	}
}

// warnings leaves to the watch what every job on a port would say.
func warnings(p *part, port *snapshot.Port) (lines []string) {
	if p.role != watching {
		port.RingDrops, port.LinkChanges, port.Sent.OutOfOrder, port.Received.OutOfOrder = 0, 0, 0, 0
	}
	own := report.PortWarnings(port)
	if p.acts() {
		own = append(own, p.job.Settings().ReportPort(p.job.Common(), port, new(report.Interface))...)
	}
	for _, warning := range own {
		lines = append(lines, port.Name+": "+warning)
	}
	return lines
}
