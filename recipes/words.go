package recipes

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"stormtop/metrics"
)

// A figure is a number in words, or empty if the number is unknown. A sentence
// with an empty figure is left out, so prose never states what was not measured.
type figure = string

func sentence(format string, figures ...figure) string {
	args := make([]any, len(figures))
	for i, f := range figures {
		if f == "" {
			return ""
		}
		args[i] = f
	}
	return fmt.Sprintf(format, args...)
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

func list(items ...string) []string {
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

func join(sentences ...string) string { return strings.Join(list(sentences...), " ") }

// number keeps two or three significant digits.
func number(v float64, unit string) figure {
	if !metrics.Known(v) {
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

func rate(v float64) figure  { return number(v, "/s") }
func times(v float64) figure { return number(v, "x") }

func whole(v float64) figure {
	if !metrics.Known(v) {
		return ""
	}
	return strconv.FormatInt(int64(math.Round(v)), 10)
}

func percent(share float64) figure { return sentence("%s%%", whole(100*share)) }

func seconds(v float64) figure {
	switch {
	case v < 0.995:
		return sentence("%sms", whole(1000*v))
	case v < 9.95:
		return strings.Replace(number(v, "s"), ".0s", "s", 1)
	case v < 59.5:
		return whole(v) + "s"
	case v < 3599.5:
		v = math.Round(v)
		return strings.TrimSuffix(fmt.Sprintf("%.0fm%02.0fs", math.Floor(v/60), math.Mod(v, 60)), "00s")
	}
	return number(v/3600, "h")
}

func period(d time.Duration) figure { return seconds(d.Seconds()) }

// named lists a few names and counts the rest.
func named(names []string) string {
	const few = 2
	if len(names) > few {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
	}
	return strings.Join(names, " and ")
}
