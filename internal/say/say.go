// Package say puts numbers into words, and leaves out what was not measured.
package say

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"stormtop/internal/stats"
)

// A Figure is a number in words, or empty if the number is unknown. A sentence
// with an empty figure is left out, so prose never states what was not measured.
type Figure = string

// Sentence fills in a format, and is empty if any figure is.
func Sentence(format string, figures ...Figure) string {
	args := make([]any, len(figures))
	for i, f := range figures {
		if f == "" {
			return ""
		}
		args[i] = f
	}
	return fmt.Sprintf(format, args...)
}

// If is the text, if the condition holds.
func If(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// List drops the empty items.
func List(items ...string) []string {
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

// Join makes a paragraph of the sentences that are not empty.
func Join(sentences ...string) string { return strings.Join(List(sentences...), " ") }

// Number keeps two or three significant digits.
func Number(v float64, unit string) Figure {
	if !stats.Known(v) {
		return ""
	}
	decimals := 0
	switch size := math.Abs(v); {
	case size == 0:
	case size < 0.095:
		decimals = 2
	case size < 99.95:
		decimals = 1
	}
	return strconv.FormatFloat(v, 'f', decimals, 64) + unit
}

// Rate is a number a second.
func Rate(v float64) Figure { return Number(v, "/s") }

// Times is a ratio.
func Times(v float64) Figure { return Number(v, "x") }

// Whole is rounded.
func Whole(v float64) Figure {
	if !stats.Known(v) {
		return ""
	}
	return strconv.FormatInt(int64(math.Round(v)), 10)
}

// Count is a number of things in about three digits: 66, 12.5k.
func Count(v float64) Figure {
	for _, prefix := range []string{"k", "M", "G", "T"} {
		if math.Abs(v) < 9999.5 && prefix == "k" {
			break
		}
		if v /= 1000; math.Abs(v) < 999.5 {
			return Number(v, prefix)
		}
	}
	return Whole(v)
}

// Percent is a share. Only none is 0% and only all is 100%.
func Percent(share float64) Figure {
	const rounding = 1e-4 // below this, a share is the noise of floating-point sums
	switch {
	case share > rounding && share < 0.005:
		return "<1%"
	case share >= 0.995 && share < 1-rounding:
		return "99%"
	}
	return Sentence("%s%%", Count(100*share))
}

// Seconds is a time, in the unit that suits it.
func Seconds(v float64) Figure {
	switch {
	case v < 0.995:
		return Sentence("%sms", Whole(1000*v))
	case v < 9.95:
		return strings.Replace(Number(v, "s"), ".0s", "s", 1)
	case v < 59.5:
		return Whole(v) + "s"
	case v < 3599.5:
		v = math.Round(v)
		return strings.TrimSuffix(fmt.Sprintf("%.0fm%02.0fs", math.Floor(v/60), math.Mod(v, 60)), "00s")
	}
	return Number(v/3600, "h")
}

// Period is Seconds for a duration.
func Period(d time.Duration) Figure { return Seconds(d.Seconds()) }

// Names lists a few names and counts the rest.
func Names(names []string) string {
	const few = 2
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, " and ")
}

// Name shortens a name from outside, so that it cannot push a verdict off the screen.
func Name(name string) string {
	const longest = 32
	if runes := []rune(name); len(runes) > longest {
		return string(runes[:longest-3]) + "..."
	}
	return name
}
