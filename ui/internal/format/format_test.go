package format

import (
	"math"
	"testing"
	"time"

	"stormtop/metrics"
)

func TestFormats(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Number(-0.001), "0"},
		{Number(0.04), "0.04"},
		{Number(3.44), "3.4"},
		{Number(99.96), "100"},
		{Number(-12500), "-12.5k"},
		{Number(999_999), "1.0M"},
		{Number(1e300), "1e+300"},
		{Count(-0.2), "0"},
		{Count(65.6), "66"},
		{Rate(10.44), "10.4/s"},
		{Share(0), "0%"},
		{Share(0.002), "<1%"},
		{Share(0.999), "99%"},
		{Share(1), "100%"},
		{Seconds(0.052), "52ms"},
		{Seconds(0.9999), "1.0s"},
		{Seconds(59.7), "1m"},
		{Duration(125 * time.Second), "2m05s"},
		{Duration(76 * time.Hour), "3d04h"},
		{Signal(metrics.QueueWait, 6.4), "~6.4s"},
		{Signal(metrics.QueueDepth, 66), "66"},
		{Clean("qwen\x1b[2J\u009b\u202e\xff\n模型"), "qwen?[2J??? 模型"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestUnknownIsNeverANumber(t *testing.T) {
	for i := range metrics.NoSignals() {
		for _, v := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
			if got := Signal(metrics.Signal(i), v); got != Unknown {
				t.Errorf("%s of %v is %q", metrics.Signal(i).Info().Key, v, got)
			}
		}
	}
}
