// Package dialect translates each product's series into roles. A product is one
// file here, a line in the table below and a page in testdata.
package dialect

import (
	"slices"
	"strings"

	"stormtop/metrics"
	"stormtop/sources/page"
)

// dialects are tried in order, and the first to recognise a page reads it.
var dialects = []dialect{
	productionStack, // before vLLM, whose names it reuses
	underDynamo(vllmOrMock()),
	underDynamo(sglang),
	underDynamo(trtllm),
	vllmRust,
	vllm,
	sglang,
	trtllm,
	triton,
	tgi,
	llamaCpp,
	vllmLog,
	sglangLog,
	nim,
	envoy,
	haproxy,
	litellm,
	nginx,
	bifrost,
	endpointPicker,
	sglangRouter,
	dynamoFrontend{},
	nvmlPage,
	dcgm,
	prometheusHealth,
	kubernetesHealth,
	accessLog{},
	switchesPage{},
}

// A dialect translates one product's series into roles.
type dialect interface {
	name() string
	// bind returns nil if the page is another product's.
	bind(rows) page.Reader
	// behind lists the series that play the given parts.
	behind([]metrics.Role, []metrics.Distribution) []string
}

// Read interprets a fetch in the dialect of the product that it came from.
func Read(f page.Fetch) metrics.Reading {
	r := metrics.Reading{Target: f.Target, Time: f.Time, Took: f.Took, Problem: f.Problem, Note: f.Note, Hints: f.Hints}
	if f.Layout != nil {
		f.Layout.Reader(recognise)(f.Values, &r)
	}
	return r
}

func recognise(all []page.Series) page.Reader {
	p := make(rows, len(all))
	for i, s := range all {
		p[i] = row{s, i}
	}
	for _, d := range dialects {
		if read := d.bind(p); read != nil {
			return func(values []float64, into *metrics.Reading) {
				into.Product = d.name()
				read(values, into)
			}
		}
	}
	problem := metrics.Problem{Kind: metrics.Unreadable, Detail: whyDeclined(p)}
	return func(_ []float64, into *metrics.Reading) { into.Problem = problem }
}

// SeriesBehind lists the product's own series from which a signal is computed.
func SeriesBehind(product string, signal metrics.Signal) (names []string) {
	info := signal.Info()
	for _, d := range dialects {
		if d.name() == product {
			names = append(names, d.behind(info.Roles, info.Uses)...)
		}
	}
	for i, name := range names {
		names[i] = strings.TrimSuffix(strings.TrimSuffix(name, "_bucket"), "_sum")
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (rs roles) behind(wanted []metrics.Role) (names []string) {
	for _, role := range wanted {
		names = append(names, rs[role].names...)
	}
	return names
}

// splitOwn groups rows by key. Rows with an empty key describe the whole page,
// so they are a group's only if it is alone.
func splitOwn(p rows, key func(page.Series) string, isMember func(rows) bool) (keys []string, groups map[string]rows) {
	keys, groups = p.groupBy(key)
	shared := groups[""]
	keys = slices.DeleteFunc(keys, func(k string) bool { return k == "" || !isMember(groups[k]) })
	switch {
	case len(keys) == 1:
		groups[keys[0]] = append(groups[keys[0]], shared...)
	case len(keys) == 0 && isMember(shared):
		keys = []string{""}
	}
	return keys, groups
}
