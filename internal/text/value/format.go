package value

import (
	"math"
	"net/netip"
	"strconv"
	"strings"
	"unicode"
)

// FormatSeconds writes a time in the unit that suits it, to three decimals.
func FormatSeconds(seconds float64) string {
	// The margin keeps 999.9996 ms from rounding to "1000 ms".
	switch size := math.Abs(seconds) * 1.0000005; {
	case size == 0:
		return "0"
	case size < 1e-6:
		return decimals(seconds*1e9, 3) + " ns"
	case size < 1e-3:
		return decimals(seconds*1e6, 3) + " µs"
	case size < 1:
		return decimals(seconds*1e3, 3) + " ms"
	}
	return decimals(seconds, 3) + " s"
}

// FormatPercent writes three decimals, but never rounds up to 100 or down to 0.
func FormatPercent(percent float64) string {
	switch {
	case percent > 0 && percent < 0.0005:
		return "<0.001 %"
	case percent < 100:
		percent = min(percent, 99.999)
	}
	return strconv.FormatFloat(percent, 'f', 3, 64) + " %"
}

// FormatRate writes bits per second.
func FormatRate(bps float64) string {
	switch {
	case bps >= 1e9:
		return decimals(bps/1e9, 3) + " Gb/s"
	case bps >= 1e6:
		return decimals(bps/1e6, 1) + " Mb/s"
	case bps >= 1e3:
		return decimals(bps/1e3, 1) + " kb/s"
	}
	return decimals(bps, 0) + " b/s"
}

// FormatLength rounds down, so that a safe length stays safe.
func FormatLength(meters float64) string {
	number, unit := math.Round(meters*1000)/1000, " m"
	if meters >= 1000 {
		number, unit = math.Floor(number)/1000, " km"
	}
	return strconv.FormatFloat(number, 'f', -1, 64) + unit
}

// Count writes a number with its noun, as in "1 frame" and "2 frames".
func Count[T int | int64 | uint64](n T, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.FormatUint(uint64(n), 10) + " " + noun
}

// Printable makes text from a user or the wire safe for a terminal or a label:
// it is valid UTF-8, and control codes other than newline are written as escapes.
func Printable(s string) string {
	var b strings.Builder
	for _, r := range s {
		if r == '\n' || unicode.IsPrint(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return b.String()
}

// decimals writes at most that many, without trailing zeros.
func decimals(v float64, places int) string {
	s := strconv.FormatFloat(v, 'f', places, 64)
	if places > 0 {
		s = strings.TrimSuffix(strings.TrimRight(s, "0"), ".")
	}
	return s
}

// Family names that of an address.
func Family(address netip.Addr) string {
	if address.Is6() {
		return "IPv6"
	}
	return "IPv4"
}
