package scrape

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"stormtop/sources/clock"
	"stormtop/sources/internal/sourcetest"
	"stormtop/sources/page"
)

// A slowBody yields its page a byte at a time.
type slowBody struct {
	ctx  context.Context
	page io.Reader
	each time.Duration
}

func (b slowBody) Read(p []byte) (int, error) {
	select {
	case <-b.ctx.Done():
		return 0, b.ctx.Err()
	case <-time.After(b.each):
		return b.page.Read(p[:1])
	}
}

// slowTarget answers after one delay, and takes the other over each byte.
func slowTarget(delays func() (answer, eachByte time.Duration)) *Target {
	return newTarget(&url.URL{Scheme: "http", Host: "engine"}, "", &http.Client{Transport: sourcetest.TransportFunc(func(r *http.Request) (*http.Response, error) {
		answer, eachByte := delays()
		select {
		case <-r.Context().Done():
			return nil, r.Context().Err()
		case <-time.After(answer):
		}
		body := slowBody{r.Context(), strings.NewReader(sourcetest.TinyEnginePage), eachByte}
		return &http.Response{StatusCode: http.StatusOK, Request: r, Body: io.NopCloser(body)}, nil
	})})
}

// pollLog polls every second, and lists when each fetch began and its problem.
func pollLog(t *testing.T, source *Target, clock *clock.Clock, limit time.Duration) (log []string) {
	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	start := clock.Now()
	Poll(ctx, source.Fetch, time.Second, clock.Now, func(f page.Fetch) {
		log = append(log, strings.TrimSpace(fmt.Sprint(f.Time.Sub(start).Seconds(), " ", f.Problem.Detail)))
	})
	return log
}

func TestPollBacksOffAndRecovers(t *testing.T) {
	for name, c := range map[string]struct {
		answer, eachByte time.Duration // for the first 30 s
		limit            time.Duration
		want             []string
	}{
		"quick": {10 * time.Millisecond, 0, 3500 * time.Millisecond, []string{"0", "1", "2", "3"}},
		"slow":  {1200 * time.Millisecond, 0, 8 * time.Second, []string{"0", "3", "6"}},
		"slower than the first timeout": {8 * time.Second, 0, 40500 * time.Millisecond,
			[]string{"0 no answer in 5s", "11", "25", "39", "40"}},
		"hung": {time.Hour, 0, 54500 * time.Millisecond,
			[]string{"0 no answer in 5s", "11 no answer in 10s", "27 no answer in 20s", "53", "54"}},
		"dripping": {0, time.Second, 6 * time.Second, []string{"0 sent only part of its page in 5s"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				target := slowTarget(func() (time.Duration, time.Duration) {
					if time.Since(start) > 30*time.Second {
						return 0, 0
					}
					return c.answer, c.eachByte
				})
				if got := pollLog(t, target, clock.New(), c.limit); !slices.Equal(got, c.want) {
					t.Errorf("got  %q\nwant %q", got, c.want)
				}
			})
		})
	}
}

func TestPollAcrossClockChanges(t *testing.T) {
	for name, c := range map[string]struct {
		at, by time.Duration
		want   []string
	}{
		"the wall clock steps back":        {1500 * time.Millisecond, -time.Hour, []string{"0", "1", "2", "3"}},
		"the machine sleeps":               {1500 * time.Millisecond, time.Hour, []string{"0", "1", "3602", "3603"}},
		"the machine sleeps in mid-scrape": {1050 * time.Millisecond, time.Hour, []string{"0", "3602", "3603"}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				clock := clock.From(func() (time.Time, time.Duration) {
					if time.Since(start) >= c.at {
						return time.Now().Add(c.by), time.Since(start)
					}
					return time.Now(), time.Since(start)
				})
				target := slowTarget(func() (time.Duration, time.Duration) { return 100 * time.Millisecond, 0 })
				if got := pollLog(t, target, clock, 3500*time.Millisecond); !slices.Equal(got, c.want) {
					t.Errorf("got %q, want %q", got, c.want)
				}
			})
		})
	}
}
