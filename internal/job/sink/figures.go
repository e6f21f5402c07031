package sink

import (
	"cmp"

	"github.com/pfcd/pfcd/internal/dcb/flows"
	"github.com/pfcd/pfcd/internal/job"
	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/snapshot"
	"github.com/pfcd/pfcd/internal/text/value"
)

// figures holds the dropped frames of each flow.
type figures map[flows.Key]uint64

func (t *task) Describe(s *snapshot.Port) {
	drops := figures{}
	t.Read(s, func() {
		for i, frames := range t.drops.published {
			drops[t.drops.keys[i]] = frames
		}
	})
	s.Work, s.Sent.Configured, s.Queues.Sequenced = drops, s.Queues.Lossless, true
	for i := range s.Flows.Flows {
		s.Queues.Order[s.Flows.Flows[i].Priority].Add(s.Flows.Flows[i].Order)
	}
}

// ReportPort implements [job.Settings].
func (s *Settings) ReportPort(c *job.Common, port *snapshot.Port, result *report.Interface) []string {
	var early, shared *flows.Flow
	var unseen uint64
	for i := range port.Flows.Flows {
		f := &port.Flows.Flows[i]
		result.ReceivedFlows = append(result.ReceivedFlows, report.NewReceivedFlow(f, port.Work.(figures)[f.Key], port.Sent.Window.Seconds()))
		unseen += f.Unknown()
		if f.Latency.Min < 0 {
			early = cmp.Or(early, f)
		}
		if f.Shared {
			shared = cmp.Or(shared, f)
		}
	}
	warnings := value.Sentences(s.Buffers.ReportPort(c, port, result))
	warnings.AddIf(port.Flows.Untracked > 0, "%s belong to flows beyond the first %d, and their order was not checked.",
		value.Count(port.Flows.Untracked, "frame"), flows.MaxFlows)
	warnings.AddIf(unseen > 0, "the flows lack %s from while this host's ring was full, so those are not counted as lost.", value.Count(unseen, "frame"))
	if early != nil {
		warnings.AddIf(true, "frames from %s arrived before they were sent, so its clock and this host's differ and latency is off by as much.", early.Source)
	}
	if shared != nil {
		warnings.AddIf(true, "several senders share the addresses of flow %d, so its loss and order are a best guess; give each sender its own src-ip.", shared.ID)
	}
	return warnings
}
