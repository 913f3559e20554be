package scrape

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"stormtop/sources/internal/httpx"
	"stormtop/sources/page"
)

// Page is where the target's page was found, without its query, which may be secret.
func (t *Target) Page() url.URL {
	u, err := url.Parse(t.page)
	if err != nil {
		return url.URL{}
	}
	return url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}
}

// Get downloads another page of the target's server, with the same credentials.
func (t *Target) Get(ctx context.Context, place string) (text []byte, err error) {
	body := new(pageBody)
	defer body.release()
	switch status, _, err := t.download(ctx, place, body); {
	case err != nil:
		return nil, errors.New(httpx.TransportProblem(err).Detail)
	case status != http.StatusOK:
		return nil, errors.New(page.DescribeStatus(status))
	}
	body.use(func(page []byte) { text = slices.Clone(page) })
	return text, nil
}
