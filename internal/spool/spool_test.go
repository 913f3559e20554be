package spool

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestBlocksComeBackWithOrWithoutADisk(t *testing.T) {
	folder := t.TempDir()
	for place, onDisk := range map[string]bool{folder: true, filepath.Join(folder, "absent"): false} {
		t.Setenv("TMPDIR", place)
		var s Spool
		var blocks []Block
		text := func(i int) []byte { return bytes.Repeat([]byte{byte(i)}, fileBytes/2+i) }
		for i := range 3 {
			b, err := s.Put(text(i))
			if blocks = append(blocks, b); (err == nil) != onDisk || (b.Held() == 0) != onDisk {
				t.Fatalf("in %s, it holds %d bytes: %v", place, b.Held(), err)
			}
		}
		for i, b := range blocks {
			if got, err := b.Bytes(); err != nil || !bytes.Equal(got, text(i)) {
				t.Errorf("in %s, block %d differs: %v", place, i, err)
			}
		}
	}
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}
