package scrape

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/s2"
)

const (
	// maxBodyBytes limits a page, after decompression. LiteLLM's reach a few megabytes.
	// Limit: a scraped page, unpacked. It is dropped, and the target rests.
	maxBodyBytes = 16 << 20

	firstBodyBytes = 64 << 10
	smallBodyBytes = 1 << 20
)

var (
	// Targets share buffers, since each needs one only from its answer's first byte to its last.
	buffers = sync.Pool{New: func() any { return new(make([]byte, 0, firstBodyBytes)) }}
	// Only a few large pages are unpacked at once, which bounds memory however many targets send one.
	unpacking = make(chan struct{}, 2)
)

// A pageBody holds a page until it is released. A large one is kept compressed
// while it arrives, so that a target that stalls holds nothing that another needs.
type pageBody struct {
	packed [][]byte // each smallBodyBytes of the page
	tail   []byte
}

func (b *pageBody) release() {
	if b.tail != nil {
		buffers.Put(new(b.tail[:0]))
	}
}

func (b *pageBody) size() int { return len(b.packed)*smallBodyBytes + len(b.tail) }

func (b *pageBody) readFrom(ctx context.Context, r io.Reader) error {
	b.tail = *buffers.Get().(*[]byte)
	for {
		switch len(b.tail) {
		case smallBodyBytes:
			b.packed, b.tail = append(b.packed, slices.Clone(s2.Encode(nil, b.tail))), b.tail[:0]
		case cap(b.tail):
			b.tail = append(make([]byte, 0, 2*cap(b.tail)), b.tail...)
		}
		n, err := r.Read(b.tail[len(b.tail):cap(b.tail)])
		b.tail = b.tail[:len(b.tail)+n]
		switch {
		case b.size() > maxBodyBytes:
			return errHugePage
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			return errCutPage
		}
	}
}

// use lends the whole page to read, which must not wait for anything.
func (b *pageBody) use(read func(page []byte)) {
	if b.packed == nil {
		read(b.tail)
		return
	}
	unpacking <- struct{}{}
	defer func() { <-unpacking }()
	page := make([]byte, b.size())
	for i, part := range b.packed {
		_, _ = s2.Decode(page[i*smallBodyBytes:], part) // it was encoded here
	}
	copy(page[len(page)-len(b.tail):], b.tail)
	read(page)
}
