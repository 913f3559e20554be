package prom

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"stormtop/metrics"
	"stormtop/sources/dialect"
	"stormtop/sources/internal/httpx"
	"stormtop/sources/internal/sourcetest"
	"stormtop/sources/page"
)

// A fakePrometheus answers the three requests that a Fleet makes, for the cases
// that a real one cannot be made to show. The tests of the command use a real one.
type fakePrometheus struct {
	mu      sync.Mutex
	series  []storedSeries
	extra   map[string]any   // added to each answer with samples
	failure http.HandlerFunc // answers instead, if set
	exact   bool             // it refuses a pattern for a series' name
	ahead   time.Duration    // its clock, of ours
}

type storedSeries struct {
	labels  map[string]string
	samples map[int64]float64 // by Unix second
	deleted int64             // the second after which it is not listed, if any
}

// store takes labels as "name k=v k=v".
func (p *fakePrometheus) store(key string, second int64, value float64) {
	words := strings.Fields(key)
	labels := map[string]string{"__name__": words[0]}
	for _, word := range words[1:] {
		name, value, _ := strings.Cut(word, "=")
		labels[name] = value
	}
	i := slices.IndexFunc(p.series, func(s storedSeries) bool { return maps.Equal(s.labels, labels) })
	if i < 0 {
		i, p.series = len(p.series), append(p.series, storedSeries{labels: labels, samples: map[int64]float64{}})
	}
	p.series[i].samples[second] = value
}

func (p *fakePrometheus) scrape(target string, second int64, waiting float64) {
	p.store("up "+target, second, 1)
	p.store("vllm:num_requests_running model_name=m "+target, second, 16)
	p.store("vllm:num_requests_waiting model_name=m "+target, second, waiting)
}

var (
	fakeMatcher = regexp.MustCompile(`(\w+)=(~?)("(?:[^"\\]|\\.)*")`)
	fakeRange   = regexp.MustCompile(`\[(\d+)ms\]$`)
)

func (p *fakePrometheus) matching(selector string) []storedSeries {
	found := slices.Clone(p.series)
	for _, m := range fakeMatcher.FindAllStringSubmatch(selector, -1) {
		pattern, _ := strconv.Unquote(m[3])
		if m[2] == "" {
			pattern = regexp.QuoteMeta(pattern)
		}
		matcher := regexp.MustCompile("^(?:" + pattern + ")$")
		found = slices.DeleteFunc(found, func(s storedSeries) bool { return !matcher.MatchString(s.labels[m[1]]) })
	}
	return found
}

func (p *fakePrometheus) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.failure != nil {
		p.failure(w, r)
		return
	}
	list := []any{}
	reply := map[string]any{"status": "success", "data": map[string]any{"result": &list}}
	switch query := r.FormValue("query"); {
	case p.exact && strings.Contains(query+r.FormValue("match[]"), "__name__=~"):
		w.WriteHeader(http.StatusBadRequest)
		reply = map[string]any{"status": "error", "error": "=~ is an unsupported matchop for the __name__ label"}
	case r.URL.Path == "/api/v1/series":
		for _, selector := range r.Form["match[]"] {
			for _, s := range p.matching(selector) {
				if start, _ := strconv.ParseFloat(r.FormValue("start"), 64); s.deleted == 0 || float64(s.deleted) >= start {
					list = append(list, s.labels)
				}
			}
		}
		reply["data"] = list
	case query == "vector(time())":
		list = append(list, map[string]any{"value": []any{time.Now().Add(p.ahead).Unix(), "0"}})
	default:
		end, _ := strconv.ParseFloat(r.FormValue("time"), 64)
		span, _ := strconv.ParseFloat(fakeRange.FindStringSubmatch(query)[1], 64)
		for _, s := range p.matching(query) {
			var values []any
			for _, second := range slices.Sorted(maps.Keys(s.samples)) {
				if at := float64(second); end-span/1000 < at && at <= end {
					values = append(values, []any{second, fmt.Sprint(s.samples[second])})
				}
			}
			if values != nil {
				list = append(list, map[string]any{"metric": s.labels, "values": values})
			}
		}
		maps.Copy(reply, p.extra)
	}
	_ = json.NewEncoder(w).Encode(reply)
}

func (p *fakePrometheus) fleet(t testing.TB, selector string) *Fleet {
	t.Helper()
	fleet, err := Open(httpx.At("prometheus.test:9090/graph"), selector, "")
	if err != nil {
		t.Fatal(err)
	}
	fleet.api.client = &http.Client{Transport: sourcetest.TransportFunc(func(r *http.Request) (*http.Response, error) {
		recorder := httptest.NewRecorder()
		p.ServeHTTP(recorder, r)
		return recorder.Result(), nil
	})}
	return fleet
}

// describeScrape gives a fetch's second, target and waiting requests, or what it has instead.
func describeScrape(f page.Fetch, since int64) string {
	r := dialect.Read(f)
	what := r.Problem.Detail + r.Note
	for _, s := range r.Servers {
		what += fmt.Sprint(s.Model, "=", s.Values[metrics.Waiting])
	}
	for _, route := range r.Routes {
		what += fmt.Sprint(route.Name, "=", route.Values[metrics.Attempts])
	}
	return strings.Join(strings.Fields(fmt.Sprint(f.Time.Unix()-since, " ", strings.TrimPrefix(f.Target, "http://"), " ", what)), " ")
}

func TestFleetRebuildsScrapes(t *testing.T) {
	const a, b = "job=llm instance=a:1", "job=llm instance=b:1"
	for name, c := range map[string]struct {
		selector string
		fill     func(p *fakePrometheus)
		want     []string
	}{
		"each target at its own times, over many chunks": {"", func(p *fakePrometheus) {
			p.scrape(a+" pod=qwen-0", 1, 5)
			p.scrape(b, 900, 6)
			p.scrape(a+" pod=qwen-0", 901, 7)
			p.scrape(b, 7200, 8)
			p.store("up job=llm instance=database:1", 1, 0)
		}, []string{"1 a:1#qwen-0 m=5", "900 b:1 m=6", "901 a:1#qwen-0 m=7", "7200 b:1 m=8"}},

		"a failed, an empty and a slow scrape": {"", func(p *fakePrometheus) {
			p.scrape(a, 10, 5)
			p.store("up "+a, 20, 0)
			p.store("up "+a, 30, 1)
			p.store("up "+a, 40, 0)
			p.store("scrape_duration_seconds "+a, 40, 10.001)
			p.scrape(a, 50, 6)
		}, []string{
			"10 a:1 m=5", "20 a:1 Prometheus cannot scrape it", "30 a:1 Prometheus scrapes it, but has none of its series",
			"40 a:1 Prometheus gave up its scrape after 10s", "50 a:1 m=6",
		}},

		"a target label that hid the page's own": {"", func(p *fakePrometheus) {
			p.store("up model_name=team "+a, 10, 1)
			p.store("vllm:num_requests_running exported_model_name=m model_name=team "+a, 10, 1)
		}, []string{"10 a:1 m=NaN"}},

		"one address in two clusters": {"", func(p *fakePrometheus) {
			p.scrape(a+" cluster=east", 10, 5)
			p.scrape(a+" cluster=west", 11, 6)
		}, []string{"10 a:1 m=5", "11 a:1#a:1/west m=6"}},

		"the selector leaves out a neighbour": {"cluster=west", func(p *fakePrometheus) {
			p.scrape(a+" cluster=east", 10, 5)
			p.scrape(a+" cluster=west", 11, 6)
		}, []string{"11 a:1 m=6"}},

		"a selector on the page's own label keeps up": {"model_name=m", func(p *fakePrometheus) {
			p.scrape(a, 10, 5)
			p.store("up "+a, 20, 0)
		}, []string{"10 a:1 m=5", "20 a:1 Prometheus cannot scrape it"}},

		"scraped twice, then by the second job alone": {"", func(p *fakePrometheus) {
			p.scrape(a, 10, 5)
			p.scrape("job=twin instance=a:1", 11, 5)
			p.scrape("job=twin instance=a:1", 200, 6)
		}, []string{"10 a:1 m=5", "200 a:1 m=6"}},

		"no up series, and an instance that is no address": {"", func(p *fakePrometheus) {
			p.store("vllm:num_requests_running model_name=m job=llm instance=http://u:s3cret@a/b", 10, 1)
		}, []string{"10 unknown#a/b m=NaN"}},

		"a partly written scrape is a gap, and series that stay away are gone": {"", func(p *fakePrometheus) {
			for _, second := range []int64{10, 20, 30, 40, 50} {
				p.store("vllm:num_requests_running model_name=m "+a, second, 1)
			}
			p.store("vllm:num_requests_waiting model_name=m "+a, 10, 5)
			p.store("vllm:num_requests_waiting model_name=m "+a, 30, 6)
		}, []string{"10 a:1 m=5", "30 a:1 m=6", "50 a:1 m=NaN"}},

		"a server that wants each name asked for alone": {"", func(p *fakePrometheus) {
			p.exact = true
			p.scrape(a, 10, 5)
			p.store("up "+a, 20, 0)
			p.store("envoy_server_live "+b, 30, 1)
		}, []string{"10 a:1 m=5", "20 a:1 Prometheus cannot scrape it", "30 b:1"}},

		"an Envoy cluster with a dot in its name": {"", func(p *fakePrometheus) {
			p.store("envoy_server_live "+a, 10, 1)
			p.store("envoy_cluster_1_upstream_rq_active envoy_cluster_name=llama3 "+a, 10, 2)
			p.store("envoy_cluster_1_upstream_rq_total envoy_cluster_name=llama3 "+a, 10, 9)
		}, []string{"10 a:1 llama3.1=9"}},

		"warnings, once each": {"", func(p *fakePrometheus) {
			p.scrape(a, 10, 5)
			p.extra = map[string]any{"warnings": []string{"store \x1b[2J is down"}, "isPartial": true}
		}, []string{"10 a:1 m=5", `900 Prometheus warns: store \x1b[2J is down`, "900 Prometheus gave a partial answer, so samples may be missing"}},
	} {
		t.Run(name, func(t *testing.T) {
			var p fakePrometheus
			c.fill(&p)
			var got []string
			err := p.fleet(t, c.selector).Read(t.Context(), time.Unix(0, 0), time.Unix(7200, 0), func(f page.Fetch) error {
				got = append(got, describeScrape(f, 0))
				return nil
			})
			if err != nil || !slices.Equal(got, c.want) {
				t.Errorf("got  %q, %v\nwant %q", got, err, c.want)
			}
		})
	}
}

func TestFleetWatchTakesLateSamplesAndOutlastsAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const a, b = "job=llm instance=a:1", "job=llm instance=b:1"
		p := &fakePrometheus{ahead: time.Hour}
		now := time.Now().Add(p.ahead).Unix()
		p.scrape(a, now-700, 0)
		p.scrape(a, now-100, 1)
		p.store("vllm:num_requests_running model_name=m "+a, now-1, 16)

		ctx, cancel := context.WithCancel(t.Context())
		scrapes := make(chan string, 100)
		go func() {
			p.fleet(t, "").Watch(ctx, 10*time.Minute, 20*time.Second, func(f page.Fetch) { scrapes <- describeScrape(f, now) })
			close(scrapes)
		}()
		for _, beforeNextPoll := range []func(){
			func() { p.scrape(a, now-1, 2) },
			func() { p.scrape(b, now+35, 3) },
			func() { p.failure = sourcetest.ServeStatus(http.StatusBadGateway) },
			func() { p.failure = nil; p.scrape(a, now+50, 4); p.scrape(a, now+70, 5) },
		} {
			synctest.Wait()
			p.mu.Lock()
			beforeNextPoll()
			p.mu.Unlock()
			time.Sleep(20 * time.Second)
		}
		synctest.Wait()
		cancel()
		var got []string
		for scrape := range scrapes {
			got = append(got, scrape)
		}
		want := []string{"-100 a:1 m=1", "-1 a:1 m=2", "35 b:1 m=3", "60 prometheus.test:9090 HTTP 502 Bad Gateway", "70 a:1 m=5", "80 prometheus.test:9090"}
		if !slices.Equal(got, want) {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	})
}

func TestFleetCheckSaysWhatIsWrong(t *testing.T) {
	var crowd fakePrometheus
	for i := range maxMembers + 1 {
		crowd.series = append(crowd.series, storedSeries{labels: map[string]string{"__name__": "vllm:num_requests_running", "instance": fmt.Sprint("a:", i)}})
	}
	for want, p := range map[string]*fakePrometheus{
		`no engine that matches {job=""}`: {},
		"more than 2000 targets":          &crowd,
		"no query API":                    {failure: http.NotFound},
		"a token or a --tenant":           {failure: sourcetest.ServeStatus(http.StatusUnauthorized)},
		"not from a Prometheus":           {failure: sourcetest.ServePage("<html>")},
		"cut short":                       {failure: sourcetest.ServePage(`{"status":"success","data":{"result":[{"value":[1,"1"]}`)},
		"the query failed: too many":      {failure: sourcetest.ServePage(`{"status":"error","error":"too many"}`)},
	} {
		if err := p.fleet(t, `job=""`).Check(t.Context(), time.Minute); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestFleetLimitCountsOnlyLiveTargets(t *testing.T) {
	var p fakePrometheus
	for i := range maxMembers * 3 / 2 {
		pod := storedSeries{labels: map[string]string{"__name__": "vllm:num_requests_running", "instance": fmt.Sprint("a:", i)}}
		if i%2 == 0 {
			pod.deleted = time.Now().Add(-3 * time.Minute).Unix()
		}
		p.series = append(p.series, pod)
	}
	if err := p.fleet(t, "").Check(t.Context(), 10*time.Minute); err != nil {
		t.Error(err)
	}
}

func TestFleetForgetsTheSeriesOfPodsAndModelsThatHaveGone(t *testing.T) {
	const steps, apart = 40, 600
	var p fakePrometheus
	for i := range int64(steps) {
		p.scrape(fmt.Sprint("job=llm instance=pod:", i), 1+i*apart, 1)
		p.store(fmt.Sprintf("vllm:num_requests_running model_name=m%d job=llm instance=stays:1", i), 1+i*apart, 1)
	}
	fleet, scrapes := p.fleet(t, ""), 0
	err := fleet.Read(t.Context(), time.Unix(0, 0), time.Unix(steps*apart, 0), func(f page.Fetch) error {
		scrapes += len(dialect.Read(f).Servers)
		return nil
	})
	if err != nil || scrapes != 2*steps || len(fleet.cells) > 20 {
		t.Errorf("%d scrapes left %d series, and %v", scrapes, len(fleet.cells), err)
	}
}

func FuzzFleetAnswers(f *testing.F) {
	const labels = `{"__name__":"vllm:num_requests_running","job":"j","instance":"a:1"}`
	f.Add(`{"status":"success","data":[`+labels+`]}`,
		`{"status":"success","data":{"result":[{"metric":`+labels+`,"values":[[1,"1"],[2.5,"NaN"]]}]},"warnings":["w"]}`)
	f.Fuzz(func(t *testing.T, list, samples string) {
		p := fakePrometheus{failure: func(w http.ResponseWriter, r *http.Request) {
			sourcetest.ServePage(map[string]string{"/api/v1/series": list, "/api/v1/query": samples}[r.URL.Path])(w, r)
		}}
		last := time.Unix(0, 0)
		_ = p.fleet(t, "").Read(t.Context(), last, time.Unix(60, 0), func(f page.Fetch) error {
			if dialect.Read(f).Time.Before(last) {
				t.Errorf("%s follows %s", f.Time, last)
			}
			last = f.Time
			return nil
		})
	})
}
