package sources

import (
	"context"
	"errors"
	"io"
	"sync"
)

const (
	// maxBodyBytes limits a page, after decompression. LiteLLM's reach a few megabytes.
	maxBodyBytes = 16 << 20

	firstBodyBytes = 64 << 10
	smallBodyBytes = 1 << 20
)

var (
	// Targets share buffers, since each needs one only while it is fetched.
	smallBodies = sync.Pool{New: func() any { return &pageBody{bytes: make([]byte, 0, firstBodyBytes)} }}
	largeBodies = sync.Pool{New: func() any { return new([maxBodyBytes + 1]byte) }}
	// Only a few large pages are read at once, which bounds memory however many targets send one.
	largeBodySlots = make(chan struct{}, 2)
)

// A pageBody holds a page until it is released.
type pageBody struct {
	bytes []byte
	small []byte // set aside while large is in use
	large *[maxBodyBytes + 1]byte
}

func newPageBody() *pageBody { return smallBodies.Get().(*pageBody) }

func (b *pageBody) release() {
	if b.large != nil {
		largeBodies.Put(b.large)
		b.bytes, b.small, b.large = b.small, nil, nil
		<-largeBodySlots
	}
	b.bytes = b.bytes[:0]
	smallBodies.Put(b)
}

func (b *pageBody) readFrom(ctx context.Context, r io.Reader) error {
	for {
		if len(b.bytes) == cap(b.bytes) {
			if err := b.grow(ctx); err != nil {
				return err
			}
		}
		n, err := r.Read(b.bytes[len(b.bytes):cap(b.bytes)])
		b.bytes = b.bytes[:len(b.bytes)+n]
		switch {
		case len(b.bytes) > maxBodyBytes:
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

func (b *pageBody) grow(ctx context.Context) error {
	if cap(b.bytes) < smallBodyBytes {
		b.bytes = append(make([]byte, 0, 2*cap(b.bytes)), b.bytes...)
		return nil
	}
	select {
	case largeBodySlots <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	b.small, b.large = b.bytes, largeBodies.Get().(*[maxBodyBytes + 1]byte)
	b.bytes = b.large[:copy(b.large[:], b.small)]
	return nil
}
