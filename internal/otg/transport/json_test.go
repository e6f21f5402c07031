package transport

import (
	"testing"
	"unicode/utf8"

	"github.com/open-traffic-generator/snappi/gosnappi/otg"
	"google.golang.org/protobuf/proto"
)

func FuzzJSON(f *testing.F) {
	f.Add([]byte(`{"flows": [{"name": "a \" 1e-7", "rate": {"percentage": 1e-7}, "duration": {"fixed_seconds": {"seconds": 1e+22}}}]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		config, again := new(otg.Config), new(otg.Config)
		if err := decode(body, config); err != nil {
			for _, line := range sentences(err) {
				if !utf8.ValidString(line) {
					t.Errorf("protobuf would not send %q", line)
				}
			}
			return
		}
		if text, err := encode(config); err != nil || decode(text, again) != nil || !proto.Equal(config, again) {
			t.Errorf("it comes back as %s (%v)", text, err)
		}
	})
}
