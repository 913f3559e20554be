package input

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// largestArchive is in bytes, unpacked.
// Limit: a tar or zip, unpacked. It is refused.
const largestArchive = 8 << 30

func isArchive(head []byte) bool {
	const tarMark = 257
	return len(head) > tarMark+5 && string(head[tarMark:tarMark+5]) == "ustar" || strings.HasPrefix(string(head[:min(4, len(head))]), "PK\x03\x04")
}

// listArchive gives the files of a tar or a zip, as those of a folder. Logs hold prompts, so
// its content goes to a temporary file that has no name, and lasts until the input has been read.
func (in *Input) listArchive(archive *savedFile) (members []*member, err error) {
	content, release, err := archive.quiet().open()
	if err != nil {
		return nil, err
	}
	defer release()
	isZip := startsWith(content, "PK")
	spool, size, err := in.spool(content)
	if err != nil {
		return nil, err
	}
	add := func(name string, info fs.FileInfo, source func() (io.ReadCloser, error)) {
		if name = path.Clean("/" + name)[1:]; info.Mode().IsRegular() && !strings.HasPrefix(path.Base(name), ".") && !strings.HasSuffix(name, notesEnding) {
			m := &member{savedFile: in.file(archive.path+"/"+name, path.Join(archive.name, name), info.ModTime()), size: info.Size()}
			m.source, members = source, append(members, m)
		}
	}
	if isZip {
		files, err := zip.NewReader(spool, size)
		if err != nil {
			return nil, err
		}
		for _, file := range files.File {
			add(file.Name, file.FileInfo(), file.Open)
		}
		return members, nil
	}
	whole := io.NewSectionReader(spool, 0, size)
	for files := tar.NewReader(whole); ; {
		header, err := files.Next()
		if err != nil {
			if !errors.Is(err, io.EOF) {
				archive.warn("nothing can be read after its last whole file: " + err.Error())
			}
			return members, nil
		}
		at, _ := whole.Seek(0, io.SeekCurrent)
		add(header.Name, header.FileInfo(), func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(spool, at, header.Size)), nil })
	}
}

// spool keeps what came before any damage.
func (in *Input) spool(content *bufio.Reader) (*os.File, int64, error) {
	file, err := os.CreateTemp("", "stormtop-")
	if err != nil {
		return nil, 0, err
	}
	in.spools = append(in.spools, file)
	_ = os.Remove(file.Name())
	size, err := io.Copy(file, io.LimitReader(content, largestArchive+1))
	if size > largestArchive {
		return nil, 0, fmt.Errorf("it unpacks to over %d GB; unpack it, and name the folder", largestArchive>>30)
	} else if _, cannotWrite := errors.AsType[*fs.PathError](err); cannotWrite {
		return nil, 0, err
	}
	return file, size, nil
}
