package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pfcd/pfcd/frame"
)

// Measurement is one quantity of the device under test. The truth lies between Low and High.
type Measurement struct {
	// ID is stable, and ends in the unit.
	ID string `json:"id"`
	// Priority is nil for a quantity that belongs to none, and Flow is "" unless it is of one flow.
	Priority *int   `json:"priority"`
	Flow     string `json:"flow,omitempty"`
	// Condition tells apart the measurements of one quantity, such as "with 64-byte frames".
	// It must be the same in every run.
	Condition string  `json:"condition,omitempty"`
	Value     float64 `json:"value"`
	Low       float64 `json:"low"`
	High      float64 `json:"high"`
	Unit      string  `json:"unit"`
}

// Within returns a measurement of no priority, in the unit that its id ends in.
func Within(id string, value, low, high float64) Measurement {
	return Measurement{ID: id, Value: value, Low: min(low, value), High: max(high, value), Unit: id[strings.LastIndex(id, "_")+1:]}
}

// Exactly is for a count that no delay can change.
func Exactly(id string, value float64) Measurement { return Within(id, value, value, value) }

// Between takes the middle of a range as the value.
func Between(id string, low, high float64) Measurement { return Within(id, (low+high)/2, low, high) }

// On returns the measurement as one of a priority.
func (m Measurement) On(p frame.Priority) Measurement {
	m.Priority = new(int(p))
	return m
}

// When returns the measurement with a condition.
func (m Measurement) When(condition string) Measurement {
	m.Condition = condition
	return m
}

// Name says which quantity it is. Measurements with the same name can be compared.
func (m Measurement) Name() string {
	name := m.ID
	if m.Flow != "" {
		name += " of flow " + m.Flow
	}
	if m.Priority != nil {
		name += fmt.Sprintf(" on priority %d", *m.Priority)
	}
	if m.Condition != "" {
		name += ", " + m.Condition
	}
	return name
}

// Pool leaves one measurement for each name: the median value, in a range that holds all of theirs.
func Pool(all []Measurement) []Measurement {
	pooled, places, values := []Measurement{}, map[string]int{}, map[string][]float64{}
	for _, m := range all {
		name := m.Name()
		if _, seen := places[name]; !seen {
			places[name], pooled = len(pooled), append(pooled, m)
		}
		p := &pooled[places[name]]
		p.Low, p.High, values[name] = min(p.Low, m.Low), max(p.High, m.High), append(values[name], m.Value)
	}
	for name, v := range values {
		slices.Sort(v)
		pooled[places[name]].Value = v[len(v)/2]
	}
	return pooled
}
