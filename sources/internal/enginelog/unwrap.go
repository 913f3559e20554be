package enginelog

import (
	"bytes"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

var noBreakSpace = []byte("\u00a0")

// unwrap gives a line as its engine wrote it, behind any time and name that a wrapper added. It works in place.
func unwrap(line []byte) []byte {
	if line = withoutColour(line); len(line) > 0 && line[0] == '{' {
		line = withoutColour(fromJSON(line))
	}
	if bytes.Contains(line, noBreakSpace) { // left by a browser or a chat
		line = bytes.ReplaceAll(line, noBreakSpace, []byte(" "))
	}
	return withoutProgress(line)
}

// fromJSON reads a line of Docker's own files, a log shipper's, or a JSON formatter's.
func fromJSON(line []byte) []byte {
	var pod, when, level, message, traceback string
	for key, value := range gjson.ParseBytes(line).ForEach {
		switch strings.ToLower(key.Str) {
		case "time", "timestamp", "@timestamp", "_timestamp", "asctime", "ts":
			if when = value.Str; value.Type == gjson.Number {
				when = time.UnixMilli(int64(value.Num * 1e3)).UTC().Format(time.RFC3339Nano)
			}
		case "levelname", "level", "severity":
			if level = strings.ToUpper(value.Str); !isLevel([]byte(level)) {
				level = "INFO"
			}
		case "log", "message", "msg", "line", "textpayload":
			message = value.Str
		case "exc_info", "exception":
			traceback = value.Str
		case "kubernetes":
			if name := value.Get("pod_name").Str; name != "" {
				pod = "[pod/" + name + "] "
			}
		}
	}
	// Of a traceback, only the first line and the error matter.
	first, rest, _ := strings.Cut(strings.TrimSpace(message+"\n"+traceback), "\n")
	return []byte(pod + when + " " + level + " " + first + " " + rest[strings.LastIndexByte(rest, '\n')+1:])
}

// withoutProgress cuts out the bars that tqdm leaves, with no newline, between a wrapper's prefix and the next line.
func withoutProgress(line []byte) []byte {
	bar, start := bytes.LastIndex(line, []byte("%|")), bytes.IndexByte(line, '\r')
	if bar < 0 || (start < 0 || start > bar) && bytes.Contains(line[:bar], []byte("INFO")) {
		return line
	}
	_, after, _ := bytes.Cut(line[bar:], []byte("]"))
	if start < 0 || start > bar {
		return after
	}
	line[start] = ' '
	return append(line[:start+1], after...)
}

// withoutColour works in place.
func withoutColour(line []byte) []byte {
	kept, rest, found := bytes.Cut(line, []byte("\x1b["))
	for found {
		var text []byte
		text, rest, found = bytes.Cut(rest, []byte("\x1b["))
		if text = bytes.TrimLeft(text, "0123456789;"); len(text) > 0 {
			kept = append(kept, text[1:]...)
		}
	}
	return kept
}
