package chart

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"stormtop/metrics"
	"stormtop/ui/internal/canvas"
	"stormtop/ui/internal/history"
)

func traceOf(values ...float64) (trace []history.Range) {
	for _, v := range values {
		trace = append(trace, history.Range{Lo: float32(v), Hi: float32(v)})
	}
	return trace
}

func TestChartJoinsStepsButNotGaps(t *testing.T) {
	gap := math.NaN()
	box := canvas.New(17, 7)
	Chart{Title: "Queue", Ticks: []string{"-1m", "now"}, Series: []Series{{
		Trace: func(int) []history.Range { return traceOf(0, 0, 0, 40, 40, gap, gap, gap, 10, 10, 20, 20) },
	}}}.Draw(box, canvas.Look{})
	want := strings.Join([]string{
		"Queue",
		"  40+   **",
		"    |   *",
		"  20+  *       **",
		"    |  *     **",
		"   0+***",
		"    +-1m ---- now",
	}, "\n")
	if got := ansi.Strip(box.Render(canvas.Look{})); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestSeriesInOneCellKeepTheirOwnColours(t *testing.T) {
	level := func(v float64, style canvas.Style) Series {
		return Series{Style: style, Trace: func(n int) []history.Range { return traceOf(slices.Repeat([]float64{v}, n)...) }}
	}
	box, look := canvas.New(14, 4), canvas.Look{Colour: true, Unicode: true}
	Chart{Floor: 8, Ticks: []string{"now"}, Series: []Series{level(3, canvas.Red), level(0, canvas.Green)}}.Draw(box, look)
	if got := box.Render(look); !strings.Contains(got, "31m⠉\x1b[32m⣀\x1b[31m⠉") {
		t.Errorf("got %q", got)
	}
}

func TestAxisLabelsFitTheGutter(t *testing.T) {
	for _, unit := range []metrics.Unit{metrics.Count, metrics.Seconds} {
		for v := 0.02; v < 1e8; v *= 1.07 {
			top := roundUp(v)
			if top < v || top > 2*v {
				t.Fatalf("%v rounds up to %v", v, top)
			}
			for _, label := range []string{axisLabel(unit, top), axisLabel(unit, top/2)} {
				if len(label) > gutter-1 {
					t.Fatalf("a scale of %v has the label %q", top, label)
				}
			}
		}
	}
}

func TestSpark(t *testing.T) {
	if got, want := Spark(traceOf(0, 1, math.NaN(), 4), metrics.Count, 4), "▁▃ ▇"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
