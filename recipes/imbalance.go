package recipes

import "stormtop/metrics"

var imbalance = recipe{
	Entry: Entry{
		ID: "imbalance", Title: "Imbalance", Severity: "warning",
		Fires:    "One replica or data-parallel rank has a queue a batch deep, while another has no queue and a smaller batch or free KV.",
		Needs:    "Two or more engines of one model, or an engine with several ranks.",
		FooledBy: "Replicas that are meant to differ, such as the prefill and decode sides of one model.",
		Do:       "Route by load rather than in turn, and look at why the busy one is slower.",
	},
	needs: []need{engineNeed("several replicas or data-parallel ranks", func(s *metrics.Server) bool { return len(s.Ranks) > 1 })},
	judge: func(t *trial) ruling {
		busy, free, ok := t.extremes()
		deep := metrics.DeepQueue(busy.Running) * t.threshold(0.75, 0.25)
		return ruleIf(ok && busy.Waiting >= max(deep, busy.Running*t.threshold(1, 0.25)) && free.Waiting <= busy.Waiting*t.threshold(0, 0.2) &&
			(free.Running < busy.Running || free.KVUsage < busy.KVUsage/2 || t.active), Warning, Confirmed)
	},
	explain: func(v view) Explanation {
		busy, free, _ := v.extremes()
		e := Explanation{
			Summary: join(
				sentence("%s has %s waiting, while %s has %s and room.", busy.Name, whole(busy.Waiting), free.Name, whole(free.Waiting)),
				when(v.has("slowdown"), sentence("Steps are %s slower than usual.", times(v.Signals[metrics.Slowdown])))),
			Action: "send less to " + busy.Name,
			Remedies: list(
				"Route by load: least-request in Envoy, balance leastconn in HAProxy, least_conn in nginx.",
				when(v.has("slowdown"), "Drain the slow replica and look at its GPU."),
				"If routing follows sessions or prefixes, look for one hot key."),
		}
		for _, part := range []metrics.Rank{busy, free} {
			e.Evidence = append(e.Evidence, join(
				sentence("%s: %s running, %s waiting.", part.Name, whole(part.Running), whole(part.Waiting)),
				sentence("KV %s.", percent(part.KVUsage))))
		}
		return e
	},
}

// extremes finds the schedulers with the longest queue and with the most room.
func (v view) extremes() (busy, free metrics.Rank, ok bool) {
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
