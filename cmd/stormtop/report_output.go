package main

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"stormtop/sources/input"
)

// replaceFile leaves at path either all that write produces, or what was there
// before. A report can be made again and samples cannot, so it refuses to replace those.
func replaceFile(path string, write func(io.Writer) error) error {
	mode := os.FileMode(0o666)
	switch info, err := os.Stat(path); {
	case err != nil:
	case !info.Mode().IsRegular(): // such as /dev/stdout or a named pipe
		return writeFile(path, 0, 0, write)
	case holdsSamples(path):
		return fmt.Errorf("%s holds samples and is left alone; give -o another name", path)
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
	return os.Rename(temporary, path)
}

func writeFile(path string, flag int, mode os.FileMode, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|flag, mode)
	if err != nil {
		return err
	}
	return cmp.Or(write(file), file.Close())
}

func holdsSamples(path string) bool {
	in, err := input.Open(path)
	if err != nil {
		return false
	}
	for fetch := range in.Fetches() {
		if fetch.Target != "" {
			return true
		}
	}
	return false
}
