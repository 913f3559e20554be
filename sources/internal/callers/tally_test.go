package callers

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"stormtop/sources/accesslog"
	"stormtop/sources/page"
)

var epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)

func at(seconds float64) time.Time { return epoch.Add(time.Duration(seconds * float64(time.Second))) }

// A client makes five calls a second for five minutes, of an engine that takes 20 s over each.
type client struct {
	tries, sizes int
	timeout      float64
	pause        float64 // before a resend, beyond the usual
	keepsReading bool
	counts       bool
}

func (c client) lines() (lines []accesslog.Line, resends float64) {
	random := rand.New(rand.NewPCG(1, 2))
	for first := 0.0; first < 300; first += random.ExpFloat64() / 5 {
		size, start := int64(100+random.IntN(c.sizes)), first
		for try := range c.tries {
			l := accesslog.Line{Caller: "evals", Size: size, Start: at(start), End: at(start + c.timeout), Left: true, Retry: -1}
			if c.keepsReading {
				l.End, l.Left, l.Status = at(start+20), false, 200
			}
			if c.counts {
				l.Retry = try
			}
			lines, resends = append(lines, l), resends+float64(min(try, 1))
			start += c.timeout + c.pause + 0.5*math.Exp2(float64(try))*(1-random.Float64()/4)
		}
	}
	slices.SortFunc(lines, func(a, b accesslog.Line) int { return a.End.Compare(b.End) })
	return lines, resends
}

// tallied gives each caller's last numbers.
func tallied(lines []accesslog.Line) map[string][]float64 {
	t, next := New("log:test"), epoch
	for i := range lines {
		for ; lines[i].End.After(next); next = next.Add(time.Second) {
			t.Fetch(next)
		}
		t.Add(&lines[i])
	}
	f, all := t.Fetch(next), map[string][]float64{}
	for i := 0; i < len(f.Values); i += numbers {
		all[f.Layout.Series[i].Label("caller")] = f.Values[i : i+numbers]
	}
	return all
}

func TestResendsAreFoundWithTheirTriesAndTimeout(t *testing.T) {
	for name, c := range map[string]client{
		"closes":                   {tries: 4, sizes: 5000, timeout: 6},
		"keeps reading":            {tries: 3, sizes: 5000, timeout: 8, keepsReading: true},
		"one size, with its count": {tries: 3, sizes: 1, timeout: 6, counts: true},
		"waits a minute":           {tries: 2, sizes: 5000, timeout: 6, pause: 59},
		"never resends":            {tries: 1, sizes: 5000, timeout: 6},
	} {
		lines, resends := c.lines()
		got := tallied(lines)["evals"]
		if math.Abs(got[Resends]-resends) > 0.03*resends || got[Tries] != float64(c.tries) || math.Abs(got[Timeout]-c.timeout) > 0.5 || got[Evidence] == 0 {
			t.Errorf("%s: %v, want %v resends", name, got, resends)
		}
		if c.keepsReading && got[Answered] > got[Attempts]/20 {
			t.Errorf("%s: %v answers came in time", name, got[Answered])
		}
	}
}

func TestChanceMatchesAreNotBelieved(t *testing.T) {
	for _, c := range []client{
		{tries: 1, sizes: 1, timeout: 6}, {tries: 1, sizes: 30, timeout: 6}, {tries: 1, sizes: 30, timeout: 6, keepsReading: true},
		{tries: 3, sizes: 1, timeout: 6},
	} {
		lines, _ := c.lines()
		if got := tallied(lines)["evals"]; got[Resends] > 0 || !c.keepsReading && got[Evidence] > 0 {
			t.Errorf("%+v: %v", c, got)
		}
	}
}

func TestARetryCountIsBelievedOnlyAsFarAsItCounts(t *testing.T) {
	for name, c := range map[string]struct {
		client
		count               func(line, try int) int
		guessed             bool
		evidence, uncounted float64
	}{
		"a guess that agrees":          {client{tries: 3}, func(_, try int) int { return try }, true, 2, 0},
		"a guess that is a priority":   {client{tries: 1}, func(line, _ int) int { return line % 3 }, true, 1, 0},
		"a gateway that always says 0": {client{tries: 3}, func(int, int) int { return 0 }, false, 1, 1},
	} {
		c.sizes, c.timeout, c.counts = 5000, 6, true
		lines, resends := c.lines()
		for i := range lines {
			lines[i].Retry, lines[i].HasRetry, lines[i].Guessed = c.count(i, lines[i].Retry), true, c.guessed
		}
		if got := tallied(lines)["evals"]; math.Abs(got[Resends]-resends) > 0.03*resends || got[Evidence] != c.evidence || got[Uncounted] != c.uncounted {
			t.Errorf("%s: %v, want %v resends", name, got, resends)
		}
	}
}

func TestASecretInANameDoesNotLeave(t *testing.T) {
	l := accesslog.Line{Caller: "sync/1.0 (key=swordfish)", End: at(1), Status: 200, Size: -1, Retry: -1}
	all := tallied(slices.Repeat([]accesslog.Line{l}, 9))
	for name, values := range all {
		if len(all) != 2 || strings.Contains(name, "swordfish") || values[Unnamed] != 1 {
			t.Errorf("%q of %d: %v", name, len(all), values)
		}
	}
}

func TestAFloodOfNamesHidesNoHeavyCallerAndNoAddressLeaves(t *testing.T) {
	var lines []accesslog.Line
	for i := range 200_000 {
		l := accesslog.Line{Caller: fmt.Sprint("agent-", i), End: at(float64(i) / 1000), Status: 200, Size: -1, Retry: -1}
		if i > 100_000 && i%20 == 0 {
			l.Caller, l.Address = "", "192.0.2.7"
		}
		lines = append(lines, l)
	}
	all, heavy := tallied(lines), 0.0
	for name, values := range all {
		if strings.Contains(name, "192.0.2.7") {
			t.Errorf("%q holds an address", name)
		}
		if strings.HasPrefix(name, "address-") && values[Unnamed] == 1 {
			heavy = values[Attempts]
		}
	}
	if len(all) > page.MostCallers+1 || heavy < 4900 {
		t.Errorf("%d callers, and %v lines of the heavy one", len(all), heavy)
	}
}
