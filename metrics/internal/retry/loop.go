package retry

import (
	"math"

	"stormtop/internal/stats"
	"stormtop/internal/tuning"
	"stormtop/metrics"
	"stormtop/metrics/books"
	"stormtop/metrics/internal/ledger"
)

// A Storm is what it takes to tell retries that feed themselves from those that demand feeds. Rates are calls a second.
type Storm struct {
	*ledger.Books
	Witness
	Log      *books.Log // if it is the witness
	Capacity stats.Estimate
	Timeout  float64 // the callers', in seconds
	CallLife float64 // seconds for which one call keeps retrying
	SlowAt   float64 // when an engine was last slow
}

// Weigh takes the retries out of the load. It gives the first tries a second, since the
// trigger ended if it has; whether those alone exceed capacity; and the sign that they
// have fitted for so long that the trigger's own retries have run out.
func (s Storm) Weigh() (demand float64, exceeds bool, fits stats.Sign) {
	now, sc := s.Now(), s.Scale
	earliest := max(s.Start(), s.TroubledAt, s.SlowAt)
	if s.Log != nil && !s.Learnt() { // after a late start, the log knows when the trouble began and what was served before
		began, served := s.Log.LastWell(s.Start(), sc.Half())
		if earliest = min(earliest, began); !s.Capacity.Known() {
			s.Capacity = stats.Exactly(served / tuning.Busy)
		}
	}
	ended, since := s.triggerEnd(earliest)
	recent := s.firstTries(s.Until - sc.Window)
	offered := stats.Count(s.attempts(now-sc.Half(), now)).Scale(1 / min(sc.Half(), now-s.Start()))
	surging := s.firstTries(s.Until - sc.Half()).Exceeds(s.Capacity)
	if s.Until < now-sc.Half() { // what came since must look the same
		surging = surging || offered.Scale(1/max(tuning.Attempts, Executions(s.Share.Value))).Exceeds(s.Capacity)
	}
	// A witness that misses retries makes first tries look too many.
	exceeds = recent.Exceeds(s.Capacity) && (s.Source <= metrics.LoggedRetries || offered.Value/tuning.Attempts > s.Capacity.Value)
	if surging || !since.Known() {
		return recent.Value, exceeds, stats.SignOf(false, !exceeds && s.Source > metrics.LoggedRetries)
	}

	// The first attempts that meet none of the trigger's take one more timeout to
	// show their fate, unless the engine cannot even admit them as fast as they come.
	settling := s.CallLife
	if !s.swamped() {
		settling += s.Timeout + max(sc.Settling*tuning.Hold, sc.Interval)
	}
	return since.Value, exceeds, stats.SignOf(s.Capacity.Exceeds(since) && now-ended >= settling && offered.Exceeds(s.Capacity) && !s.healing(since.Value), true)
}

// triggerEnd is the moment since which first tries have left the most room, or
// an earlier one if chance explains the difference, and their rate since.
func (s Storm) triggerEnd(earliest float64) (ended float64, demand stats.Estimate) {
	ended, demand = math.NaN(), stats.Absent()
	best, room := math.NaN(), 0.0
	for back := s.Scale.Half(); s.Until-back >= earliest; back += max(s.Scale.Service, back/tuning.Few) {
		from := s.Until - back
		since := s.firstTries(from)
		spare := (s.Capacity.Value - since.Value) * back
		if spare > room {
			best, room, demand = from, spare, since
		}
		if spare >= room-tuning.Z*math.Sqrt(s.Capacity.Value*(best-from)) {
			ended = from
		}
	}
	return ended, demand
}

func (s Storm) attempts(from, to float64) float64 {
	if s.Log != nil && from < s.Start() { // a log may reach back before the books
		lines := s.Log.Arrivals(from, to)
		return lines.Count(ledger.Offered)
	}
	return max(0, s.Change(ledger.Offered, from, to)) / s.Samples
}

func (s Storm) firstTries(from float64) stats.Estimate {
	if s.Log == nil || s.Log.Start() >= s.Start()-s.Scale.Half() {
		from = max(from, s.Start())
	}
	rate := stats.Count(s.attempts(from, s.Until) * (1 - s.Among(from, s.Until))).Scale(stats.Ratio(1, s.Until-from))
	if s.Source > metrics.LoggedRetries {
		rate = rate.Widen(tuning.StepNoise)
	}
	return rate
}

// swamped reports whether more prompts come than the engines admit, while most of those die in prefill.
func (s Storm) swamped() bool {
	recent := s.Last(s.Scale.Half())
	admitted := recent.Count(ledger.AdmittedTokens) / s.Lifetime.Per(ledger.PromptTokens, ledger.Starts)
	return recent.Count(ledger.Starts) < admitted/2 && stats.Count(recent.Count(ledger.Offered)).Exceeds(stats.Count(admitted))
}

// healing reports whether finishes are picking up, among callers who leave, and are more than a trickle.
func (s Storm) healing(demand float64) bool {
	half := s.Scale.Settling / 2
	before, lately := s.Between(s.Now()-2*half, s.Now()-half), s.Last(half)
	return lately.Rate(ledger.Finishes) > tuning.Shortfall*demand*s.Samples &&
		stats.Share(lately.Count(ledger.Finishes), lately.Ended()).Exceeds(stats.Share(before.Count(ledger.Finishes), before.Ended()))
}
