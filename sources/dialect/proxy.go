package dialect

import (
	"slices"

	"stormtop/metrics"
	"stormtop/sources/page"
)

// A proxy is the dialect of a proxy or gateway.
type proxy struct {
	product   string
	prefixes  []string        // as an engine's; may be nil
	signature []string        // any of these series identifies the product
	tidy      func(rows) rows // brings the page into the form that the terms expect; may be nil
	route     string          // the label that names a route; with none, the page is one route
	isRoute   term            // a route without it leads nowhere
	roles     roles
	quirks    metrics.Quirks
}

func (x proxy) name() string { return x.product }

func (x proxy) behind(wanted []metrics.Role, _ []metrics.Distribution) []string {
	return x.roles.behind(wanted)
}

func (x proxy) bind(p rows) page.Reader {
	if p = p.respelled(x.prefixes...); x.tidy != nil {
		p = x.tidy(p)
	}
	if !slices.ContainsFunc(x.signature, p.has) {
		return nil
	}
	names, groups := splitOwn(p,
		func(s page.Series) string { return s.Label(x.route) },
		func(p rows) bool { return x.isRoute.bind(p) != nil })
	readers := make([]func([]float64) metrics.Values, len(names))
	for i, name := range names {
		readers[i] = x.roles.bind(groups[name])
		if name == "" {
			names[i] = "all"
		}
	}
	readCallers := accessLog{}.bind(p)
	return func(values []float64, into *metrics.Reading) {
		if readCallers != nil {
			readCallers(values, into)
		}
		into.Routes = make([]metrics.Route, len(names))
		for i, read := range readers {
			into.Routes[i] = metrics.Route{Name: names[i], Values: read(values), Quirks: x.quirks}
		}
	}
}
