package cli_test

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

// A limit is one of docs/limits.md. With most, its input is taken. With one more, it is refused.
type limit struct {
	name string
	most int
	// input returns a document for check-config, or else a command line after "pfcd ".
	input   func(n int) string
	refusal string
}

// times repeats an item, with its number in place of #.
func times(n int, item string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", strconv.Itoa(i+1))
	}
	return strings.Join(items, ",")
}

func number(format string) func(int) string {
	return func(n int) string { return fmt.Sprintf(format, n) }
}

func list(format, item string) func(int) string {
	return func(n int) string { return fmt.Sprintf(format, times(n, item)) }
}

func letters(format string) func(int) string {
	return func(n int) string { return fmt.Sprintf(format, strings.Repeat("x", n)) }
}

func padded(document string) func(int) string {
	return func(n int) string { return document + "\n#" + strings.Repeat("x", n-len(document)-2) }
}

// addresses gives a range of so many.
func addresses(format string) func(int) string {
	return func(n int) string {
		return fmt.Sprintf(format, fmt.Sprintf("10.0.0.0-10.%d.%d.%d", (n-1)>>16, byte((n-1)>>8), byte(n-1)))
	}
}

func job(keys string) string { return "jobs: [{name: j, " + keys + "}]" }

func send(keys string) string { return job("send: {interface: a, priority: 3, " + keys + "}") }

const (
	twoPorts = "ports: {a: a, b: b}\nduration: 10s\n"
	oneFlow  = twoPorts + "flows: [{name: f, from: a, to: b}]\n"
	routed   = "ports: {a: {interface: a, address: 192.0.2.2, gateway: 192.0.2.1}, b: {interface: b, address: 198.51.100.2}}\n"
)

var limits = []limit{
	{"ports of a job", 256, list(job("watch: {interface: [%s]}"), "e#"), "at most 256"},
	{"ports of a switch", 64, list(job("switch: {pfc: 3, interface: [%s]}"), "e#"), "from 2 to 64"},
	{"flows of a job", 4096, list(job("respond: {interface: a, flow: [%s]}"), "rate=1k"), "at most 4096 flows"},
	{"a time", 100 * 86400, number(send("hold: true, duration: %ds")), "limit of 100 days"},
	{"a count", 1e15, number(send("duration: 1s, count: %d")), "use 1 to 1000000000000000"},
	{"frames a second", 100e6, number(send("duration: 1s, rate: %d")), "0.001 to 100M"},
	{"seconds between frames", 1000, func(n int) string { return send(fmt.Sprintf("duration: 1s, rate: %f", 1/float64(n))) }, "0.001 to 100M"},
	{"a phase of a duty", 9980, func(n int) string {
		return send(fmt.Sprintf("duration: 1s, period: 1ms, duty: %.2f%%", float64(n)/100))
	}, "shorter than 2µs"},
	{"a speed", 800, number(send("duration: 1s, hold: true, speed: %dG")), "highest speed, 800G"},
	{"a core", 1023, number(send("duration: 1s, hold: true, cpus: %d")), "0 to 1023"},
	{"a frame", 9216, number(job("respond: {interface: a, flow: size=%d}")), "64 to 9216"},
	{"a queue pair", 1<<24 - 1, number(job("respond: {interface: a, flow: {protocol: roce, qp: %d}}")), "2 to 16777215"},
	{"a buffer", 64 << 20, number(job("sink: {interface: a, pfc: 3, buffer: %d}")), "64 to 67108864"},
	{"all buffers", 32 << 20, number(job("sink: {interface: [a, b, c, d, e, f, g, h], pfc: 3, buffer: %d}")), "use 33554432 or less"},
	{"a range of addresses", 65536, addresses(job("sink: {interface: a, pfc: 3, address: %s}")), "more than the 65536 addresses"},
	{"applications", 64, list(job("dcbx: {interface: a, app: '%s'}"), "tcp:#=3"), "1 to 64 pairs"},
	{"a port map", 64, list(job("respond: {interface: a, tap: t, port-map: '%s'}"), "#=3"), "1 to 64 pairs"},

	{"watched ports", 256, list("ports: [%s]", "e#"), "more than 256 ports"},
	{"jobs", 64, list("jobs: [%s]", "{name: j#, watch: {interface: e#}}"), "more than 64 jobs"},
	{"a job's name", 64, letters("jobs: [{name: %s, watch: {interface: a}}]"), "up to 64 characters"},
	{"the socket's path", 106, letters("control: /%s"), "at most 107 bytes"},
	{"the page's names", 64, list("page-hosts: [%s]", "h#"), "more than 64 names"},
	{"frames before a storm", 100_000, number("ports: [{interface: a, captures: c, before: %d}]"), "0 to 100000"},
	{"frames after a storm", 100_000, number("ports: [{interface: a, captures: c, after: %d}]"), "0 to 100000"},
	{"a capture budget", 1e12, number("ports: [{interface: a, captures: c, capture-budget: %d}]"), "to 1000000000000 bytes"},
	{"a snap length", 65536, number("ports: [{interface: a, captures: c, snaplen: %d}]"), "to 65536 bytes"},
	{"bytes of a config", 1 << 20, padded("jobs: []"), "limit of 1 MiB"},

	{"ports of a test", 256, list("ports: {%s}\nflows: [{from: p1, to: p2}]", "p#: e#"), "at most 256 ports"},
	{"hosts of a test", 64, list("ports: {a: a, %s}\nflows: [{from: a, to: p1}]", "p#: {interface: e, host: h#}"), "at most 64 other hosts"},
	{"flows of a test", 4096, list(twoPorts+"flows: [%s]", "{from: a, to: b, rate: 1k}"), "at most 4096 flows"},
	{"pauses of a test", 1024, list(twoPorts+"pauses: [%s]", "{port: a, priority: 3, count: 1, start: #ms}"), "at most 1024 pauses"},
	{"a flow's name", 64, letters(twoPorts + "flows: [{name: %s, from: a, to: b}]"), "1 to 64 printable"},
	{"a port's name", 64, letters("ports: {%s: a, b: b}\npauses: [{port: b, priority: 3, count: 1}]"), "1 to 64 printable"},
	{"a routed range", 65536, addresses(routed + "flows: [{from: a, to: b, dst-ip: %s}]"), "at most 65536 addresses"},
	{"a port's line", 400, number(twoPorts + "speed: 1G\nflows: [{from: a, to: b, rate: 600M}, {from: a, to: b, rate: %dM}]"), "100.1 % of its line"},
	{"ports of a device", 3, list("pfc: 3\nports: [%s]", "e#"), "from 1 to 3"},
	{"a cell", 16384, number("pfc: 3\ncell: %d"), "1 to 16384"},

	{"a cable", 40_000, number("pfcd headroom --speed 100G --cable %dkm"), "limit of 40000km"},
	{"a delay", 60, number("pfcd headroom --speed 100G --cable 3m --response %ds"), "at most 60 s"},
	{"a table's list", 32, list("pfcd headroom --speed 100G --cable %s", "#m"), "at most 32"},
}

func commandFor(t *testing.T, input string) string {
	if line, found := strings.CutPrefix(input, "pfcd "); found {
		return line
	}
	write(t, "input.yaml", input)
	return "check-config input.yaml"
}

// expectRefusal counts every byte that is allocated, which bounds both the memory and the work.
func expectRefusal(t *testing.T, line, refusal string, mebibytes uint64) {
	t.Helper()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := run(t, line)
	runtime.ReadMemStats(&after)
	if got.status != 2 || !strings.Contains(got.stderr, refusal) {
		t.Errorf("status %d, want 2 and %q: %.300s", got.status, refusal, got.stderr)
	}
	if used := (after.TotalAlloc - before.TotalAlloc) >> 20; used > mebibytes {
		t.Errorf("%q took %d MiB, want at most %d", refusal, used, mebibytes)
	}
}

func tryLimits(t *testing.T, limits []limit, mebibytes uint64) {
	t.Chdir(t.TempDir())
	for _, l := range limits {
		t.Run(l.name, func(t *testing.T) {
			if got := run(t, commandFor(t, l.input(l.most))); got.status != 0 {
				t.Errorf("%d is refused: %s", l.most, got.stderr)
			}
			expectRefusal(t, commandFor(t, l.input(l.most+1)), l.refusal, mebibytes)
		})
	}
}

func TestEachLimitIsTakenAndOneMoreIsRefused(t *testing.T) { tryLimits(t, limits, 200) }

func TestTheReferenceSwitchRefusesA65thPort(t *testing.T) {
	t.Chdir(t.TempDir())
	write(t, "test.yaml", list("ports: {%s}\nflows: [{from: p1, to: p2}]", "p#: e#")(65))
	expectRefusal(t, "test --sim test.yaml", "the reference switch has 64 ports", 20)
}

func TestASmallInputCannotStandForAHugeOne(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range [][2]string{
		{fmt.Sprintf(twoPorts+"flows: [%s]\nexpect: [{lost_frames: 0, flow: [%s]}]", times(1000, "{from: a, to: b, rate: 1k}"), times(2000, "all")), "at most 100000 expectations"},
		{fmt.Sprintf("ports: [&a %s, %s]", strings.Repeat("x", 100_000), times(2000, "*a")), "more than 16 MiB of text"},
		{"jobs: " + strings.Repeat("[", 33) + strings.Repeat("]", 33), "more than 32 levels"},
		{"jobs: " + strings.Repeat("[", 20_000), "more than 32 levels"},
		{"pfcd verify --sim --repeat 1001", "1 to 1000"},
		{"pfcd verify --sim --speed 100G --host-rate 10001M", "at most 10G"},
		{"pfcd analyze " + strings.ReplaceAll(times(1001, "f#"), ",", " "), "limit of 1000"},
	} {
		expectRefusal(t, commandFor(t, c[0]), c[1], 200)
	}
}
