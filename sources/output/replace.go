package output

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"time"
)

// Replace leaves at path either all that write produces, or what was there before.
// It replaces only a file that loses nothing: one that it wrote and nobody has changed, or an empty or equal one.
//
// Text and JSON have no place for a mark, so a file is sealed by its date, whose nanoseconds are
// its checksum. Any edit breaks the seal, and so does a file system that keeps coarser dates.
func Replace(path string, write func(io.Writer) error) error {
	mode := os.FileMode(0o666)
	switch info, err := os.Stat(path); {
	case err != nil:
	case !info.Mode().IsRegular(): // such as /dev/stdout or a named pipe
		return writeFile(path, 0, 0, write)
	default:
		mode = info.Mode().Perm()
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	temporary := filepath.Join(filepath.Dir(path), ".stormtop-"+rand.Text())
	defer os.Remove(temporary)
	if err := writeFile(temporary, os.O_CREATE|os.O_EXCL, mode, write); err != nil {
		if failed, ok := errors.AsType[*os.PathError](err); ok && failed.Path == temporary {
			return fmt.Errorf("cannot write %s: %w", path, failed.Err)
		}
		return err
	}
	seal := sealOf(temporary)
	if old, err := os.Stat(path); err == nil && old.Size() > 0 {
		if was := sealOf(path); was < 0 || was != seal && was != old.ModTime().Nanosecond() {
			return fmt.Errorf("%s is left alone, since stormtop did not write it or it has been edited; remove it, or choose another name", path)
		}
	}
	_ = os.Chtimes(temporary, time.Time{}, time.Unix(time.Now().Unix()-1, int64(seal))) // unsealed, it is only kept longer
	return os.Rename(temporary, path)
}

// sealOf is negative for a file that cannot be read.
func sealOf(path string) int {
	file, err := os.Open(path)
	if err != nil {
		return -1
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	if _, err := io.Copy(sum, file); err != nil {
		return -1
	}
	return int(sum.Sum32() % 1e9)
}

func writeFile(path string, flag int, mode os.FileMode, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|flag, mode)
	if err != nil {
		return err
	}
	return cmp.Or(write(file), file.Close())
}
