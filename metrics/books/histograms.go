package books

import (
	"slices"

	"stormtop/metrics"
)

// A histogramSet is a server's Histograms, and then its Stays.
type histogramSet [Stays + 1]metrics.Histogram

// Stays is the place of the time that HTTP calls stayed.
const Stays = metrics.Distributions

// recentHistograms keeps one window of an engine's histograms.
type recentHistograms []timedHistograms

type timedHistograms struct {
	time       float64
	Histograms histogramSet
}

// add keeps so many readings in a window, which then starts up to one of their gaps early.
func (r *recentHistograms) add(time float64, in *metrics.Server, window, resolution float64) {
	all := *r
	if n := len(all); n >= 2 && all[n-1].time-all[n-2].time < window/resolution {
		all = all[:n-1]
	}
	latest := timedHistograms{time, histogramSet{Stays: in.Stays}}
	copy(latest.Histograms[:], in.Histograms[:])
	for len(all) > 1 && all[1].time <= time-window*0.99 {
		all = slices.Delete(all, 0, 1)
	}
	all = append(all, latest)
	*r = all
}

// MergeInto adds what the server observed in the shown window.
func (s *Server) MergeInto(merged *metrics.Histogram, d metrics.Distribution) {
	if r := s.recent; len(r) >= 2 {
		merged.AddIncrease(&r[0].Histograms[d], &r[len(r)-1].Histograms[d])
	}
}
