// Package httpx reaches a server: its address, its credentials, and failures in
// words that show neither.
package httpx

import (
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"

	"github.com/prometheus/common/config"

	"stormtop/metrics"
)

// Limit: the redirects of one request. It fails.
const maxRedirects = 5

// A Failure is an answer that we will not use, in words.
type Failure metrics.Problem

func (r Failure) Error() string { return r.Detail }

// NewClient returns a client whose redirects stay on one server.
func NewClient(access config.HTTPClientConfig) (*http.Client, error) {
	client, err := config.NewClientFromConfig(access, "stormtop")
	if err != nil {
		return nil, err
	}
	if access.FollowRedirects {
		client.CheckRedirect = checkRedirect
	}
	// The library's tracing dialer and full buffers take 13 kB a target. Credentials hide the transport, and keep them.
	if plain, ok := client.Transport.(*http.Transport); ok {
		plain.DialContext, plain.ReadBufferSize, plain.WriteBufferSize = nil, 1<<10, 1<<10
	}
	return client, nil
}

// checkRedirect stays on one server, so that no token, header or client
// certificate can reach another. Moving from http to https is the same server.
func checkRedirect(next *http.Request, via []*http.Request) error {
	from, to := via[len(via)-1].URL, next.URL
	upgrade := from.Scheme == "http" && to.Scheme == "https" && from.Hostname() == to.Hostname()
	switch {
	case Origin(from) != Origin(to) && !upgrade:
		return Failure{metrics.Rejected, "redirects to another server, " + to.Scheme + "://" + to.Host + "; give that address if it is the right one"}
	case len(via) > maxRedirects:
		return Failure{metrics.Rejected, "redirects in a circle"}
	}
	return nil
}

// Send makes a request and returns the response with its body decompressed.
func Send(client *http.Client, request *http.Request) (*http.Response, error) {
	request.Header.Set("User-Agent", "stormtop")
	// On loopback, compression would only cost the busy server CPU time.
	if !isLocal(request.URL) {
		request.Header.Set("Accept-Encoding", "gzip")
	}
	response, err := client.Do(request)
	if err != nil || !strings.EqualFold(response.Header.Get("Content-Encoding"), "gzip") {
		return response, err
	}
	plain, err := gzip.NewReader(response.Body)
	if err != nil {
		response.Body.Close()
		return nil, Failure{metrics.Unreadable, "the answer is marked as gzip, but is not"}
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{plain, response.Body}
	return response, nil
}

// TransportProblem words a failed request, leaving out the URL and its secrets.
func TransportProblem(err error) metrics.Problem {
	var (
		refused   Failure
		wrapped   *url.Error
		dns       *net.DNSError
		network   *net.OpError
		untrusted x509.UnknownAuthorityError
		invalid   *tls.CertificateVerificationError
	)
	if errors.As(err, &wrapped) {
		err = wrapped.Err
	}
	kind, detail := metrics.Rejected, err.Error()
	switch {
	case errors.As(err, &refused):
		return metrics.Problem(refused)
	case errors.As(err, &dns):
		kind, detail = metrics.Unreachable, "cannot find the host "+dns.Name
	case errors.Is(err, context.DeadlineExceeded):
		kind, detail = metrics.TimedOut, "no answer in time"
	case errors.Is(err, syscall.ECONNREFUSED):
		kind, detail = metrics.Unreachable, "connection refused"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE),
		strings.Contains(detail, "server closed idle connection"):
		kind, detail = metrics.Unreachable, "connection closed without an answer"
	case errors.As(err, &untrusted):
		detail = "its TLS certificate is signed by an unknown authority; set tls_config.ca_file in a --config file"
	case errors.As(err, &invalid):
		detail = "its TLS certificate is not valid: " + strings.TrimPrefix(invalid.Err.Error(), "x509: ")
	case errors.Is(err, http.ErrSchemeMismatch):
		detail = "does not speak TLS; use http://"
	case errors.As(err, &network) && network.Op == "remote error":
		detail = "refused the TLS handshake (" + strings.TrimPrefix(network.Err.Error(), "tls: ") + "); check the client certificate in tls_config"
	case network != nil:
		kind, detail = metrics.Unreachable, network.Err.Error()
	case strings.Contains(detail, "Location header"): // the message quotes it, query and all
		detail = "redirects to a malformed address"
	case strings.Contains(detail, "malformed HTTP"):
		detail = "does not speak plain HTTP; if it uses TLS, write https://"
	}
	return metrics.Problem{Kind: kind, Detail: detail}
}
