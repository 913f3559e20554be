// Package format writes numbers and outside text for people, the same way on
// the dashboard and in reports. An unknown number is a dash, never a zero.
package format

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"stormtop/internal/say"
	"stormtop/metrics"
)

// Unknown stands for a number that is not known.
const Unknown = "-"

// Number writes a measurement in about three digits: 0, 0.04, 3.4, 10.4, 310, 12.5k.
func Number(v float64) string {
	size := math.Abs(v)
	switch {
	case !metrics.Known(v):
		return Unknown
	case size < 0.005:
		return "0"
	case size < 0.095:
		return fixed(v, 2)
	case size < 99.95:
		return fixed(v, 1)
	case size < 9999.5:
		return fixed(v, 0)
	}
	for _, prefix := range "kMGT" {
		if v /= 1000; math.Abs(v) < 999.5 {
			return Number(v) + string(prefix)
		}
	}
	return strconv.FormatFloat(v*1e12, 'e', 0, 64)
}

func fixed(v float64, decimals int) string { return strconv.FormatFloat(v, 'f', decimals, 64) }

// Count writes a number of things, without a fraction: 66, 12.5k.
func Count(v float64) string {
	if v = math.Round(v); v != 0 && math.Abs(v) < 100 {
		return fixed(v, 0)
	}
	return Number(v)
}

// Rate writes a number a second: 3.4/s.
func Rate(v float64) string {
	if !metrics.Known(v) {
		return Unknown
	}
	return Number(v) + "/s"
}

// Share writes a part of one as a percentage. Only none is 0% and only all is 100%.
func Share(v float64) string {
	return cmp.Or(say.Percent(v), Unknown)
}

// Seconds writes a measured time: 52ms, 6.4s, 45s, 2m05s.
func Seconds(v float64) string {
	switch {
	case !metrics.Known(v):
		return Unknown
	case v <= -0.0005:
		return "-" + Seconds(-v)
	case v < 0.0005:
		return "0s"
	case v < 0.9995:
		return fixed(1000*v, 0) + "ms"
	case v < 9.95:
		return fixed(v, 1) + "s"
	case v > 1e9:
		return Number(v) + "s"
	}
	return Duration(time.Duration(v * float64(time.Second)))
}

// Duration writes a span in its two largest units, to the second: 25s, 2m05s, 3h, 3d04h.
func Duration(d time.Duration) string {
	s := int64(max(d, 0).Round(time.Second) / time.Second)
	switch {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return twoUnits(s/60, "m", s%60, "s")
	case s < 86400:
		return twoUnits(s/3600, "h", s%3600/60, "m")
	}
	return twoUnits(s/86400, "d", s%86400/3600, "h")
}

func twoUnits(large int64, largeUnit string, small int64, smallUnit string) string {
	if small == 0 {
		return fmt.Sprintf("%d%s", large, largeUnit)
	}
	return fmt.Sprintf("%d%s%02d%s", large, largeUnit, small, smallUnit)
}

// Value writes a number in a unit.
func Value(unit metrics.Unit, v float64) string {
	switch unit {
	case metrics.Count:
		return Count(v)
	case metrics.PerSecond:
		return Rate(v)
	case metrics.Seconds:
		return Seconds(v)
	case metrics.Share:
		return Share(v)
	}
	return Number(v)
}

// Signal writes a signal's value in its unit, after a ~ if it is an estimate.
func Signal(s metrics.Signal, v float64) string {
	info := s.Info()
	text := Value(info.Unit, v)
	if info.Estimate && metrics.Known(v) && text[0] != '<' {
		return "~" + text
	}
	return text
}

// Clean makes outside text safe to print on one line. Line breaks and tabs
// become spaces. Whatever else does not print (escape and other control
// characters, direction overrides, invalid UTF-8) becomes a question mark.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\r' || r == '\t':
			return ' '
		case r == '\uFFFD' || !strconv.IsGraphic(r):
			return '?'
		}
		return r
	}, text)
}
