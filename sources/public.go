package sources

import (
	"regexp"
	"slices"
	"strings"
)

var (
	urlInText = regexp.MustCompile(`[a-zA-Z]+://[^\s"']+`)
	inQuery   = regexp.MustCompile(`^[^@]*/[^@]*\?[^@]*=`) // an @ after this is in a parameter
)

// pageParameters choose whose page an exporter or a router shows, and so tell targets apart.
var pageParameters = []string{"model", "target", "instance"}

// withoutCredentials removes the user, the password and nearly all of the query
// from a URL in a file. It works on the text, since net/url refuses a whole URL
// for one character left unescaped in a password.
func withoutCredentials(address string) string {
	address = strings.TrimSpace(address)
	if !strings.ContainsAny(address, "@?") {
		return address
	}
	scheme, rest := "", address
	if at := strings.Index(rest, "://"); at >= 0 {
		scheme, rest = rest[:at+3], rest[at+3:]
	}
	if at := strings.LastIndexByte(rest, '@'); at >= 0 && !inQuery.MatchString(rest[:at]) {
		rest = rest[at+1:]
	}
	rest, query, _ := strings.Cut(rest, "?")
	query, name, named := strings.Cut(query, "#")
	separator := "?"
	for parameter := range strings.SplitSeq(query, "&") {
		if key, value, _ := strings.Cut(parameter, "="); slices.Contains(pageParameters, key) && !strings.Contains(strings.ReplaceAll(value, "%40", "@"), "@") {
			rest, separator = rest+separator+parameter, "&"
		}
	}
	if named {
		rest += "#" + name
	}
	return scheme + rest
}

// scrubURLs applies withoutCredentials to each URL in a message.
func scrubURLs(message string) string {
	return urlInText.ReplaceAllStringFunc(message, withoutCredentials)
}
