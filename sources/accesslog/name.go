package accesslog

import (
	"regexp"
	"strconv"
	"strings"

	"stormtop/internal/redact"
)

// escapes are how nginx and HAProxy write the bytes that would break their lines.
var escapes = map[string]*regexp.Regexp{
	"nginx":         regexp.MustCompile(`\\x[0-9A-F]{2}`),
	"ingress-nginx": regexp.MustCompile(`\\x[0-9A-F]{2}`),
	"HAProxy":       regexp.MustCompile(`#[0-9A-F]{2}`),
}

// A namer says who made a request.
type namer struct {
	field   string // the plain name of the field that the user chose
	capture int    // its place among HAProxy's captures, from 1
}

func newNamer(name string) namer {
	n := namer{field: "user_agent"}
	if name != "" {
		n.field = plain(name)
	}
	if place, ok := strings.CutPrefix(n.field, "capture"); ok {
		n.capture, _ = strconv.Atoi(place)
	}
	return n
}

// isField reports whether the user chose something other than what every Line has.
func (n *namer) isField() bool {
	f := fieldsByName[n.field]
	return f != agent && f != peer && f != forwarded
}

// name falls back on the user agent for a request that lacks the chosen field.
func (n *namer) name(l *Line, r *record) {
	switch f, chosen := fieldsByName[n.field], r[named]; {
	case f == peer && n.field != "address":
		l.Address = address(r[peer])
	case f == peer || f == forwarded:
	case f == agent || chosen == "":
		l.Caller, l.StandsIn = unescape(r[agent], l.Product), f != agent
	case firstAddress(chosen) != "":
		l.Address = firstAddress(chosen)
	default:
		l.Caller, l.Address = redact.Caller(n.field, unescape(chosen, l.Product)), ""
	}
}

func unescape(text, product string) string {
	if !strings.ContainsAny(text, `\#`) || escapes[product] == nil {
		return text
	}
	return escapes[product].ReplaceAllStringFunc(text, func(escape string) string {
		b, _ := strconv.ParseUint(escape[len(escape)-2:], 16, 8)
		return string([]byte{byte(b)})
	})
}
