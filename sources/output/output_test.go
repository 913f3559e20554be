package output

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"stormtop/sources/internal/recording"
	"stormtop/sources/internal/sourcetest"
	"stormtop/sources/page"
)

func TestWriterFlushesWithin5sOfSilence(t *testing.T) {
	for _, name := range []string{"a.storm", "a.jsonl"} {
		path := filepath.Join(t.TempDir(), name)
		synctest.Test(t, func(t *testing.T) {
			w, err := Create(path)
			if err != nil {
				t.Fatal(err)
			}
			defer w.Close()
			want := sourcetest.MadeUpSession()[:3]
			for i, f := range want {
				if err := w.Write(f); err != nil {
					t.Fatal(err)
				}
				if time.Sleep(5 * time.Second); i > 0 {
					sourcetest.WantSameFetches(t, sourcetest.ReadSound(t, path), want[:i+1])
				}
			}
		})
	}
}

func TestWriterNeverOverwrites(t *testing.T) {
	path := sourcetest.SaveTemp(t, "precious")
	_, err := Create(path)
	var backlog Backlog
	backlog.Add(sourcetest.MadeUpSession()[1])
	_, saveErr := backlog.Save(path)
	if content, _ := os.ReadFile(path); err == nil || saveErr == nil || string(content) != "precious" {
		t.Errorf("errors %v and %v; the file holds %q", err, saveErr, content)
	}
}

func TestWriterRemovesAFileWithNoSamples(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.storm")
	w, err := Create(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(w.Write(sourcetest.MadeUpSession()[0]), w.Close()); err != nil || exists(path) {
		t.Error("the file is still there")
	}
}

// A fullDisk takes what fits of a write, as a file system does.
type fullDisk struct {
	*os.File
	room int
}

func (d *fullDisk) Write(p []byte) (int, error) {
	n, err := d.File.Write(p[:min(len(p), d.room)])
	if d.room -= n; n < len(p) {
		err = syscall.ENOSPC
	}
	return n, err
}

func TestFullDiskLeavesAFileThatOpens(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.storm")
	w, err := Create(path)
	if err != nil {
		t.Fatal(err)
	}
	w.format = recording.NewEncoder(&fullDisk{w.file, 2000}, nil)
	want := sourcetest.MadeUpSession()
	failed := slices.IndexFunc(want, func(f page.Fetch) bool { return w.Write(f) != nil })
	if err := w.Close(); failed < 0 || !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("fetch %d failed, and Close returned %v", failed, err)
	}
	got, warnings, err := sourcetest.ReadInput(path)
	if err != nil || len(warnings) != 1 || want[failed-1].Time.Sub(want[len(got)].Time) > 5*time.Second {
		t.Fatalf("%d of %d fetches, warnings %q, error %v", len(got), failed, warnings, err)
	}
	sourcetest.WantSameFetches(t, got, want[:len(got)])
}

func TestBacklogSavesWhatItHasAndGoesOn(t *testing.T) {
	var backlog Backlog
	if _, err := backlog.Save(filepath.Join(t.TempDir(), "empty.storm")); err == nil {
		t.Error("an empty backlog was saved")
	}
	all := sourcetest.MadeUpSession()
	for i, f := range all {
		if backlog.Add(f); i == 8 || i == len(all)-1 {
			path := filepath.Join(t.TempDir(), "a.storm")
			if span, err := backlog.Save(path); err != nil || span != f.Time.Sub(sourcetest.Noon) {
				t.Fatalf("span %s, error %v", span, err)
			}
			sourcetest.WantSameFetches(t, sourcetest.ReadSound(t, path), all[:i+1])
		}
	}
}

func TestBacklogIsBoundedAndKeepsTheHints(t *testing.T) {
	noisy := make([]page.Series, 100)
	for i := range noisy {
		noisy[i].Name = "noise_" + strconv.Itoa(i)
	}
	var backlog Backlog
	hints, shape, random := sourcetest.MadeUpSession()[0], page.NewLayout(noisy), rand.New(rand.NewPCG(1, 2))
	backlog.Add(hints)
	var last page.Fetch
	for second := range 3600 {
		last = page.Fetch{Target: "a", Time: sourcetest.Noon.Add(time.Duration(second) * time.Second), Layout: shape}
		for range noisy {
			last.Values = append(last.Values, random.Float64())
		}
		backlog.Add(last)
	}
	path := filepath.Join(t.TempDir(), "a.storm")
	span, err := backlog.Save(path)
	if err != nil {
		t.Fatal(err)
	}
	got := sourcetest.ReadSound(t, path)
	if info, _ := os.Stat(path); info.Size() > usualBacklog*5/4 || span < leastBacklog || got[0].Hints.Slots != 16 || !sourcetest.SameFetch(got[len(got)-1], last) {
		t.Errorf("%d bytes cover %s, from %+v to %s", info.Size(), span, got[0], got[len(got)-1].Time)
	}
}

func TestRotationKeepsEnoughAndOpensAsOne(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "made")
	r, err := Rotate(folder, 80*time.Second)
	if err != nil {
		t.Fatal(err)
	}
	foreign := sourcetest.SaveAs(t, filepath.Join(folder, "stormtop-20200101T000000Z.storm"), "not ours")
	want := sourcetest.MadeUpSession()
	for _, f := range want {
		if err := r.Write(f); err != nil {
			t.Fatal(err)
		}
	}
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	if err := os.Remove(foreign); err != nil {
		t.Fatal(err)
	}
	got := sourcetest.ReadSound(t, folder)
	if span := got[len(got)-1].Time.Sub(got[0].Time); span < 80*time.Second || span > 100*time.Second || got[0].Hints.Slots != 16 {
		t.Errorf("kept %s, from %+v", span, got[0])
	}
	got = slices.DeleteFunc(got, func(f page.Fetch) bool { return f.Target == "" })
	sourcetest.WantSameFetches(t, got, want[len(want)-len(got):])
}

func TestRotationRestartedAtOnceTakesAnotherName(t *testing.T) {
	folder := t.TempDir()
	for range 2 {
		r, err := Rotate(folder, time.Hour)
		if err != nil {
			t.Fatal(err)
		}
		if err := errors.Join(r.Write(sourcetest.MadeUpSession()[1]), r.Close()); err != nil {
			t.Fatal(err)
		}
	}
	if names, _ := filepath.Glob(filepath.Join(folder, "*.storm")); len(names) != 2 || !strings.HasSuffix(names[0], "stormtop-20261225T120000Z.storm") {
		t.Errorf("the folder holds %q", names)
	}
}

func TestALargeBacklogIsSavedWholeFromDisk(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	noisy := make([]page.Series, 5000)
	for i := range noisy {
		noisy[i].Name = "noise_" + strconv.Itoa(i)
	}
	var backlog Backlog
	var all []page.Fetch
	shape, random := page.NewLayout(noisy), rand.New(rand.NewPCG(1, 2))
	for second := range 20 {
		f := page.Fetch{Target: "a", Time: sourcetest.Noon.Add(time.Duration(second) * time.Second), Layout: shape}
		for range noisy {
			f.Values = append(f.Values, random.Float64())
		}
		backlog.Add(f)
		all = append(all, f)
	}
	path := filepath.Join(t.TempDir(), "a.storm")
	if _, err := backlog.Save(path); err != nil {
		t.Fatal(err)
	}
	sourcetest.WantSameFetches(t, sourcetest.ReadSound(t, path), all)
	if size, held := backlog.weigh(); held > size/10 {
		t.Errorf("%d of %d bytes are in memory", held, size)
	}
}
