package scrapelog

import (
	"bytes"
	"encoding/json"
	"testing"
	"unicode/utf8"

	"stormtop/sources/dialect"
)

// The shortcut for bodies must agree with encoding/json on all that it accepts.
func FuzzLogLine(f *testing.F) {
	f.Add([]byte(`{"time":"2026-12-25T12:00:00Z","url":"a:1","status":200,"body":"x_y 1\n"}`))
	f.Add([]byte(`{"url":"a","time":1798200005,"body": "a_b{c=\"\u00e9\\\\\"} 1\n","hints":{"slots":3}}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		var log logReader
		if fetch, err := log.decode(text); err == nil {
			dialect.Read(fetch)
		}
		var want entry
		if json.Unmarshal(text, &want) != nil || want.Body == nil || !utf8.Valid(text) || bytes.Count(bytes.ToLower(text), []byte(`"body"`)) > 1 {
			return
		}
		if _, body, err := log.unmarshal(text); err != nil || string(body) != *want.Body {
			t.Errorf("body %q and error %v, want %q", body, err, *want.Body)
		}
	})
}
