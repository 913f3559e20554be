package sources

import "stormtop/metrics"

// A reader fills in a Reading from the values of one layout.
type reader func(values []float64, into *metrics.Reading)

// Reading interprets the fetch in the dialect of the product that it came from.
func (f Fetch) Reading() metrics.Reading {
	return metrics.Reading{Target: f.Target, Time: f.Time, Took: f.Took, Problem: f.Problem, Note: f.Note, Hints: f.Hints}
}

// SeriesBehind lists the product's own series from which a signal is computed.
func SeriesBehind(product string, signal metrics.Signal) []string { return nil }
