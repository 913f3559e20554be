// Package chat is an OpenAI-compatible client that can abandon a request in
// each of the ways that real clients do.
package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"stormtop/recipes/probe/internal/record"
)

// KeyVariable names the environment variable that holds the API key. It is not
// OPENAI_API_KEY, which would send a key meant for OpenAI to any URL typed.
const KeyVariable = "STORMTOP_API_KEY"

const (
	maxBodyBytes = 16 << 20
	getTimeout   = 15 * time.Second
)

// A Client talks to one API.
type Client struct {
	base *url.URL
	key  string
	http *http.Client

	mu       sync.Mutex
	gateways []string
}

// NewTransport returns a transport on which every request has a connection to
// itself, so that ending a request closes a socket.
func NewTransport() *http.Transport {
	var http1 http.Protocols
	http1.SetHTTP1(true)
	return &http.Transport{Proxy: http.ProxyFromEnvironment, Protocols: &http1, DisableKeepAlives: true, DisableCompression: true}
}

// ParseURL reads an HTTP address, which may lack its scheme.
func ParseURL(address string) (*url.URL, error) {
	address = strings.TrimSpace(address)
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || (u.Scheme != "http" && u.Scheme != "https") {
		// The address is not quoted, as it may hold a password.
		return nil, errors.New("want an address such as http://localhost:8000")
	}
	return u, nil
}

// New returns a client for a host, an API base such as /v1, or the full URL of chat completions.
func New(address, key string, transport http.RoundTripper) (*Client, error) {
	base, err := ParseURL(address)
	if err != nil {
		return nil, err
	}
	path, complete := strings.CutSuffix(strings.TrimRight(base.Path, "/"), "/chat/completions")
	if !complete && !strings.HasSuffix(path, "/v1") {
		path += "/v1"
	}
	base.Path, base.RawPath = path, ""
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{base: base, key: strings.TrimSpace(key), http: &http.Client{Transport: transport, CheckRedirect: stay}}, nil
}

// URL returns the API's address without anything that could be a credential.
func (c *Client) URL() string {
	return (&url.URL{Scheme: c.base.Scheme, Host: c.base.Host, Path: c.base.Path}).String()
}

// Gateways names the products whose headers the answers have carried.
func (c *Client) Gateways() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.gateways)
}

// OnlyModel returns the model that the server offers, if there is just one.
func (c *Client) OnlyModel(ctx context.Context) (string, error) {
	var list struct{ Data []struct{ ID string } }
	err := c.Get(ctx, "models", nil, &list)
	if status, ok := errors.AsType[*StatusError](err); ok && status.Code == http.StatusNotFound {
		return "", errors.New("it lists no models; check the URL, or name the model with --model")
	} else if err != nil {
		return "", err
	}
	if len(list.Data) == 1 {
		return list.Data[0].ID, nil
	}
	var names []string
	for _, model := range list.Data {
		names = append(names, model.ID)
	}
	return "", fmt.Errorf("it offers %d models, so choose one with --model: %s", len(names), c.Scrub(strings.Join(names, ", ")))
}

// Get decodes the JSON at a path below the API's base.
func (c *Client) Get(ctx context.Context, path string, query url.Values, into any) error {
	ctx, cancel := context.WithTimeout(ctx, getTimeout)
	defer cancel()
	body, err := c.do(ctx, http.MethodGet, path, query, nil)
	if err != nil {
		return err
	}
	defer body.Close()
	if json.NewDecoder(io.LimitReader(body, maxBodyBytes)).Decode(into) != nil {
		return fmt.Errorf("/%s did not answer with the JSON expected", path)
	}
	return nil
}

// do returns the body of a successful response.
func (c *Client) do(ctx context.Context, method, path string, query url.Values, body io.Reader) (io.ReadCloser, error) {
	target := c.base.JoinPath(path)
	if query != nil {
		target.RawQuery = query.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, method, target.String(), body)
	if err != nil {
		return nil, c.plain(err)
	}
	request.Header.Set("User-Agent", "stormtop-probe")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.plain(err)
	}
	c.noteGateways(response.Header)
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, c.refusal(response)
	}
	return response.Body, nil
}

func (c *Client) noteGateways(header http.Header) {
	c.mu.Lock()
	defer c.mu.Unlock()
	note := func(product string, seen bool) {
		if seen && !slices.Contains(c.gateways, product) {
			c.gateways = append(c.gateways, product)
		}
	}
	server := strings.ToLower(header.Get("Server"))
	note("nginx", strings.HasPrefix(server, "nginx") || strings.HasPrefix(server, "openresty"))
	note("LiteLLM", header.Get("X-Litellm-Call-Id") != "")
}

// A StatusError is an answer other than 200.
type StatusError struct {
	Code   int
	detail string
}

func (e *StatusError) Error() string {
	status := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Code, http.StatusText(e.Code)))
	if e.detail == "" {
		return status
	}
	return status + ": " + e.detail
}

func (c *Client) refusal(response *http.Response) error {
	code := response.StatusCode
	if code == http.StatusUnauthorized || code == http.StatusForbidden {
		// The body is not shown, because servers quote parts of a rejected key.
		return &StatusError{code, "set " + KeyVariable + " to a key that it accepts"}
	}
	var answer event
	if json.NewDecoder(io.LimitReader(response.Body, maxBodyBytes)).Decode(&answer) != nil {
		return &StatusError{Code: code}
	}
	return &StatusError{code, c.Scrub(answer.complaint())}
}

// plain drops the URL that net/http puts in its errors, and scrubs the rest.
func (c *Client) plain(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return errors.New(c.Scrub(err.Error()))
}

// Scrub makes text from the server safe to show and save.
func (c *Client) Scrub(text string) string {
	password, _ := c.base.User.Password()
	for _, secret := range []string{c.key, password, c.base.RawQuery} {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}
	return record.Clean(text)
}
