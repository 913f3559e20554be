package enginelog

import (
	"bytes"
	"slices"
	"strings"
	"time"
)

// A header is what the engine and its wrappers put before a message. It shares memory with the line.
type header struct {
	time           time.Time // the outermost; zero if the line has none
	zoned          bool
	origin         []byte // tells the processes in one log apart
	named          bool   // origin is a pod, a service or a unit, and so may be shown
	rank           []byte // SGLang's data-parallel rank
	isCopy         bool   // from a rank that repeats another's numbers
	process, level []byte
	source         []byte // the file that wrote it
	owner          int    // how much of origin is certainly a name, even on a line with no header
	message        []byte // the whole line, if it has no header
}

// maxHeaderWords ends the search on a line that has no header.
const maxHeaderWords = 16

// parse reads from the left and stops at the message, so that a prompt which
// quotes a log is never taken for one. near fills in a missing year and zone.
func (h *header) parse(line []byte, near time.Time) bool {
	*h = header{origin: h.origin[:0], message: unwrap(line)}
	line = h.message
	inEngine := false // past the wrappers
	for range maxHeaderWords {
		word, rest := nextWord(line)
		if len(word) == 0 {
			break
		}
		switch first, last := word[0], word[len(word)-1]; {
		case isLevel(word):
			inEngine, h.level = true, word
		case h.takeTime(word, &rest, near):
			if first == '[' {
				rest, inEngine = h.takeRanks(rest), true
			}
		case first == '(':
			h.process, rest, _ = bytes.Cut(line, []byte(")"))
			if _, pid, _ := bytes.Cut(h.process, []byte("pid=")); bytes.Contains(h.process, []byte("Replica")) { // Ray's
				h.origin = append(h.origin, pid...)
				h.owner = len(h.origin)
			}
		case inEngine && (last == ']' || last == ':') && bytes.ContainsAny(word, "./") && !isDigit(first) && !bytes.Contains(word, []byte("Error")):
			h.source = word
		case inEngine, !h.time.IsZero() && isOneOf(word, "Engine", "Avg", "Decode", "Prefill"):
			h.message = bytes.TrimLeft(line, " \t")
			return true
		default:
			h.takeName(word)
		}
		line = rest
	}
	return false
}

func (h *header) takeName(word []byte) {
	pod, isPod := bytes.CutPrefix(word, []byte("[pod/"))
	isUnit := bytes.HasSuffix(word, []byte("]:"))
	switch {
	case isPod:
		word, _, _ = bytes.Cut(pod, []byte("]"))
		h.named = true
	case word[0] == '[' && !isUnit || bytes.HasPrefix(word, []byte("[rank")): // torch's prefix
		return
	case word[0] == '|':
		h.named, h.owner = true, len(h.origin)
		return
	case isUnit: // whose process id changes when it restarts
		word, _, _ = bytes.Cut(word, []byte("["))
		h.named = true
	case word[0]|0x20 < 'a' || word[0]|0x20 > 'z' || isOneOf(word, "stdout", "stderr", "F", "P", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"):
		return
	}
	if len(h.origin) > 0 {
		h.origin = append(h.origin, '/')
	}
	if h.origin = append(h.origin, word...); isPod || isUnit {
		h.owner = len(h.origin)
	}
}

// takeRanks reads the end of SGLang's "[2026-05-28 02:59:00 DP1 ATTN_CP0 TP1 PID4182]".
func (h *header) takeRanks(rest []byte) []byte {
	for {
		word, after := nextWord(rest)
		word = bytes.TrimSuffix(word, []byte("]"))
		kind := bytes.TrimRight(word, "0123456789")
		number := word[len(kind):]
		if len(number) == 0 || !bytes.HasSuffix(kind, []byte("P")) && string(kind) != "PID" {
			return rest
		}
		switch first := string(number) == "0"; string(kind) {
		case "DP":
			h.rank = number
		case "PP", "ATTN_CP":
			h.isCopy = h.isCopy || !first
		case "TP":
			h.isCopy = h.isCopy || !first && h.rank == nil
		}
		rest = after
	}
}

// takeTime reads a time that starts at word, and moves rest past it.
func (h *header) takeTime(word []byte, rest *[]byte, near time.Time) bool {
	word = bytes.TrimPrefix(word, []byte("["))
	var year, month, day int
	after := *rest
	switch {
	case len(word) >= len("2006-01-02T15:04:05") && word[10] == 'T' && isDigit(word[0]):
		return h.takeISOTime(string(bytes.TrimRight(word, "],")), near)
	case len(word) == len("2006-01-02") && word[4] == '-':
		year, month, day = whole(word[:4]), whole(word[5:7]), whole(word[8:])
	case len(word) == len("01-02") && word[2] == '-':
		month, day = whole(word[:2]), whole(word[3:])
	case len(word) == len("Jan") && word[0] <= 'Z':
		month = 1 + slices.Index(months, string(word))
		word, after = nextWord(after)
		day = whole(word)
	}
	if year < 0 || year > 2100 || month < 1 || month > 12 || day < 1 || day > 31 {
		return false
	}
	clock, after := nextWord(after)
	if len(clock) < len(time.TimeOnly) || clock[2] != ':' || clock[5] != ':' {
		return false
	}
	hour, minute, second := whole(clock[:2]), whole(clock[3:5]), whole(clock[6:8])
	if min(hour, minute, second) < 0 {
		return false
	}
	if *rest = after; !h.time.IsZero() {
		return true
	}
	guessed := year == 0
	if guessed {
		year = near.Year()
	}
	h.time = time.Date(year, time.Month(month), day, hour, minute, second, 0, near.Location())
	// The margins allow for a zone that is ahead, and for pods that are listed one after another.
	if ahead := h.time.Sub(near); guessed && ahead > 60*24*time.Hour {
		h.time = h.time.AddDate(-1, 0, 0)
	} else if guessed && ahead < -305*24*time.Hour {
		h.time = h.time.AddDate(1, 0, 0)
	}
	return true
}

var months = strings.Fields("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec")

func (h *header) takeISOTime(text string, near time.Time) bool {
	for i, layout := range [...]string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05"} {
		if t, err := time.ParseInLocation(layout, text, near.Location()); err == nil {
			if h.time.IsZero() {
				h.time, h.zoned = t, i < 2
			}
			return true
		}
	}
	return false
}

func nextWord(text []byte) (word, rest []byte) {
	start := 0
	for start < len(text) && text[start] <= ' ' {
		start++
	}
	end := start
	for end < len(text) && text[end] > ' ' {
		end++
	}
	return text[start:end], text[end:]
}

func isLevel(word []byte) bool {
	return isOneOf(bytes.TrimSuffix(word, []byte(":")), "INFO", "DEBUG", "WARNING", "WARN", "ERROR", "CRITICAL")
}

func isOneOf(word []byte, words ...string) bool { return slices.Contains(words, string(word)) }

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// whole is negative unless all are digits.
func whole(digits []byte) (n int) {
	for _, c := range digits {
		if !isDigit(c) || n > 1e6 {
			return -1
		}
		n = 10*n + int(c-'0')
	}
	return n
}
