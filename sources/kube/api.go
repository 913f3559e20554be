package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"

	"stormtop/metrics"
	"stormtop/sources/internal/httpx"
	"stormtop/sources/page"
)

const (
	// A quiet watch cannot be told from a hung server, so each is asked to end after watchSpan.
	// The sum is under the time that a pod takes to be called down, which a hung server must not cause.
	watchSpan = 10 * time.Second
	patience  = 5 * time.Second

	listPatience = 15 * time.Second
	podsAtOnce   = 250
	// Limit: the pods in a namespace. An error asks for -l.
	mostPods    = 10_000
	longestList = 64 << 20 // bytes
)

// An api is a Kubernetes API server, and one namespace of it. It is only ever sent GETs.
type api struct {
	server    *url.URL
	namespace string
	client    *http.Client // holds the user's credentials
	direct    *http.Client // holds none; nil unless pods can be reached at their own addresses
}

func (a *api) pods() *url.URL { return a.server.JoinPath("/api/v1/namespaces", a.namespace, "pods") }

// list returns the pods that match, and the version from which to watch them.
func (a *api) list(ctx context.Context, selector string) (pods []pod, version string, err error) {
	query := url.Values{"labelSelector": {selector}, "limit": {strconv.Itoa(podsAtOnce)}}
	for range mostPods / podsAtOnce {
		var part struct {
			Kind     string
			Metadata struct{ ResourceVersion, Continue string }
			Items    []pod
		}
		err := a.get(ctx, "list", query, listPatience, func(body *json.Decoder) error { return body.Decode(&part) })
		if err != nil {
			return nil, "", err
		}
		if part.Kind != "PodList" {
			return nil, "", errNotKubernetes
		}
		if pods = append(pods, part.Items...); part.Metadata.Continue == "" {
			return pods, part.Metadata.ResourceVersion, nil
		}
		query.Set("continue", part.Metadata.Continue)
	}
	return nil, "", httpx.Failure{Kind: metrics.Unreadable, Detail: fmt.Sprintf("over %d pods; pick some with -l", mostPods)}
}

// watch passes on the changes since a version, for watchSpan. It returns the
// version to go on from, which is empty if the pods must be listed again.
func (a *api) watch(ctx context.Context, selector, version string, changed func(p pod, deleted bool)) (string, error) {
	query := url.Values{
		"labelSelector": {selector}, "resourceVersion": {version},
		"watch": {"true"}, "allowWatchBookmarks": {"true"}, "timeoutSeconds": {fmt.Sprint(watchSpan.Seconds())},
	}
	err := a.get(ctx, "watch", query, watchSpan+patience, func(body *json.Decoder) error {
		for {
			var event struct {
				Type   string
				Object json.RawMessage
			}
			switch err := body.Decode(&event); {
			case errors.Is(err, io.EOF):
				return nil
			case err != nil:
				return err
			case event.Type == "ERROR": // the server no longer has that version
				version = ""
				return nil
			}
			var p pod
			if err := json.Unmarshal(event.Object, &p); err != nil {
				return err
			}
			if version = p.Metadata.ResourceVersion; event.Type != "BOOKMARK" {
				changed(p, event.Type == "DELETED")
			}
		}
	})
	return version, err
}

var errNotKubernetes = httpx.Failure{Kind: metrics.Unreadable, Detail: "its answer is not a list of pods"}

// get asks for the pods. Its error is an [httpx.Failure].
func (a *api) get(ctx context.Context, verb string, query url.Values, limit time.Duration, read func(*json.Decoder) error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, a.pods().String()+"?"+query.Encode(), nil)
	if err != nil {
		return unreached(err)
	}
	response, err := httpx.Send(a.client, request)
	if err != nil {
		return unreached(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return a.refusal(response.StatusCode, statusMessage(response), verb+" pods")
	}
	switch err := read(json.NewDecoder(io.LimitReader(response.Body, longestList))); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return unreached(ctx.Err())
	case verb == "watch":
		return httpx.Failure{Kind: metrics.Unreachable, Detail: "the connection broke"}
	}
	return errNotKubernetes
}

// unreached words a request that got no answer. Advice about a --config file does not apply here.
func unreached(err error) httpx.Failure {
	problem := httpx.TransportProblem(err)
	detail, _, _ := strings.Cut(problem.Detail, "; ")
	return httpx.Failure{Kind: problem.Kind, Detail: oneLine(detail)}
}

// refusal words an error of the API server's own. right is what the request needed.
func (a *api) refusal(status int, message, right string) httpx.Failure {
	detail := strings.TrimSuffix(page.DescribeStatus(status)+": "+message, ": ")
	switch status {
	case http.StatusUnauthorized:
		detail = "the API server does not accept your credentials; log in again"
	case http.StatusForbidden:
		detail = fmt.Sprintf("you lack the right to %s in the namespace %s", right, a.namespace)
	}
	return httpx.Failure{Kind: metrics.Rejected, Detail: detail}
}

// statusMessage reads an error's body, and is empty unless that is the API server's own.
func statusMessage(response *http.Response) string {
	var status struct{ Kind, Message string }
	if json.NewDecoder(io.LimitReader(response.Body, 1<<16)).Decode(&status) != nil || status.Kind != "Status" {
		return ""
	}
	return oneLine(status.Message)
}

// oneLine makes outside text fit for an error, which is printed as it is.
func oneLine(text string) string {
	text, _, _ = strings.Cut(text, "\n")
	return fmt.Sprintf("%.300s", strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return '?'
	}, text))
}
