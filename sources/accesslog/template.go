package accesslog

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A template reads the lines that one format string writes.
type template struct {
	product string
	opening string
	steps   []step
}

// A step is a variable, and the text that follows it.
type step struct {
	field   field
	isNamed bool
	braced  bool // HAProxy's captures, which are left out if there are none
	until   string
}

// A syntax is how one product spells variables. The groups of a match give the name.
type syntax struct {
	product   string
	variables *regexp.Regexp
	name      func(groups []string) string
}

var syntaxes = []syntax{
	{"Envoy", regexp.MustCompile(`%([A-Z_]{3,})(?:\(([^)?]*)[^)]*\))?(?::\d+)?%`), func(m []string) string {
		if strings.HasPrefix(m[1], "REQ") && m[2] != "" {
			return m[2]
		}
		return m[1]
	}},
	{"nginx", regexp.MustCompile(`\$(\w+)|\$\{(\w+)\}`), func(m []string) string { return m[1] + m[2] }},
	// An IPv6 address has colons too, so %ci:%cp is one variable.
	{"HAProxy", regexp.MustCompile(`%(?:\{[^}]*\})?(?:(ci:%cp|\w+)|\[[^\](]*(?:\((?:txn\.)?([^)]*)\))?[^\]]*\])`), func(m []string) string {
		return cmp.Or(haproxyNames[m[1]], m[2], "%"+m[1])
	}},
}

// compile takes a format as the proxy's configuration has it. caller is the plain name of the field that names callers.
func compile(format, caller string) (template, error) {
	format = strings.TrimSuffix(strings.TrimSuffix(format, "\n"), `\n`)
	i := slices.IndexFunc(syntaxes, func(s syntax) bool { return s.variables.MatchString(format) })
	if i < 0 {
		return template{}, errors.New("it has no variables, such as Envoy's %DURATION%, nginx's $status or HAProxy's %ST")
	}
	syntax := syntaxes[i]
	t, literals := template{product: syntax.product}, syntax.variables.Split(format, -1)
	matches := syntax.variables.FindAllStringSubmatch(format, -1)
	for i, m := range matches {
		if strings.Contains(m[0], "+Q") {
			literals[i], literals[i+1] = literals[i]+`"`, `"`+literals[i+1]
		}
	}
	t.opening = literals[0]
	for i, m := range matches {
		name := plain(syntax.name(m))
		s := step{field: fieldsByName[name], isNamed: name == caller, braced: m[0] == "%hr" || m[0] == "%hs", until: literals[i+1]}
		if s.until == "" && i < len(matches)-1 {
			return t, fmt.Errorf("nothing tells where %s ends and %s begins", m[0], matches[i+1][0])
		}
		t.steps = append(t.steps, s)
	}
	return t, nil
}

func (t *template) has(some ...field) bool {
	return slices.ContainsFunc(t.steps, func(s step) bool { return slices.Contains(some, s.field) })
}

// read fills r from the start of text, and returns what follows the format.
func (t *template) read(text string, r *record) (rest string, ok bool) {
	if text, ok = strings.CutPrefix(text, t.opening); !ok {
		return "", false
	}
	for _, s := range t.steps {
		var value string
		switch {
		case s.braced && !strings.HasPrefix(text, "{"):
			text, ok = strings.CutPrefix(text, strings.TrimPrefix(s.until, " "))
		case s.braced:
			value, text, ok = strings.Cut(text[1:], "}"+s.until)
		case s.until == "":
			value, text = text, ""
		default:
			value, text, ok = strings.Cut(text, s.until)
		}
		if !ok {
			return "", false
		}
		r.set(s.field, s.isNamed, value)
	}
	return text, true
}
