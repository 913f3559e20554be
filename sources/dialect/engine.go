package dialect

import (
	"slices"
	"strings"

	"stormtop/internal/redact"
	"stormtop/metrics"
	"stormtop/sources/page"
)

// An engine is the dialect of an inference server. A page is its own if the
// batch or the queue can be read from it.
type engine struct {
	product    string
	prefixes   []string        // what wrappers make of the prefix; the first is the one that terms use
	only       func(rows) bool // a further condition on the page; may be nil
	model      []string        // labels that may name the model
	worker     []string        // labels that tell servers on one page apart
	rank       string          // the label of a data-parallel rank
	roles      roles
	histograms map[metrics.Distribution]histogramTerm
	stays      histogramTerm
	side       string                    // a label whose value may be a side of a prefill/decode pair
	quirks     func(rows) metrics.Quirks // may be nil
}

func (e engine) name() string { return e.product }

func (e engine) behind(wanted []metrics.Role, distributions []metrics.Distribution) []string {
	names := e.roles.behind(wanted)
	for _, d := range distributions {
		names = append(names, e.histograms[d].names...)
	}
	return names
}

func (e engine) bind(p rows) page.Reader {
	p = p.respelled(e.prefixes...)
	if !e.runs(p) || e.only != nil && !e.only(p) {
		return nil
	}
	var servers []func([]float64, *metrics.Server)
	workers, byWorker := p.groupBy(firstLabel(e.worker))
	for _, worker := range workers {
		models, byModel := splitOwn(byWorker[worker], firstLabel(e.model), e.runs)
		for _, model := range models {
			servers = append(servers, e.bindServer(byModel[model], model, workerName(worker)))
		}
	}
	return func(values []float64, into *metrics.Reading) {
		into.Servers = make([]metrics.Server, len(servers))
		for i, read := range servers {
			read(values, &into.Servers[i])
		}
	}
}

func (e engine) runs(p rows) bool {
	return e.roles[metrics.Running].bind(p) != nil || e.roles[metrics.Waiting].bind(p) != nil
}

// firstLabel is the key that the first of the named labels gives a series.
func firstLabel(names []string) func(page.Series) string {
	return func(s page.Series) string {
		for _, name := range names {
			if value := s.Label(name); value != "" {
				return value
			}
		}
		return ""
	}
}

// workerName shortens a router's URL for a worker, or Ray's 56 hexadecimal digits.
func workerName(id string) string {
	if _, address, isURL := strings.Cut(redact.URL(id), "://"); isURL {
		return strings.TrimSuffix(address, "/")
	}
	if len(id) > 32 && strings.Trim(id, "0123456789abcdef") == "" {
		return id[:8]
	}
	return id
}

func (e engine) bindServer(p rows, model, worker string) func([]float64, *metrics.Server) {
	readValues, readRanks := e.roles.bind(p), e.bindRanks(p)
	var readHistograms [len(metrics.Server{}.Histograms)]func([]float64) metrics.Histogram
	for d, h := range e.histograms {
		readHistograms[d] = h.bind(p)
	}
	var readStays func([]float64) metrics.Histogram
	if e.stays.bind != nil {
		readStays = e.stays.bind(p)
	}
	var quirks metrics.Quirks
	if e.quirks != nil {
		quirks = e.quirks(p)
	}
	side := e.sideOf(p)
	return func(values []float64, s *metrics.Server) {
		s.Name, s.Model, s.Side, s.Quirks = worker, model, side, quirks
		s.Values, s.Ranks = readValues(values), readRanks(values)
		if readStays != nil {
			s.Stays = readStays(values)
		}
		for d, read := range readHistograms {
			if read != nil {
				s.Histograms[d] = read(values)
			}
		}
	}
}

// sideOf goes by the scheduler's gauges, since other series keep the label that the engine started with.
func (e engine) sideOf(p rows) metrics.Side {
	for _, r := range p {
		side := metrics.Side(r.Label(e.side))
		if (side == metrics.PrefillSide || side == metrics.DecodeSide) && slices.Contains(e.roles[metrics.Waiting].names, r.Name) {
			return side
		}
	}
	return ""
}

func (e engine) bindRanks(p rows) func([]float64) []metrics.Rank {
	names, groups := p.groupBy(func(s page.Series) string { return s.Label(e.rank) })
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" || !e.runs(groups[name]) })
	if len(names) < 2 {
		return func([]float64) []metrics.Rank { return nil }
	}
	readers := make([]func([]float64) metrics.Values, len(names))
	for i, name := range names {
		readers[i] = e.roles.bind(groups[name])
	}
	return func(values []float64) []metrics.Rank {
		ranks := make([]metrics.Rank, len(names))
		for i, read := range readers {
			v := read(values)
			ranks[i] = metrics.Rank{Name: names[i], Running: v[metrics.Running], Waiting: v[metrics.Waiting], KVUsage: v[metrics.KVUsage]}
		}
		return ranks
	}
}
