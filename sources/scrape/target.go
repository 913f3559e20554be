// Package scrape finds and polls pages over HTTP.
package scrape

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"stormtop/metrics"
	"stormtop/sources/dialect"
	"stormtop/sources/internal/httpx"
	"stormtop/sources/page"
)

// usualPaths are where products serve their page, likeliest first: nearly all,
// then Envoy's admin port, HAProxy's statistics and nginx's status, and trtllm-serve.
var usualPaths = []string{"/metrics", "/stats/prometheus", "/stats;csv", "/haproxy?stats;csv", "/stub_status", "/nginx_status", "/prometheus/metrics"}

// apiPath ends an OpenAI base URL, which people have at hand and which names the server as well as host:port does.
var apiPath = regexp.MustCompile(`(/v1(/chat/completions|/completions|/models)?)?/?$`)

const (
	// A busy front end can take tens of seconds to answer, so the time allowed
	// follows how long the last fetch took, between these bounds.
	shortestTimeout = 5 * time.Second
	// Limit: the wait for a page, which doubles from 5 s. The scrape fails.
	longestTimeout = 20 * time.Second

	// A server that answers without a known page is searched again this often.
	searchInterval = 10 * time.Second
)

// A Target is an engine, proxy or exporter that is scraped over HTTP. It is not
// safe for concurrent use.
type Target struct {
	name   string
	client *http.Client
	parser page.Parser

	identity   string   // the same for two spellings of one page
	places     []string // the URLs at which its page may be
	page       string   // the one in use, after any redirect
	found      bool
	nextSearch time.Time
	took       time.Duration
}

// Open returns the target at an endpoint, under the user's name for it if there is one. It does no I/O.
func Open(endpoint httpx.Endpoint, name string) (*Target, error) {
	u, client, err := endpoint.Connect()
	if err != nil {
		return nil, err
	}
	return newTarget(u, name, client), nil
}

// Through returns the target at u, for a caller that has its own client and name for it.
func Through(client *http.Client, u *url.URL, name string) *Target {
	t := newTarget(u, "", client)
	t.name = name
	return t
}

func newTarget(u *url.URL, name string, client *http.Client) *Target {
	t := &Target{client: client}
	base := *u
	base.User, base.Path, base.RawPath = nil, apiPath.ReplaceAllString(u.Path, ""), ""
	if base.Path != "" && base.Path == strings.TrimSuffix(u.Path, "/") || u.RawQuery != "" {
		base.Path, base.RawPath = u.Path, u.RawPath
		t.places = []string{base.String()}
	} else {
		for _, path := range usualPaths {
			t.places = append(t.places, base.String()+path)
		}
	}
	t.name, t.page = httpx.PublicURL(&base, name), t.places[0]
	t.identity = httpx.Origin(u) + strings.TrimSuffix(strings.TrimSuffix(base.Path, "/"), usualPaths[0]) + "?" + u.RawQuery
	return t
}

// Duplicates reports whether the two would be counted twice.
func (t *Target) Duplicates(other *Target) bool {
	return t.identity == other.identity || t.name == other.name
}

// Name is the Target of every Fetch. It holds no credentials, and does not
// change when the page is found.
func (t *Target) Name() string { return t.name }

// Fetch scrapes the target, with one request once its page has been found.
// Whatever goes wrong is the Fetch's Problem.
func (t *Target) Fetch(ctx context.Context) page.Fetch {
	f, status := t.get(ctx, t.page)
	lost := status == http.StatusNotFound || status != 0 && !t.found
	if lost && !f.Time.Before(t.nextSearch) {
		t.found, t.nextSearch = false, f.Time.Add(searchInterval)
		f, status = t.search(ctx, f, status)
	}
	t.advise(&f.Problem, status)
	t.took = f.Took
	return f
}

// advise adds what the user can do about an HTTP error.
func (t *Target) advise(p *metrics.Problem, status int) {
	switch {
	case status == http.StatusNotFound && len(t.places) > 1:
		p.Detail = "no metrics page at the usual paths; switch metrics on, or give the page's full URL"
	case status == http.StatusNotFound:
		p.Detail += "; give host:port alone to try the usual paths"
	case status == http.StatusUnauthorized:
		p.Detail += "; set " + httpx.TokenVariable + " or use --config"
	case status == http.StatusBadRequest && strings.HasPrefix(t.page, "http:"):
		p.Detail += "; if it uses TLS, write https://"
	}
}

// search tries the other places. If none has a known page, it settles on the
// first that exists, since a 401 or a 500 says more than a 404.
func (t *Target) search(ctx context.Context, best page.Fetch, bestStatus int) (page.Fetch, int) {
	tried := t.page
	for _, place := range t.places {
		if place == tried {
			continue
		}
		f, status := t.get(ctx, place)
		switch {
		case t.found:
			return f, status
		case status == 0:
			return best, bestStatus
		case bestStatus == http.StatusNotFound && status != bestStatus:
			best, bestStatus, t.page = f, status, place
		}
	}
	return best, bestStatus
}

// get fetches one URL. The status is 0 if no whole answer came.
func (t *Target) get(ctx context.Context, place string) (page.Fetch, int) {
	timeout := min(max(2*t.took, shortestTimeout), longestTimeout)
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	body := new(pageBody)
	defer body.release()

	f := page.Fetch{Target: t.name, Time: time.Now()}
	status, landed, err := t.download(ctx, place, body)
	f.Took = time.Since(f.Time)
	switch {
	case errors.Is(err, context.DeadlineExceeded) && body.size() > 0:
		f.Problem = metrics.Problem{Kind: metrics.TimedOut, Detail: fmt.Sprintf("sent only part of its page in %s", timeout.Round(time.Second))}
	case errors.Is(err, context.DeadlineExceeded):
		f.Problem = metrics.Problem{Kind: metrics.TimedOut, Detail: fmt.Sprintf("no answer in %s", timeout.Round(time.Second))}
	case err != nil:
		f.Problem = httpx.TransportProblem(err)
	default:
		cut := false
		body.use(func(page []byte) {
			if cut = isCut(page); !cut {
				t.parser.Fill(&f, status, page)
			}
		})
		if cut {
			f.Problem = page.CutShort
			break
		}
		if !t.found && dialect.Read(f).Product != "" {
			t.found, t.page = true, landed.String()
		}
		return f, status
	}
	return f, 0
}

var (
	errCutPage  = httpx.Failure(page.CutShort)
	errHugePage = httpx.Failure{Kind: metrics.Unreadable, Detail: fmt.Sprintf("the page is over the limit of %d MiB", maxBodyBytes>>20)}
)

// download also returns where any redirects led.
func (t *Target) download(ctx context.Context, place string, body *pageBody) (status int, landed *url.URL, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, place, nil)
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Accept", "text/plain;version=0.0.4")
	response, err := httpx.Send(t.client, request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		// The status says enough. Reading a short body keeps the connection open.
		_, _ = io.CopyN(io.Discard, response.Body, 4096)
		return response.StatusCode, response.Request.URL, nil
	}
	if response.ContentLength > maxBodyBytes {
		return 0, nil, errHugePage
	}
	return response.StatusCode, response.Request.URL, body.readFrom(ctx, response.Body)
}

// isCut reports whether a page stops in mid-line, where 12 may be the start of
// 1234. Every format that we read ends in a newline, or OpenMetrics' marker.
// Markup, JSON and a plain "OK" are left for the parser to name.
func isCut(body []byte) bool {
	text := bytes.TrimSpace(body)
	return len(text) > 0 && text[0] != '<' && text[0] != '{' && bytes.ContainsAny(text, "\n#_") &&
		!bytes.HasSuffix(body, []byte("\n")) && !bytes.HasSuffix(text, []byte("# EOF"))
}
