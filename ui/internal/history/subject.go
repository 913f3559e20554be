package history

import (
	"slices"

	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/recipes"
)

// A Subject is something whose numbers can be charted. Each number is a column.
type Subject struct {
	kind        string
	owner, name string
}

// Node has one column, 0: the severity of the headline, unknown while the verdict is.
var Node = Subject{kind: "node"}

// Pool has a column for each metrics.Signal, and then the Pool columns.
func Pool(pool *metrics.Pool) Subject { return Subject{kind: "pool", name: pool.Name} }

// Engine has a column for each metrics.Signal. A pool's only engine shares the pool's past.
func Engine(pool *metrics.Pool, engine *metrics.Engine) Subject {
	if len(pool.Engines) == 1 {
		return Pool(pool)
	}
	return Subject{"engine", pool.Name, engine.Name}
}

// Route has the Route columns.
func Route(route *metrics.RouteState) Subject { return Subject{"route", route.Target, route.Name} }

// GPU has the GPU columns.
func GPU(gpu *metrics.GPUState) Subject { return Subject{"gpu", gpu.Target + gpu.Host, gpu.Index} }

// The columns of a pool that are no signals.
const (
	PoolPrompt = len(metrics.Signals{}) + iota
	PoolAnswer
)

// PoolColumns returns a pool's numbers by column.
func PoolColumns(pool *metrics.Pool) []float64 {
	columns := slices.Concat(pool.Signals[:], []float64{pool.Load[metrics.LongerPrompts].Now, pool.Load[metrics.LongerAnswers].Now})
	if VagueCapacity(&pool.Signals) {
		columns[metrics.Capacity] = metrics.Unknown()
	}
	return columns
}

// The columns of a route.
const (
	RouteCalls = iota
	RouteAttempts
	RouteSuccesses
	RouteFailures
	RouteTimeouts
	RouteRefusals
	RouteInFlight
	RouteWaiting
)

// RouteColumns returns a route's numbers by column.
func RouteColumns(r *metrics.RouteState) []float64 {
	return []float64{
		RouteCalls: r.Calls, RouteAttempts: r.Attempts, RouteSuccesses: r.Successes, RouteFailures: r.Failures,
		RouteTimeouts: r.Timeouts, RouteRefusals: r.Refusals, RouteInFlight: r.InFlight, RouteWaiting: r.Waiting,
	}
}

// The columns of a GPU.
const (
	GPUUtilisation = iota
	GPUSMActivity
	GPUTensorActivity
	GPUDRAMActivity
	GPUPower
	GPUPowerLimit
	GPUClock
	GPUMaxClock
	GPUTemperature
)

// GPUColumns returns a GPU's numbers by column.
func GPUColumns(g *metrics.GPUState) []float64 {
	return []float64{
		GPUUtilisation: g.Utilisation, GPUSMActivity: g.SMActivity, GPUTensorActivity: g.TensorActivity, GPUDRAMActivity: g.DRAMActivity,
		GPUPower: g.Power, GPUPowerLimit: g.PowerLimit, GPUClock: g.SMClock, GPUMaxClock: g.MaxSMClock, GPUTemperature: g.Temperature,
	}
}

// eachSubject visits everything in a snapshot that has a track.
func eachSubject(s *recipes.Snapshot, visit func(Subject, []float64)) {
	visit(Node, []float64{severityOf(s)})
	for i := range s.Pools {
		pool := &s.Pools[i]
		visit(Pool(pool), PoolColumns(pool))
		for j := range pool.Engines {
			if subject := Engine(pool, &pool.Engines[j]); subject != Pool(pool) {
				visit(subject, pool.Engines[j].Signals[:])
			}
		}
	}
	for i := range s.Routes {
		visit(Route(&s.Routes[i]), RouteColumns(&s.Routes[i]))
	}
	for i := range s.GPUs {
		visit(GPU(&s.GPUs[i]), GPUColumns(&s.GPUs[i]))
	}
}

// VagueCapacity reports whether capacity's range is so wide that one number or line would mislead.
func VagueCapacity(s *metrics.Signals) bool {
	return s[metrics.CapacityHigh] > tuning.Vague*s[metrics.CapacityLow]
}

func severityOf(s *recipes.Snapshot) float64 {
	if s.Verdict() == recipes.Unknown {
		return metrics.Unknown()
	}
	return float64(s.Lead().Severity)
}
