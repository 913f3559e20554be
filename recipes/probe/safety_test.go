package probe

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unicode"
)

const testKey = "sk-hush-0123"

func checkHarmless(t *testing.T, text string) {
	t.Helper()
	if strings.Contains(text, "hush") || strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
		t.Errorf("a secret or a control character is in %q", text)
	}
}

func TestServerTextIsHarmless(t *testing.T) {
	t.Setenv("STORMTOP_API_KEY", testKey)
	const complaint = `{"error":{"message":"no \u001b[2J\u009b\u202e ` + testKey + ` pw-hush"}}`
	answers := map[string]http.HandlerFunc{
		"HTTP 500": func(w http.ResponseWriter, _ *http.Request) { http.Error(w, complaint, http.StatusInternalServerError) },
		"STORMTOP_API_KEY": func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"error":"sk-hush..."}`, http.StatusUnauthorized)
		},
		"[secret]": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, "data: %s\n\n", complaint) },
		"HTTP 307": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, "http://engine:80/v1/chat/completions", http.StatusTemporaryRedirect)
		},
		"not an OpenAI-compatible": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>\x1b[2J") },
	}
	for want, answer := range answers {
		for _, goodAnswers := range []int32{0, 3} {
			onStack(t, func(s *stack) {
				var seen atomic.Int32
				s.through(func(w http.ResponseWriter, r *http.Request) {
					if peek(r); seen.Add(1) <= goodAnswers {
						s.engine.ServeHTTP(w, r)
					} else {
						answer(w, r)
					}
				})
				s.URL, s.Model, s.Modes = "http://hush:pw-hush@gateway:80/v1/?key=hush", "a\x1b[2Jb", []string{"streaming"}
				result, err := s.try(s.Context())
				if fmt.Fprint(&s.progress, result, err); result != nil {
					outcomeOf(s.T, result).says("unknown")
					_ = result.Save(&s.progress)
				}
				checkHarmless(s.T, s.progress.String())
				if !strings.Contains(s.progress.String(), want) || seen.Load() > goodAnswers+maxUnaccounted {
					s.Errorf("after %d requests, want %q in:\n%s", seen.Load(), want, &s.progress)
				}
			})
		}
	}
}

func TestBadOptionsSendNothing(t *testing.T) {
	for want, change := range map[string]func(*Options){
		"give one way to count":      func(o *Options) { o.Journal = "file" },
		"--deadline needs --journal": func(o *Options) { o.Deadlines = []time.Duration{time.Second} },
		"--load applies":             func(o *Options) { o.Loads = []int{4} },
		"gateway faults need":        func(o *Options) { o.Faults = []string{"502"} },
		`not "504"`:                  func(o *Options) { o.Faults = []string{"504"} },
		"--mode takes":               func(o *Options) { o.Modes = []string{"batch"} },
		"--sets must":                func(o *Options) { o.Sets = 0 },
		"--answer-tokens must":       func(o *Options) { o.AnswerTokens = 8 },
		"must be positive":           func(o *Options) { o.Hold = -time.Second },
		"the proxy itself":           func(o *Options) { o.Proxy, o.Upstream = "proxy:80", "http://proxy:80" },
		"want an address":            func(o *Options) { o.URL = "ftp://engine" },
		"connection refused":         func(o *Options) { o.URL = "nobody:80" },
		"with the observer":          func(o *Options) { o.Metrics, o.Journal = nil, "absent" },
	} {
		onStack(t, func(s *stack) {
			change(&s.Options)
			s.refuses(want)
			if requests, _ := s.engine.Asked(); requests > 0 {
				s.Errorf("%s: %d requests were sent", want, requests)
			}
		})
	}
}

func TestURLSpellings(t *testing.T) {
	for _, url := range []string{" HTTP://engine:80/ ", "http://engine:80/v1", "engine:80/v1/chat/completions/"} {
		onStack(t, func(s *stack) {
			s.URL, s.Sets = url, 1
			s.probe().says("stops")
		})
	}
}

// FuzzLoad checks that no saved file, however damaged, panics or reaches the terminal raw.
func FuzzLoad(f *testing.F) {
	const arm = `{"fault":"abandon","answer_tokens":62,"conditions":["close"]}`
	for _, trial := range []string{
		`{"condition":"close","problem":"\u001b[2J","attempts":[{}]}`,
		`{"condition":"close","attempts":[{"abandoned":1,"closed":1,"work":{"requests":1,"tokens":[{"at":2,"total":3}]}}]}`,
		`{"condition":"close"}`,
		`{"arm":7}`,
	} {
		f.Add(`{"format":"stormtop-probe/1","stopped":"\u0007","sets":1,"arms":[` + arm + `],"trials":[` + trial + `]}`)
	}
	f.Fuzz(func(t *testing.T, file string) {
		if result, err := Load(strings.NewReader(file)); err != nil {
			checkHarmless(t, err.Error())
		} else {
			checkHarmless(t, outcomeOf(t, result).result.String())
		}
	})
}
