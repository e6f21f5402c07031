package traffic

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/pfcd/pfcd/internal/testbed"
)

// These keys of a flow come from the host that sends it, from the one that receives it, or from both.
var (
	senderKeys   = []string{"tx_frames", "tx_bytes", "not_offered_frames", "active_seconds", "tx_bps"}
	receiverKeys = []string{
		"rx_frames", "rx_bytes", "reordered_frames", "duplicate_frames", "ce_frames",
		"latency_min_seconds", "latency_p50_seconds", "latency_p99_seconds", "latency_max_seconds",
	}
	jointKeys = []string{"lost_frames", "loss_percent", "host_dropped_frames", "misrouted_frames", "rx_bps"}
)

func isLost(port testbed.PortResult) bool { return port.Lost }

// forget takes out the figures that a lost host had, whose absence would read as the device's loss.
func (f *Flow) forget(from, to *testbed.PortResult) {
	if from.Lost {
		f.Unknown = append(f.Unknown, senderKeys...)
	}
	if to.Lost {
		f.Unknown = append(f.Unknown, receiverKeys...)
	}
	if from.Lost || to.Lost {
		f.Unknown = append(f.Unknown, jointKeys...)
	}
	for _, key := range f.Unknown {
		reflect.ValueOf(f).Elem().FieldByIndex(flowKeys[key].Index).SetZero()
	}
}

// Knows reports whether the figure with that key was measured.
func (f *Flow) Knows(key string) bool { return !slices.Contains(f.Unknown, key) }

// Cell returns a figure for a table, or a question mark if it is not known.
func (f *Flow) Cell(key string, figure any) any {
	if !f.Knows(key) {
		return "?"
	}
	return figure
}

// MarshalJSON writes null for each figure that is not known.
func (f *Flow) MarshalJSON() ([]byte, error) {
	type plain Flow
	text, err := json.Marshal((*plain)(f))
	if err != nil || len(f.Unknown) == 0 {
		return text, err
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(text, &members); err != nil {
		return nil, err
	}
	for _, key := range f.Unknown {
		members[key] = nil
	}
	return json.Marshal(members)
}
