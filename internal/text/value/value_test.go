package value_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pfcd/pfcd/internal/text/value"
)

type parser = func(string) (any, error)

func wrap[T any](parse func(string) (T, error)) parser {
	return func(s string) (any, error) { return parse(s) }
}

var parsers = map[string]parser{
	"speed":      wrap(value.Speed),
	"time":       wrap(value.Time),
	"quanta":     func(s string) (any, error) { return value.Int(s, 0, 65535) },
	"percent":    wrap(value.Percent),
	"priorities": wrap(value.Priorities),
	"meters":     wrap(value.Meters),
	"bytes":      func(s string) (any, error) { return value.Bytes(s, 1, 1<<30) },
	"fps":        wrap(value.FrameInterval),
	"host":       wrap(value.Host),
	"ip":         wrap(value.IP),
	"rate":       wrap(value.Rate),
	"frame rate": wrap(value.FrameRate),
	"bool":       wrap(value.Bool),
	"list":       func(s string) (any, error) { return value.Ints(s, 63) },
	"text":       func(s string) (any, error) { return value.Text([]byte(s)) },
	"mac":        wrap(value.MAC),
	"address":    wrap(value.ListenAddress),
	"instant":    func(s string) (any, error) { t, err := value.Instant(s); return t.Unix(), err },
}

func TestValuesAsPeopleTypeThem(t *testing.T) {
	for _, test := range []struct{ kind, want, spellings string }{
		{"speed", "100G", "100G|100g|100Gbps|100GbE|100 Gb/s|100GBE|100gbit|100000M|100e9| 100\u00a0G\r"},
		{"speed", "2.5G", "2.5G|2500m|2.5 Gbit/s"},
		{"time", "200000000", "200us|200µs|200μs|200 us|200US|0.2ms|.2 ms|200_000ns|2e-4s|200 microseconds"},
		{"time", "90000000000000", "1m30s|1.5min|1m 30s|90 S"},
		{"time", "0", "0|0s"},
		{"quanta", "65535", "65535|0xffff|0XFFFF|065535|65_535|65535.0|+65535"},
		{"percent", "0.6", "60%|60 %|60.0%"},
		{"priorities", "3,4,5", "3-5|3,4,5|5, 4, 3|3 4 5|3 - 5|3–5|3,3-5,"},
		{"priorities", "none", "none|None"},
		{"meters", "10000", "10km|10 KM|10000m"},
		{"bytes", "65536", "65536|64KiB|64 kib|0x10000|65.536kB"},
		{"fps", "100000000", "10000|10k|10 kpps|10000/s|1e4|0.01Mfps"},
		{"mac", "02:00:00:00:00:ab", "02:00:00:00:00:AB|02-00-00-00-00-ab|0200.0000.00ab"},
		{"address", "127.0.0.1:8808", "8808|:8808|127.0.0.1:8808"},
		{"instant", "1896080400", "2030-01-31T09:00:00Z|2030-01-31 10:00:00+01:00|2030-01-31t09:00:00.0z"},
	} {
		for text := range strings.SplitSeq(test.spellings, "|") {
			if got, err := parsers[test.kind](text); err != nil || fmt.Sprint(got) != test.want {
				t.Errorf("%s %q: got %v, %v; want %s", test.kind, text, got, err, test.want)
			}
		}
	}
}

func TestRefusalsSayWhy(t *testing.T) {
	for _, test := range []struct{ kind, text, want string }{
		{"speed", "100", "without a unit"},
		{"speed", "100000", "without a unit"},
		{"speed", "10GB/s", "bytes"},
		{"speed", "2,5G", "comma"},
		{"speed", "1.6T", "800G"},
		{"speed", "1M", "10M"},
		{"time", "10", "without a unit"},
		{"time", "1m30", "without a unit"},
		{"time", "-1s", "negative"},
		{"time", "1,5ms", "comma"},
		{"time", "101d", "100 days"},
		{"time", "1e99s", "100 days"},
		{"time", "soon", "200us"},
		{"quanta", "65536", "0 to 65535"},
		{"quanta", "1.5", "whole number"},
		{"quanta", "", "needs"},
		{"percent", "0.6", "percent sign"},
		{"percent", "101%", "more than 100%"},
		{"priorities", "8", "0 to 7"},
		{"priorities", "5-3", "backwards"},
		{"priorities", "-1", "negative"},
		{"meters", "100", "without a unit"},
		{"fps", "0", "out of range"},
		{"address", "http://x:1/", "8808"},
		{"instant", "2030-01-31T09:00:00", "zone"},
		{"mac", "\x1b[2J", `\x1b`},
	} {
		if _, err := parsers[test.kind](test.text); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s %q: got %v, want a message with %q", test.kind, test.text, err, test.want)
		}
	}
}

func TestFormatting(t *testing.T) {
	for want, got := range map[string]string{
		"99.999 %":       value.FormatPercent(99.99999),
		"100.000 %":      value.FormatPercent(100),
		"<0.001 %":       value.FormatPercent(0.0001),
		"60.614 %":       value.FormatPercent(60.6139),
		"335.539 µs":     value.FormatSeconds(335.5392e-6),
		"10 s":           value.FormatSeconds(10),
		`a\x1b[2J\u202e`: value.Printable("a\x1b[2J\u202e"),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzValues(f *testing.F) {
	for _, seed := range []string{"100G", "1m30s", "3-5", "60%", "0xff", "10 kpps"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for kind, parse := range parsers {
			if _, err := parse(text); err != nil && (len(err.Error()) > 2000 || strings.ContainsRune(err.Error(), 0x1b)) {
				t.Errorf("%s: the message is not fit for a terminal: %q", kind, err)
			}
		}
	})
}
