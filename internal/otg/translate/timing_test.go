package translate_test

import (
	"fmt"
	"slices"
	"testing"
)

// timings holds a part of a flow of 64-byte frames on a gigabit link, and then its rate, delay, duration, count and bursts.
var timings = [][2]string{
	{`'rate': {}`, "1000pps 0s 0s 0 {0 0s}"},
	{`'rate': {'choice': 'percentage'}`, "1G 0s 0s 0 {0 0s}"},
	{`'rate': {'percentage': 0.1}`, "1M 0s 0s 0 {0 0s}"},
	{`'rate': {'choice': 'kbps'}`, "1G 0s 0s 0 {0 0s}"},
	{`'rate': {'bps': 2000000}`, "2M 0s 0s 0 {0 0s}"},
	{`'rate': {'mbps': 30}`, "30M 0s 0s 0 {0 0s}"},
	{`'rate': {'gbps': 1}, 'duration': {'continuous': {'gap': 96}}`, "500M 0s 0s 0 {0 0s}"},
	{`'rate': {'percentage': 50}, 'duration': {'continuous': {'gap': 96, 'delay': {'bytes': 1250}}}`, "250M 10µs 0s 0 {0 0s}"},
	{`'duration': {'choice': 'fixed_packets'}`, "1000pps 0s 0s 1 {0 0s}"},
	{`'duration': {'fixed_packets': {'packets': 910, 'delay': {'microseconds': 2.5}}}`, "1000pps 2.5µs 0s 910 {0 0s}"},
	{`'duration': {'choice': 'fixed_seconds'}`, "1000pps 0s 1s 0 {0 0s}"},
	{`'duration': {'fixed_seconds': {'seconds': 15.1, 'delay': {'nanoseconds': 1.1e9}}}`, "1000pps 1.1s 15.1s 0 {0 0s}"},
	{`'duration': {'burst': {'packets': 5}}`, "1000pps 0s 0s 0 {0 0s}"},
	{`'duration': {'burst': {'packets': 5, 'bursts': 3, 'inter_burst_gap': {'microseconds': 10}}}`, "1000pps 0s 0s 15 {5 9.904µs}"},
}

func TestEveryFormOfRateAndDuration(t *testing.T) {
	for _, c := range timings {
		f := plan(t, ports, flow(oneWay, c[0])).Test.Flows[0]
		rate := f.RateAt(1e9).String()
		if f.PPS > 0 {
			rate = f.CurrentRate().String()
		}
		equal(t, c[0], fmt.Sprint(rate, " ", f.Start, f.Duration, f.Count, f.Bursts), c[1])
	}
}

func TestEveryFormOfSize(t *testing.T) {
	for size, want := range map[string]map[int]int{
		`{}`: {64: 1},
		`{'increment': {'start': 100, 'end': 125, 'step': 10}}`: {100: 1, 110: 1, 120: 1},
		`{'random': {'min': 70, 'max': 73}}`:                    {70: 1, 71: 1, 72: 1, 73: 1},
		`{'choice': 'weight_pairs'}`:                            {64: 7, 570: 4, 1518: 1},
		`{'weight_pairs': {'predefined': 'tcp_imix'}}`:          {90: 587, 92: 20, 594: 236, 1518: 157},
		`{'weight_pairs': {'custom': [{'weight': 3000}, {'size': 99, 'weight': 0}, {'size': 200, 'weight': 1000}]}}`: {64: 3, 200: 1},
	} {
		p, got := plan(t, ports, flow(oneWay, `'size': `+size)), map[int]int{}
		sizes := p.Test.Flows[0].AllSizes()
		for n := range sizes.Period() {
			got[len(wire(p, 0, n))+4]++
		}
		equal(t, size, got, want)
	}
	if list := plan(t, ports, flow(oneWay, `'size': {'random': {}}`)).Test.Flows[0].Sizes.List; len(list) != 1455 || slices.IsSorted(list) {
		t.Errorf("the random sizes are %v", list)
	}
}
