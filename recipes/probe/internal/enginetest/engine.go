// Package enginetest provides a small OpenAI-compatible engine, and a network
// in memory, for the probe's tests.
package enginetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"stormtop/metrics"
	"stormtop/recipes/probe/internal/record"
)

// Word is the text of every token.
const Word = " the"

// An Engine generates max_tokens tokens for each request, one a step, whether
// or not the client reads them. Set its fields before it serves.
type Engine struct {
	Step      time.Duration
	Reasoning int       // tokens before the first visible one
	Lag       int       // tokens that it takes to notice a close
	Slots     int       // requests that run at once; 0 is any number
	Journal   io.Writer // gets the observer's lines; may be nil

	mu       sync.Mutex
	slots    chan struct{}
	values   metrics.Values
	totals   map[string]int // by generation id
	asked    int
	sequence int
}

type request struct {
	MaxTokens int `json:"max_tokens"`
	Seed      int64
	Stream    bool
	number    int
}

func (r request) id() string { return fmt.Sprint("gen-", r.number) }

func (e *Engine) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch r.URL.Path {
	case "/v1/models":
		fmt.Fprint(w, `{"data":[{"id":"test"}]}`)
	case "/v1/chat/completions":
		e.chat(w, r)
	case "/metrics":
		v := e.Reading().Servers[0].Values
		fmt.Fprintf(w, `vllm:num_requests_running{model_name="test"} %v
vllm:generation_tokens_total{model_name="test"} %v
vllm:time_to_first_token_seconds_count{model_name="test"} %v
vllm:request_success_total{finished_reason="length",model_name="test"} %v
`, v[metrics.Running], v[metrics.OutputTokens], v[metrics.Starts], v[metrics.Finishes])
	default:
		http.NotFound(w, r)
	}
}

// Reading returns the engine's metrics.
func (e *Engine) Reading() metrics.Reading {
	e.mu.Lock()
	defer e.mu.Unlock()
	return metrics.Reading{Product: "vLLM", Servers: []metrics.Server{{Values: e.values}}}
}

// Asked returns the requests admitted so far, and the sum of their max_tokens.
func (e *Engine) Asked() (requests, tokens int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.totals), e.asked
}

// Generated returns the tokens generated for the answer with that id.
func (e *Engine) Generated(id string) int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.totals[id]
}

func (e *Engine) chat(w http.ResponseWriter, r *http.Request) {
	var q request
	if body, err := io.ReadAll(r.Body); err != nil || json.Unmarshal(body, &q) != nil {
		http.Error(w, "bad request", http.StatusBadRequest)
		return
	}
	e.admit(&q)
	tokens := make(chan int, q.MaxTokens)
	go e.generate(q, r.Context().Done(), tokens)

	total := 0
	for total = range tokens {
		if !q.Stream {
			continue
		}
		field := "content"
		if total <= e.Reasoning {
			field = "reasoning"
		}
		fmt.Fprintf(w, "data: {\"id\":%q,\"choices\":[{\"delta\":{%q:%q},\"finish_reason\":null}]}\n\n", q.id(), field, Word)
		_ = http.NewResponseController(w).Flush() // a client that has left is noticed by generate
	}
	end := fmt.Sprintf(`{"id":%q,"choices":[{"finish_reason":"length"}],"usage":{"completion_tokens":%d}}`, q.id(), total)
	if q.Stream {
		end = "data: " + end + "\n\ndata: [DONE]\n\n"
	}
	fmt.Fprint(w, end)
}

func (e *Engine) admit(q *request) {
	e.mu.Lock()
	if e.totals == nil {
		e.totals, e.slots = map[string]int{}, make(chan struct{}, cmp.Or(e.Slots, 1<<20))
	}
	q.number = len(e.totals) + 1
	e.totals[q.id()] = 0
	e.asked += q.MaxTokens
	e.mu.Unlock()
	e.log(*q, "admitted", 0)
}

func (e *Engine) generate(q request, closed <-chan struct{}, tokens chan<- int) {
	defer close(tokens)
	select {
	case e.slots <- struct{}{}:
		defer func() { <-e.slots }()
	case <-closed:
		e.log(q, "aborted", 0)
		return
	}
	e.add(metrics.Running, 1)
	defer e.add(metrics.Running, -1)
	for total, lag := 0, e.Lag; total < q.MaxTokens; {
		time.Sleep(e.Step)
		select {
		case <-closed:
			if lag--; lag < 0 {
				e.log(q, "aborted", total)
				return
			}
		default:
		}
		if total++; total == 1 {
			e.add(metrics.Starts, 1)
		}
		e.add(metrics.OutputTokens, 1)
		e.log(q, "tokens", total)
		tokens <- total
	}
	e.add(metrics.Finishes, 1)
	e.log(q, "finished", q.MaxTokens)
}

func (e *Engine) add(role metrics.Role, change float64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.values[role] += change
}

func (e *Engine) log(q request, event string, tokens int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.totals[q.id()] = tokens
	e.sequence++
	if e.Journal != nil {
		fmt.Fprintf(e.Journal, `{"writer":"test","sequence":%d,"time":%.6f,"event":%q,"request":%d,"seed":%d,"tokens":%d}`+"\n",
			e.sequence, record.Now(), event, q.number, q.Seed, tokens)
	}
}
