package dialect

import (
	"slices"
	"strings"
	"sync"

	"stormtop/metrics"
)

// A Signature is a series whose presence marks a target as worth reading.
type Signature struct {
	Engine bool
	Wanted []string // the series to ask such a target for
}

// marks are series that dialects look for, but do not read.
var marks = []string{"http_request_size_bytes_count", "process_max_fds", "python_info"}

// Signatures derives from the dialects what to ask Prometheus for. That is about
// half of a vLLM page, and a hundredth of Envoy's.
var Signatures = sync.OnceValue(func() map[string]Signature {
	all := map[string]Signature{}
	add := func(signature, wanted []string, engine bool) {
		for _, name := range signature {
			all[name] = Signature{engine || all[name].Engine, Union(all[name].Wanted, signature, wanted)}
		}
	}
	addEach := func(prefixes, signature, wanted []string, engine bool) {
		add(signature, wanted, engine)
		for _, prefix := range prefixes {
			add(reprefix(signature, prefixes[0], prefix), reprefix(wanted, prefixes[0], prefix), engine)
		}
	}
	for _, d := range slices.Concat(dialects, []dialect{dynamoRoutes, dynamoPools}) {
		switch d := d.(type) {
		case engine:
			if strings.HasPrefix(d.prefixes[0], logPrefix) {
				continue
			}
			wanted := slices.Concat(d.roles.names(), d.stays.names, marks)
			for _, h := range d.histograms {
				wanted = append(wanted, h.names...)
			}
			addEach(d.prefixes, slices.Concat(d.roles[metrics.Running].names, d.roles[metrics.Waiting].names), wanted, true)
		case proxy:
			addEach(d.prefixes, d.signature, slices.Concat(d.isRoute.names, d.roles.names()), false)
		case gpuDialect:
			add(d.signature, namesOf(d.terms[:]), false)
		}
	}
	return all
})

// SignatureOf is the Signature of a name that is in Signatures, or that matches [DottedCluster].
func SignatureOf(name string) Signature {
	if m := envoyDotted.FindStringSubmatch(name); m != nil {
		return Signature{Wanted: Union(reprefix(envoy.roles.names(), envoyCluster, envoyCluster+m[1]+"_"))}
	}
	return Signatures()[name]
}

func (rs roles) names() (names []string) {
	for _, t := range rs {
		names = append(names, t.names...)
	}
	return names
}

func reprefix(names []string, usual, prefix string) []string {
	names = slices.Clone(names)
	for i, name := range names {
		if rest, ok := strings.CutPrefix(name, usual); ok {
			names[i] = prefix + rest
		}
	}
	return names
}

// Union returns the names in any of the lists, sorted.
func Union(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}
