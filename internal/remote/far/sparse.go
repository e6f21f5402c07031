package far

import (
	"reflect"

	"github.com/pfcd/pfcd/internal/testbed"
)

// sparseResult has null for each flow and port of which a host knows nothing, and decodes as a
// [testbed.Result]. Otherwise every host would spell out the empty figures of every other.
type sparseResult struct {
	*testbed.Result
	Flows []*testbed.FlowResult
	Ports []*testbed.PortResult
}

func sparse(r *testbed.Result) *sparseResult {
	if r == nil {
		return nil
	}
	return &sparseResult{r, nilForZero(r.Flows), nilForZero(r.Ports)}
}

func nilForZero[T any](all []T) []*T {
	some := make([]*T, len(all))
	for i := range all {
		if !reflect.ValueOf(&all[i]).Elem().IsZero() {
			some[i] = &all[i]
		}
	}
	return some
}
