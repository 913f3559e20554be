package dialect

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"stormtop/metrics"
	"stormtop/sources/page"
)

// A rows is part of a layout, as a dialect sees it while binding.
type rows []row

type row struct {
	page.Series
	at int // in the layout's values
}

func (p rows) has(name string) bool {
	return slices.ContainsFunc(p, func(r row) bool { return r.Name == name })
}

func (p rows) named(name string, filters ...filter) (found rows) {
	for _, r := range p {
		if r.Name == name && !slices.ContainsFunc(filters, func(f filter) bool { return !f(r.Series) }) {
			found = append(found, r)
		}
	}
	return found
}

// respelled gives the first prefix to every series that has one of the others.
// Each dialect asks this of each page, so it copies only a page that changes.
func (p rows) respelled(prefixes ...string) rows {
	var changed rows
	for i := range p {
		name := p[i].Name
		which := slices.IndexFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		if which <= 0 || strings.HasPrefix(name, "process_") {
			continue
		}
		if changed == nil {
			changed = slices.Clone(p)
		}
		changed[i].Name = prefixes[0] + name[len(prefixes[which]):]
	}
	if changed == nil {
		return p
	}
	return changed
}

// groupBy splits the page by key, in order of first appearance.
func (p rows) groupBy(key func(page.Series) string) (keys []string, groups map[string]rows) {
	groups = map[string]rows{}
	for _, r := range p {
		k := key(r.Series)
		if groups[k] == nil {
			keys = append(keys, k)
		}
		groups[k] = append(groups[k], r)
	}
	return keys, groups
}

type filter func(page.Series) bool

func is(name string, values ...string) filter {
	return func(s page.Series) bool { return slices.Contains(values, s.Label(name)) }
}

func not(f filter) filter { return func(s page.Series) bool { return !f(s) } }

// A term is a formula over series. Binding it to a page does all the matching
// of names and labels, and leaves only arithmetic for each fetch.
type term struct {
	names []string
	bind  func(rows) formula // nil if the page lacks its series
}

type formula func(values []float64) float64

// Series that differ only in these labels are copies of one number.
var copyLabels = []string{"pid", "tp_rank", "pp_rank", "moe_ep_rank", "attn_cp_rank"}

func withoutCopyLabels(s page.Series) string {
	var key strings.Builder
	for _, l := range s.Labels {
		if !slices.Contains(copyLabels, l.Name) {
			key.WriteString(l.Name + "=" + l.Value + "\xff")
		}
	}
	return key.String()
}

// sum adds the matching series, taking the largest among copies.
func sum(name string, filters ...filter) term {
	return term{[]string{name}, func(p rows) formula { return p.named(name, filters...).sum() }}
}

// counter is sum for a counter whose name lacks _total, which an OpenTelemetry collector adds.
func counter(name string, filters ...filter) term {
	return first(sum(name, filters...), sum(name+"_total", filters...))
}

func (p rows) sum() formula {
	switch len(p) {
	case 0:
		return nil
	case 1:
		at := p[0].at
		return func(values []float64) float64 { return values[at] }
	}
	keys, copies := p.groupBy(withoutCopyLabels)
	parts := make([]formula, len(keys))
	for i, key := range keys {
		parts[i] = copies[key].largest()
	}
	return add(parts)
}

// largest is the highest of the matching series, for shares and for constants.
func largest(name string) term {
	return term{[]string{name}, func(p rows) formula { return p.named(name).largest() }}
}

func (p rows) largest() formula {
	if len(p) == 0 {
		return nil
	}
	places := make([]int, len(p))
	for i, r := range p {
		places[i] = r.at
	}
	return func(values []float64) float64 {
		most := math.Inf(-1)
		for _, at := range places {
			most = max(most, values[at])
		}
		return most
	}
}

func add(parts []formula) formula {
	return func(values []float64) (total float64) {
		for _, part := range parts {
			total += part(values)
		}
		return total
	}
}

func constant(value float64) term {
	return term{bind: func(rows) formula { return func([]float64) float64 { return value } }}
}

// setting reads a number from a label of an info series.
func setting(name, labelName string) term {
	return term{[]string{name}, func(p rows) formula {
		for _, r := range p.named(name) {
			if value, err := strconv.ParseFloat(r.Label(labelName), 64); err == nil {
				return constant(value).bind(p)
			}
		}
		return nil
	}}
}

// first picks one of several aliases, so that none is counted twice.
func first(terms ...term) term {
	return term{namesOf(terms), func(p rows) formula {
		for _, t := range terms {
			if f := t.bind(p); f != nil {
				return f
			}
		}
		return nil
	}}
}

// orZero is for a series that appears only at its first event.
func (t term) orZero() term { return first(t, constant(0)) }

// onlyWith makes the term absent from a page that has none of the named series.
func (t term) onlyWith(names ...string) term {
	return term{slices.Concat(names, t.names), func(p rows) formula {
		if !slices.ContainsFunc(names, p.has) {
			return nil
		}
		return t.bind(p)
	}}
}

// unless makes the term unknown for as long as excess is above zero.
func (t term) unless(excess term) term {
	return term{namesOf([]term{t, excess}), func(p rows) formula {
		value, over := t.bind(p), excess.bind(p)
		if value == nil || over == nil {
			return value
		}
		return func(values []float64) float64 {
			if over(values) > 0 {
				return metrics.Unknown()
			}
			return value(values)
		}
	}}
}

// weighted adds the matching series, each times the number in one of its labels.
func weighted(name, labelName string) term {
	return term{[]string{name}, func(p rows) formula {
		var parts []formula
		for _, r := range p.named(name) {
			if weight, err := strconv.ParseFloat(r.Label(labelName), 64); err == nil {
				parts = append(parts, func(values []float64) float64 { return weight * values[r.at] })
			}
		}
		if parts == nil {
			return nil
		}
		return add(parts)
	}}
}

// plus is absent if any of its terms is.
func plus(terms ...term) term {
	return term{namesOf(terms), func(p rows) formula {
		parts := make([]formula, len(terms))
		for i, t := range terms {
			if parts[i] = t.bind(p); parts[i] == nil {
				return nil
			}
		}
		return add(parts)
	}}
}

// anyOf adds the terms that the page has, and is absent if it has none.
func anyOf(terms ...term) term {
	return term{namesOf(terms), func(p rows) formula {
		var parts []formula
		for _, t := range terms {
			if f := t.bind(p); f != nil {
				parts = append(parts, f)
			}
		}
		if parts == nil {
			return nil
		}
		return add(parts)
	}}
}

// derived is a function of its terms' values, and is absent if any of them is.
func derived(f func([]float64) float64, terms ...term) term {
	return term{namesOf(terms), func(p rows) formula {
		parts := make([]formula, len(terms))
		for i, t := range terms {
			if parts[i] = t.bind(p); parts[i] == nil {
				return nil
			}
		}
		return func(values []float64) float64 {
			arguments := make([]float64, len(parts))
			for i, part := range parts {
				arguments[i] = part(values)
			}
			return f(arguments)
		}
	}}
}

func (t term) minus(other term) term { return plus(t, other.times(constant(-1))) }

func (t term) times(other term) term {
	return term{namesOf([]term{t, other}), func(p rows) formula {
		a, b := t.bind(p), other.bind(p)
		if a == nil || b == nil {
			return nil
		}
		return func(values []float64) float64 { return a(values) * b(values) }
	}}
}

func namesOf(terms []term) (names []string) {
	for _, t := range terms {
		names = append(names, t.names...)
	}
	return names
}

// roles says which series play each role.
type roles map[metrics.Role]term

func (rs roles) bind(p rows) func(values []float64) metrics.Values {
	type bound struct {
		role    metrics.Role
		formula formula
	}
	var present []bound
	for role, t := range rs {
		if f := t.bind(p); f != nil {
			present = append(present, bound{role, f})
		}
	}
	absent := metrics.NoValues()
	return func(values []float64) metrics.Values {
		result := absent
		for _, b := range present {
			if v := b.formula(values); metrics.Known(v) {
				result[b.role] = v
			}
		}
		return result
	}
}
