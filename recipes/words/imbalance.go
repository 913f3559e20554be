package words

import (
	"stormtop/internal/say"
	"stormtop/internal/tuning"
	"stormtop/metrics"
)

var imbalance = recipe{
	Entry: Entry{
		ID: "imbalance", Title: "Imbalance", Severity: "warning",
		Fires:    "One replica or data-parallel rank has a queue a batch deep, while another has no queue and a smaller batch or free KV.",
		Needs:    "Two or more engines of one model, or an engine with several ranks.",
		FooledBy: "Replicas that are meant to differ, such as one that is kept for long prompts.",
		Do:       "Route by load rather than in turn, and look at why the busy one is slower.",
	},
	needs:   []need{engineNeed("several replicas or data-parallel ranks", func(s *metrics.Server) bool { return len(s.Ranks) > 1 })},
	lingers: true,
	test: func(v View) result {
		busy, free, ok := v.extremes()
		room := free.Waiting == 0 && (free.Running < busy.Running || free.KVUsage < busy.KVUsage/2)
		uneven := room || v.active && free.Waiting < busy.Waiting*tuning.Release
		return found(ok && uneven && busy.Waiting >= v.eased(metrics.DeepQueue(busy.Running)), Warning, Confirmed)
	},
	explain: func(v View) Explanation {
		busy, free, _ := v.extremes()
		e := Explanation{
			Summary: say.Join(
				say.Sentence("%s has %s waiting, while %s has %s and room.", busy.Name, say.Whole(busy.Waiting), free.Name, say.Whole(free.Waiting)),
				say.If(v.has("slowdown"), say.Sentence("Steps are %s slower than usual.", say.Times(v.Signals[metrics.Slowdown])))),
			Action: "send less to " + busy.Name,
			Remedies: say.List(
				"Route by load: least-request in Envoy, balance leastconn in HAProxy, least_conn in nginx.",
				say.If(v.has("slowdown"), "Drain the slow replica and look at its GPU."),
				"If routing follows sessions or prefixes, look for one hot key."),
		}
		for _, part := range []metrics.Rank{busy, free} {
			e.Evidence = append(e.Evidence, say.Join(
				say.Sentence("%s: %s running, %s waiting.", part.Name, say.Whole(part.Running), say.Whole(part.Waiting)),
				say.Sentence("KV %s.", say.Percent(part.KVUsage))))
		}
		return e
	},
}

// extremes finds the schedulers with the longest queue and with the most room.
func (v View) extremes() (busy, free metrics.Rank, ok bool) {
	seen := 0
	consider := func(r metrics.Rank) {
		if !metrics.Known(r.Waiting + r.Running) {
			return
		}
		if seen == 0 || r.Waiting > busy.Waiting {
			busy = r
		}
		if seen == 0 || r.Waiting+r.Running < free.Waiting+free.Running {
			free = r
		}
		seen++
	}
	for i := range v.Engines {
		e := &v.Engines[i]
		if e.Silence.Stalled() {
			continue
		}
		if len(e.Ranks) == 0 {
			consider(metrics.Rank{Name: e.Name, Running: e.Signals[metrics.BatchSize], Waiting: e.Signals[metrics.QueueDepth], KVUsage: e.Signals[metrics.KVShare]})
		}
		for _, rank := range e.Ranks {
			rank.Name = e.Name + " rank " + rank.Name
			consider(rank)
		}
	}
	return busy, free, seen > 1
}
