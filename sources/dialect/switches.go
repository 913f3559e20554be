package dialect

import (
	"strconv"
	"strings"

	"stormtop/metrics"
	"stormtop/sources/page"
)

// SwitchesOf, followed by a proxy's target, is the target of the page of its switches.
const SwitchesOf = "switches:"

const switchSeries = "stormtop_switch"

// SwitchSeries is how a switch appears on that page.
func SwitchSeries(s metrics.Switch) page.Series {
	idle, undo := "", "remove"
	if s.Idle {
		idle = "true"
	}
	if s.Setting == s.Value {
		undo = "restore"
	} else if metrics.Known(s.Setting) {
		undo = strconv.FormatFloat(s.Setting, 'f', -1, 64)
	}
	series := page.Series{Name: switchSeries}
	for _, l := range [][2]string{{"at", s.At}, {"caller", s.Caller}, {"idle", idle}, {"key", s.Key}, {"kind", string(s.Kind)}, {"route", s.Route}, {"undo", undo}} {
		if l[1] != "" {
			series.Labels = append(series.Labels, page.Label{Name: l[0], Value: strings.ToValidUTF8(l[1], "?")})
		}
	}
	return series
}

// switchesPage is the dialect of that page.
type switchesPage struct{}

func (switchesPage) name() string { return "switches" }

func (switchesPage) behind([]metrics.Role, []metrics.Distribution) []string { return nil }

func (switchesPage) bind(p rows) page.Reader {
	if !p.has(switchSeries) {
		return nil
	}
	return func(values []float64, into *metrics.Reading) {
		// With no target, no round waits for this page and no verdict depends on it.
		proxy := strings.TrimPrefix(into.Target, SwitchesOf)
		into.Target = ""
		for i, r := range p {
			s := metrics.Switch{
				Target: proxy, Kind: metrics.SwitchKind(r.Label("kind")), At: r.Label("at"), Key: r.Label("key"),
				Route: r.Label("route"), Caller: r.Label("caller"), Idle: r.Label("idle") != "", Value: values[i], Setting: metrics.Unknown(),
			}
			if r.Label("undo") == "restore" {
				s.Setting = s.Value
			} else if setting, err := strconv.ParseFloat(r.Label("undo"), 64); err == nil {
				s.Setting = setting
			}
			into.Switches = append(into.Switches, s)
		}
	}
}
