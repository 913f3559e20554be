package config

import (
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"stormtop/metrics"
	"stormtop/sources/internal/httpx"
	"stormtop/sources/internal/sourcetest"
	"stormtop/sources/scrape"
)

func writeIn(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// configuredTarget opens the one target of a file in dir.
func configuredTarget(t *testing.T, dir, address, keys string) *scrape.Target {
	t.Helper()
	config, err := Load(writeIn(t, dir, "stormtop.yaml", fmt.Sprintf("targets:\n- {name: a, url: %q, %s}\n", address, keys)))
	if err != nil {
		t.Fatal(err)
	}
	target, err := config.Target("a")
	if err != nil {
		t.Fatal(err)
	}
	return target
}

// selfSigned writes NAME.crt and NAME.key for the loopback address.
func selfSigned(t *testing.T, dir, name string) tls.Certificate {
	t.Helper()
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	signed, err := x509.CreateCertificate(nil, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	key, _ := x509.MarshalPKCS8PrivateKey(private)
	pair, err := tls.LoadX509KeyPair(
		writeIn(t, dir, name+".crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))),
		writeIn(t, dir, name+".key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))))
	if err != nil {
		t.Fatal(err)
	}
	return pair
}

func TestTLSAndClientCertificates(t *testing.T) {
	dir := t.TempDir()
	own, clients := selfSigned(t, dir, "server"), x509.NewCertPool()
	clients.AddCert(selfSigned(t, dir, "client").Leaf)
	start := func(auth tls.ClientAuthType) string {
		server := httptest.NewUnstartedServer(sourcetest.ServePage(sourcetest.TinyEnginePage))
		server.TLS = &tls.Config{Certificates: []tls.Certificate{own}, ClientAuth: auth, ClientCAs: clients, MaxVersion: tls.VersionTLS12}
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.StartTLS()
		t.Cleanup(server.Close)
		return server.URL
	}
	open, mutual := start(tls.NoClientCert), start(tls.RequireAndVerifyClientCert)
	plain := sourcetest.NewServer(t, sourcetest.ServePage(sourcetest.TinyEnginePage))

	for _, c := range []struct{ address, keys, problem string }{
		{open, "tls_config: {ca_file: server.crt}", ""},
		{open, "tls_config: {insecure_skip_verify: true}", ""},
		{open, "tls_config: {ca_file: client.crt}", "tls_config.ca_file"},
		{open, "tls_config: {ca_file: server.crt, server_name: other}", "certificate is not valid"},
		{mutual, "tls_config: {ca_file: server.crt, cert_file: client.crt, key_file: client.key}", ""},
		{mutual, "tls_config: {ca_file: server.crt}", "check the client certificate"},
		{strings.TrimPrefix(open, "https://"), "", "write https://"},
		{"https://" + plain.HostPort(), "", "use http://"},
	} {
		t.Run(c.keys+c.problem, func(t *testing.T) {
			if target := configuredTarget(t, dir, c.address, c.keys); c.problem == "" {
				sourcetest.WantProduct(t, target, "vLLM")
			} else {
				sourcetest.WantTrouble(t, target.Fetch(t.Context()), metrics.Rejected, c.problem)
			}
		})
	}
}

func TestCredentialsReachTheirServer(t *testing.T) {
	dir := t.TempDir()
	writeIn(t, dir, "token", "from-file\r\n")
	t.Setenv(httpx.TokenVariable, "general")
	t.Setenv("OWN_TOKEN", "own")
	server := sourcetest.NewServer(t, sourcetest.ServePage(sourcetest.TinyEnginePage))
	for _, c := range []struct{ user, keys, want string }{
		{"", "", "Bearer general"},
		{"", "bearer_token_env: OWN_TOKEN", "Bearer own"},
		{"", "bearer_token: inline", "Bearer inline"},
		{"", "authorization: {credentials_file: token}", "Bearer from-file"},
		{"", "basic_auth: {username: a, password: b}", "Basic YTpi"},
		{"a:b@", "", "Basic YTpi"},
	} {
		sourcetest.WantProduct(t, configuredTarget(t, dir, c.user+server.HostPort(), c.keys), "vLLM")
		if got := server.Asked()[0].Header.Get("Authorization"); got != c.want {
			t.Errorf("%s%s sent %q, want %q", c.user, c.keys, got, c.want)
		}
	}
}

func TestRotatedTokenIsPickedUp(t *testing.T) {
	dir := t.TempDir()
	writeIn(t, dir, "token", "old")
	server := sourcetest.NewServer(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer new" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		sourcetest.ServePage(sourcetest.TinyEnginePage)(w, r)
	})
	target := configuredTarget(t, dir, server.URL, "bearer_token_file: token")
	sourcetest.WantTrouble(t, target.Fetch(t.Context()), metrics.Rejected, "401")
	writeIn(t, dir, "token", "new")
	sourcetest.WantProduct(t, target, "vLLM")
}

func TestRedirectToAnotherServerIsNotFollowed(t *testing.T) {
	other := sourcetest.NewServer(t, sourcetest.ServePage(sourcetest.TinyEnginePage))
	server := sourcetest.NewServer(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, other.URL+"/metrics?key=s3cret", http.StatusFound)
	})
	f := configuredTarget(t, t.TempDir(), server.URL, "bearer_token: s3cret").Fetch(t.Context())
	sourcetest.WantTrouble(t, f, metrics.Rejected, "another server, "+other.URL+";")
	if len(other.Asked()) > 0 {
		t.Error("the other server was asked")
	}
}

func TestFailuresShowNoCredentials(t *testing.T) {
	for _, handler := range []http.HandlerFunc{sourcetest.HangUp, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "http://[?key=s3cret")
		w.WriteHeader(http.StatusFound)
	}} {
		f := mustTarget(t, "a:s3cret@"+sourcetest.NewServer(t, handler).HostPort()+"/metrics?key=s3cret").Fetch(t.Context())
		if shown := fmt.Sprint(f.Target, f.Problem); f.Problem.Kind == "" || strings.Contains(shown, "s3cret") {
			t.Errorf("got %s", shown)
		}
	}
}

func TestTenantHeaders(t *testing.T) {
	server := sourcetest.NewServer(t, http.NotFound)
	fleet, err := Config{}.Fleet(server.URL+"/prometheus/api/v1/query", "", "ml")
	if err != nil {
		t.Fatal(err)
	}
	_ = fleet.Check(t.Context(), 0)
	r := server.Asked()[0]
	if r.URL.Path != "/prometheus/api/v1/query" || r.Header.Get("X-Scope-OrgID") != "ml" || r.Header.Get("Thanos-Tenant") != "ml" {
		t.Errorf("asked for %s with %v", r.URL, r.Header)
	}
}

func mustTarget(t *testing.T, address string) *scrape.Target {
	t.Helper()
	target, err := Config{}.Target(address)
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func TestAmongSeveralServersOnlyOneThatAsksGetsTheToken(t *testing.T) {
	t.Setenv(httpx.TokenVariable, "general")
	open := sourcetest.NewServer(t, sourcetest.ServePage(sourcetest.TinyEnginePage))
	locked := sourcetest.NewServer(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer general" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		sourcetest.ServePage(sourcetest.TinyEnginePage)(w, r)
	})
	targets, err := Config{}.Targets([]string{open.URL, locked.URL})
	if err != nil {
		t.Fatal(err)
	}
	for _, target := range append(targets, targets...) {
		sourcetest.WantProduct(t, target, "vLLM")
	}
	if sent, asked := open.Asked()[1].Header.Get("Authorization"), locked.Asked(); sent != "" || len(asked) != 3 {
		t.Errorf("the open server got %q, and the other %d requests for two scrapes", sent, len(asked))
	}
}
