package forecast

import "stormtop/internal/stats"

// A Survey is how far a pool is from trouble at today's calls.
type Survey struct {
	Rate, Capacity float64
	Callers        Callers
	LargestSurge   stats.Estimate // for PlausibleSeconds
	Curve          []Point
	Map            Map

	Harsh           Scenario // a surge that any cure must withstand
	Unguarded       Result   // of that, as things are
	CalmFailedShare stats.Estimate
	Fixes           []Fix // none unless it loops
}

// Survey makes one.
func (p *Pool) Survey(rate float64, callers Callers) *Survey {
	s := &Survey{Rate: rate, Capacity: p.likeliest.capacity(), Callers: callers, LargestSurge: stats.Absent(), Curve: p.Curve(), Map: p.Map(PlausibleSeconds, callers)}
	capacity, quick := s.Capacity, p.Quick()
	if !(rate > 0 && rate < capacity) {
		return s
	}
	s.LargestSurge = p.LargestSurge(rate, PlausibleSeconds, callers)
	if p.likeliest.turns > 0 { // no setting of the callers' prevents a collapse
		return s
	}
	s.Harsh = Scenario{Before: rate, Rate: rate, Surge: Surge{Rate: Plausible * capacity, Seconds: PlausibleSeconds}, Callers: callers}
	s.Unguarded, s.CalmFailedShare = quick.Try(s.Harsh), quick.Calm(s.Harsh)
	if s.Unguarded.LoopChance > tail {
		s.Fixes = quick.Fixes(s.Harsh, Heals)
	}
	return s
}

// A Point is the latency at one rate.
type Point struct {
	Rate float64
	Latency
}

// Curve is latency against load, in even steps from near zero to near capacity.
func (p *Pool) Curve() (points []Point) {
	const steps = 20
	quick := p.Quick()
	for i := 1.0; i < steps; i++ {
		rate := p.likeliest.capacity() * i / steps
		points = append(points, Point{rate, quick.Steady(rate, Patient)})
	}
	return points
}

// A Map is how surges end, for each usual load. Rates are calls a second.
type Map struct {
	Seconds       float64 // that a surge lasts
	Loads, Surges []float64
	Outcomes      [][]Outcome // by load, then by surge
}

// Map draws one for loads up to 90% of capacity, and surges from there to several times it.
func (p *Pool) Map(seconds float64, callers Callers) Map {
	capacity, quick := p.likeliest.capacity(), p.Quick()
	m := Map{Seconds: seconds}
	for _, times := range []float64{0.9, 1.1, 1.3, 1.6, 2, 2.5, 3, harshest} {
		m.Surges = append(m.Surges, times*capacity)
	}
	for tenths := 2.0; tenths < 10; tenths++ {
		load, row := capacity*tenths/10, make([]Outcome, len(m.Surges))
		for i, surge := range m.Surges {
			// More load or more surge never helps, which saves runs and keeps chance from speckling the map.
			if i > 0 {
				row[i] = row[i-1]
			}
			if len(m.Outcomes) > 0 {
				row[i] = max(row[i], m.Outcomes[len(m.Outcomes)-1][i])
			}
			if row[i] < Loops {
				row[i] = max(row[i], quick.Try(Scenario{Before: load, Rate: load, Surge: Surge{Rate: surge, Seconds: seconds}, Callers: callers}).Outcome)
			}
		}
		m.Loads, m.Outcomes = append(m.Loads, load), append(m.Outcomes, row)
	}
	return m
}
