package kube

import (
	"net"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strconv"
	"strings"

	"stormtop/metrics"
	"stormtop/sources/internal/httpx"
	"stormtop/sources/scrape"
)

// reach returns the target at one place of a member: at the pod's own address, or else through the API server.
func (a *api) reach(m *member, at place) *scrape.Target {
	// Cleaned from the root, an annotation cannot climb out of the pod's proxy.
	port, page := strconv.Itoa(at.port), path.Clean("/"+at.path)
	if page == "/" {
		page = "/v1" // as in a base URL, it stands for the usual paths
	}
	if a.direct != nil {
		return scrape.Through(a.direct, &url.URL{Scheme: at.scheme, Host: net.JoinHostPort(m.ip, port), Path: page}, m.target)
	}
	u := a.pods().JoinPath(at.scheme+":"+m.pod+":"+port, "proxy")
	u.Path, u.RawPath = path.Join("/", u.Path, page), ""
	return scrape.Through(&http.Client{Transport: podProxy{a}, CheckRedirect: stayOnPod}, u, m.target)
}

var podProxyRoot = regexp.MustCompile(`^.*?/api/v1/namespaces/[^/]+/pods/[^/]+/proxy/`)

// stayOnPod keeps a pod from aiming the user's credentials at anything but its own pages.
func stayOnPod(next *http.Request, via []*http.Request) error {
	const mostRedirects = 3
	from := via[0].URL
	own := podProxyRoot.FindString(from.Path)
	if own == "" || len(via) > mostRedirects || httpx.Origin(next.URL) != httpx.Origin(from) || !strings.HasPrefix(path.Clean(next.URL.Path)+"/", own) {
		return httpx.Failure{Kind: metrics.Rejected, Detail: "redirects elsewhere"}
	}
	return nil
}

// A podProxy tells the faults of a pod from those of the API server that relays
// its page. Only the pod's own may be Unreachable, which makes an engine down.
type podProxy struct{ *api }

func (p podProxy) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := p.client.Transport.RoundTrip(request)
	switch {
	case err != nil && request.Context().Err() != nil:
		return nil, err
	case err != nil:
		return nil, behindServer(unreached(err).Detail)
	case response.StatusCode < http.StatusBadRequest:
		return response, nil
	}
	message := statusMessage(response)
	if message == "" {
		return response, nil
	}
	response.Body.Close()
	for cause, words := range podFaults {
		if strings.HasSuffix(message, cause) {
			return nil, httpx.Failure{Kind: metrics.Unreachable, Detail: words}
		}
	}
	return nil, p.refusal(response.StatusCode, message, proxyRight)
}

const proxyRight = "get pods/proxy"

// podFaults are how the API server's message ends when it tried a pod and failed.
var podFaults = map[string]string{
	"connection refused":       "connection refused",
	"no route to host":         "no route to host",
	"connection reset by peer": "connection closed without an answer",
	"EOF":                      "connection closed without an answer",
}

func behindServer(fault string) httpx.Failure {
	return httpx.Failure{Kind: metrics.Rejected, Detail: "the API server, which relays its page, fails (" + fault + ")"}
}
