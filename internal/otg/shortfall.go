package otg

import (
	"fmt"
	"strings"

	"github.com/pfcd/pfcd/internal/testbed"
	"github.com/pfcd/pfcd/internal/text/value"
)

// The ways in which the tester itself can spoil a flow's figures.
const (
	lapsed = iota
	slow
	dropped
	failed
	numShortfalls
)

// slowShare is the part of its frames that a flow may leave out or put off without a warning.
const slowShare = 0.01

// shortfalls has a sentence for each kind that has happened to a flow since its start.
func (s *session) shortfalls(place int) (lines [numShortfalls]string) {
	f, name := s.flows[place].total(), "flow "+value.Quote(s.plan.Flows[place].Name)
	if f.lapses > 0 {
		lines[lapsed] = fmt.Sprintf("%s let its pause run out: %s, of up to %s, because this host sent too late; the device was free to send meanwhile",
			name, value.Count(f.lapses, "lapse"), value.FormatSeconds(f.longestLapse.Seconds()))
	}
	if behind := f.unsent + f.late; float64(behind) > slowShare*float64(f.sent+f.unsent) {
		advice := "lower the rate, or use larger frames"
		if len(s.plan.Flows[place].Pauses) > 0 {
			advice = "give the service idle cores, or real-time scheduling"
		}
		lines[slow] = fmt.Sprintf("%s did not reach its rate: this host sent %s, and was too late for %d; %s",
			name, value.Count(f.sent, "frame"), behind, advice)
	}
	if missing := f.sent - min(f.received, f.sent); missing > 0 && f.hostDrops > 0 {
		lines[dropped] = fmt.Sprintf("%s lacks %s, but this host dropped %d on the receiving port, so the loss may not be the device's; lower the rate",
			name, value.Count(missing, "frame"), f.hostDrops)
	}
	if failure := s.flows[place].failure; failure != "" {
		lines[failed] = fmt.Sprintf("%s ended early: %s", name, failure)
	}
	return lines
}

// tellShortfalls warns of those that are new, or have grown.
func (s *session) tellShortfalls() {
	for i := range s.flows {
		f := &s.flows[i]
		for kind, line := range s.shortfalls(i) {
			if line != "" && line != f.told[kind] {
				s.notes.retract(f.told[kind])
				s.notes.warn(line)
				f.told[kind], f.logged[kind] = line, true
			}
		}
	}
	for i := range s.ports {
		if p := &s.ports[i]; p.Missed > p.missedTold {
			p.missedTold = p.Missed
			s.notes.warnf("the metrics of port %s lack %s that came faster than this host could count",
				value.Quote(s.plan.Ports[i]), value.Count(p.Missed, "frame"))
		}
	}
}

// tellProblems warns when the traffic begins to wait for a port that the client has not taken down.
func (s *session) tellProblems(result *testbed.Result) {
	for i := range s.ports {
		p, problem := &s.ports[i], result.Ports[i].Problem
		if problem != "" && problem != p.problem && !p.takenDown {
			s.notes.warnf("the traffic waits for port %s: %s", value.Quote(s.plan.Ports[i]), problem)
		}
		p.problem = problem
	}
}

// logShortfalls logs the first of each kind, and leaves the sum for the client's next call.
func (s *session) logShortfalls() {
	for i := range s.flows {
		for kind, line := range s.shortfalls(i) {
			if f := &s.flows[i]; line != "" && !f.logged[kind] {
				f.logged[kind] = true
				s.notes.log.Warn(line)
			}
		}
	}
}

// tellDoubts passes on what only the end of a test shows.
func (s *session) tellDoubts(final *testbed.Result) {
	for i := range s.plan.Flows {
		for _, part := range s.plan.Flows[i].Data {
			if doubts := final.Flows[part].Doubts; len(doubts) > 0 {
				s.notes.warnf("the figures of flow %s are in doubt: %s", value.Quote(s.plan.Flows[i].Name), strings.Join(doubts, "; "))
			}
		}
	}
	if len(final.Doubts) > 0 {
		s.notes.warnf("the tester fell short: %s", strings.Join(final.Doubts, "; "))
	}
	s.notes.warn(final.Advice...)
	// These speak of the service's settings, so they are for whoever runs it.
	for _, line := range final.Warnings {
		s.notes.log.Info(line)
	}
}
