package page

import (
	"cmp"
	"regexp"
	"slices"

	"stormtop/internal/redact"
)

// The series of a caller that both a gateway's page and an access log yield.
const (
	CallerAttempts = "stormtop_caller_attempts_total"
	CallerRefused  = "stormtop_caller_refused_total"
	CallerSeconds  = "stormtop_caller_seconds_total"
	CallerSize     = "stormtop_caller_bytes_total" // or prompt tokens
)

// MostCallers have counters of their own, and the rest are summed.
// Limit: the callers that are named. The rest are summed as others.
const MostCallers = 12

// The counts of one of a gateway's callers. From seconds on, LiteLLM keeps them only by key.
const (
	attempts = iota
	refused
	seconds
	size

	counts
)

var (
	countSeries = [counts]string{CallerAttempts, CallerRefused, CallerSeconds, CallerSize}
	countOf     = map[string]int{
		"litellm_proxy_total_requests_metric_total": attempts, "litellm_proxy_requests_metric_total": attempts,
		"litellm_request_total_latency_metric_sum": seconds, "litellm_input_tokens_metric_total": size,
	}
	keyHash = regexp.MustCompile(`^[0-9a-f]{64}$`)
)

// A callerSample is a sample that counts something for one caller.
type callerSample struct {
	who     identity
	count   int
	refused bool
}

// An identity is all that is kept of a caller's labels.
type identity struct {
	name    string
	key     string // the hash by which the gateway blocks it; that cannot make a call
	byAgent bool   // it shares a key that has no name
}

// callerOf names a caller by its key's alias, or else its team, or else its user agent.
func callerOf(s Series) (sample callerSample, ok bool) {
	if sample.count, ok = countOf[s.Name]; !ok {
		return sample, false
	}
	label := func(name string) string {
		if value := s.Label(name); value != "None" {
			return value
		}
		return ""
	}
	alias := label("api_key_alias")
	named := cmp.Or(alias, label("team_alias"))
	sample.who = identity{name: redact.Name(cmp.Or(named, label("user_agent"))), byAgent: named == ""}
	if hash := label("hashed_api_key"); alias != "" && alias == sample.who.name && keyHash.MatchString(hash) {
		sample.who.key = hash
	}
	sample.refused = slices.Contains([]string{"401", "429"}, label("status_code"))
	return sample, true
}

// A gateway follows the callers on a gateway's page, and adds counters for the heaviest.
type gateway struct {
	shape   *shape
	all     []*gatewayCaller
	of      []*gatewayCaller // for each of the shape's caller samples
	heavy   []*gatewayCaller // the first is the rest
	layout  *Layout          // nil if the shape or the heavy callers have changed
	started bool
}

type gatewayCaller struct {
	identity
	read, last, added, totals [counts]float64
	usual                     [counts]float64 // for a call, as estimated if it is known by its agent
	weight                    float64         // a fading count of calls, and of as many of the mean size
}

// The pages over which a weight fades, and the calls over which a usual size does.
const weightMemory, sizeMemory = 50, 200

// add returns the page with its callers' counters. raw is its samples, and values those merged.
func (g *gateway) add(s *shape, raw, values []float64) (*Layout, []float64) {
	if g.shape != s {
		g.bind(s)
	}
	for i, at := range s.callersAt {
		sample, c := &s.callers[i], g.of[i]
		if c.read[sample.count] += raw[at]; sample.refused {
			c.read[refused] += raw[at]
		}
	}
	var sum [counts]float64
	for _, c := range g.all {
		for n, read := range c.read {
			c.added[n] = max(0, read-c.last[n]) // it falls at a restart
			sum[n] += c.added[n]
		}
		c.last, c.read = c.read, [counts]float64{}
	}
	g.shareOut(seconds)
	g.shareOut(size)
	g.choose(sum)

	if g.layout == nil {
		series := slices.Clone(s.layout.Series)
		for _, c := range g.heavy {
			labels := []Label{{"caller", c.name}}
			if c.key != "" {
				labels = append(labels, Label{"key", c.key})
			}
			for _, name := range countSeries {
				series = append(series, Series{name, labels})
			}
		}
		g.layout = NewLayout(series)
	}
	values = slices.Grow(slices.Clip(values), counts*len(g.heavy))
	for _, c := range g.heavy {
		values = append(values, c.totals[:]...)
	}
	return g.layout, values
}

func (g *gateway) bind(s *shape) {
	known := make(map[identity]*gatewayCaller, len(g.all))
	for _, c := range slices.Concat(g.all, g.heavy) { // after a restart, callers come back one by one
		known[c.identity] = c
	}
	listed := make(map[identity]bool, len(g.all))
	g.shape, g.all, g.of, g.layout = s, nil, nil, nil
	for _, sample := range s.callers {
		c := cmp.Or(known[sample.who], &gatewayCaller{identity: sample.who})
		if !listed[c.identity] {
			known[c.identity], listed[c.identity], g.all = c, true, append(g.all, c)
		}
		g.of = append(g.of, c)
	}
	if g.heavy == nil {
		g.heavy = []*gatewayCaller{{identity: identity{name: Rest}}}
	}
}

// shareOut gives what nameless keys added to the agents whose calls ended meanwhile. Each gets calls x its usual, and
// of what is left a part in proportion to the variance of that: calls x usual² x (1 + calls / calls seen).
func (g *gateway) shareOut(n int) {
	var whole, calls, expected, doubt float64
	for _, c := range g.all {
		if c.byAgent {
			whole, calls, c.added[n] = whole+c.added[n], calls+c.served(), 0
		}
	}
	sharers := slices.DeleteFunc(slices.Clone(g.all), func(c *gatewayCaller) bool { return !c.byAgent || !(c.served()*whole > 0) })
	seen := func(c *gatewayCaller) float64 { return min(1+c.last[attempts]-c.added[attempts], sizeMemory) }
	variance := func(c *gatewayCaller) float64 { return c.served() * c.usual[n] * c.usual[n] * (1 + c.served()/seen(c)) }
	for _, c := range sharers {
		c.usual[n] = cmp.Or(c.usual[n], whole/calls)
		expected, doubt = expected+c.served()*c.usual[n], doubt+variance(c)
	}
	for _, c := range sharers {
		c.added[n] = max(0, c.served()*c.usual[n]+(whole-expected)*variance(c)/doubt)
		c.usual[n] += (c.added[n] - c.served()*c.usual[n]) / (c.served() + seen(c))
	}
}

func (c *gatewayCaller) served() float64 { return c.added[attempts] - c.added[refused] }

// choose adds to the totals. A caller gets its own once it has half of an equal share among the most that are kept.
func (g *gateway) choose(sum [counts]float64) {
	scale, whole := 1.0, 0.0
	if !g.started { // a lifetime's calls must not outweigh today's
		g.started, scale = true, min(1, weightMemory/sum[attempts])
	}
	for _, c := range g.all {
		c.weight += scale*(c.added[attempts]+c.added[size]*sum[attempts]/max(1, sum[size])) - c.weight/weightMemory
		whole += c.weight
	}
	for _, c := range g.all {
		if c.weight*2*MostCallers > whole && c.name != "" && c.name != Rest && !slices.ContainsFunc(g.heavy, func(h *gatewayCaller) bool { return h.name == c.name }) {
			g.admit(c)
		}
		into := g.heavy[max(0, slices.Index(g.heavy, c))]
		for n, added := range c.added {
			into.totals[n] += added
		}
	}
}

func (g *gateway) admit(c *gatewayCaller) {
	if len(g.heavy) > MostCallers {
		lightest := slices.MinFunc(g.heavy[1:], func(a, b *gatewayCaller) int { return cmp.Compare(a.weight, b.weight) })
		if c.weight < 2*lightest.weight {
			return
		}
		g.heavy = slices.DeleteFunc(g.heavy, func(h *gatewayCaller) bool { return h == lightest })
	}
	c.totals, g.heavy, g.layout = [counts]float64{}, append(g.heavy, c), nil
}
