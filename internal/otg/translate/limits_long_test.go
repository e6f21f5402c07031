//go:build long

package translate_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/pfcd/pfcd/internal/otg/translate"
)

// An edit that is taken is kept for a while, so that configs get further from the seeds than a short fuzzing goes.
func TestLongEditedConfigsAreRefusedOrCanRun(t *testing.T) {
	const rounds, editsInARow = 2, 150
	random, taken := rand.NewChaCha8([32]byte{}), 0
	for range rounds {
		for _, config := range seeds(t) {
			for range editsInARow {
				edited, edits := proto.CloneOf(config), make([]byte, 20)
				_, _ = random.Read(edits)
				e := editor(edits)
				if e.edit(edited.ProtoReflect()); checkEdited(t, edited, nil) {
					config, taken = edited, taken+1
				}
			}
		}
	}
	if taken < 1000 {
		t.Errorf("only %d configs were taken", taken)
	}
}

// The largest configs are found by their refusals, which name the first flow that is too many.
func TestLongTheLargestConfigsFitOneMessageToTheService(t *testing.T) {
	list := `'packet': [{'ethernet': {}}, {'ipv6': {'src': {'values': [` + repeat(40, `'ffff:ffff:ffff:ffff:ffff::#'`) + `]}}}], 'size': {'fixed': 99}`
	for _, kind := range []string{tunnel, list, `'size': {'random': {}}`, `'size': {'fixed': 1518}, 'payload': {'choice': 'increment_byte'}`} {
		config := parse(t, ports, flow(oneWay, kind))
		for i := 1; i < 4096; i++ {
			config.Flows = append(config.Flows, proto.CloneOf(config.Flows[0]))
			config.Flows[i].Name = new(fmt.Sprintf("%030d", i))
		}
		count := len(config.Flows)
		if reasons := reasonsFor(config); len(reasons) > 0 {
			count, _ = strconv.Atoi(strings.Split(reasons[0], `"`)[1])
		}
		config.Flows = config.Flows[:count]
		p, err := translate.Config(config, locate)
		if err != nil || count < 100 {
			t.Fatalf("%d flows: %v", count, err)
		}
		text, _ := json.Marshal(&p.Test)
		if items := strings.Count(string(text), ",") - strings.Count(string(text), `,"`) + strings.Count(string(text), "["); len(text) > 8<<20 || items > 256<<10 {
			t.Errorf("%d flows take %d bytes and %d items: %s", count, len(text), items, kind)
		}
	}
}
