package condition

import (
	"cmp"
	"slices"

	"stormtop/internal/tuning"
	"stormtop/metrics"
)

// IsDown reports whether an engine does not answer.
func IsDown(e *metrics.Engine) bool { return e.Down }

// IsStalled reports whether an engine has requests, and has done no work for too long.
func IsStalled(e *metrics.Engine) bool { return e.Silence.Stalled() }

// JustRestarted reports whether an engine did so within three windows.
func (v *View) JustRestarted(e *metrics.Engine) bool {
	return !e.RestartedAt.IsZero() && v.Node.Time.Sub(e.RestartedAt) <= 3*v.Judged
}

// Where picks the engines that meet a test.
func (v *View) Where(test func(*metrics.Engine) bool) (engines []*metrics.Engine) {
	for i := range v.Engines {
		if test(&v.Engines[i]) {
			engines = append(engines, &v.Engines[i])
		}
	}
	return engines
}

// Any reports whether an engine meets a test.
func (v *View) Any(test func(*metrics.Engine) bool) bool { return v.Where(test) != nil }

// Names are those of the engines that meet a test.
func (v *View) Names(test func(*metrics.Engine) bool) (names []string) {
	for _, e := range v.Where(test) {
		names = append(names, e.Name)
	}
	return names
}

func where(test func(*metrics.Engine) bool) func(*View) []string {
	return func(v *View) []string { return v.Names(test) }
}

// Source is the health of a target.
func (v *View) Source(target string) metrics.Source {
	if at := slices.IndexFunc(v.Node.Sources, func(s metrics.Source) bool { return s.Target == target }); at >= 0 {
		return v.Node.Sources[at]
	}
	return metrics.Source{}
}

// DeadProxy is a route to the pool whose proxy has died, or nil.
func (v *View) DeadProxy() *metrics.RouteState {
	if at := slices.IndexFunc(v.Node.Routes, func(r metrics.RouteState) bool { return r.Dead && r.Pool == v.Name }); at >= 0 {
		return &v.Node.Routes[at]
	}
	return nil
}

// DownSource is what does not answer: an engine if one does not, and otherwise the proxy.
func (v *View) DownSource() metrics.Source {
	if down := v.Where(IsDown); down != nil {
		return v.Source(down[0].Target)
	}
	return v.Source(cmp.Or(v.DeadProxy(), &metrics.RouteState{}).Target)
}

// downConfidence allows for a front end that is only very slow.
func (v *View) downConfidence() Confidence {
	if v.DownSource().Problem.Kind == metrics.TimedOut {
		return Likely
	}
	return Confirmed
}

// AllStalled reports whether every engine is.
func (v *View) AllStalled() bool { return len(v.Where(IsStalled)) == len(v.Engines) }

func (v *View) stalled() bool {
	return v.stallConfidence() == Confirmed || v.Any(IsStalled) && !v.onlyStaleGauges() || v.Wedged()
}

func (v *View) stallConfidence() Confidence {
	if v.Any(func(e *metrics.Engine) bool { return IsStalled(e) && (e.Silence.Arriving || e.Silence.Asleep) }) {
		return Confirmed
	}
	return Likely
}

// onlyStaleGauges reports whether the GPUs are idle while the gauges show a batch. A hung kernel reads as fully used.
func (v *View) onlyStaleGauges() bool {
	gpus := v.GPUs()
	return len(gpus) > 0 && v.Signals[metrics.BatchSize] > 0 && !slices.ContainsFunc(gpus, func(g metrics.GPUState) bool { return g.Utilisation != 0 })
}

// GPUs are those on the hosts of the pool's engines that hold enough to be theirs. Nothing says which an engine uses.
func (v *View) GPUs() (own []metrics.GPUState) {
	for _, gpu := range v.Node.GPUs {
		if empty := gpu.MemoryUsed < tuning.Noticeable*gpu.MemoryTotal; !empty && slices.Contains(gpu.Pools, v.Name) {
			own = append(own, gpu)
		}
	}
	return own
}

// Wedged reports whether a backlog is blocked on something other than capacity, and nothing finishes.
func (v *View) Wedged() bool {
	return v.Limit == metrics.BlockedLimit && v.Has[metrics.Backlog] && v.Queue.Standing >= v.Judged && v.Signals[metrics.FinishRate] == 0
}

// Silent reports whether an engine may be stalled, but it is too soon to say.
func (v *View) Silent() bool {
	return v.Any(func(e *metrics.Engine) bool {
		return e.Silence.For > 0 && (e.Silence.For >= e.Silence.Patience/2 || e.Silence.For >= v.Window)
	})
}

func (v *View) slowEngines() []string {
	return v.Names(func(e *metrics.Engine) bool {
		return e.Signals[metrics.Slowdown] >= min(1+tuning.Slow, v.Signals[metrics.Slowdown])
	})
}

// Hot gives the few engines that hold the pool's backlog or lose its requests, if a few do, and their share of that
// signal. A pool is judged on its sums, which cannot tell one engine that drowns from twelve that are all a little behind.
func (v *View) Hot() (names []string, share float64, of metrics.Signal) {
	names, share = outliers(v.Engines, metrics.QueueDepth, func(s *metrics.Signals) bool {
		return s[metrics.QueueDepth] >= tuning.Release*tuning.DeepQueue(s[metrics.BatchSize])
	})
	if names != nil {
		return names, share, metrics.QueueDepth
	}
	// With slots to spare, an engine slows down instead.
	names, share = outliers(v.Engines, metrics.AbandonRate, func(s *metrics.Signals) bool {
		return s[metrics.AbandonRate] > tuning.Failing*s[metrics.ArrivalRate] && s[metrics.AbandonRate]*v.Window.Seconds() >= tuning.Few
	})
	return names, share, metrics.AbandonRate
}

func hot(v *View) []string {
	names, _, _ := v.Hot()
	return names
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
