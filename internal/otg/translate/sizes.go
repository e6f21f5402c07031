package translate

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/dcb/template"
)

// A mix of sizes is a list that the frames go round.
const maxWeightPairs, mixLength, maxRandomSizes = 64, 1000, 2048

type weightPair struct {
	size   int
	weight float64
}

// mixes holds those that the model defines.
var mixes = map[string][]weightPair{
	"imix":          {{64, 7}, {570, 4}, {1518, 1}},
	"ipsec_imix":    {{90, 58.67}, {92, 2}, {594, 23.66}, {1418, 15.67}},
	"ipv6_imix":     {{60, 58.67}, {496, 2}, {594, 23.66}, {1518, 15.67}},
	"standard_imix": {{58, 58.67}, {62, 2}, {594, 23.66}, {1518, 15.67}},
	"tcp_imix":      {{90, 58.67}, {92, 2}, {594, 23.66}, {1518, 15.67}},
}

func readSize(n *node, field string, standard uint64) int {
	return int(n.number(field, standard, frame.MinSize, frame.MaxSize))
}

// readSizes raises those of a predefined mix to the least that the headers need.
func readSizes(size *node, least int) template.Sizes {
	form := size.choice("fixed", "increment", "random", "weight_pairs")
	if form == "fixed" {
		return template.Fixed(readSize(size, form, frame.MinSize))
	}
	n := size.child(form)
	if form == "weight_pairs" {
		return sizeList(mix(n, readWeightPairs(n, least)))
	}
	first, last := "start", "end"
	if form == "random" {
		first, last = "min", "max"
	}
	s := template.Sizes{Least: readSize(n, first, frame.MinSize), Most: readSize(n, last, 1518), Step: 1}
	if s.Least > s.Most {
		n.refuse(first, "%d is above %s, which is %d", s.Least, last, s.Most)
		s.Most = s.Least
	}
	if form == "random" {
		return sizeList(shuffled(s.Least, s.Most))
	}
	s.Step = int(n.number("step", 1, 1, frame.MaxSize))
	s.Most -= (s.Most - s.Least) % s.Step
	return s
}

func sizeList(list []int) template.Sizes {
	if least, most := slices.Min(list), slices.Max(list); least != most {
		return template.Sizes{Least: least, Most: most, List: list}
	}
	return template.Fixed(list[0])
}

// shuffled spreads sizes evenly over a range, so that their mean is exact, and always in the same order.
func shuffled(least, most int) []int {
	list := make([]int, min(most-least+1, maxRandomSizes))
	steps := max(len(list)-1, 1)
	for i := range list {
		list[i] = least + (i*(most-least)+steps/2)/steps
	}
	rand.New(rand.NewPCG(1, 0)).Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list
}

// readWeightPairs returns at least one, and none without weight.
func readWeightPairs(n *node, least int) (pairs []weightPair) {
	if n.choice("predefined", custom) == "predefined" {
		pairs = slices.Clone(mixes[n.enum("predefined", "imix")])
		for i := range pairs {
			if p := &pairs[i]; p.size < least && least <= frame.MaxSize {
				n.warn("predefined", "its %d-byte frames have %d bytes, the least that Ethernet and the headers allow", p.size, least)
				p.size = least
			}
		}
		return pairs
	}
	for _, item := range n.children(custom, maxWeightPairs) {
		if p := (weightPair{readSize(item, "size", frame.MinSize), item.real("weight", 1, 0, math.MaxUint32)}); p.weight > 0 {
			pairs = append(pairs, p)
		}
	}
	if len(pairs) == 0 {
		n.refuse(custom, "needs a size with a weight above 0")
		return mixes["imix"]
	}
	return pairs
}

// mix spreads each size evenly over a list. That is exact for whole weights with a small sum.
func mix(n *node, pairs []weightPair) []int {
	total, divisor, whole := 0.0, uint64(0), true
	for _, p := range pairs {
		total, divisor, whole = total+p.weight, gcd(divisor, uint64(p.weight)), whole && p.weight == math.Trunc(p.weight)
	}
	length := mixLength
	if whole {
		length = int(min(uint64(total)/divisor, mixLength))
	}
	list, owed := make([]int, length), make([]float64, len(pairs))
	for i := range list {
		for j, p := range pairs {
			owed[j] += p.weight
		}
		next := slices.Index(owed, slices.Max(owed))
		list[i], owed[next] = pairs[next].size, owed[next]-total
	}
	for _, p := range pairs {
		if !slices.Contains(list, p.size) {
			n.refuse(custom, "the weight of the size %d is too small; give it at least 1/%d of the sum", p.size, mixLength)
		}
	}
	return list
}
