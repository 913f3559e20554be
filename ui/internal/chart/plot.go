package chart

import (
	"math"
	"slices"

	"stormtop/metrics"
	"stormtop/ui/internal/canvas"
	"stormtop/ui/internal/history"
)

// A scale is the values at the bottom and the top of a plot.
type scale struct{ lo, hi float64 }

// scaleFor returns a round scale that holds zero, floor and every trace.
func scaleFor(unit metrics.Unit, floor float64, traces [][]history.Range) scale {
	s := scale{hi: floor}
	if unit == metrics.Share {
		s.hi = 1
	}
	for _, trace := range traces {
		for _, r := range trace {
			if r.Known() {
				s.lo, s.hi = min(s.lo, float64(r.Lo)), max(s.hi, float64(r.Hi))
			}
		}
	}
	if s.lo < 0 { // zero goes in the middle, where the axis has a label
		reach := roundUp(max(-s.lo, s.hi))
		return scale{-reach, reach}
	}
	return scale{0, roundUp(s.hi)}
}

// roundUp returns the next number that has a short label, as has its half.
func roundUp(v float64) float64 {
	if v <= 0 {
		return 1
	}
	const tolerance = 1 + 1e-6 // traces are float32
	magnitude := math.Pow(10, math.Floor(math.Log10(v)))
	for _, step := range []float64{1, 1.2, 1.6, 2, 2.4, 3, 4, 6, 8} {
		if v <= step*magnitude*tolerance && (v >= 10 || step == 1 || math.Mod(step, 2) == 0) {
			return step * magnitude
		}
	}
	return 10 * magnitude
}

// level maps a value to one of n levels, 0 being the lowest.
func (s scale) level(v float32, n int) int {
	return max(0, min(n-1, int(math.Round((float64(v)-s.lo)/(s.hi-s.lo)*float64(n-1)))))
}

// A plot is a grid of points: 2 by 4 to a cell in braille, or else one.
type plot struct {
	box           canvas.Box
	braille       bool
	width, height int
	scale         scale
	cells         [][]ink // what each series would draw in each cell
}

type ink struct {
	series int
	char   rune
}

func newPlot(box canvas.Box, braille bool) *plot {
	cells := make([][]ink, box.W*box.H)
	if !braille {
		return &plot{box: box, width: box.W, height: box.H, cells: cells}
	}
	return &plot{box: box, braille: true, width: 2 * box.W, height: 4 * box.H, cells: cells}
}

// add gives each slot a stroke over its range, stretched to meet its neighbours halfway.
func (p *plot) add(series int, trace []history.Range, limit bool, mark rune) {
	for x, r := range trace {
		if !r.Known() || limit && p.braille && x%2 == 0 {
			continue
		}
		lo, hi := p.scale.level(r.Lo, p.height), p.scale.level(r.Hi, p.height)
		for _, beside := range [...]int{x - 1, x + 1} {
			if beside >= 0 && beside < len(trace) && trace[beside].Known() && !limit {
				lo = min(lo, (p.scale.level(r.Lo, p.height)+p.scale.level(trace[beside].Hi, p.height))/2+1)
				hi = max(hi, (p.scale.level(r.Hi, p.height)+p.scale.level(trace[beside].Lo, p.height))/2)
			}
		}
		for level := lo; level <= hi; level++ {
			p.set(x, p.height-1-level, series, mark)
		}
	}
}

const brailleBlank = '⠀'

var brailleDots = [4][2]rune{{0x01, 0x08}, {0x02, 0x10}, {0x04, 0x20}, {0x40, 0x80}}

func (p *plot) set(x, y, series int, char rune) {
	if p.braille {
		x, y, char = x/2, y/4, brailleBlank|brailleDots[y%4][x%2]
	}
	cell := &p.cells[y*p.box.W+x]
	if last := len(*cell) - 1; last >= 0 && (*cell)[last].series == series {
		(*cell)[last].char |= char
	} else {
		*cell = append(*cell, ink{series, char})
	}
}

// draw gives a cell to the first series in it, but lets one that passes clear
// of it take turns. A cell has one colour, so merging their dots would show
// one's values as another's.
func (p *plot) draw(series []Series) {
	for i, cell := range p.cells {
		if len(cell) == 0 {
			continue
		}
		first, x, y := cell[0], i%p.box.W, i/p.box.W
		clearOf := slices.DeleteFunc(cell[1:], func(other ink) bool { return !p.braille || other.char&first.char != brailleBlank })
		shown := cell[x%(1+len(clearOf))]
		p.box.Set(x, y, shown.char, series[shown.series].Style)
	}
}

// There is no full block, which would merge with the row above.
var bars = []rune("▁▂▃▄▅▆▇")

// Spark returns a bar for the peak of each slot, on a scale that reaches at least floor.
func Spark(trace []history.Range, unit metrics.Unit, floor float64) string {
	scale := scaleFor(unit, floor, [][]history.Range{trace})
	spark := make([]rune, len(trace))
	for i, r := range trace {
		spark[i] = ' '
		if r.Known() {
			spark[i] = bars[scale.level(r.Hi, len(bars))]
		}
	}
	return string(spark)
}
