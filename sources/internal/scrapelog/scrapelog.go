package scrapelog

import (
	"encoding/json"
	"strings"

	"stormtop/metrics"
	"stormtop/sources/page"
)

// An entry is one line of a scrape log: a page, an error, a note or hints.
type entry struct {
	Time    looseText           `json:"time"`
	URL     string              `json:"url,omitempty"`
	Status  looseText           `json:"status,omitempty"`
	Body    *string             `json:"body,omitempty"`
	Error   string              `json:"error,omitempty"`
	Problem metrics.ProblemKind `json:"problem,omitempty"` // guessed from Error if absent
	Seconds looseText           `json:"seconds,omitempty"`
	Note    string              `json:"note,omitempty"`
	Hints   *page.SavedHints    `json:"hints,omitempty"`
}

// looseText is a JSON number or string, since jq's --arg makes strings of numbers.
type looseText string

func (t *looseText) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || string(data) == "null" {
		return json.Unmarshal(data, (*string)(t))
	}
	*t = looseText(data)
	return nil
}

// MarshalJSON writes a number as a number.
func (t looseText) MarshalJSON() ([]byte, error) {
	if json.Valid([]byte(t)) {
		return []byte(t), nil
	}
	return json.Marshal(string(t))
}

// MatchesName reports whether a file's name asks for a scrape log.
func MatchesName(path string) bool {
	path = strings.ToLower(path)
	return strings.HasSuffix(path, ".jsonl") || strings.HasSuffix(path, ".jsonl.gz") || strings.HasSuffix(path, ".jsonl.zst")
}
