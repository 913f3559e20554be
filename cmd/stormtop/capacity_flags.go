package main

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"stormtop/metrics"
	"stormtop/recipes"
)

// registerQuestion adds the flags that ask what a pool would do.
func registerQuestion(flags *pflag.FlagSet, goal *recipes.Goal) {
	q := &goal.WhatIf
	flags.Var(rateFlag{goal}, "rate", "`calls` a second to plan for, as 12 or +40%")
	flags.Func("surge", "a passing surge, as `RATE:TIME`, such as 45:20s or 3x:1m", func(text string) error {
		rate, length, _ := strings.Cut(text, ":")
		var rateErr, lengthErr error
		q.Surge.Rate, q.SurgeGrowth, rateErr = parseRate(rate)
		if q.Surge.Seconds, lengthErr = parseSeconds(length); rateErr != nil || lengthErr != nil || q.Surge.Rate+q.SurgeGrowth == 0 {
			return errors.New("give calls a second and a time, as in 45:20s or 3x:1m")
		}
		return nil
	})
	parsed := func(name string, into *float64, parse func(string) (float64, error), usage string) {
		flags.Func(name, usage, func(text string) (err error) {
			*into, err = parse(text)
			return err
		})
	}
	parsed("prompt", &q.Prompt, parseTimes, "prompts so many `times` as long as today's, as 2x")
	parsed("answer", &q.Answer, parseTimes, "answers so many `times` as long as today's, as 2x")
	parsed("kv", &q.KV, parseTimes, "a KV cache so many `times` as large as today's, as 2x")
	parsed("pause", &q.Pause, parseSeconds, "the mean `time` that an agent's session takes between turns")
	parsed("first-token-p95", &q.FirstToken, parseSeconds, "the `time` in which 95% of calls should get a first token")
	parsed("answer-p95", &q.Whole, parseSeconds, "the `time` in which 95% of calls should be answered")
	counted := func(name string, into *int, least int, usage string) {
		flags.Func(name, usage, func(text string) (err error) {
			if *into, err = strconv.Atoi(text); err != nil || *into < least {
				return errors.New("give a number of replicas, as in 2")
			}
			return nil
		})
	}
	counted("replicas", &q.Replicas, 1, "so many `engines` instead of today's")
	counted("spare", &q.Spare, 0, "so many `engines` may be down")
	flags.BoolVar(&q.KeepReading, "client-keeps-reading", false, "callers retry without closing the attempt that timed out")
}

// A rateFlag is a number that may also be a change.
type rateFlag struct{ *recipes.Goal }

func (rateFlag) String() string { return "" }
func (rateFlag) Type() string   { return "float64" }

func (f rateFlag) Set(text string) (err error) {
	f.Rate, f.WhatIf.Growth, err = parseRate(text)
	return err
}

// parseRate reads calls a second, or else a multiple of them.
func parseRate(text string) (rate, times float64, err error) {
	if rate, err = strconv.ParseFloat(strings.TrimSuffix(text, "/s"), 64); err == nil && rate >= 0 && metrics.Known(rate) {
		return rate, 0, nil
	}
	if times, err = parseTimes(text); err != nil {
		return 0, 0, errors.New("give calls a second, as in 12, or a change, as in +40% or 2x")
	}
	return 0, times, nil
}

// parseTimes reads a multiple. A percentage needs its sign, since 40% could be more or less.
func parseTimes(text string) (float64, error) {
	const furthest = 1000
	number, multiple := strings.CutSuffix(strings.ToLower(text), "x")
	number, percent := strings.CutSuffix(number, "%")
	times, err := strconv.ParseFloat(number, 64)
	if percent {
		times = 1 + times/100
	}
	if signed := strings.IndexAny(text, "+-") == 0; err != nil || multiple == percent || percent != signed || !(times >= 1.0/furthest && times <= furthest) {
		return 0, errors.New("give a multiple of today's, as in 2x, 0.5x or +40%, up to 1000x")
	}
	return times, nil
}

func parseSeconds(text string) (float64, error) {
	var d secondsFlag
	if err := d.Set(text); err != nil || d <= 0 {
		return 0, errors.New("give a time, as in 2s or 500ms")
	}
	return time.Duration(d).Seconds(), nil
}

// A secondsFlag is a duration that may also be a bare number of seconds.
type secondsFlag time.Duration

func (s *secondsFlag) String() string { return time.Duration(*s).String() }
func (s *secondsFlag) Type() string   { return "duration" }

func (s *secondsFlag) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	*s = secondsFlag(d)
	return err
}
