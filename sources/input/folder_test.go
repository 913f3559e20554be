package input_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"stormtop/sources/internal/sourcetest"
)

// saveFolder dates each file 5 s after the one before, from noon.
func saveFolder(t *testing.T, namesAndContents ...string) string {
	folder := t.TempDir()
	for i := 0; i < len(namesAndContents); i += 2 {
		modified := sourcetest.Noon.Add(time.Duration(i/2) * 5 * time.Second)
		if err := os.Chtimes(sourcetest.SaveAs(t, filepath.Join(folder, namesAndContents[i]), namesAndContents[i+1]), modified, modified); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestFolders(t *testing.T) {
	a, b := func(value int) string { return sourcetest.VLLMText(1, value) }, func(value int) string { return sourcetest.VLLMText(2, value) }
	for _, test := range []struct {
		name  string
		files []string
		want  string
	}{
		{"times in the names", []string{"1798200009.txt", a(2), "1798200001.txt", a(1), ".DS_Store", "\x00"}, "1 vllm 1, 9 vllm 2"},
		{
			"two replicas",
			[]string{"gpu1-20261225T120000Z.prom", a(1), "gpu2-20261225T120000Z.prom", b(2), "gpu1-20261225T120001Z.prom", a(3), "gpu2-20261225T120001Z.prom", b(4)},
			"0 gpu1 1, 0 gpu2 2, 1 gpu1 3, 1 gpu2 4",
		},
		{"numbered", []string{"page9.txt", a(1), "page10.txt", a(2)}, "0 page 1, 5 page 2"},
		{"numbered first", []string{"1-gpu1", a(1), "2-gpu2", b(2), "3-gpu1", a(3), "4-gpu2", b(4)}, "0 gpu1 1, 5 gpu2 2, 10 gpu1 3, 15 gpu2 4"},
		{"named freely", []string{"before.txt", a(1), "during.txt", a(2), "after.txt", a(3)}, "0 vllm 1, 5 vllm 2, 10 vllm 3"},
		{"a subfolder for each target", []string{"a/1", a(1), "b/1", b(2), "a/2", a(3), "b/2", b(4)}, "0 a 1, 5 b 2, 10 a 3, 15 b 4"},
		{"a subfolder for each time", []string{"1798200001/gpu.txt", a(1), "1798200002/gpu.txt", a(2)}, "1 gpu 1, 2 gpu 2"},
		{"a date in each", []string{"p1", sourcetest.DateAt(60) + a(1), "p2", sourcetest.DateAt(61) + a(2)}, "60 p 1, 61 p 2"},
		{"curl failed", []string{"p1", a(1), "p2", "", "p3", "", "p4", "<html>"}, "0 p 1, 10 p unreachable, 15 p unreadable"},
		{
			"loops and a log, merged",
			[]string{"gpu1.log", sourcetest.DateAt(-1) + a(1) + sourcetest.DateAt(3) + a(2), "gpu2.log", sourcetest.DateAt(2) + b(3) + sourcetest.DateAt(4) + b(4), "x.jsonl", sourcetest.TwoLineLog},
			"-1 gpu1 1, 0 a:1 1, 1 a:1 2, 2 gpu2 3, 3 gpu1 2, 4 gpu2 4",
		},
	} {
		if got := sourcetest.Outline(sourcetest.ReadSound(t, saveFolder(t, test.files...))); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", test.name, got, test.want)
		}
	}
}

func TestFolderSkipsOtherFilesAloud(t *testing.T) {
	got, warnings, err := sourcetest.ReadInput(saveFolder(t, "p1", sourcetest.VLLMText(1, 1), "p2", sourcetest.VLLMText(1, 2), "README", "Pages from the outage", "shot.png", "\x89PNG\x00"))
	if err != nil || sourcetest.Outline(got) != "0 p 1, 5 p 2" || len(warnings) != 2 {
		t.Errorf("got %s, warnings %q, error %v", sourcetest.Outline(got), warnings, err)
	}
}

func TestFolderCopiedWithoutItsDatesIsRefused(t *testing.T) {
	folder := saveFolder(t, "p1", sourcetest.VLLMText(1, 1), "p2", sourcetest.VLLMText(1, 2))
	if err := os.Chtimes(filepath.Join(folder, "p2"), sourcetest.Noon, sourcetest.Noon.Add(time.Millisecond)); err != nil {
		t.Fatal(err)
	}
	if _, _, err := sourcetest.ReadInput(folder); err == nil || !strings.Contains(err.Error(), "cp -p") {
		t.Errorf("got %v", err)
	}
}
