package probe

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"stormtop/metrics"
)

const streaming, nonStreaming = "abandon, streaming", "abandon, non-streaming"

func onBothMeters(t *testing.T, test func(*stack)) {
	t.Run("metrics", func(t *testing.T) { onStack(t, test) })
	t.Run("journal", func(t *testing.T) {
		onStack(t, func(s *stack) {
			s.useJournal()
			test(s)
		})
	})
}

func TestCountsEachCondition(t *testing.T) {
	onBothMeters(t, func(s *stack) {
		s.engine.Lag, s.Hold = 2, time.Second
		o := s.probe()
		o.says("stops", "2.0 of the remaining 54 tokens when streaming", "+52.0 [52.0, 52.0]", "36 of 36 attempts")
		o.want(streaming, "close", "tokens_after_abandonment", 2)
		o.want(streaming, "drain", "orphan_tokens", 54)
		o.want(streaming, "hold", "tokens_after_abandonment", 17+2) // a second is 17 steps
		o.want(streaming, "hold", "tokens_after_close", 2)
		o.want(streaming, "close", "hidden_tokens", 0)
		o.want(nonStreaming, "close", "tokens_after_close", 2)
		if stop := o.mean(streaming, "close", "close_to_stop_s"); stop < 0.17 || stop > 0.23 {
			s.Errorf("close to stop is %v s, want three steps", stop)
		}
	})
}

func TestCloseDelayCountsFromBothInstants(t *testing.T) {
	onBothMeters(t, func(s *stack) {
		s.CloseDelay = 250 * time.Millisecond
		o := s.probe()
		o.want(streaming, "close", "tokens_after_abandonment", 4)
		o.want(streaming, "close", "tokens_after_close", 0)
	})
}

func TestDefaultRunTakesAboutAMinuteAndSendsWhatItSays(t *testing.T) {
	for _, step := range []time.Duration{4 * time.Millisecond, 35 * time.Millisecond} {
		onStack(t, func(s *stack) {
			s.engine.Step, s.AnswerTokens = step, 0
			began := time.Now()
			s.probe().says("stops")
			if took := time.Since(began); took < 40*time.Second || took > 80*time.Second {
				s.Errorf("at %v a token it took %v", step, took)
			}
			requests, tokens := s.engine.Asked()
			said := fmt.Sprintf("at most %d requests for %d tokens", requests-calibration.requests, tokens-calibration.tokens)
			if !strings.Contains(s.progress.String(), said) {
				s.Errorf("it sent %s, but said:\n%s", said, &s.progress)
			}
		})
	}
}

func TestNamesTheModeAndSettingOfALeak(t *testing.T) {
	onBothMeters(t, func(s *stack) {
		s.through(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("X-Litellm-Call-Id", "1")
			if bytes.Contains(peek(r), []byte(`"stream":true`)) {
				s.engine.ServeHTTP(w, r)
			} else {
				ignoreClose(s.engine, w, r)
			}
		})
		s.probe().says("lost", "6 of 6 non-streaming", "a streaming close does stop it", "cancel_on_disconnect")
	})
}

func TestAnAnswerThatEndsAtTheCloseProvesNothing(t *testing.T) {
	onBothMeters(t, func(s *stack) {
		s.engine.Lag, s.AnswerTokens = 10, 16
		s.probe().says("unknown", "raise --answer-tokens")
	})
}

// A timeout that ends a leaked request must not pass for a cancel.
func TestAGatewayTimeoutIsNotACancel(t *testing.T) {
	onBothMeters(t, func(s *stack) {
		s.Modes, s.AnswerTokens = []string{"non-streaming"}, 100
		s.through(func(w http.ResponseWriter, r *http.Request) {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), 3*time.Second)
			defer cancel()
			answer := httptest.NewRecorder()
			if s.engine.ServeHTTP(answer, r.WithContext(ctx)); ctx.Err() != nil {
				w.WriteHeader(http.StatusGatewayTimeout)
			} else {
				_, _ = answer.Body.WriteTo(w)
			}
		})
		s.probe().says("unknown", "lower --answer-tokens", "HTTP 504")
	})
}

func TestSGLangsLateCloseIsNotALeak(t *testing.T) {
	onStack(t, func(s *stack) {
		s.engine.Step, s.engine.Lag, s.AnswerTokens, s.Modes = 10*time.Millisecond, 380, 0, []string{"non-streaming"}
		s.scrape = func() metrics.Reading {
			reading := s.engine.Reading()
			reading.Product = "SGLang"
			return reading
		}
		s.probe().says("stops", "SGLANG_REQUEST_STATE_WAIT_TIMEOUT")
		s.AnswerTokens = 300
		s.probe().says("lost", "SGLANG_REQUEST_STATE_WAIT_TIMEOUT")
	})
}

func TestReasoning(t *testing.T) {
	for _, c := range []struct{ reasoning, hidden, after int }{{20, 20, 34}, {62, 32, 30}} {
		onBothMeters(t, func(s *stack) {
			s.engine.Reasoning = c.reasoning
			o := s.probe()
			o.says("stops", fmt.Sprint(c.hidden, " tokens came before any visible text"))
			o.want(streaming, "drain", "tokens_after_abandonment", float64(c.after))
		})
	}
}

func TestMetricsRefuseABusyEngineBeforeSending(t *testing.T) {
	onStack(t, func(s *stack) {
		s.otherTraffic(0, time.Second, 30)
		s.refuses("the engine has other traffic")
		if s.progress.Len() > 0 {
			s.Errorf("it began to send:\n%s", &s.progress)
		}
	})
}

// Whenever other traffic comes, a figure is either right or absent.
func TestOtherTrafficNeverChangesAFigure(t *testing.T) {
	for period := 3 * time.Second; period < 30*time.Second; period += 3700 * time.Millisecond {
		onStack(t, func(s *stack) {
			s.otherTraffic(7*time.Second, period, 25)
			o := s.probe()
			if o.Verdict == "lost" || !strings.Contains(strings.ReplaceAll(o.result.String(), "\n", " "), "other traffic") {
				s.Errorf("with a request every %v:\n%v", period, o.result)
			}
			for condition, want := range map[string]float64{"close": 0, "drain": 54} {
				if got := o.Arms[0].Results[condition]["tokens_after_abandonment"].Mean; got != nil && *got != want {
					s.Errorf("with a request every %v, %s gave %v tokens", period, condition, *got)
				}
			}
		})
	}
}

func TestJournalIsExactUnderOtherTraffic(t *testing.T) {
	onStack(t, func(s *stack) {
		s.useJournal()
		s.otherTraffic(0, time.Second, 30)
		o := s.probe()
		o.says("stops", "24 of 24 attempts")
		o.want(streaming, "drain", "tokens_after_abandonment", 54)
	})
}

func TestUnusableMetrics(t *testing.T) {
	for want, reading := range map[string]metrics.Reading{
		"give --metrics for every engine":  {Servers: []metrics.Server{{}}},
		"do not count requests and tokens": {Servers: []metrics.Server{{Quirks: metrics.TokensAtEnd}}},
		"is not an engine's page":          {Routes: []metrics.Route{{}}},
		"connection refused":               {Problem: metrics.Problem{Kind: metrics.Unreachable, Detail: "connection refused"}},
	} {
		onStack(t, func(s *stack) {
			s.scrape = func() metrics.Reading { return reading }
			s.refuses(want)
		})
	}
}

func TestInterruptClosesEverything(t *testing.T) {
	onStack(t, func(s *stack) {
		s.useJournal()
		s.Deadlines, s.Loads, s.Hold = []time.Duration{time.Second}, []int{4}, 5*time.Second
		s.RequestBudget = 5000
		ctx, interrupt := context.WithCancel(s.Context())
		running := func() float64 { return s.engine.Reading().Servers[0].Values[metrics.Running] }
		var at time.Time
		go func() {
			for running() < 5 {
				time.Sleep(100 * time.Millisecond)
			}
			at = time.Now()
			interrupt()
		}()
		result, err := s.try(ctx)
		if err != nil || time.Since(at) > 0 {
			s.Fatalf("returned %v after the interrupt, with error %v", time.Since(at), err)
		}
		outcomeOf(s.T, result).says("unknown", "interrupted")
		if time.Sleep(2 * s.engine.Step); running() != 0 {
			s.Errorf("%v requests still run", running())
		}
	})
}

func TestSavedRunGivesTheSameBytes(t *testing.T) {
	onStack(t, func(s *stack) {
		s.useJournal()
		s.engine.Slots, s.Modes, s.Deadlines, s.Loads, s.AnswerTokens = 3, []string{"streaming"}, []time.Duration{time.Second}, []int{3}, 0
		live := s.probe().result
		var file bytes.Buffer
		if err := live.Save(&file); err != nil {
			s.Fatal(err)
		}
		again, err := Load(&file)
		if err != nil {
			s.Fatal(err)
		}
		liveJSON, _ := live.MarshalJSON()
		againJSON, _ := again.MarshalJSON()
		if live.String() != again.String() || !bytes.Equal(liveJSON, againJSON) {
			s.Errorf("live:\n%v\nagain:\n%v", live, again)
		}
	})
}

func TestOrderFollowsTheSeed(t *testing.T) {
	order := func(seed uint64) []step {
		o := DefaultOptions()
		o.Seed, o.Hold = seed, time.Second
		return newPlan(o, pace{}, "").steps()
	}
	if first := fmt.Sprint(order(1)); first != fmt.Sprint(order(1)) || first == fmt.Sprint(order(2)) {
		t.Error("the order is not a function of the seed")
	}
	if !slices.IsSortedFunc(order(1), func(a, b step) int { return a.set - b.set }) {
		t.Error("an arm runs ahead of the others")
	}
}
