package prom

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"stormtop/metrics"
	"stormtop/sources/internal/httpx"
	"stormtop/sources/internal/promql"
	"stormtop/sources/page"
)

const (
	queryTimeout = 30 * time.Second
	clockTimeout = 5 * time.Second
	// maxElementBytes limits one series of an answer, which is all that is held as text.
	maxElementBytes = 4 << 20
)

// A queryAPI is Prometheus's HTTP API. Answers are decoded as they stream in:
// for a fleet they are tens of megabytes, mostly labels that we already know.
type queryAPI struct {
	base   *url.URL
	client *http.Client
	tenant string
	warn   func(string)

	exactNames bool // it refuses a pattern for a series' name, as Google's managed service does
}

// ask runs a request for a selector: whole, or else split by name.
func (q *queryAPI) ask(selector promql.Selector, request func([]promql.Selector) error) error {
	each := selector.ByName()
	if q.exactNames {
		return request(each)
	}
	err := request([]promql.Selector{selector})
	if _, bad := errors.AsType[badRequest](err); bad && len(each) > 1 && request(each) == nil {
		q.exactNames, err = true, nil
	}
	return err
}

// A badRequest is a failure with status 400.
type badRequest struct{ error }

func (b badRequest) Unwrap() error { return b.error }

// now returns the server's time, by which its samples are stamped.
func (q *queryAPI) now(ctx context.Context) (time.Time, error) {
	ctx, cancel := context.WithTimeout(ctx, clockTimeout) // it costs the server nothing, so it finds a hung one early
	defer cancel()
	var now time.Time
	err := q.post(ctx, "query", url.Values{"query": {"vector(time())"}}, func(d *json.Decoder) error {
		var element struct{ Value json.RawMessage }
		if err := d.Decode(&element); err != nil {
			return err
		}
		return eachSample(element.Value, func(milliseconds int64, _ float64) { now = time.UnixMilli(milliseconds) })
	})
	if err == nil && now.IsZero() {
		err = errNotPrometheus
	}
	return now, err
}

// series yields the labels of each series that has samples about that time.
func (q *queryAPI) series(ctx context.Context, selector promql.Selector, from, to time.Time, yield func(page.Series) error) error {
	return q.ask(selector, func(parts []promql.Selector) error {
		if len(parts) == 0 {
			return nil
		}
		form := url.Values{"start": {apiTime(from)}, "end": {apiTime(to)}}
		for _, part := range parts {
			form.Add("match[]", part.String())
		}
		return q.post(ctx, "series", form, func(d *json.Decoder) error {
			var labels map[string]string
			if err := d.Decode(&labels); err != nil {
				return err
			}
			return yield(seriesOf(labels))
		})
	})
}

// samples yields raw samples, unlike a range query, which would repeat or skip
// some and restamp them all. Both arguments of yield are JSON, valid only during the call.
func (q *queryAPI) samples(ctx context.Context, selector promql.Selector, from, to time.Time, yield func(labels, samples []byte) error) error {
	var element struct{ Metric, Values json.RawMessage }
	read := func(d *json.Decoder) error {
		element.Metric, element.Values = element.Metric[:0], element.Values[:0]
		if err := d.Decode(&element); err != nil {
			return err
		}
		return yield(element.Metric, element.Values)
	}
	return q.ask(selector, func(parts []promql.Selector) error {
		for _, part := range parts {
			// Prometheus 3 leaves out a sample at the very start of a range.
			query := fmt.Sprintf("%s[%dms]", part, to.Sub(from).Milliseconds()+1)
			if err := q.post(ctx, "query", url.Values{"query": {query}, "time": {apiTime(to)}}, read); err != nil {
				return err
			}
		}
		return nil
	})
}

func apiTime(t time.Time) string { return strconv.FormatFloat(float64(t.UnixMilli())/1000, 'f', 3, 64) }

var errNotPrometheus = httpx.Failure{Kind: metrics.Unreadable, Detail: "the answer is not from a Prometheus query API, or is cut short"}

// post calls element for each member of the answer's list. Every error that it returns is a refusal.
func (q *queryAPI) post(ctx context.Context, path string, form url.Values, element func(*json.Decoder) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, q.base.JoinPath("api/v1", path).String(), strings.NewReader(form.Encode()))
	if err != nil {
		return httpx.Failure(httpx.TransportProblem(err))
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header["Idempotency-Key"] = nil // lets net/http resend on a connection that had gone stale
	if q.tenant != "" {
		request.Header.Set("X-Scope-OrgID", q.tenant) // Mimir and Cortex
		request.Header.Set("Thanos-Tenant", q.tenant)
	}
	response, err := httpx.Send(q.client, request)
	if err != nil {
		return httpx.Failure(httpx.TransportProblem(err))
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusBadRequest {
		defer func() { err = badRequest{err} }()
	}

	a := answer{body: io.LimitedReader{R: response.Body}, element: element}
	err = a.decode()
	for _, warning := range a.warnings {
		q.warn("Prometheus warns: " + clip(warning))
	}
	if a.partial {
		q.warn("Prometheus gave a partial answer, so samples may be missing")
	}
	own, isOwn := errors.AsType[httpx.Failure](err)
	switch {
	case isOwn:
		return own
	case a.failure != "":
		return httpx.Failure{Kind: metrics.Rejected, Detail: "the query failed: " + clip(a.failure)}
	case response.StatusCode == http.StatusNotFound:
		return httpx.Failure{Kind: metrics.Rejected, Detail: "no query API at this URL (Mimir's ends in /prometheus)"}
	case response.StatusCode == http.StatusUnauthorized:
		return httpx.Failure{Kind: metrics.Rejected, Detail: "HTTP 401 Unauthorized: it needs a token or a --tenant"}
	case response.StatusCode != http.StatusOK:
		return httpx.Failure{Kind: metrics.Rejected, Detail: page.DescribeStatus(response.StatusCode)}
	case err != nil && ctx.Err() != nil:
		return httpx.Failure(httpx.TransportProblem(ctx.Err()))
	case err != nil || a.status != "success":
		return errNotPrometheus
	}
	return nil
}

// clip shortens a server's message and keeps it to one printable line.
func clip(text string) string {
	quoted := fmt.Sprintf("%.200q", text)
	return strings.ReplaceAll(quoted[1:len(quoted)-1], `\"`, `"`)
}

// An answer is the API's envelope. Its list is "data", or "result" within it.
type answer struct {
	body    io.LimitedReader
	element func(*json.Decoder) error

	status, failure string
	warnings        []string
	partial         bool // VictoriaMetrics
}

func (a *answer) decode() error {
	d := json.NewDecoder(&a.body)
	if err := a.container(d, 0); err != nil {
		return err
	}
	_, _ = io.CopyN(io.Discard, &a.body, 64) // reaching the end keeps the connection open
	return nil
}

func (a *answer) container(d *json.Decoder, depth int) error {
	a.body.N = maxElementBytes
	opening, err := d.Token()
	isList := opening == json.Delim('[')
	switch {
	case err != nil || opening == nil:
		return err
	case depth > 2 || !isList && opening != json.Delim('{'):
		return errors.New("no list where one was expected")
	}
	for err == nil && d.More() {
		a.body.N = maxElementBytes
		if isList {
			err = a.element(d)
		} else {
			err = a.field(d, depth)
		}
	}
	if err == nil {
		_, err = d.Token()
	}
	return err
}

func (a *answer) field(d *json.Decoder, depth int) error {
	key, err := d.Token()
	if err != nil {
		return err
	}
	switch key {
	case "data", "result":
		return a.container(d, depth+1)
	case "status":
		return d.Decode(&a.status)
	case "error":
		return d.Decode(&a.failure)
	case "warnings":
		return d.Decode(&a.warnings)
	case "isPartial":
		return d.Decode(&a.partial)
	}
	return d.Decode(new(json.RawMessage))
}

// eachSample reads JSON of the form [[seconds,"value"],...].
func eachSample(text []byte, yield func(milliseconds int64, value float64)) error {
	var seconds float64
	haveTime := false
	for field := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r <= ' ' || r == '[' || r == ']' || r == ',' || r == '"' }) {
		number, err := strconv.ParseFloat(string(field), 64)
		if err != nil {
			return err
		}
		if haveTime {
			yield(int64(math.Round(seconds*1000)), number)
		}
		seconds, haveTime = number, !haveTime
	}
	if haveTime {
		return errors.New("a sample has no value")
	}
	return nil
}
