package html

import (
	"strings"
	"testing"

	"github.com/pfcd/pfcd/internal/suite/reference"
	"github.com/pfcd/pfcd/internal/suite/verify"
)

func TestOnlyASimulatedRunSaysSoAboveItsHeading(t *testing.T) {
	for _, r := range []*verify.Result{{Device: "leaf1"}, {Device: "leaf1", Origin: reference.Origin{Simulated: true, Seed: new(uint64(7))}}} {
		var page strings.Builder
		if err := Write(&page, r); err != nil {
			t.Fatal(err)
		}
		top, _, _ := strings.Cut(page.String(), "<h1>")
		for _, words := range []string{"<title>Simulated · leaf1", "<b>Simulated</b>, with seed 7."} {
			if strings.Contains(top, words) != r.Simulated {
				t.Errorf("simulated is %v, but not so the presence of %q", r.Simulated, words)
			}
		}
	}
}
