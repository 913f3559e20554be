package callerlog

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"stormtop/sources/accesslog"
	"stormtop/sources/internal/follow"
)

// Find returns the logs of the last day that match patterns and end with requests for
// inference, the most lately written first. locked is one that may be such a log, but cannot be read.
func Find(patterns []string, options accesslog.Options, now time.Time) (found []string, locked string) {
	parser, err := accesslog.NewParser(options)
	if err != nil {
		return nil, ""
	}
	written := map[string]time.Time{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern) // a pattern that is wrong matches nothing
		for _, path := range paths {
			info, err := os.Stat(path)
			if err != nil || !info.Mode().IsRegular() || info.Size() == 0 || now.Sub(info.ModTime()) > 24*time.Hour {
				continue
			}
			switch infers, err := endsWithInference(path, parser); {
			case infers:
				written[path] = info.ModTime()
			case errors.Is(err, fs.ErrPermission):
				locked = path
			}
		}
	}
	return slices.SortedFunc(maps.Keys(written), func(a, b string) int { return written[b].Compare(written[a]) }), locked
}

func endsWithInference(path string, parser *accesslog.Parser) (infers bool, err error) {
	file, err := follow.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	if err := file.SkipOld(time.Time{}, 256<<10, func(string) time.Time { return time.Time{} }); err != nil {
		return false, err
	}
	err = file.Drain(time.Time{}, func(text string) {
		l, ok := parser.Parse(text)
		infers = infers || ok && l.Path != ""
	})
	return infers, err
}
