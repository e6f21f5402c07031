// Package translate turns an Open Traffic Generator config into the typed test.
package translate

import (
	"github.com/open-traffic-generator/snappi/gosnappi/otg"
	_ "google.golang.org/grpc" // keeps the module until the server imports it
)

// Config translates one, and leaves it unchanged. Its error is a [*Refusal].
func Config(*otg.Config, Locator) (*Plan, error) {
	return nil, &Refusal{[]string{"no config can be translated yet"}}
}
