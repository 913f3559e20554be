package input

import (
	"bytes"
	"encoding/json"
	"io"
	"regexp"
)

// arrayOfObjects is how a cloud's console exports a log.
var arrayOfObjects = regexp.MustCompile(`^\s*\[\s*\{\s*"`)

// arrayLines gives each element of a JSON array as a line.
type arrayLines struct {
	array *json.Decoder
	line  bytes.Buffer
}

func newArrayLines(r io.Reader) *arrayLines {
	a := &arrayLines{array: json.NewDecoder(r)}
	_, _ = a.array.Token() // the bracket, which has been seen
	return a
}

func (a *arrayLines) Read(p []byte) (int, error) {
	if a.line.Len() == 0 && a.array.More() {
		var element json.RawMessage
		if err := a.array.Decode(&element); err != nil {
			return 0, err
		}
		_ = json.Compact(&a.line, element) // it is valid
		a.line.WriteByte('\n')
	}
	return a.line.Read(p)
}
