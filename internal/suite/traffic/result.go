package traffic

import (
	"fmt"
	"math"

	"github.com/pfcd/pfcd/internal/report"
	"github.com/pfcd/pfcd/internal/suite/reference"
)

// Result is the document of a test, final or so far.
type Result struct {
	report.Heading
	// Name is that of the test, and Device that of what it ran through.
	Name   string `json:"name"`
	Device string `json:"device"`
	report.Bench
	reference.Origin
	// WindowSeconds is the time that the figures cover.
	WindowSeconds float64 `json:"window_seconds"`
	// While it is Running, frames that are on their way count as lost, and nothing is judged.
	Running     bool `json:"running"`
	Interrupted bool `json:"interrupted"`

	Ports []Port `json:"ports"`
	Hosts []Host `json:"hosts"`
	Flows []Flow `json:"flows"`
	// Links has both directions of each port, under the port's name.
	Links        []report.Link        `json:"links"`
	Expectations []Expectation        `json:"expectations"`
	Measurements []report.Measurement `json:"measurements"`
	Timeline     *Timeline            `json:"timeline,omitempty"`
	Warnings     []string             `json:"warnings"`
	Error        string               `json:"error,omitempty"`
	// Check is nil for a test that expects nothing.
	Check *report.Check `json:"check,omitempty"`
}

// Port tells where a named port is.
type Port struct {
	Name      string `json:"name"`
	Interface string `json:"interface"`
	Host      string `json:"host,omitempty"`
}

// Host is another host that has ports of the test. Its clock was ahead of this host's by
// ClockOffsetSeconds, to within ClockErrorSeconds.
type Host struct {
	Name               string  `json:"name"`
	Version            string  `json:"version"`
	ClockOffsetSeconds float64 `json:"clock_offset_seconds"`
	ClockErrorSeconds  float64 `json:"clock_error_seconds"`
}

// Summary says the same in a sentence.
func (h *Host) Summary() string {
	side := "ahead"
	if h.ClockOffsetSeconds < 0 {
		side = "behind"
	}
	return fmt.Sprintf("%s runs pfcd %s; its clock is %s %s (±%s), which the start and the latencies allow for",
		h.Name, h.Version, FormatLatency(new(math.Abs(h.ClockOffsetSeconds))), side, FormatLatency(&h.ClockErrorSeconds))
}

// Flow holds the figures of one flow. An expectation may name any of its keys.
type Flow struct {
	Name     string `json:"name"`
	From     string `json:"from"`
	To       string `json:"to"`
	Priority int    `json:"priority"`
	TxFrames uint64 `json:"tx_frames"`
	RxFrames uint64 `json:"rx_frames"`
	TxBytes  uint64 `json:"tx_bytes"`
	RxBytes  uint64 `json:"rx_bytes"`
	// LostFrames is those sent less those received once.
	LostFrames  uint64  `json:"lost_frames"`
	LossPercent float64 `json:"loss_percent"`
	// HostDroppedFrames is how many of the lost ones this host may have dropped itself.
	HostDroppedFrames uint64 `json:"host_dropped_frames"`
	// NotOfferedFrames counts those that the rate and the pauses allowed, and this host did not send.
	NotOfferedFrames uint64 `json:"not_offered_frames"`
	MisroutedFrames  uint64 `json:"misrouted_frames"`
	ReorderedFrames  uint64 `json:"reordered_frames"`
	DuplicateFrames  uint64 `json:"duplicate_frames"`
	CEFrames         uint64 `json:"ce_frames"`
	// The rates count preamble and gap, over the time for which the flow was active.
	ActiveSeconds float64 `json:"active_seconds"`
	TxBPS         float64 `json:"tx_bps"`
	RxBPS         float64 `json:"rx_bps"`
	// The latencies are nil if no frame arrived.
	LatencyMinSeconds *float64 `json:"latency_min_seconds"`
	LatencyP50Seconds *float64 `json:"latency_p50_seconds"`
	LatencyP99Seconds *float64 `json:"latency_p99_seconds"`
	LatencyMaxSeconds *float64 `json:"latency_max_seconds"`
	// ClockErrorSeconds bounds the error of those latencies if the ports are on two hosts.
	ClockErrorSeconds float64 `json:"clock_error_seconds"`
	// Unknown lists the keys whose figures went with a lost host. They are zero, and written as null.
	Unknown []string `json:"unknown,omitempty"`
}

// Expectation is the verdict on one key of a flow or of a link.
type Expectation struct {
	// Either Flow is set, or Port and Direction. Priority is nil for link PAUSE and for a key of the whole link.
	Flow      string `json:"flow,omitempty"`
	Port      string `json:"port,omitempty"`
	Direction string `json:"direction,omitempty"`
	Priority  *int   `json:"priority,omitempty"`
	Key       string `json:"key"`
	// Min and Max are equal for a single number, and Text is for a key that holds words.
	Min  *float64 `json:"min"`
	Max  *float64 `json:"max"`
	Text string   `json:"text,omitempty"`
	// Line is its place in the file.
	Line int `json:"line"`
	// Measured is a number or a text, or nil if it is not known.
	Measured any    `json:"measured"`
	Result   string `json:"result"`
	// Reason is empty for a pass.
	Reason string `json:"reason"`
}

// Link returns the figures of a port and direction, or nil.
func (r *Result) Link(port, direction string) *report.Link {
	return (&report.Report{Links: r.Links}).Link(port, direction)
}

// Count returns how many expectations had a result.
func (r *Result) Count(result string) (n int) {
	for i := range r.Expectations {
		if r.Expectations[i].Result == result {
			n++
		}
	}
	return n
}
