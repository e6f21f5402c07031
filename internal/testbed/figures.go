package testbed

import (
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/responder"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/snapshot"
)

const (
	// flightTime is more than a frame takes through a device that does not hold it.
	flightTime = time.Millisecond
	// readPatience bounds the wait for the figures of a port that is no longer read.
	readPatience = 2 * time.Second
)

// figures takes a snapshot of each part.
func (r *localRun) figures(snapshots []*snapshot.Run) *Result {
	result := newResult(r.test)
	result.StartedAt = r.start
	// With no port here, there is nothing to wait for.
	result.Until = r.host.Wall()
	for i := range r.left {
		result.Flows[i].Sent, result.Flows[i].SentBytes = r.left[i].frames.Load(), r.left[i].bytes.Load()
	}
	ended := make([]time.Time, len(result.Flows))
	for i, p := range r.parts {
		s := snapshots[i]
		for j, place := range p.ports {
			switch port := &s.Ports[j]; p.role {
			case watching:
				r.addWatched(result, place, port)
				if known := s.StartedAt.Add(port.Sent.Window.Floor()); known.Before(result.Until) {
					result.Until = known
				}
			case sending:
				for _, sent := range respond.SentFlows(port) {
					if sent.Frames > 0 {
						ended[sent.ID-r.test.FirstID] = s.StartedAt.Add(sent.LastRan + flightTime)
					}
				}
				r.addSent(result, port)
			case pausing:
				addLapses(&result.Ports[place].Sent, port)
			}
		}
	}
	r.pauseFlows.add(result)
	// Whoever sees a flow end takes its figures for final.
	for i, at := range ended {
		if f := &result.Flows[i]; f.State == responder.Ended && result.Until.Before(at) && r.host.Wall().Sub(at) < readPatience {
			f.State = responder.Running
		}
	}
	return result
}

func (r *localRun) addWatched(result *Result, place int, port *snapshot.Port) {
	r.observers[port.Name].addArrivals(result)
	own := &result.Ports[place]
	own.Received, own.Sent = report.LiveLink(port, report.Received), report.LiveLink(port, report.Sent)
	// Between two separate pauses the watch sees a lapse too. Only a hold can have one.
	for _, row := range own.Sent.Rows() {
		row.Lapses, row.LongestLapseSeconds = 0, 0
	}
	for p := range frame.AllTimers.All() {
		result.Pausing = result.Pausing || port.Sent.Rows[p].Running
	}
	for i := range port.Flows.Flows {
		seen := &port.Flows.Flows[i]
		switch flow, ours := r.test.flowOf(seen.Key); {
		case !ours:
		case r.test.Flows[flow].goesTo(place):
			result.Flows[flow].Add(&seen.Figures)
		default:
			result.Flows[flow].Misrouted += seen.Frames
		}
	}
	if drops := hostDrops(port); drops > 0 {
		for i := range r.test.Flows {
			if r.test.Flows[i].goesTo(place) {
				result.Flows[i].ReceiverDrops += drops
			}
		}
	}
}

// hostDrops counts the frames that reached a port, and that its ledger may lack.
func hostDrops(port *snapshot.Port) uint64 {
	drops := port.RingDrops + port.Flows.Untracked
	for p := range frame.AllPriorities.All() {
		drops += port.Sent.Rows[p].Discards
	}
	return drops
}

func (r *localRun) addSent(result *Result, port *snapshot.Port) {
	for _, sent := range respond.SentFlows(port) {
		f := &result.Flows[sent.ID-r.test.FirstID]
		f.State, f.Active, f.NotOffered, f.Delayed = sent.State, sent.Active, sent.NotOffered, sent.Delayed
		// What the capture has missed or cannot tell apart, only the sender knows.
		if (port.RingDrops > 0 || r.test.Flows[sent.ID-r.test.FirstID].Unsigned()) && sent.Frames > f.Sent {
			f.Sent, f.SentBytes = sent.Frames, sent.Bytes
		}
		if port.Confirmed {
			f.NotOffered += sent.Frames - min(f.Sent, sent.Frames)
		}
	}
}

func addLapses(link *report.Link, port *snapshot.Port) {
	for p, row := range link.Rows() {
		if held := &port.Sent.Rows[p]; port.Sent.Configured.Has(p) {
			row.Lapses, row.LongestLapseSeconds = row.Lapses+held.Lapses, max(row.LongestLapseSeconds, held.LongestLapse.Seconds())
		}
	}
}

func lateness(p *part, s *snapshot.Run, start time.Time) time.Duration {
	if s.StartedAt.IsZero() {
		return 0
	}
	return s.StartedAt.Sub(start.Add(p.start))
}
