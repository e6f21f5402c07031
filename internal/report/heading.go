package report

import (
	"time"

	"github.com/pfcd/pfcd/internal/version"
)

// Heading holds the keys that open the result of a test, a verification or a discovery.
type Heading struct {
	Schema    int       `json:"schema"`
	Command   string    `json:"command"`
	Version   string    `json:"version"`
	StartedAt time.Time `json:"started_at"`
	// Seconds is the whole run by the wall clock.
	Seconds float64 `json:"seconds"`
}

// NewHeading takes the zero time for a run that has not begun.
func NewHeading(command string, startedAt time.Time, took time.Duration) Heading {
	return Heading{Schema: Schema, Command: command, Version: version.String(), StartedAt: startedAt.UTC(), Seconds: took.Seconds()}
}
