package accesslog

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"stormtop/sources/internal/follow"
)

// Syslog, journald, Kubernetes and Compose put up to this many words before a line.
const longestPrefix = 8

// Options are what the user says about a log. The zero value suits the usual formats.
type Options struct {
	Format string // as in the proxy's configuration
	Caller string // the field or header that names a caller
}

// A Parser reads lines in any of the formats, which may be mixed.
type Parser struct {
	templates []template
	json      bool
	namer     namer
	captures  captureReader
	sdk       sdkReader
	prefix    int  // words before the last line that was read
	hadName   bool // some line has had the field that names callers
	vagueSize bool // some line has had a size that could not be used
}

// NewParser fails if the format cannot be used.
func NewParser(o Options) (*Parser, error) {
	p := &Parser{json: o.Format == "", namer: newNamer(o.Caller)}
	if o.Format == "" {
		for _, d := range defaults {
			t, err := compile(d.format, p.namer.field)
			if err != nil {
				return nil, err
			}
			t.product = d.product
			p.templates = append(p.templates, t)
		}
		return p, nil
	}
	t, err := compile(o.Format, p.namer.field)
	if err == nil && (!t.has(status) || !t.has(request, path)) {
		err = errors.New("it needs the status, and the request or its path")
	}
	if err != nil {
		return nil, fmt.Errorf("--log-format: %w", err)
	}
	p.templates = []template{t}
	return p, nil
}

// Parse returns false if text is not about a request. Path is empty unless
// that asked for inference, and End is zero if nothing in text gives the time.
func (p *Parser) Parse(text string) (Line, bool) {
	if len(text) > follow.LongestLine {
		return Line{}, false
	}
	if text = strings.ReplaceAll(text, "\u00a0", " "); strings.HasPrefix(text, `{"log":"`) { // Docker's own files
		text = gjson.Get(text, "time").Str + " " + strings.TrimRight(gjson.Get(text, "log").Str, "\r\n")
	}
	if l, ok := p.parseAfter(p.prefix, text); ok {
		return l, true
	}
	for words := range longestPrefix + 1 {
		if l, ok := p.parseAfter(words, text); ok {
			p.prefix = words
			return l, true
		}
	}
	return p.sdk.parse(text)
}

func (p *Parser) parseAfter(words int, text string) (l Line, ok bool) {
	body := text
	for range words {
		_, body, _ = strings.Cut(body, " ")
		body = strings.TrimLeft(body, " ")
	}
	if l, ok = p.parseBody(body); ok && l.End.IsZero() {
		for word := range strings.FieldsSeq(text[:len(text)-len(body)]) {
			if at, coarse, ok := timeOf(word); ok {
				l.End, l.Coarse = at, coarse
			}
		}
	}
	return l, ok
}

func (p *Parser) parseBody(text string) (Line, bool) {
	if p.json && strings.HasPrefix(text, "{") {
		return p.parseJSON(text)
	}
	for i := range p.templates {
		var r record
		rest, ok := p.templates[i].read(text, &r)
		if !ok {
			continue
		}
		for pair := range strings.FieldsSeq(rest) {
			if key, value, ok := strings.Cut(pair, "="); ok {
				p.set(&r, key, strings.Trim(value, `"`))
			}
		}
		if l, ok := p.line(&r, p.templates[i].product); ok {
			return l, true
		}
	}
	return Line{}, false
}

func (p *Parser) parseJSON(text string) (Line, bool) {
	if !strings.HasSuffix(text, "}") {
		return Line{}, false
	}
	var r record
	var product string
	gjson.Parse(text).ForEach(func(key, value gjson.Result) bool {
		switch value.Type {
		case gjson.String:
			p.set(&r, key.Str, value.Str)
		case gjson.Number:
			p.set(&r, key.Str, value.Raw)
		default:
			p.set(&r, key.Str, "")
		}
		return true
	})
	switch {
	case r[flags] != "":
		// Envoy has only the start, under whatever key.
		product, r[startTime] = "Envoy", cmp.Or(r[startTime], r[endTime])
	case r[termination] != "":
		product, r[startTime] = "HAProxy", cmp.Or(r[startTime], r[endTime])
	case r[startTime] != "":
		product = "Envoy"
	case (r[endTime] != "" || r[exactEnd] != "") && cmp.Or(r[request], r[method], r[agent], r[peer]) != "": // unlike a scrape log
		product = "nginx"
	default:
		return Line{}, false
	}
	// In JSON "size" is usually the answer's, unless it comes with the other documented keys.
	p.vagueSize = p.vagueSize || r[someSize] != "" && r[bodySize]+r[wholeSize]+r[retry] == ""
	if r[retry] == "" {
		r[someSize] = ""
	}
	return p.line(&r, product)
}

func (p *Parser) set(r *record, key, value string) {
	key = plain(key)
	r.set(fieldsByName[key], key == p.namer.field, value)
}

func (p *Parser) line(r *record, product string) (Line, bool) {
	if r[captures] != "" {
		p.captures.spread(r, p.namer.capture)
	}
	hasName := r[named] != ""
	l, ok := r.line(product)
	if ok {
		p.hadName = p.hadName || hasName
		p.namer.name(&l, r)
	}
	return l, ok
}

// LacksName reports whether no line so far has had the field that the user named.
func (p *Parser) LacksName() bool { return p.namer.isField() && !p.hadName }

// LacksSize reports whether lines have had a size that may be the answer's, and no other.
func (p *Parser) LacksSize() bool { return p.vagueSize }

// Written is the time by which a line was certainly in the log, unless the proxy buffers it.
func (l *Line) Written() time.Time {
	if l.Coarse {
		return l.End.Add(time.Second)
	}
	return l.End
}
