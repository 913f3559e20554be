package recipes

import (
	"cmp"
	"slices"
	"strings"

	"stormtop/internal/say"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/recipes/words"
)

// withCulprits names the engines that a finding is about. A pool is judged on its sums,
// which cannot tell one engine that drowns from twelve that are all a little behind.
func withCulprits(v words.View, id string, e Explanation) Explanation {
	where := func(is func(*metrics.Engine) bool) Explanation {
		for i := range v.Engines {
			if is(&v.Engines[i]) {
				e.Engines = append(e.Engines, v.Engines[i].Name)
			}
		}
		return e
	}
	if len(v.Engines) == 1 {
		return where(func(*metrics.Engine) bool { return true })
	}
	switch id {
	case "down":
		silent := map[string]bool{}
		for _, source := range v.Node.Sources {
			silent[source.Target] = source.Stale && (source.Problem.Kind == metrics.Unreachable || source.Problem.Kind == metrics.TimedOut)
		}
		return where(func(engine *metrics.Engine) bool { return silent[engine.Target] })
	case "stalled":
		return where(func(engine *metrics.Engine) bool { return engine.Silence.Stalled() })
	case "restarted":
		return where(func(engine *metrics.Engine) bool { return v.Node.Time.Sub(engine.RestartedAt) <= 3*v.Judged })
	case "slowdown":
		return where(func(engine *metrics.Engine) bool {
			return engine.Signals[metrics.Slowdown] >= min(1+tuning.Slow, v.Signals[metrics.Slowdown])
		})
	case "metastable-loop", "retry-storm", "overload", "tipping", "imbalance", "kv-pressure", "late-work", "calls-failing":
		return withHotEngines(v, id, e)
	}
	return e
}

// withHotEngines adds the few engines that hold a pool's backlog or lose its requests, if a few do.
func withHotEngines(v words.View, id string, e Explanation) Explanation {
	names, share := outliers(v.Engines, metrics.QueueDepth, func(s *metrics.Signals) bool {
		return s[metrics.QueueDepth] >= tuning.Release*metrics.DeepQueue(s[metrics.BatchSize])
	})
	of := "waiting"
	if names == nil { // with slots to spare, an engine slows down instead
		names, share = outliers(v.Engines, metrics.AbandonRate, func(s *metrics.Signals) bool {
			return s[metrics.AbandonRate] > tuning.Failing*s[metrics.ArrivalRate] && s[metrics.AbandonRate]*v.Window.Seconds() >= tuning.Few
		})
		of = "abandoned"
	}
	if e.Engines = names; names == nil {
		return e
	}
	who, has := say.Names(names), "has"
	if len(names) > 1 {
		has = "have"
	}
	if len(names) > 1 || !strings.HasPrefix(e.Summary, who+" ") {
		e.Summary = say.Join(say.Sentence("%s %s %s of the %s requests of %s engines.", who, has, say.Percent(share), of, say.Whole(float64(len(v.Engines)))), e.Summary)
	}
	s := &v.Signals
	if roomElsewhere := s[metrics.ArrivalRate]/s[metrics.SamplesPerCall] < s[metrics.Capacity] && !(s[metrics.ProxyQueueDepth] > 0); roomElsewhere && id != "imbalance" {
		if len(e.Actions) == 0 {
			e.Action = "send less to " + who
		}
		e.Remedies = slices.Insert(e.Remedies, 0, "Send less to "+who+" until the backlog has gone, or route by load. The others have room, so a cap on the whole pool may never be reached.")
	}
	return e
}

// outliers are the engines, worst first, that are in trouble and far above all others
// in a signal, and their share of it. There are none if most engines would be.
func outliers(engines []metrics.Engine, signal metrics.Signal, troubled func(*metrics.Signals) bool) (names []string, share float64) {
	var known []*metrics.Engine
	total := 0.0
	for i := range engines {
		if value := engines[i].Signals[signal]; metrics.Known(value) && !engines[i].Silence.Stalled() {
			known, total = append(known, &engines[i]), total+value
		}
	}
	slices.SortStableFunc(known, func(a, b *metrics.Engine) int { return cmp.Compare(b.Signals[signal], a.Signals[signal]) })
	for i, engine := range known[:len(known)/2] {
		if !troubled(&engine.Signals) {
			break
		}
		names, share = append(names, engine.Name), share+engine.Signals[signal]/total
		if next := &known[i+1].Signals; !troubled(next) && engine.Signals[signal] >= tuning.Outlier*next[signal] {
			return names, share
		}
	}
	return nil, 0
}
