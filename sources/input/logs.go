package input

import (
	"bufio"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"stormtop/sources/callerlog"
	"stormtop/sources/internal/enginelog"
	"stormtop/sources/page"
)

// joinLogs makes one member of the access logs of each product, and of the rotated parts of each engine's log.
// Logs of different products stay apart, since they are usually a chain that sees each call twice.
func joinLogs(members []*member) []*member {
	byStem, byProxy := map[string][]*member{}, map[string]*member{}
	for _, m := range members {
		byStem[logStem(m.name)] = append(byStem[logStem(m.name)], m)
	}
	for _, set := range byStem {
		if len(set) > 1 && slices.ContainsFunc(set, func(m *member) bool { return m.form == engineLogForm }) {
			joinParts(set)
		}
	}
	for _, m := range members {
		switch first := byProxy[m.proxy]; {
		case m.form != accessLogForm:
		case first == nil:
			byProxy[m.proxy] = m
		default:
			first.rest, m.joined = append(first.rest, &m.savedFile), true
		}
	}
	return slices.DeleteFunc(members, func(m *member) bool { return m.joined })
}

var (
	packed = regexp.MustCompile(`(?i)\.(gz|zst)$`)
	// As in engine.log.1, engine.log-20261225, engine.log.old, engine.1.log and engine-2026-12-25.log, but not pod-1.log.
	rotated = regexp.MustCompile(`(?i)(\.[a-z]+)[-._](?:\d[-._\dTZ]*|old|bak)$|(?:\.\d+|[-._]20\d\d-?\d\d-?\d\d[-._\dTZ]*)(\.[a-z]+)$`)
)

func logStem(name string) string {
	return rotated.ReplaceAllString(packed.ReplaceAllString(path.Clean(name), ""), "$1$2")
}

// joinParts chains the files that follow one another. Those that overlap are different engines'.
// A part need not look like an engine's log, since one that hangs prints no statistics.
func joinParts(set []*member) {
	ends := map[*member]time.Time{}
	for _, m := range set {
		m.look(func(content io.Reader) { m.start, ends[m] = enginelog.Span(content, m.modified) })
	}
	slices.SortStableFunc(set, byStart)
	const repeated = 2 * time.Second // lines that a copy and its truncated original both hold
	first := set[0]
	for _, m := range set[1:] {
		if m.start.Before(ends[first].Add(-repeated)) {
			first = m
			continue
		}
		first.form, first.name, ends[first] = engineLogForm, logStem(first.name), ends[m]
		first.rest, m.form, m.joined = append(first.rest, &m.savedFile), engineLogForm, true
	}
}

func (f *savedFile) readLog(content *bufio.Reader, emit func(page.Fetch) error) error {
	var files []callerlog.File
	var texts []io.Reader
	for i, part := range append([]*savedFile{f}, f.rest...) {
		if i > 0 {
			next, release, err := part.open()
			if err != nil {
				return err
			}
			defer release()
			content = next
		}
		text, err := part.forward(content)
		if err != nil {
			return err
		}
		files, texts = append(files, callerlog.File{Content: text, Warn: part.warn}), append(texts, text, strings.NewReader("\n"))
	}
	if f.form == accessLogForm {
		return callerlog.Read(f.name, files, f.log, f.alone, emit)
	}
	return enginelog.Read(io.MultiReader(texts...), displayName(f.name), f.modified, emit, f.warn)
}
