package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/snapshot"
	"github.com/pfcd/pfcd/internal/text/value"
)

// PortWarnings tells where pfcd itself fell short, so that nobody blames the
// device under test.
func PortWarnings(port *snapshot.Port) (warnings value.Sentences) {
	warn := warnings.AddIf
	warnings = slices.Clone(port.Advice)
	warnings = append(warnings, departureWarnings(port)...)
	bypassed, outOfOrder := port.Sent.Bypassed|port.Received.Bypassed, port.Sent.OutOfOrder+port.Received.OutOfOrder
	warn(bypassed != 0, "the NIC counted data on priority %s that passed no socket, as RoCE does, so its frames in flight are unknown.", bypassed)
	warn(port.Sent.SortedOtherwise || port.Received.SortedOtherwise,
		"the NIC sorts the data into other priorities than pfcd does, so the socket's figures are shown; compare --classify with: dcb app show dev %s", port.Name)
	warn(port.Received.Unsorted > 0, "the NIC counted %s of a kind that it is not set to obey, and so tells nothing of their priorities or time; see: pfcd doctor -i %s",
		value.Count(port.Received.Unsorted, "MAC Control frame"), port.Name)
	warn(port.PausedItself != 0, "the NIC was itself paused on %s, so this job's pause frames may have waited in it.", port.PausedItself)
	warn(port.UnseenTraffic, "the NIC can carry RDMA traffic, which passes no socket and for which it has no counters, so data and frames in flight leave that out.")
	warn(port.RingDrops > 0, "pfcd could not keep up and its ring dropped %s, so the figures are incomplete.", value.Count(port.RingDrops, "frame"))
	warn(port.ControlDrops > 0, "pfcd missed %s, so it may have sent during a pause.", value.Count(port.ControlDrops, "control frame"))
	warn(port.DataDrops > 0, "pfcd could not keep up, and its data ring dropped %s. They are missing by no fault of the peer; lower the rate.", value.Count(port.DataDrops, "frame"))
	warn(outOfOrder > 0, "%s reached pfcd out of order, and counted as later than they were.", value.Count(outOfOrder, "frame"))
	if port.Err == nil {
		warn(port.Problem != "", "the job was waiting for this port: %s.", port.Problem)
		warn(port.Problem == "" && port.LinkChanges > 0, "the link had %s during the run; nothing is sent or seen while it is away.", value.Count(port.LinkChanges, "change"))
	}
	warn(port.HalfDuplex, "the link is half duplex, where devices ignore PAUSE and PFC.")
	for p := range port.Sent.Configured.All() {
		row := &port.Sent.Rows[p]
		warn(row.Lapses > 0, "the hold on %s had %s, the longest %s. %s",
			p.Name(), value.Count(row.Lapses, "lapse"), value.FormatSeconds(row.LongestLapse.Seconds()), causeOfLapses(port, p))
	}
	return warnings
}

// Warnings tells what in the link's figures is likely to mislead.
func (l *Link) Warnings() (warnings []string) {
	var unmatched, carrying frame.Priorities
	for p, row := range l.Rows() {
		switch {
		case p == frame.Link:
		case p == 0 && row.DataFrames > 0 && isChatter(row, l.WindowSeconds):
		case row.DataFrames > 0:
			carrying |= frame.SetOf(p)
		case row.Pauses > 0 && l.Source != snapshot.SourceNIC:
			unmatched |= frame.SetOf(p)
		}
	}
	if unmatched != 0 && carrying != 0 {
		warnings = append(warnings, fmt.Sprintf(
			"%s: paused priority %s matches no data by %s; the data is on %s. If that is a surprise, check --classify and --dscp-map.",
			l.Name, unmatched, strings.ToUpper(l.Classify), carrying))
	}
	return warnings
}

// isChatter reports whether a priority's data is no more than the LLDP, STP and neighbor
// discovery that every switch port sends: a few small frames.
func isChatter(row *Row, seconds float64) bool {
	const burst, perSecond, meanBytes = 8, 2, 512
	return float64(row.DataFrames) <= burst+perSecond*seconds && row.DataBytes <= meanBytes*row.DataFrames
}

// counts lists the counts above zero, as in "2 opcode, 1 tagged".
func counts(byName map[string]uint64) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if n := byName[name]; n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, strings.ReplaceAll(name, "_", " ")))
		}
	}
	return strings.Join(parts, ", ")
}
