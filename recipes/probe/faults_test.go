package probe

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"testing"
	"time"
)

// retryingGateway sends to the fault proxy, and tries once more after an error
// or two seconds without headers.
func (s *stack) retryingGateway() {
	s.Proxy, s.Upstream = "proxy:80", "engine:80"
	try := func(w http.ResponseWriter, r *http.Request, body []byte) bool {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		timeout := time.AfterFunc(2*time.Second, cancel)
		request, _ := http.NewRequestWithContext(ctx, r.Method, "http://proxy:80"+r.URL.Path, bytes.NewReader(body))
		response, err := s.network.Transport().RoundTrip(request)
		if timeout.Stop(); err != nil {
			return false
		}
		defer response.Body.Close()
		if response.StatusCode == http.StatusOK {
			_, _ = io.Copy(flusher{w}, response.Body)
		}
		return response.StatusCode == http.StatusOK
	}
	s.through(func(w http.ResponseWriter, r *http.Request) {
		for body, tries := peek(r), 0; tries < 2; tries++ {
			if try(w, r, body) {
				return
			}
		}
		w.WriteHeader(http.StatusBadGateway)
	})
}

type flusher struct{ w http.ResponseWriter }

func (f flusher) Write(data []byte) (int, error) {
	defer f.w.(http.Flusher).Flush()
	return f.w.Write(data)
}

func TestGatewayFaults(t *testing.T) {
	onBothMeters(t, func(s *stack) {
		s.retryingGateway()
		s.Faults, s.AnswerTokens, s.Sets = []string{"none", "503", "502", " Stall"}, 30, 2
		o := s.probe()
		o.says("stops", "24 of 24 attempts")
		for fault, requests := range map[string]float64{"none": 1, "503": 1, "502": 2, "stall": 2} {
			for _, arm := range []string{fault + ", streaming", fault + ", non-streaming"} {
				o.want(arm, "wait", "engine_requests_per_attempt", requests)
				o.want(arm, "wait", "completed_share", 1)
			}
		}
		o.want("503, non-streaming", "wait", "orphan_tokens", 0)
		o.want("502, non-streaming", "wait", "orphan_tokens", 30)
		o.want("502, streaming", "wait", "orphan_tokens", 1)
	})
}

func TestFaultsWithNoRetry(t *testing.T) {
	onBothMeters(t, func(s *stack) {
		s.URL, s.Proxy, s.Upstream, s.Faults, s.Sets = "proxy:80", "proxy:80", "engine:80", []string{"503", "502"}, 1
		o := s.probe()
		o.want("503, streaming", "wait", "engine_requests_per_attempt", 0)
		o.want("502, non-streaming", "wait", "engine_requests_per_attempt", 1)
		o.want("502, non-streaming", "wait", "orphan_tokens", 62)
		o.want("502, non-streaming", "wait", "completed_share", 0)
	})
}

func TestGatewayThatBypassesTheProxy(t *testing.T) {
	onStack(t, func(s *stack) {
		s.Proxy, s.Upstream, s.Faults = "proxy:80", "engine:80", []string{"502"}
		s.refuses("did not pass the fault proxy")
	})
}

func TestDeadlineSweep(t *testing.T) {
	onStack(t, func(s *stack) {
		s.useJournal()
		s.engine.Slots, s.Modes, s.Sets = 3, []string{"streaming"}, 2
		s.Deadlines, s.Loads = []time.Duration{time.Second, 4 * time.Second}, []int{0, 6}
		o := s.probe()

		const tooShort, ample, crowded = "deadline 1s, load 0, streaming", "deadline 4s, load 0, streaming", "deadline 4s, load 6, streaming"
		o.want(tooShort, "close", "attempts_per_task", 3)
		o.want(tooShort, "close", "orphan_tokens", 0)
		o.want(tooShort, "drain", "orphan_tokens", 3*(62-17))
		o.want(tooShort, "drain", "completed_share", 0)
		o.want(ample, "drain", "attempts_per_task", 1)
		o.want(ample, "drain", "completed_share", 1)
		o.want(crowded, "close", "completed_share", 0)
	})
}

func TestBudgetRefusesAPlanBeforeSending(t *testing.T) {
	onStack(t, func(s *stack) {
		s.RequestBudget = 25
		s.refuses("needs 26 requests")
		s.RequestBudget, s.TokenBudget = 26, 1000
		s.refuses("--token-budget is 1000")
		if requests, _ := s.engine.Asked(); requests > 0 {
			s.Errorf("%d requests were sent", requests)
		}
	})
}

func TestBudgetHoldsWhenFillersOutrunTheEstimate(t *testing.T) {
	onStack(t, func(s *stack) {
		s.useJournal()
		s.Deadlines, s.Loads, s.Sets, s.Modes, s.RequestBudget = []time.Duration{time.Second}, []int{2}, 1, []string{"streaming"}, 30
		sent := make(chan struct{}, 1000)
		s.through(func(w http.ResponseWriter, r *http.Request) {
			sent <- struct{}{}
			if bytes.Contains(peek(r), []byte(`"Essay 0.`)) {
				s.engine.ServeHTTP(w, r)
			} else {
				w.WriteHeader(http.StatusTooManyRequests)
			}
		})
		o := s.probe()
		if len(sent) > 30 || o.result.run.Stopped != errBudgetSpent.Error() {
			s.Errorf("%d requests were sent:\n%v", len(sent), o.result)
		}
	})
}
