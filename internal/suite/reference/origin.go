package reference

import "github.com/pfcd/pfcd/internal/dcb/bridge"

// SimulatedNote is in every output of a simulated run.
const SimulatedNote = "This run was simulated: no frame left this machine, and it says nothing of a real device."

// Origin is the part of a result that tells of the reference switch. It is zero for a real device.
type Origin struct {
	Fault     string `json:"fault,omitempty"`
	Simulated bool   `json:"simulated"`
	// Seed is nil unless the run was simulated.
	Seed *uint64 `json:"seed,omitempty"`
}

// NewOrigin also returns the warnings that the result opens with, which are never nil.
func NewOrigin(fault bridge.Fault, seed *uint64) (o Origin, warnings []string) {
	o, warnings = Origin{Simulated: seed != nil, Seed: seed}, []string{}
	if o.Simulated {
		warnings = append(warnings, SimulatedNote)
	}
	if fault != bridge.NoFault {
		o.Fault = fault.String()
	}
	return o, warnings
}
