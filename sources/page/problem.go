package page

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"stormtop/metrics"
)

// KindOfError sorts the messages of curl and of HTTP libraries.
func KindOfError(message string) metrics.ProblemKind {
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(message), word) })
	}
	switch {
	case has("timeout", "timed out", "deadline"):
		return metrics.TimedOut
	case has("certificate", "ssl", "tls", "redirects", "returned error"):
		return metrics.Rejected
	}
	return metrics.Unreachable
}

// DescribeStatus words an HTTP error.
func DescribeStatus(status int) string {
	text := fmt.Sprintf("HTTP %d %s", status, http.StatusText(status))
	if status == http.StatusUnauthorized || status == http.StatusForbidden {
		text += ": it needs a token"
	}
	return text
}

// CutShort is the problem of a page that stops in mid-line.
var CutShort = metrics.Problem{Kind: metrics.Unreadable, Detail: "the page is cut short"}
