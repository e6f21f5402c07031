package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/pfcd/pfcd/internal/remote"
	"github.com/pfcd/pfcd/internal/testbed"
)

const (
	soakMismatch    = ": difference"
	soakBackwards   = "counters that went backwards"
	soakUncaptured  = "storms without a capture file"
	soakBadCaptures = "capture files in which tcpdump counts other than the event"
)

// witness is a count of frames that both pfcd and tcpdump make.
type witness struct {
	name, port, filter string
	claimed            func(*soak) float64
	tcpdump            *process
}

type witnesses []witness

func soakWitnesses() witnesses {
	const pauses = "ether proto 0x8808"
	counted := func(port string) func(*soak) float64 {
		const series = `pfcd_pause_frames_total{direction="rx",interface=%q,kind=%q,priority="3"}`
		return func(s *soak) float64 {
			return s.counters[fmt.Sprintf(series, port, "xoff")] + s.counters[fmt.Sprintf(series, port, "xon")]
		}
	}
	// A test's probes count in no figure. The flow number in their signature tells them apart.
	data := fmt.Sprintf("udp[10:2] < %d", testbed.ProbeID)
	return witnesses{
		{name: "pause frames of jobs", port: far, filter: pauses, claimed: counted(far)},
		{name: "pause frames of tests", port: testFrom, filter: pauses, claimed: counted(testFrom)},
		{name: "pause frames of OTG clients", port: otgFrom, filter: pauses, claimed: counted(otgFrom)},
		{name: "data that tests sent", port: testTo, filter: data, claimed: func(s *soak) float64 { return s.tests.sent }},
		{name: "data that tests received", port: testTo, filter: data, claimed: func(s *soak) float64 { return s.tests.received }},
		{name: "data that OTG clients sent", port: otgTo, filter: data, claimed: func(s *soak) float64 { return s.otgFlows.sent }},
		{name: "data that OTG clients received", port: otgTo, filter: data, claimed: func(s *soak) float64 { return s.otgFlows.received }},
	}
}

func (s *soak) startWitnesses() (all witnesses, err error) {
	for _, w := range soakWitnesses() {
		if w.tcpdump, err = s.start("tcpdump -i %s -Q in -B 16384 -s 64 -Z root -w /dev/null %s", w.port, w.filter); err != nil {
			return all, err
		}
		all = append(all, w)
	}
	time.Sleep(2 * time.Second)
	return all, nil
}

func (all witnesses) cancel() {
	for _, w := range all {
		w.tcpdump.cancel()
	}
}

var tcpdumpTotals = regexp.MustCompile(`(\d+) packets? captured\n.*\n(\d+) packets? dropped by kernel`)

func (s *soak) addCounts(all witnesses) error {
	for _, w := range all {
		if err := errors.Join(w.tcpdump.Process.Signal(os.Interrupt), w.tcpdump.wait()); err != nil {
			return err
		}
		totals := tcpdumpTotals.FindStringSubmatch(w.tcpdump.stderr.String())
		if totals == nil || totals[2] != "0" {
			return fmt.Errorf("tcpdump has no full count of the %s:\n%s", w.name, &w.tcpdump.stderr)
		}
		captured, _ := strconv.ParseFloat(totals[1], 64) // digits, by the pattern
		s.add(w.name+": tcpdump", captured)
		s.add(w.name+": pfcd", w.claimed(s))
		s.add(w.name+soakMismatch, math.Abs(w.claimed(s)-captured))
	}
	s.add("frames that the service says its rings dropped", s.sum("pfcd_ring_drops_total{"))
	return nil
}

func judgeCounts(r *results) {
	for _, w := range soakWitnesses() {
		r.atLeast(w.name+": tcpdump", 1)
		r.never(w.name + soakMismatch)
	}
}

// readCounters scrapes the service, and notes each counter that has fallen.
func (s *soak) readCounters() error {
	page, err := s.scrape()
	for line := range strings.Lines(string(page)) {
		cut := strings.LastIndex(line, " ")
		value, notNumber := strconv.ParseFloat(strings.TrimSpace(line[cut+1:]), 64)
		if notNumber != nil || line[0] == '#' {
			continue
		}
		series := line[:cut]
		// A flow's series begin anew with each job.
		if strings.Contains(series, "_total") && !strings.HasPrefix(series, "pfcd_flow_") && value < s.counters[series] {
			fmt.Printf("%s fell from %g to %g\n", series, s.counters[series], value)
			s.backwards++
		}
		s.counters[series] = value
	}
	return err
}

func (s *soak) sum(prefix string) (total float64) {
	for series, value := range s.counters {
		if strings.HasPrefix(series, prefix) {
			total += value
		}
	}
	return total
}

// stormFiles follows the events that name the captures of storms.
type stormFiles struct {
	sequence      uint64
	written, torn float64
}

// checkStormFiles has tcpdump read each new capture, before the budget removes it.
func (s *soak) checkStormFiles() error {
	news, err := s.client.Events(s.ctx, remote.EventQuery{After: s.storms.sequence})
	if err != nil {
		return err
	}
	s.storms.sequence = news.Sequence
	for _, event := range news.Events {
		if event.File == "" {
			continue
		}
		reader, err := s.start("tcpdump -Z root --count -r %s", event.File)
		if err == nil {
			err = reader.wait()
		}
		if err != nil {
			return err
		}
		s.storms.written++
		if !strings.HasPrefix(reader.stdout.String(), fmt.Sprintf("%d packet", event.Count)) {
			s.storms.torn++
		}
	}
	return nil
}

func (s *soak) addStorms() {
	storms := 0.0
	for _, port := range []string{testFrom, otgFrom} {
		storms += s.sum(fmt.Sprintf(`pfcd_pause_storms_total{direction="rx",interface=%q,`, port))
	}
	s.add("capture files of storms", s.storms.written)
	s.add(soakUncaptured, math.Abs(storms-s.storms.written))
	s.add(soakBadCaptures, s.storms.torn)
}
