package callerlog

import (
	"fmt"
	"slices"
	"strings"

	"stormtop/sources/page"
)

// Renamer returns a function that gives a fetch with its callers named
// caller-1, caller-2 and so on, in the order in which it meets them.
func Renamer() func(page.Fetch) page.Fetch {
	numbered, counts := map[page.Label]string{}, map[string]int{}
	layouts := map[string][2]*page.Layout{} // each target's latest, and what it became
	rename := func(l *page.Label) {
		// The key of a proxy's switch for one caller spells its name too.
		if l.Name != "caller" && l.Name != "key" || l.Value == "others" {
			return
		}
		if numbered[*l] == "" {
			counts[l.Name]++
			numbered[*l] = fmt.Sprintf("%s-%d", l.Name, counts[l.Name])
		}
		l.Value = numbered[*l]
	}
	return func(f page.Fetch) page.Fetch {
		if f.Layout == nil {
			return f
		}
		if layouts[f.Target][0] != f.Layout {
			series := slices.Clone(f.Layout.Series)
			for i := range series {
				if s := &series[i]; strings.HasPrefix(s.Name, "stormtop_") && s.Label("caller") != "" {
					s.Labels = slices.Clone(s.Labels)
					for j := range s.Labels {
						rename(&s.Labels[j])
					}
				}
			}
			layouts[f.Target] = [2]*page.Layout{f.Layout, page.NewLayout(series)}
		}
		f.Layout = layouts[f.Target][1]
		return f
	}
}
