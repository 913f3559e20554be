package accesslog

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"stormtop/internal/golden"
)

func TestReferenceOfLogFormats(t *testing.T) {
	formats := [][]string{{"Recognised without --log-format", "As far as it is read"}}
	for _, d := range defaults {
		formats = append(formats, []string{d.product, "`" + strings.TrimSpace(d.format) + "`"})
	}
	keys := [][]string{{"Field", "Its variables, JSON keys, or keys of `key=value` after a line. Case, `-` and a leading `http_` do not matter"}}
	meanings := map[field]string{
		startTime: "Start", endTime: "End", exactEnd: "End, in Unix seconds", millis: "Duration, in ms", seconds: "Duration, in s", request: "Request line",
		method: "Method", path: "Path", status: "Status", flags: "Envoy's flags", termination: "HAProxy's termination state", completion: "Whether nginx finished the answer",
		upstream: "Upstream", bodySize: "Size of the body", wholeSize: "Size with headers", someSize: "A size, used only without the others", answerSize: "Size of the answer",
		agent: "User agent", forwarded: "Forwarded address", peer: "Peer", peerAndPort: "Peer and port", captures: "HAProxy's captures", retry: "The SDK's retry count", timeout: "The SDK's timeout",
	}
	for _, f := range slices.Sorted(maps.Keys(spellings)) {
		if meanings[f] == "" {
			t.Errorf("%s has no meaning", spellings[f])
		}
		keys = append(keys, []string{meanings[f], "`" + strings.ReplaceAll(spellings[f], " ", "`, `") + "`"})
	}
	golden.Reference(t, "access-logs.md", "the tables of `sources/accesslog`", "Access logs", golden.Table(formats)+"\n"+golden.Table(keys))
}
