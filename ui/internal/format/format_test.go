package format

import (
	"math"
	"os/exec"
	"slices"
	"strings"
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

func TestAShellReadsBrokenLinesAsTheCommand(t *testing.T) {
	const command = `printf '%s|' 'http://127.0.0.1:9901/x?a.[1-9]=100' -e '$a\' && echo 'a  b' | cat`
	want, _ := exec.Command("sh", "-c", command).Output()
	for width := 8; width < len(command); width++ {
		lines := ShellLines(command, width)
		got, err := exec.Command("sh", "-c", strings.Join(lines, "\n")).Output()
		if err != nil || string(got) != string(want) || slices.ContainsFunc(lines, func(line string) bool { return len(line) > width }) {
			t.Errorf("%q prints %q: %v", lines, got, err)
		}
	}
}
