package translate

import (
	"math"
	"time"

	"github.com/pfcd/pfcd/frame"
	"github.com/pfcd/pfcd/internal/job/respond"
	"github.com/pfcd/pfcd/internal/option"
	"github.com/pfcd/pfcd/internal/text/value"
)

const (
	preambleLen, standardGap = 8, 12
	minPPS, maxPPS           = 0.001, 100e6
	// rounding is by how much two rates may differ and still count as one.
	rounding   = 1.0001
	minPercent = 1e-7
)

// span is a time that may be given as bytes on the line.
type span struct {
	at             *node
	bytes, seconds float64
}

// timing is a flow's rate and duration, before the port's speed is known.
type timing struct {
	rateAt *node
	// The rate is one of these three. Its bits include preamble and gap.
	pps, bps, percent float64
	gap               float64
	delay, burstGap   span
	// Each of these is 0 where it does not apply.
	count, burst uint64
	length       time.Duration
}

func readTiming(flow *node) timing {
	rate, duration := flow.child("rate"), flow.child("duration")
	t := timing{rateAt: rate}
	switch unit := rate.choice("pps", "bps", "kbps", "mbps", "gbps", "percentage"); unit {
	case "pps":
		t.pps = float64(rate.number(unit, 1000, 1, maxPPS))
	case "percentage":
		t.percent = rate.real(unit, 100, minPercent, 100)
	default:
		bits := map[string]uint64{"bps": 1, "kbps": 1e3, "mbps": 1e6, "gbps": 1e9}[unit]
		t.bps = float64(bits * rate.number(unit, 1e9/bits, 1, uint64(frame.MaxSpeed)/bits))
	}

	form := duration.choice("continuous", "fixed_packets", "fixed_seconds", "burst")
	n := duration.child(form)
	t.gap = float64(n.number("gap", standardGap, 0, math.MaxUint32))
	switch form {
	case "fixed_packets":
		t.count = n.number("packets", 1, 1, math.MaxUint32)
	case "fixed_seconds":
		t.length = seconds(n.real("seconds", 1, 1e-6, value.MaxTime.Seconds()))
	case "burst":
		t.burst, t.burstGap = n.number("packets", 1, 1, math.MaxUint32), readSpan(n.child("inter_burst_gap"), standardGap)
		t.count = t.burst * n.number("bursts", 0, 0, min(math.MaxUint32, option.MaxCount/t.burst))
		return t
	}
	t.delay = readSpan(n.child("delay"), 0)
	return t
}

func seconds(s float64) time.Duration { return time.Duration(math.Round(s * float64(time.Second))) }

// readSpan takes the default in bytes, which the model's other defaults equal at 1 Gb/s.
func readSpan(n *node, standard float64) span {
	most := value.MaxTime.Seconds()
	switch unit := n.choice("bytes", "nanoseconds", "microseconds"); unit {
	case "nanoseconds":
		return span{at: n, seconds: n.real(unit, 8*standard, 0, most*1e9) / 1e9}
	case "microseconds":
		return span{at: n, seconds: n.real(unit, 8*standard/1e3, 0, most*1e6) / 1e6}
	default:
		return span{at: n, bytes: n.real(unit, standard, 0, most*float64(frame.MinSpeed)/8)}
	}
}

const needsSpeed = "needs the port's speed, which its link does not tell; set speed in layer1"

// beyond returns by how much the span is longer than some bytes.
func (s span) beyond(bytes float64, speed frame.Speed) time.Duration {
	if speed > 0 {
		return seconds(max(s.seconds+8*(s.bytes-bytes)/float64(speed), 0))
	}
	if s.bytes > bytes {
		s.at.refuse("bytes", needsSpeed)
	}
	return seconds(s.seconds)
}

// rate returns the flow's on a line, and its frames a second. Those are 0 for a percentage of an unknown speed.
func (t *timing) rate(meanSize float64, speed frame.Speed) (rate respond.Rate, pps float64) {
	// A frame takes so many bits by the config, and so many on the line.
	asked, taken := 8*(meanSize+preambleLen+t.gap), 8*(meanSize+frame.Overhead)
	line := float64(speed)
	switch {
	case t.pps > 0:
		rate.PPS, pps = t.pps, t.pps
	case t.bps > 0:
		rate.BPS, pps = frame.Speed(math.Round(t.bps*taken/asked)), t.bps/asked
	default:
		rate.Share, pps = min(t.percent/100*taken/asked, 1), t.percent/100*line/asked
	}
	most := line / max(asked, taken)
	switch {
	case t.percent/100*taken > asked:
		t.rateAt.warn("", "the flow runs at line rate and no faster, since a gap cannot be shorter than %d bytes", standardGap)
		pps = most
	case t.percent == 0 && speed > 0 && pps > most*(1+1e-9):
		t.rateAt.refuse("", "asks for %.0f frames a second, and a %s line carries at most %.0f of this size; lower the rate", pps, speed, math.Floor(most))
	case rate.BPS > frame.MaxSpeed:
		t.rateAt.refuse("", "is above %s", frame.MaxSpeed)
	}
	return rate, pps
}

// divide returns a part's share of a rate, or refuses one that is too small to keep.
func (t *timing) divide(rate respond.Rate, parts int) respond.Rate {
	n := float64(parts)
	part := respond.Rate{BPS: frame.Speed(math.Round(float64(rate.BPS) / n)), Share: rate.Share / n, PPS: rate.PPS / n}
	if part.BPS < 1 && part.Share < minPercent/100 && part.PPS < minPPS {
		t.rateAt.refuse("", "is too low for pfcd to keep; raise it")
	}
	return part
}
