package translate_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestEachLimitIsTakenAndOneMoreIsRefused(t *testing.T) {
	list := func(format, item string) func(int) string {
		return func(n int) string { return fmt.Sprintf(format, repeat(n, item)) }
	}
	number := func(format string) func(int) string { return func(n int) string { return fmt.Sprintf(format, n) } }
	sourcePort := func(pattern string) string {
		return flow(oneWay, `'packet': [{'ethernet': {}}, {'ipv4': {}}, {'udp': {'src_port': `+pattern+`}}]`)
	}
	const port = `{'name': 'p#', 'location': 'many#'}`
	reasons := func(config string) []string {
		if strings.HasPrefix(config, `'ports'`) {
			return reasonsFor(parse(t, config))
		}
		return reasonsFor(parse(t, ports, config))
	}
	for _, limit := range []struct {
		most    int
		config  func(n int) string
		refusal string
	}{
		{4096, list(`'flows': [%s]`, `{'name': 'f#', 'rate': {'pps': 1}, `+oneWay+`}`), "limit is 4096"},
		{64, list(`'flows': [%s]`, `{'name': 'f#', `+oneWay+`, 'packet': [{'pfcpause': {}}]}`), "at most 64 pause flows"},
		{4096, number(flow(oneWay, `'packet': [{'pfcpause': {'pause_class_3': {'increment': {'count': %d}}}}]`)), "within 4096 frames"},
		{15, list(flow(oneWay, `'size': {'fixed': 200}, 'packet': [{'ethernet': {}}, %s]`), `{'vlan': {}}`), "limit is 16"},
		{4096, list(sourcePort(`{'values': [%s]}`), `#`), "limit is 4096"},
		{4096, number(sourcePort(`{'random': {'count': %d}}`)), "4096"},
		{64, list(flow(oneWay, `'size': {'weight_pairs': {'custom': [%s]}}`), `{'size': 70}`), "limit is 64"},
		{64, list(`'captures': [{'name': 'c', 'port_names': ['p1'], 'filters': [%s]}]`, `{'custom': {'offset': #, 'value': '01'}}`), "64"},
		{1024, list(`'devices': [%s]`, `{'name': 'd#', 'ethernets': [{'name': 'e#', 'mac': '02:00:00:00:00:01', 'connection': {'port_name': 'p1'}}]}`), "1024"},
		{8, func(n int) string {
			return fmt.Sprintf(`'ports': [%s], 'captures': [{'name': 'c', 'port_names': [%s]}]`, repeat(n, port), repeat(n, `'p#'`))
		}, "limit is 8"},
		{256, list(`'ports': [%s]`, port), "limit is 256"},
		{4096, list(`'devices': [{'name': 'd', 'ethernets': [{'name': 'e', 'mac': '02:00:00:00:00:01', 'connection': {'port_name': 'p1'}, 'ipv6_addresses': [%s]}]}]`,
			`{'name': 'a#', 'address': '2001:db8::1:#', 'gateway': '2001:db8::1'}`), "limit is 4096"},
		{256, func(n int) string { return `'flows': [{'name': '` + strings.Repeat("x", n) + `', ` + oneWay + `}]` }, "at most 256 characters"},
	} {
		if got := reasons(limit.config(limit.most)); got != nil {
			t.Errorf("%d is refused: %.300s", limit.most, got[0])
		}
		if got := reasons(limit.config(limit.most + 1)); len(got) == 0 || !strings.Contains(got[0], limit.refusal) {
			t.Errorf("%d: got %.300q, want %q", limit.most+1, got, limit.refusal)
		}
	}
}
