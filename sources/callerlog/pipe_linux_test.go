package callerlog

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"stormtop/sources/accesslog"
)

func TestAWriterThatRestartsFindsItsPipeRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	l, err := Open(path, accesslog.Options{}, func() time.Time { return noon })
	if err != nil {
		t.Fatal(err)
	}
	go l.readPipe()
	flag := os.O_WRONLY
	for start := range 3 {
		w, err := os.OpenFile(path, flag, 0)
		if err != nil {
			t.Fatal(err)
		}
		flag |= syscall.O_NONBLOCK // from now on, a pipe with no reader is an error and not a wait
		write(t, w, after(0))
		for attempts(l.Fetch(t.Context()))[0] <= float64(start) {
			time.Sleep(time.Millisecond)
		}
		w.Close()
		for l.Fetch(t.Context()).Problem.Kind == "" {
			time.Sleep(time.Millisecond)
		}
	}
}
