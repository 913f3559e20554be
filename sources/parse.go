package sources

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"

	"stormtop/metrics"
)

// A parser reads the successive pages of one target. The zero value is ready.
type parser struct {
	text textParser
}

// fill sets the fetch's series from an HTTP answer, or says why it has none.
func (p *parser) fill(f *Fetch, status int, body []byte) {
	if status != http.StatusOK {
		f.Problem = metrics.Problem{Kind: metrics.Rejected, Detail: describeStatus(status)}
		return
	}
	var err error
	if f.layout, f.values, err = p.parse(body); err != nil {
		f.Problem = metrics.Problem{Kind: metrics.Unreadable, Detail: err.Error()}
	}
}

func (p *parser) parse(body []byte) (*layout, []float64, error) {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	switch {
	case len(body) == 0:
		return nil, nil, errors.New("an empty page")
	case body[0] == '<':
		return nil, nil, errors.New("an HTML page, not metrics")
	case bytes.HasPrefix(body, []byte(haproxyCSVStart)):
		return p.translated(haproxyCSVAsText(body))
	case bytes.HasPrefix(body, []byte(stubStatusStart)):
		return p.translated(stubStatusAsText(body))
	}
	return p.text.parse(body)
}

func (p *parser) translated(text []byte, err error) (*layout, []float64, error) {
	if err != nil {
		return nil, nil, err
	}
	return p.text.parse(text)
}

func describeStatus(status int) string {
	text := fmt.Sprintf("HTTP %d %s", status, http.StatusText(status))
	if status == http.StatusUnauthorized || status == http.StatusForbidden {
		text += ": it needs a token"
	}
	return text
}
