package kube

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"stormtop/sources/internal/sourcetest"
)

func useKubeconfig(t *testing.T, text string) {
	path := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(path, []byte("---\n"+text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("KUBECONFIG", path)
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
}

func TestABadKubeconfigIsNotQuoted(t *testing.T) {
	const current = "current-context: c\ncontexts: [{name: c, context: {cluster: c}}]\n"
	for text, want := range map[string]string{
		"":                          "no cluster is configured",
		"users:\n- user: s3cret: x": "line 3",
		"users: [{name: u, user: {token: s3cret}}, {name: u}]":                                           "cannot load",
		current + `clusters: [{name: c, cluster: {server: "https://u:s3cret@a.test:x"}}]`:                "a.test:x",
		current + `clusters: [{name: c, cluster: {server: a.test, proxy-url: "ftp://u:s3cret@b.test"}}]`: "proxy-url",
	} {
		useKubeconfig(t, text)
		if _, err := Open(t.Context(), "", "llm", ""); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

func TestACredentialPluginThatHangsCanBeInterrupted(t *testing.T) {
	dir := t.TempDir()
	plugin := `{apiVersion: client.authentication.k8s.io/v1, interactiveMode: Never, command: sh, args: [-c, "exec 2>&-; touch $0/begun; while test -d $0; do sleep 0.1; done", ` + dir + `]}`
	config := `{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}], clusters: [{name: c, cluster: {server: "https://` +
		sourcetest.NewServer(t, http.NotFound).HostPort() + `"}}], users: [{name: u, user: {exec: ` + plugin + `}}]}`
	useKubeconfig(t, config)
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		defer interrupt()
		for _, err := os.Stat(dir + "/begun"); err != nil && ctx.Err() == nil; _, err = os.Stat(dir + "/begun") {
			time.Sleep(time.Millisecond)
		}
	}()
	if _, err := Open(ctx, "", "llm", ""); ctx.Err() == nil || err == nil {
		t.Errorf("ended with %v", err)
	}
}

func TestAnOIDCTokenIsSent(t *testing.T) {
	token := "e30." + base64.RawURLEncoding.EncodeToString([]byte(`{"exp":99999999999}`)) + ".x"
	sent := make(chan string, 1)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case sent <- r.Header.Get("Authorization"):
		default:
		}
		http.NotFound(w, r)
	}))
	defer server.Close()
	useKubeconfig(t, `{current-context: c, contexts: [{name: c, context: {cluster: c, user: u}}], clusters: [{name: c, cluster: {insecure-skip-tls-verify: true, server: "`+server.URL+`"}}], `+
		`users: [{name: u, user: {auth-provider: {name: oidc, config: {client-id: c, idp-issuer-url: "`+server.URL+`", id-token: `+token+`}}}}]}`)
	if _, err := Open(t.Context(), "", "llm", ""); len(sent) == 0 || <-sent != "Bearer "+token {
		t.Errorf("the token was not sent: %v", err)
	}
}
