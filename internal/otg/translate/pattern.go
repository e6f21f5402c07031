package translate

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/pfcd/pfcd/internal/dcb/template"
)

// maxValues bounds a list of values, and those that are drawn at random.
const maxValues = 4096

// pattern is the values of one field. Its Count is never zero.
type pattern struct {
	template.Sequence
	// given is false where the config leaves the field to the tester.
	given bool
}

func constant(v template.Value) pattern {
	return pattern{Sequence: template.Sequence{First: v, Count: 1}}
}

func number(v uint64) pattern { return constant(template.Value{Low: v}) }

// period is after how many frames the values come again.
func (p *pattern) period() uint64 { return p.Count }

func (p *pattern) varies() bool { return p.Count > 1 }

func (p *pattern) is(v uint64) bool { return !p.varies() && p.At(0) == template.Value{Low: v} }

// readPattern reads any of the model's, which have the same branches under the same names.
func readPattern(n *node, f field) pattern {
	p := number(f.standard)
	if n.isEmpty() {
		return p
	}
	branches := []string{"value", "values", "increment", "decrement"}
	// Where auto is a message, it stands for DHCP.
	if auto := n.descriptor("auto"); auto != nil && auto.Message() == nil {
		branches = slices.Insert(branches, 0, "auto")
	}
	if n.descriptor("random") != nil {
		branches = append(branches, "random")
	}
	switch branch := n.choice(branches...); branch {
	case "auto":
		return p
	case "value":
		p.First = n.contentOr(branch, f.standard, f.bits)
	case "values":
		for _, v := range n.list(branch, maxValues) {
			p.List = append(p.List, n.content(branch, v, f.bits))
		}
		if !n.has(branch) {
			n.refuse(branch, "needs at least one")
		}
	case "random":
		p.List = drawValues(n.child(branch), f.bits)
	default:
		counter := n.child(branch)
		p.First, p.Step = counter.contentOr("start", f.standard, f.bits), counter.contentOr("step", 1, f.bits)
		if p.Count = counter.number("count", 1, 1, math.MaxUint32); p.Step == (template.Value{}) {
			p.Count = 1
		}
		if branch == "decrement" {
			p.Step = template.Value{}.Minus(p.Step)
		}
	}
	if len(p.List) > 0 {
		p.Count = uint64(len(p.List))
	}
	p.given = true
	return p
}

// drawValues is for fields of at most 32 bits.
func drawValues(n *node, bits int) []template.Value {
	least, most := n.contentOr("min", 0, bits).Low, n.contentOr("max", 1<<bits-1, bits).Low
	seed, values := n.number("seed", 1, 0, math.MaxUint32), make([]template.Value, n.number("count", 1, 1, maxValues))
	if least > most {
		n.refuse("min", "is above max")
		return nil
	}
	if seed == 0 { // by the model, that asks for other values each time
		seed = rand.Uint64()
	}
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range values {
		values[i].Low = least + random.Uint64N(most-least+1)
	}
	return values
}

// commonPeriod returns after how many frames two periods meet again, or most+1 if that is beyond most.
func commonPeriod(a, b, most uint64) uint64 {
	if a > most || b > most {
		return most + 1
	}
	return min(a/gcd(a, b)*b, most+1)
}

func gcd(a, b uint64) uint64 {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
