package page

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
)

func callerTotal(f Fetch, series, caller string) float64 {
	for i, s := range f.Layout.Series {
		if s.Name == series && s.Label("caller") == caller {
			return f.Values[i]
		}
	}
	return math.NaN()
}

func TestAThousandKeysGiveTheHeaviestAndTheRest(t *testing.T) {
	var p Parser
	var f Fetch
	hash := strings.Repeat("ab", 32)
	for round := range 20 {
		var text strings.Builder
		for key := range 1000 {
			fmt.Fprintf(&text, `litellm_proxy_total_requests_metric_total{api_key_alias="app-%d",client_ip="10.1.2.3",user_email="a@b.test",status_code="200"} %d`+"\n", key, 500+(round+key)/50)
		}
		fmt.Fprintf(&text, `litellm_proxy_total_requests_metric_total{api_key_alias="evals",hashed_api_key=%q,status_code="200"} %d`+"\n", hash, 20*max(0, round-10))
		fmt.Fprintf(&text, `litellm_proxy_total_requests_metric_total{api_key_alias="a@b.test",hashed_api_key="%064d",status_code="429"} %d`+"\n", 7, 20*round)
		p.Fill(&f, http.StatusOK, []byte(text.String()))
	}
	saved := string(Append(nil, f))
	if len(f.Values) > 2+counts*(MostCallers+1) || callerTotal(f, CallerAttempts, "evals") < 140 || !strings.Contains(saved, hash) || !(callerTotal(f, CallerAttempts, Rest) > 500_000) {
		t.Errorf("the page became:\n%s", saved)
	}
	for _, personal := range []string{"10.1.2.3", "b.test", "0007"} {
		if strings.Contains(saved, personal) {
			t.Errorf("%q is saved:\n%s", personal, saved)
		}
	}
	var again Fetch
	if new(Parser).Fill(&again, http.StatusOK, []byte(saved)); string(Append(nil, again)) != saved {
		t.Errorf("read back, it is:\n%s", Append(nil, again))
	}
	for _, s := range f.Layout.Series {
		if s.RenameCaller(func(string) string { return "caller-1" }).Label("key") != "" {
			t.Errorf("a renamed %v keeps its key", s)
		}
	}
}

func TestAgentsThatShareAKeyAreToldApartByTheirTokens(t *testing.T) {
	for _, callsInAPage := range []int{3, 45} {
		var p Parser
		var f Fetch
		random, chat, job := rand.New(rand.NewPCG(1, 1)), 0, 0
		for calls := range 900 {
			if calls > 300 && random.IntN(4) == 0 {
				job++
			} else {
				chat++
			}
			if calls%callsInAPage == 0 {
				p.Fill(&f, http.StatusOK, fmt.Appendf(nil, `litellm_proxy_total_requests_metric_total{api_key_alias="None",user_agent="chat"} %d
litellm_proxy_total_requests_metric_total{api_key_alias="None",user_agent="job"} %d
litellm_input_tokens_metric_total{api_key_alias="None"} %d`, chat, job, 300*chat+3000*job))
			}
		}
		if own, others := callerTotal(f, CallerSize, "job"), callerTotal(f, CallerSize, "chat"); !(own > others) {
			t.Errorf("at %d calls a page, a job with a sixth of the calls and two thirds of the tokens has %.0f to %.0f", callsInAPage, own, others)
		}
	}
}

func TestACallerKeepsItsCountersThroughARestart(t *testing.T) {
	var p Parser
	var f Fetch
	for _, calls := range []map[string]int{{"chat": 90, "job": 90}, {"chat": 1}, {"chat": 2, "job": 1}, {"chat": 2, "job": 11}} {
		var text []byte
		for agent, n := range calls {
			text = fmt.Appendf(text, "litellm_proxy_total_requests_metric_total{user_agent=%q} %d\n", agent, n)
		}
		p.Fill(&f, http.StatusOK, append(text, EndOfPage...))
	}
	if got := callerTotal(f, CallerAttempts, "job"); got != 100 {
		t.Errorf("%v calls", got)
	}
}
