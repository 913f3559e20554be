package sources

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"stormtop/metrics"
)

// A logLine is one line of a scrape log.
type logLine struct {
	Time    time.Time `json:"time"`
	URL     string    `json:"url,omitempty"`
	Status  int       `json:"status,omitempty"`
	Body    *string   `json:"body,omitempty"`
	Error   string    `json:"error,omitempty"`
	Seconds float64   `json:"seconds,omitempty"`
}

func readLog(r io.Reader, emit func(Fetch) error, warn func(string)) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLine)
	for number := 1; lines.Scan(); number++ {
		text := bytes.TrimSpace(lines.Bytes())
		if len(text) == 0 {
			continue
		}
		var line logLine
		if err := json.Unmarshal(text, &line); err != nil {
			warn(fmt.Sprintf("line %d skipped: %v", number, err))
			continue
		}
		f := Fetch{Target: logTarget(line.URL), Time: line.Time, Took: time.Duration(line.Seconds * float64(time.Second))}
		if line.Body == nil {
			f.Problem = metrics.Problem{Kind: metrics.Unreachable, Detail: line.Error}
			if line.Error == "timeout" {
				f.Problem.Kind = metrics.TimedOut
			}
		}
		if err := emit(f); err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line is longer than %d MB", maxLine>>20)
	}
	return lines.Err()
}

func logTarget(url string) string { return url }
