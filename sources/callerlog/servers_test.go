package callerlog

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"stormtop/sources/accesslog"
)

const nginxConfig = `daemon off; master_process off; pid DIR/pid; error_log stderr; events {}
http {
  client_body_temp_path DIR; proxy_temp_path DIR; fastcgi_temp_path DIR; uwsgi_temp_path DIR; scgi_temp_path DIR;
  log_format callers '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"'
    ' end=$msec took=$request_time size=$content_length retry=$http_x_stainless_retry_count timeout=$http_x_stainless_read_timeout';
  log_format ingress '$remote_addr - $remote_user [$time_local] "$request" $status $body_bytes_sent "$http_referer" "$http_user_agent"'
    ' $request_length $request_time [llm] [] $upstream_addr $upstream_response_length $upstream_response_time $upstream_status $request_id';
  log_format json escape=json '{"msec":$msec,"request":"$request","status":$status,"request_time":$request_time,"content_length":"$content_length",'
    '"remote_addr":"$remote_addr","http_user_agent":"$http_user_agent","retry":"$http_x_stainless_retry_count"}';
  access_log DIR/default combined; access_log DIR/callers callers; access_log DIR/ingress ingress; access_log DIR/json json;
  server { listen 127.0.0.1:PORT; location /refused { return 429; } location / { proxy_pass http://127.0.0.1:ENGINE; } }
}`

const haproxyConfig = `defaults
  mode http
  timeout connect 1m
  timeout client 1m
  timeout server 1m
  option abortonclose
  option httplog
  log stdout format rfc3164 local0
listen api
  bind 127.0.0.1:PORT
  CAPTURES
  http-request return status 429 if { path_beg /refused }
  server e0 127.0.0.1:ENGINE
`

const haproxyCaptures = `http-request capture req.fhdr(user-agent) len 128
  http-request capture req.hdr(x-stainless-retry-count) len 4
  http-request capture req.hdr(x-stainless-read-timeout) len 8
  http-request capture req.hdr(content-length) len 10`

const haproxyJSON = `log-format '{"client_ip":"%ci","request_date":"%tr","active_time":%Ta,"status_code":%ST,"termination_state":"%tsc","captures":"%hr","http_request":"%r"}'`

const envoyConfig = `static_resources:
  clusters: [{name: llm, load_assignment: {cluster_name: llm, endpoints: [{lb_endpoints: [{endpoint: {address: {socket_address: {address: 127.0.0.1, port_value: ENGINE}}}}]}]}}]
  listeners:
  - address: {socket_address: {address: 127.0.0.1, port_value: PORT}}
    filter_chains:
    - filters:
      - name: http
        typed_config:
          "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
          stat_prefix: api
          route_config: {virtual_hosts: [{name: all, domains: ["*"], routes: [{match: {prefix: /v1}, route: {cluster: llm}}]}]}
          http_filters: [{name: router, typed_config: {"@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router}}]
          access_log:
          - {name: default, typed_config: {"@type": type.googleapis.com/envoy.extensions.access_loggers.file.v3.FileAccessLog, path: DIR/default}}
          - name: json
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.access_loggers.file.v3.FileAccessLog
              path: DIR/json
              log_format:
                json_format: {start_time: "%START_TIME%", method: "%REQ(:METHOD)%", path: "%REQ(:PATH)%", response_code: "%RESPONSE_CODE%",
                  response_flags: "%RESPONSE_FLAGS%", bytes_received: "%BYTES_RECEIVED%", duration: "%DURATION%", user_agent: "%REQ(USER-AGENT)%",
                  downstream_remote_address: "%DOWNSTREAM_REMOTE_ADDRESS%", retry: "%REQ(X-STAINLESS-RETRY-COUNT)%"}
`

// TestRealProxies has each proxy log an answer, a hang-up and a refusal.
func TestRealProxies(t *testing.T) {
	const named, everything = `a "b"@127.0.0.1`, `a "b"@127.0.0.1 timed sized retry=1`
	haproxy := func(lines string) string { return strings.Replace(haproxyConfig, "CAPTURES", lines, 1) }
	for _, c := range []struct {
		command, config string
		logs            map[string]string
	}{
		{"nginx -e stderr -c", nginxConfig, map[string]string{"default": named, "ingress": named + " timed sized", "callers": everything, "json": everything}},
		{"haproxy -db -f", haproxy(""), map[string]string{"stdout": "@127.0.0.1 timed"}},
		{"haproxy -db -f", haproxy(haproxyCaptures), map[string]string{"stdout": everything}},
		{"haproxy -db -f", haproxy(haproxyCaptures + "\n" + haproxyJSON), map[string]string{"stdout": everything}},
		{"envoy --concurrency 1 --disable-hot-restart -l error --file-flush-interval-msec 50 -c", envoyConfig, map[string]string{"default": `a "b"@ timed sized`, "json": everything}},
	} {
		t.Run(strings.Fields(c.command)[0], func(t *testing.T) {
			ctx, hangUp := context.WithCancel(t.Context())
			defer hangUp()
			engine := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if _, _ = io.Copy(io.Discard, r.Body); r.URL.RawQuery == "slow" {
					hangUp()
					<-r.Context().Done()
				}
				_, _ = io.WriteString(w, `{"ok":true}`)
			}))
			t.Cleanup(engine.Close)
			dir, url := startProxy(t, c.command, c.config, engine)
			post(t.Context(), url+"/v1/completions")
			post(ctx, url+"/v1/completions?slow")
			post(t.Context(), url+"/refused/completions")
			for name, want := range c.logs {
				wantThree(t, filepath.Join(dir, name), want)
			}
		})
	}
}

func startProxy(t *testing.T, command, config string, engine *httptest.Server) (dir, url string) {
	words := strings.Fields(command)
	if _, err := exec.LookPath(words[0]); err != nil {
		t.Skip("needs", words[0], "on the PATH")
	}
	address := freeAddress(t)
	port := func(address string) string { return address[strings.LastIndexByte(address, ':')+1:] }
	dir = t.TempDir()
	path := filepath.Join(dir, "config.yaml")
	stdout, err := os.Create(filepath.Join(dir, "stdout"))
	config = strings.NewReplacer("DIR", dir, "PORT", port(address), "ENGINE", port(engine.URL)).Replace(config)
	proxy := exec.CommandContext(t.Context(), words[0], append(words[1:], path)...)
	proxy.Stdout, proxy.Stderr = stdout, t.Output()
	if err := cmp.Or(err, os.WriteFile(path, []byte(config), 0o666), proxy.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = proxy.Wait(); stdout.Close() })
	eventually(t, func() error {
		conn, err := net.Dial("tcp", address)
		if err == nil {
			conn.Close()
		}
		return err
	})
	return dir, "http://" + address
}

// freeAddress is below the ports that the system hands out, so that no other test takes it meanwhile.
func freeAddress(t *testing.T) string {
	for port := 21000; port < 21050; port++ {
		if l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil {
			l.Close()
			return l.Addr().String()
		}
	}
	t.Fatal("no port is free")
	return ""
}

func post(ctx context.Context, url string) {
	r, _ := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader("{}"))
	r.Header = http.Header{"User-Agent": {`a "b"`}, "X-Stainless-Retry-Count": {"1"}, "X-Stainless-Read-Timeout": {"4"}}
	if answer, err := http.DefaultClient.Do(r); err == nil {
		answer.Body.Close()
	}
}

func wantThree(t *testing.T, path, want string) {
	parser, _ := accesslog.NewParser(accesslog.Options{})
	eventually(t, func() error {
		text, _ := os.ReadFile(path)
		var got string
		var left, refused int
		for line := range strings.SplitSeq(string(text), "\n") {
			switch l, _ := parser.Parse(line); {
			case l.Path == "" || time.Since(l.End).Abs() > longestLag:
			case l.Left:
				left++
			case l.Refused:
				refused++
			case l.Status == http.StatusOK:
				got = l.Caller + "@" + l.Address + map[bool]string{true: " timed"}[!l.Start.IsZero()] +
					map[bool]string{true: " sized"}[l.Size > 0] + map[int]string{1: " retry=1"}[l.Retry]
			}
		}
		if got != want || left != 1 || refused != 1 {
			return fmt.Errorf("got %q, %d left and %d refused, want %q, from:\n%s", got, left, refused, want, text)
		}
		return nil
	})
}

// eventually waits long, for a loaded machine. A passing test never waits it out.
func eventually(t *testing.T, try func() error) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); try() != nil; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal(try())
		}
	}
}
