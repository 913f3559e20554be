package sources

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/prometheus/common/config"
)

// tokenVariable holds a bearer token for every server that the user names and gives no other credentials.
const tokenVariable = "STORMTOP_TOKEN"

// An endpoint is a server and how to get in.
type endpoint struct {
	URL      string                  `yaml:"url"`
	TokenEnv string                  `yaml:"bearer_token_env"`
	Access   config.HTTPClientConfig `yaml:",inline"`
}

func openEndpoint(address string) endpoint {
	return endpoint{URL: address, Access: config.DefaultHTTPClientConfig}
}

// connect returns the endpoint's URL, without its user, and a client that holds its credentials.
func (e endpoint) connect() (*url.URL, *http.Client, error) {
	u, err := parseAddress(e.URL)
	if err != nil {
		return nil, nil, err
	}
	access := e.Access
	configured := access.Authorization != nil || access.BasicAuth != nil || access.OAuth2 != nil
	token := strings.TrimSpace(os.Getenv(cmp.Or(e.TokenEnv, tokenVariable)))
	switch {
	case u.User != nil:
		password, _ := u.User.Password()
		access.Authorization, access.OAuth2 = nil, nil
		access.BasicAuth = &config.BasicAuth{Username: u.User.Username(), Password: config.Secret(password)}
		u.User = nil
	case e.TokenEnv != "" && token == "":
		return nil, nil, fmt.Errorf("%s: the variable that bearer_token_env names is not set", publicURL(u, ""))
	case token != "" && !configured:
		access.Authorization = &config.Authorization{Type: "Bearer", Credentials: config.Secret(token)}
	}
	client, err := newClient(access)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", publicURL(u, ""), err)
	}
	return u, client, nil
}

// anonymousTarget returns a target that is sent no credentials.
func anonymousTarget(address string) (*Target, error) {
	u, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	client, err := newClient(config.DefaultHTTPClientConfig)
	return newTarget(u, "", client), err
}
