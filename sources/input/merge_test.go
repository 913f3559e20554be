package input

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"stormtop/sources/page"
)

func TestLogsAreReadAsFarAsTheScrapesReach(t *testing.T) {
	kept := formats
	defer func() { formats = kept }()
	for _, kind := range []string{"log", "scrapes"} {
		row := kept[0]
		row.isLog, row.matches = kind == "log", func(head []byte) bool { return bytes.HasPrefix(head, []byte(kind)) }
		row.read = func(_ *savedFile, content *bufio.Reader, emit func(page.Fetch) error) (err error) {
			var from, to int64
			for _, err = fmt.Fscan(content, new(string), &from, &to); from <= to && err == nil; from += 100 {
				err = emit(page.Fetch{Target: kind, Time: time.Unix(from, 0)})
			}
			return err
		}
		formats = append(formats, row)
	}
	for _, test := range []struct {
		contents []string // the first comes through a pipe
		want     string
		warnings int
	}{
		{[]string{"log 50 950", "scrapes 300 500"}, "300 350 400 450 500", 2},
		{[]string{"scrapes 300 500", "log 250 550"}, "300 350 400 450 500", 0},
		{[]string{"scrapes 300 400", "log 900 999"}, "300 400", 1},
		{[]string{"log 0 100", "log 50 250"}, "0 50 100 150 250", 0},
	} {
		r, w, _ := os.Pipe()
		fmt.Fprint(w, test.contents[0])
		w.Close()
		path := filepath.Join(t.TempDir(), "other")
		if err := os.WriteFile(path, []byte(test.contents[1]), 0o600); err != nil {
			t.Fatal(err)
		}
		in, err := Open(fmt.Sprint("/dev/fd/", r.Fd()), path)
		if err != nil {
			t.Fatal(err)
		}
		var got, warnings []string
		in.Warn = func(message string) { warnings = append(warnings, message) }
		for f, err := range in.Fetches() {
			if got = append(got, fmt.Sprint(f.Time.Unix())); err != nil {
				t.Error(err)
			}
		}
		if r.Close(); strings.Join(got, " ") != test.want || len(warnings) != test.warnings {
			t.Errorf("%q: got %s, warnings %q", test.contents, got, warnings)
		}
	}
}
