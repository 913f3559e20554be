package sources

import (
	"regexp"
	"strings"
)

var (
	urlInText    = regexp.MustCompile(`[a-zA-Z]+://[^\s"']+`)
	queryPattern = regexp.MustCompile(`^[^@]*/[^@]*\?[^@]*=`) // an @ after this is in a parameter
)

// publicText removes the credentials from any URL in an error message.
func publicText(text string) string { return urlInText.ReplaceAllStringFunc(text, publicURL) }

// publicURL removes a URL's user and password, and any query parameter that may
// be a secret. It works on the text, since passwords are often left unescaped
// and net/url would then refuse the whole URL.
func publicURL(raw string) string {
	if !strings.ContainsAny(raw, "@?") {
		return strings.TrimSpace(raw)
	}
	scheme, rest := "", strings.TrimSpace(raw)
	if at := strings.Index(rest, "://"); at >= 0 {
		scheme, rest = rest[:at+3], rest[at+3:]
	}
	if at := strings.LastIndex(rest, "@"); at >= 0 && !queryPattern.MatchString(rest[:at]) {
		rest = rest[at+1:]
	}
	rest, query, _ := strings.Cut(rest, "?")
	separator := "?"
	for parameter := range strings.SplitSeq(query, "&") {
		if name, _, hasValue := strings.Cut(parameter, "="); harmlessParameters[name] || !hasValue && strings.HasSuffix(name, ";csv") {
			rest, separator = rest+separator+parameter, "&"
		}
	}
	return scheme + rest
}

// harmlessParameters choose what Envoy, HAProxy, llama.cpp or an exporter puts on its page.
var harmlessParameters = map[string]bool{
	"format": true, "filter": true, "usedonly": true, "scope": true, "no-maint": true, "stats": true, "model": true, "target": true, "module": true,
}
