package recipes

// LittlesLaw is concurrency = rate × latency, which holds on average for any
// system that is not growing or shrinking.
type LittlesLaw struct {
	Rate        float64 // calls a second
	Latency     float64 // seconds
	Concurrency float64 // calls in flight
}

// Solve fills in the one quantity that is zero. It fails unless exactly two are given.
func (l LittlesLaw) Solve() (solved LittlesLaw, ok bool) {
	switch {
	case l.Rate > 0 && l.Latency > 0 && l.Concurrency == 0:
		l.Concurrency = l.Rate * l.Latency
	case l.Rate > 0 && l.Concurrency > 0 && l.Latency == 0:
		l.Latency = l.Concurrency / l.Rate
	case l.Latency > 0 && l.Concurrency > 0 && l.Rate == 0:
		l.Rate = l.Concurrency / l.Latency
	default:
		return l, false
	}
	return l, true
}
