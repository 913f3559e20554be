package main

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"stormtop/metrics"
	"stormtop/recipes"
	"stormtop/recipes/remedy"
)

// A realProxy is a configuration with a place, such as {In http}, for each part of doctor's lines.
type realProxy struct {
	command, config string
	actions         int
}

// Each has settings of its owner's that the lines and the commands must leave alone.
var realProxies = map[string]realProxy{
	"nginx": {"nginx -c", `daemon off; pid {dir}/pid; error_log stderr;
events { worker_connections 2000; }
http {
  client_body_temp_path {dir}; proxy_temp_path {dir}; fastcgi_temp_path {dir}; uwsgi_temp_path {dir}; scgi_temp_path {dir};
  {In http, ahead of other maps}
  {In http}
  access_log {dir}/access.log {format};
  server { listen 127.0.0.1:{api}; add_header x-owner kept always; location / { proxy_pass http://127.0.0.1:{engine};
    {In the location}
  } }
  server { listen 127.0.0.1:{stats}; location = /metrics { stub_status; } }
}`, 3},
	"HAProxy": {"haproxy -db -f", `global
  maxconn 1000
  {In global}
defaults
  mode http
  timeout connect 1m
  timeout client 1m
  timeout server 1m
frontend api
  bind 127.0.0.1:{api}
  log stdout format raw local0
  option httplog
  option http-buffer-request
  {In the frontend, ahead of other rules and captures}
  {In the frontend}
  stick-table type ip size 1k store conn_cur
  http-request track-sc0 src
  http-response set-header x-owner kept if { sc0_conn_cur gt 0 }
  default_backend llm
backend llm
  retry-on 503
  {In the backend}
  server e0 127.0.0.1:{engine}
  server spare 127.0.0.1:{engine} backup maxconn 500
  server old 127.0.0.1:{engine} disabled
frontend stats
  bind 127.0.0.1:{stats}
  http-request use-service prometheus-exporter
`, 7},
	"Envoy": {"envoy --concurrency 1 --disable-hot-restart --file-flush-interval-msec 100 -l error -c", `
admin: {address: {socket_address: {address: 127.0.0.1, port_value: {stats}}}}
{At the top level}
static_resources:
  clusters:
  - name: llm
    load_assignment: {cluster_name: llm, endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: {engine}}}}}]}]}
  listeners:
  - address: {socket_address: {address: 127.0.0.1, port_value: {api}}}
    filter_chains:
    - filters:
      - name: http
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
          stat_prefix: api
          access_log:
          - name: file
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.access_loggers.file.v3.FileAccessLog
              path: {dir}/access.log
              log_format:
                text_format_source:
                  inline_string: >
                    [%START_TIME%] "%REQ(:METHOD)% %REQ(:PATH)% %PROTOCOL%" %RESPONSE_CODE% %RESPONSE_FLAGS% %BYTES_RECEIVED% %BYTES_SENT% %DURATION% - "-" "%REQ(USER-AGENT)%" "-" "-" "-"
                    {At the end of the access log's format string}
          route_config:
            response_headers_to_add: [{header: {key: x-owner, value: kept}}]
            virtual_hosts: [{name: all, domains: ["*"], routes: [{match: {prefix: /}, route: {cluster: llm, timeout: 60s, retry_policy: {retry_on: 5xx}}}]}]
          {In the HTTP connection manager}
          http_filters:
          {In its http_filters, in this order and ahead of the router}
          - {name: router, typed_config: {"@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router}}
`, 6},
}

// A runningProxy is one in front of a backend.
type runningProxy struct {
	*testing.T
	api, stats, log string
}

// start runs the proxy with the lines added.
func (p realProxy) start(t *testing.T, backend, lines string) runningProxy {
	dir, format := t.TempDir(), "combined"
	if strings.Contains(lines, "log_format callers") {
		format = "callers"
	}
	lines = strings.NewReplacer("/etc/nginx", dir, "/etc/haproxy", dir, "/run/haproxy", dir).Replace(lines)
	parts := map[string]string{}
	for part := range strings.SplitSeq("\n"+lines, "\n# ") {
		heading, body, _ := strings.Cut(part, "\n")
		if _, files, ok := strings.Cut(heading, ": touch "); ok {
			shell(t, "touch "+files)
		}
		place, _, _ := strings.Cut(heading, ";")
		parts["{"+place+"}"] = strings.TrimSpace(body)
	}
	var config strings.Builder
	for line := range strings.Lines(p.config) {
		if place := strings.TrimSpace(line); strings.HasPrefix(place, "{") {
			indent, _, _ := strings.Cut(line, "{")
			line = indent + strings.ReplaceAll(parts[place], "\n", "\n"+indent) + "\n"
		}
		config.WriteString(line)
	}
	api, stats, path := freePort(t), freePort(t), filepath.Join(dir, "proxy.yaml")
	text := strings.NewReplacer("{dir}", dir, "{api}", api, "{stats}", stats, "{format}", format, "{engine}", backend[strings.LastIndex(backend, ":")+1:]).Replace(config.String())
	log, err := os.OpenFile(dir+"/access.log", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666)
	if err := errors.Join(err, os.WriteFile(path, []byte(text), 0o644)); err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	words := append(strings.Fields(p.command), path)
	proxy := exec.Command(words[0], words[1:]...)
	proxy.Stdout, proxy.Stderr, proxy.SysProcAttr = log, t.Output(), &syscall.SysProcAttr{Setpgid: true}
	if err := proxy.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = syscall.Kill(-proxy.Process.Pid, syscall.SIGKILL) // its workers too
		_ = proxy.Wait()
	})
	running := runningProxy{t, "http://127.0.0.1:" + api, "127.0.0.1:" + stats, log.Name()}
	running.want("anyone", "0", http.StatusOK)
	return running
}

func freePort(t *testing.T) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer free.Close()
	return fmt.Sprint(free.Addr().(*net.TCPAddr).Port)
}

func shell(t *testing.T, command string) {
	t.Helper()
	if out, err := exec.Command("sh", "-c", command).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", command, err, out)
	}
}

// call gives the status, or 0 for an answer that lacks the owner's header or a refusal that an SDK would retry.
func (p runningProxy) call(path, caller, retries string) int {
	request, _ := http.NewRequestWithContext(p.Context(), http.MethodPost, p.api+path+"/v1/completions", strings.NewReader(`{"prompt": "hello"}`))
	request.Header, request.Close = http.Header{"User-Agent": {caller}}, true
	if retries != "" {
		request.Header.Set("X-Stainless-Retry-Count", retries)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	response.Body.Close()
	if status := response.StatusCode; status == http.StatusOK && response.Header.Get("x-owner") == "" ||
		status == http.StatusTooManyRequests && response.Header.Get("x-should-retry") != "false" {
		return 0
	}
	return response.StatusCode
}

// soon allows for a start or a reload, which take a moment.
func (p runningProxy) soon(what string, holds func() bool) {
	p.Helper()
	for range 1200 {
		if holds() {
			return
		}
		time.Sleep(25 * time.Millisecond)
	}
	p.Fatalf("it never came to pass that %s", what)
}

func (p runningProxy) want(caller, retries string, status int) {
	p.Helper()
	p.soon(fmt.Sprintf("%s with count %q gets %d", caller, retries, status), func() bool { return p.call("", caller, retries) == status })
}

// load keeps a bystander calling until the function that it returns is called, which says how many calls failed.
func (p runningProxy) load() (stop func() (failed int64)) {
	var callers sync.WaitGroup
	var stopped atomic.Bool
	var failed atomic.Int64
	for range 4 {
		callers.Go(func() {
			for !stopped.Load() && p.Context().Err() == nil {
				if p.call("", "chat", "0") != http.StatusOK {
					failed.Add(1)
				}
			}
		})
	}
	return func() int64 {
		stopped.Store(true)
		callers.Wait()
		return failed.Load()
	}
}

// A backend answers in a moment, but fails under /flaky and waits for its release under /held.
type backend struct {
	flaky, held atomic.Int64
	release     chan struct{}
	turns       chan string // each call under /turn says its caller here, and so waits until that is taken
}

func (b *backend) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch _, _ = io.Copy(io.Discard, r.Body); strings.Split(r.URL.Path, "/")[1] {
	case "flaky":
		b.flaky.Add(1)
		w.WriteHeader(http.StatusServiceUnavailable)
	case "turn":
		select {
		case b.turns <- r.UserAgent():
		case <-r.Context().Done():
		}
	case "held":
		b.held.Add(1)
		select {
		case <-b.release:
		case <-r.Context().Done():
		}
	default:
		time.Sleep(40 * time.Millisecond)
	}
}

// tryCap undoes a cap while more calls are queued than HAProxy lets in at one go.
func (p runningProxy) tryCap(b *backend, action recipes.Action, limit int64, queues bool) {
	const calls = 300
	var answered, refused atomic.Int64
	for range calls {
		go func() {
			if p.call("/held", "chat", "0") == http.StatusOK {
				answered.Add(1)
			} else {
				refused.Add(1)
			}
		}()
	}
	queued := regexp.MustCompile(fmt.Sprintf(`backend_current_queue.proxy="llm". %d\n`, calls-limit))
	p.soon("the cap holds", func() bool {
		page, _ := exec.Command("curl", "-s", p.stats+"/metrics").Output()
		return b.held.Load() == limit && (queues && queued.Match(page) || refused.Load() == calls-limit)
	})
	shell(p.T, action.Undo)
	p.want("chat", "0", http.StatusOK)
	close(b.release)
	p.soon("every call that was let in or queued is answered", func() bool { return answered.Load() == calls || !queues && answered.Load() == limit })
}

// tryOrder queues two calls in different seconds, behind one that runs.
func (p runningProxy) tryOrder(b *backend) {
	for i, caller := range []string{"running", "old", "new"} {
		go p.call("/turn", caller, "0")
		p.soon(caller+" has arrived", func() bool {
			page, _ := exec.Command("curl", "-s", p.stats+"/metrics").Output()
			return strings.Contains(string(page), fmt.Sprintf("backend_current_sessions{proxy=\"llm\"} %d\n", i+1))
		})
		time.Sleep(time.Second) // HAProxy's own clock sets the order
	}
	if order := <-b.turns + " " + <-b.turns + " " + <-b.turns; order != "running new old" && time.Now().Unix()%4000 > 60 { // unless the classes have just begun again
		p.Errorf("the order is %s", order)
	}
}

func TestDoctorsLinesMakeEveryCommandWorkOnARealProxy(t *testing.T) {
	for product, proxy := range realProxies {
		t.Run(product, func(t *testing.T) {
			for _, program := range []string{strings.Fields(proxy.command)[0], "socat", "curl"} {
				if _, err := exec.LookPath(program); err != nil {
					t.Skip(program + " is not on PATH")
				}
			}
			t.Parallel()
			proxy.try(t, product)
		})
	}
}

func (p realProxy) try(t *testing.T, product string) {
	const culprit, ok, refused = "OpenAI/Python 2.54.0", http.StatusOK, http.StatusTooManyRequests
	b := &backend{release: make(chan struct{}), turns: make(chan string)}
	upstream := httptest.NewServer(b)
	t.Cleanup(upstream.Close)
	engine := servePages(t, watchedPages(t)[20]).URL
	proxy := p.start(t, upstream.URL, "")
	look := func(flags ...string) (seen *recipes.Snapshot) {
		s, err := openSession(t, append(flags, engine, proxy.stats, "--interval", "100ms")...)
		if err != nil {
			t.Fatal(err)
		}
		watchUntil(t, s, func(s *recipes.Snapshot) bool {
			seen = s
			return len(s.Switches) > 0 && len(s.Pools) > 0 && s.Pools[0].Proxy == product
		})
		return seen
	}
	out, err := execute(t, "doctor", "--no-gpu", "--no-callers", "--for", "2s", engine, proxy.stats)
	if !errors.Is(err, exitCode(1)) || !strings.Contains(out, "# In ") {
		t.Errorf("%v:\n%s", err, out)
	}
	see, stop := look("--no-callers").Checkup()
	proxy = p.start(t, upstream.URL, see[len(see)-1].Lines+"\n"+stop[len(stop)-1].Lines)
	proxy.soon("the log counts resends", func() bool {
		proxy.call("", culprit, "0")
		counters := filepath.Join(t.TempDir(), "log.jsonl")
		_, _ = execute(t, "convert", proxy.log, "-o", counters)
		text, _ := os.ReadFile(counters)
		return strings.Contains(string(text), `evidence{caller=\"`+culprit+`\"} 2`)
	})
	s := look()
	if _, stop = s.Checkup(); len(stop) != 1 || stop[0].Missing {
		t.Fatalf("%+v", stop)
	}

	pool := &s.Pools[0]
	pool.Retries.Source, pool.GoodBatch, pool.Signals[metrics.Capacity], pool.Signals[metrics.SamplesPerCall] = metrics.LoggedRetries, 16, 5, 1
	pool.Callers = []metrics.Caller{{Name: culprit, Counts: true, Attempts: 9, ExecutionsPerCall: 3}, {Name: "chat", Attempts: 2, ExecutionsPerCall: 1}}
	s.Cases[pool.Name] = recipes.Case{Advice: remedy.Advice{Blamed: culprit}}
	actions := s.Explain(recipes.Finding{ID: "retry-storm", Pool: pool.Name}).Actions
	pool.Callers[0].ExecutionsPerCall, pool.Callers[0].Share, pool.Retries.Source = 1, 0.5, 0
	actions = append(actions, slices.DeleteFunc(s.View(pool).Actions(), func(a recipes.Action) bool { return !strings.HasPrefix(a.Title, "slow") })...)
	pool.Signals[metrics.SessionsThatFit] = 2
	collapsed := recipes.Case{}
	collapsed.Condition.Has[metrics.Evicting] = true
	usual := s.Cases[pool.Name]
	s.Cases[pool.Name] = collapsed
	actions, s.Cases[pool.Name] = append(actions, s.View(pool).Actions()...), usual
	pool.Retries.Source = metrics.ProxyRetries
	if actions = append(actions, s.Explain(recipes.Finding{ID: "duplicate-execution", Pool: pool.Name}).Actions...); len(actions) != p.actions {
		t.Fatalf("%+v", actions)
	}
	executions := func() int64 {
		b.flaky.Store(0)
		proxy.call("/flaky", "chat", "0")
		return b.flaky.Load()
	}
	for _, action := range actions {
		stopLoad := proxy.load()
		shell(t, action.Command)
		shell(t, action.Command) // pasting twice does no harm
		after := look()
		_, stop = after.Checkup()
		isCap := action.Title == "cap it at 32 in flight"
		if fmt.Sprint(after.Switches) == fmt.Sprint(s.Switches) || !isCap && !strings.Contains(action.Title, "newest") && !slices.ContainsFunc(stop, func(c recipes.Check) bool { return strings.HasSuffix(c.Lines, action.Undo) }) {
			t.Errorf("%s does not show: %+v", action.Command, stop)
		}
		switch action.Title {
		case "refuse the resends of " + culprit:
			proxy.want(culprit, "2", refused)
			proxy.want(culprit, "0", ok)
			proxy.want("chat", "1", ok)
		case "refuse the calls of " + culprit:
			proxy.want(culprit, "0", refused)
			proxy.want(culprit, "", refused)
		case "slow " + culprit + " to 70% of its calls":
			proxy.want(culprit, "0", refused)
			proxy.want(culprit, "0", ok)
		case "cap it at 1 in flight, newest first":
			stopLoad()
			proxy.tryOrder(b)
		case "refuse all resends":
			proxy.want("chat", "1", refused)
		case "turn off " + product + "'s retries":
			proxy.soon("a call runs once", func() bool { return executions() == 1 })
		case "cap it at 32 in flight":
			if failed := stopLoad(); failed > 0 {
				t.Errorf("under the cap, %d calls fail", failed)
			}
			proxy.tryCap(b, action, 32, product == "HAProxy")
		default:
			t.Errorf("nothing tests %q", action.Title)
		}
		shell(t, action.Undo)
		proxy.want(culprit, "1", ok)
		proxy.want(culprit, "", ok)
		proxy.soon("retries are as they were", func() bool { return executions() > 1 == (product != "nginx") })
		if undone := look().Switches; fmt.Sprint(undone) != fmt.Sprint(s.Switches) {
			t.Errorf("%s leaves %+v", action.Undo, undone)
		}
		if failed := stopLoad(); failed > 0 {
			t.Errorf("%s and its undo fail %d calls of a bystander", action.Title, failed)
		}
	}
}
