package probe

import (
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"stormtop/recipes/probe/internal/enginetest"
)

func TestBehindRealNginx(t *testing.T) {
	if _, err := exec.LookPath("nginx"); err != nil {
		t.Skip("nginx is not on PATH")
	}
	for setting, want := range map[string][]string{
		// Whatever the setting, nginx ends a stream when a write to the client fails.
		"on":  {"lost", "1 of 1 non-streaming", "In nginx, set `proxy_ignore_client_abort off;`"},
		"off": {"stops"},
	} {
		t.Run("proxy_ignore_client_abort "+setting, func(t *testing.T) {
			t.Parallel()
			engine := httptest.NewServer(&enginetest.Engine{Step: 10 * time.Millisecond})
			defer engine.Close()
			options := DefaultOptions()
			options.URL, options.Metrics = startNginx(t, engine.URL, setting), []string{engine.URL}
			options.Sets, options.AnswerTokens = 1, 200
			result, err := Run(t.Context(), options, io.Discard)
			if err != nil {
				t.Fatal(err)
			}
			outcomeOf(t, result).says(want[0], want[1:]...)
		})
	}
}

const nginxConfig = `daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {
    listen %s;
    location / { proxy_pass %s; proxy_http_version 1.1; proxy_buffering off; proxy_ignore_client_abort %s; }
  }
}`

func startNginx(t *testing.T, upstream, ignoreAbort string) (address string) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	address, dir := free.Addr().String(), t.TempDir()
	check(free.Close())

	config := filepath.Join(dir, "nginx.conf")
	check(os.WriteFile(config, fmt.Appendf(nil, nginxConfig, address, upstream, ignoreAbort), 0o644))
	nginx := exec.CommandContext(t.Context(), "nginx", "-p", dir, "-c", config)
	nginx.Stderr = t.Output()
	check(nginx.Start())
	t.Cleanup(func() { _ = nginx.Wait() }) // killed when the test's context ends

	// nginx writes its pid once it listens.
	for range 600 {
		if _, err = os.Stat(filepath.Join(dir, "nginx.pid")); err == nil {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	check(err)
	return address
}
