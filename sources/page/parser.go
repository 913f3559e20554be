package page

import (
	"bytes"
	"errors"
	"net/http"

	"stormtop/metrics"
)

// A Parser reads the successive pages of one target. The zero value is ready.
type Parser struct {
	text textParser
}

// Fill sets the fetch's series from an HTTP answer, or says why it has none.
func (p *Parser) Fill(f *Fetch, status int, body []byte) {
	if status != http.StatusOK {
		f.Problem = metrics.Problem{Kind: metrics.Rejected, Detail: DescribeStatus(status)}
		return
	}
	var err error
	if f.Layout, f.Values, err = p.parse(body); err != nil {
		f.Problem = metrics.Problem{Kind: metrics.Unreadable, Detail: err.Error()}
	}
}

func (p *Parser) parse(body []byte) (*Layout, []float64, error) {
	body = bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff")))
	switch {
	case len(body) == 0:
		return nil, nil, errors.New("an empty page")
	case body[0] == '<':
		return nil, nil, errors.New("an HTML page, not metrics")
	case bytes.HasPrefix(body, []byte(HAProxyCSVStart)):
		return p.translated(haproxyCSVAsText(body))
	case bytes.HasPrefix(body, []byte(StubStatusStart)):
		return p.translated(stubStatusAsText(body))
	}
	return p.text.parse(body)
}

func (p *Parser) translated(text []byte, err error) (*Layout, []float64, error) {
	if err != nil {
		return nil, nil, err
	}
	return p.text.parse(text)
}
