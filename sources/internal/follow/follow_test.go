package follow

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func appendTo(t *testing.T, path, text string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
	must(t, err)
	defer file.Close()
	_, err = file.WriteString(text)
	must(t, err)
}

func opened(t *testing.T, text string) (*File, string) {
	path := filepath.Join(t.TempDir(), "access.log")
	appendTo(t, path, text)
	f, err := Open(path)
	must(t, err)
	t.Cleanup(func() { f.Close() })
	return f, path
}

func drained(t *testing.T, f *File) (lines []string) {
	t.Helper()
	must(t, f.Drain(time.Time{}, func(line string) { lines = append(lines, line) }))
	return lines
}

func wantLines(t *testing.T, f *File, want ...string) {
	t.Helper()
	if got := drained(t, f); !slices.Equal(got, want) {
		t.Fatalf("got %.40q, want %q", got, want)
	}
}

func TestALineWaitsForItsEnd(t *testing.T) {
	f, path := opened(t, "one\r\ntw")
	wantLines(t, f, "one")
	wantLines(t, f)
	appendTo(t, path, "o\n"+strings.Repeat("x", 3*LongestLine))
	wantLines(t, f, "two")
	appendTo(t, path, "x\nthree\n")
	wantLines(t, f, "three")
}

func TestRotationLosesNothing(t *testing.T) {
	f, path := opened(t, "one\n")
	must(t, os.Rename(path, path+".1"))
	wantLines(t, f, "one")
	appendTo(t, path, "")
	wantLines(t, f)
	appendTo(t, path+".1", "two\nhalf")
	appendTo(t, path, "three\n")
	wantLines(t, f, "two", "three")
	appendTo(t, path+".1", " of the slowest\n")
	wantLines(t, f, "half of the slowest")

	must(t, f.Drain(time.Time{}.Add(time.Hour), nil))
	if len(f.retired) > 0 {
		t.Error("a file that has long been silent is still held")
	}
}

func TestCopyAndTruncateLosesNothing(t *testing.T) {
	f, path := opened(t, "one\n")
	wantLines(t, f, "one")
	appendTo(t, path+".2", "old\ner\n")
	appendTo(t, path+".1", "one\ntwo\n")
	must(t, os.WriteFile(path, []byte("three\n"), 0o666))
	wantLines(t, f, "two", "three")
}

func TestTruncationIsSeenEvenOnceTheFileHasGrownAgain(t *testing.T) {
	f, path := opened(t, "one\ntwo\nhalf")
	wantLines(t, f, "one", "two")
	must(t, os.WriteFile(path, []byte("a\n"), 0o666))
	wantLines(t, f, "a")
	must(t, os.WriteFile(path, []byte("longer\n"), 0o666))
	wantLines(t, f, "longer")
}

func TestSkipOldKeepsWhatIsRecent(t *testing.T) {
	var text strings.Builder
	for i := range 500_000 {
		fmt.Fprintf(&text, "%07d\n", i)
	}
	for _, c := range []struct {
		most        int64
		first, last string
	}{{1 << 30, "0300000", "0400000"}, {80_000, "0490000", "0490001"}} {
		f, _ := opened(t, text.String())
		must(t, f.SkipOld(time.Unix(400_000, 0), c.most, func(line string) time.Time {
			n, _ := strconv.ParseInt(line, 10, 64)
			return time.Unix(n, 0)
		}))
		if got := drained(t, f)[0]; len(got) != 7 || got < c.first || got > c.last {
			t.Errorf("with at most %d bytes, it starts at %q", c.most, got)
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add("one\r\n\ntwo")
	f.Fuzz(func(t *testing.T, text string) {
		var whole, dripped []string
		must(t, Stream(strings.NewReader(text), func(line string) { whole = append(whole, line) }))
		must(t, Stream(iotest.OneByteReader(strings.NewReader(text)), func(line string) { dripped = append(dripped, line) }))
		if !slices.Equal(whole, dripped) {
			t.Errorf("%q at once, but %q byte by byte", whole, dripped)
		}
	})
}
