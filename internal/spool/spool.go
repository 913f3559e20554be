// Package spool keeps blocks of bytes out of memory, in temporary files that
// have no name and so cannot be left behind.
package spool

import (
	"bytes"
	"os"
)

// A file is freed with the last block that refers to it, so this is the most that a forgotten past still takes.
const fileBytes = 16 << 20

// A Spool stores blocks. The zero value is ready.
type Spool struct {
	file *os.File
	size int64
}

// A Block is some bytes, in a file or in memory. It may be read by any goroutine.
type Block struct {
	Size   int
	held   []byte
	file   *os.File
	offset int64
}

// Hold returns a block that stays in memory.
func Hold(data []byte) Block { return Block{Size: len(data), held: bytes.Clone(data)} }

// Put returns a block in a file or, with the error, in memory.
func (s *Spool) Put(data []byte) (Block, error) {
	if s.file == nil || s.size > fileBytes {
		file, err := os.CreateTemp("", "stormtop-")
		if err != nil {
			return Hold(data), err
		}
		if err := os.Remove(file.Name()); err != nil {
			return Hold(data), err
		}
		s.file, s.size = file, 0
	}
	if _, err := s.file.WriteAt(data, s.size); err != nil {
		return Hold(data), err
	}
	s.size += int64(len(data))
	return Block{Size: len(data), file: s.file, offset: s.size - int64(len(data))}, nil
}

// Held is the memory that the block takes.
func (b Block) Held() int { return len(b.held) }

// Bytes must not be changed.
func (b Block) Bytes() ([]byte, error) {
	if b.file == nil {
		return b.held, nil
	}
	data := make([]byte, b.Size)
	_, err := b.file.ReadAt(data, b.offset)
	return data, err
}
