package httpx

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"

	"github.com/prometheus/common/config"
)

// TokenVariable holds a bearer token for the servers that the user names and gives no other credentials.
const TokenVariable = "STORMTOP_TOKEN"

// An Endpoint is a server and how to get in.
type Endpoint struct {
	URL      string                  `yaml:"url"`
	TokenEnv string                  `yaml:"bearer_token_env"`
	Access   config.HTTPClientConfig `yaml:",inline"`

	AmongOthers bool `yaml:"-"` // so TokenVariable may hold another server's key
}

// At is the endpoint at an address, with no configuration.
func At(address string) Endpoint {
	return Endpoint{URL: address, Access: config.DefaultHTTPClientConfig}
}

// Connect returns the endpoint's URL, without its user, and a client that holds its credentials.
func (e Endpoint) Connect() (*url.URL, *http.Client, error) {
	u, err := ParseAddress(e.URL)
	if err != nil {
		return nil, nil, err
	}
	access, onRequest := e.Access, false
	configured := access.Authorization != nil || access.BasicAuth != nil || access.OAuth2 != nil
	token := strings.TrimSpace(os.Getenv(cmp.Or(e.TokenEnv, TokenVariable)))
	switch {
	case u.User != nil:
		password, _ := u.User.Password()
		access.Authorization, access.OAuth2 = nil, nil
		access.BasicAuth = &config.BasicAuth{Username: u.User.Username(), Password: config.Secret(password)}
		u.User = nil
	case e.TokenEnv != "" && token == "":
		return nil, nil, fmt.Errorf("%s: the variable that bearer_token_env names is not set", PublicURL(u, ""))
	case token != "" && !configured && e.TokenEnv == "" && e.AmongOthers:
		onRequest = true
	case token != "" && !configured:
		access.Authorization = &config.Authorization{Type: "Bearer", Credentials: config.Secret(token)}
	}
	client, err := NewClient(access)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", PublicURL(u, ""), err)
	}
	if onRequest {
		client.Transport = &tokenOnRequest{open: client.Transport, authorised: config.NewAuthorizationCredentialsRoundTripper("Bearer", config.NewInlineSecret(token), client.Transport)}
	}
	return u, client, nil
}

// tokenOnRequest keeps a token from a server until that has refused a GET for lack of one.
type tokenOnRequest struct {
	open, authorised http.RoundTripper
	asked            atomic.Bool
}

func (t *tokenOnRequest) RoundTrip(request *http.Request) (*http.Response, error) {
	if !t.asked.Load() {
		response, err := t.open.RoundTrip(request)
		if err != nil || response.StatusCode != http.StatusUnauthorized && response.StatusCode != http.StatusForbidden {
			return response, err
		}
		response.Body.Close()
		t.asked.Store(true)
	}
	return t.authorised.RoundTrip(request)
}

// Settle checks an endpoint from a file, and resolves its paths against dir.
func (e *Endpoint) Settle(dir string) error {
	if e.URL == "" {
		return errors.New("url is missing")
	}
	if _, err := ParseAddress(e.URL); err != nil {
		return err
	}
	if err := e.Access.Validate(); err != nil {
		return err
	}
	if e.TokenEnv != "" && (e.Access.Authorization != nil || e.Access.BasicAuth != nil || e.Access.OAuth2 != nil) {
		return errors.New("bearer_token_env cannot be combined with other credentials")
	}
	e.Access.SetDirectory(dir)
	return nil
}

// Serves reports whether u is on the endpoint's server.
func (e Endpoint) Serves(u *url.URL) bool {
	own, err := ParseAddress(e.URL)
	return err == nil && Origin(own) == Origin(u)
}
