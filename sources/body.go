package sources

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync"
)

const (
	// maxBodyBytes limits a page, after decompression. LiteLLM's reach a few megabytes.
	maxBodyBytes = 16 << 20
	// Past this size a page is rare, and its buffer too big to keep for reuse.
	usualBodyBytes = 4 << 20
)

// bodies lets targets share buffers, since each needs one only while it is fetched.
var bodies bufferPool

type bufferPool struct{ pool sync.Pool }

func (p *bufferPool) get() *bytes.Buffer {
	if b, ok := p.pool.Get().(*bytes.Buffer); ok {
		return b
	}
	return new(bytes.Buffer)
}

func (p *bufferPool) put(b *bytes.Buffer) {
	if b.Len() < usualBodyBytes {
		b.Reset()
		p.pool.Put(b)
	}
}

// readBody reads a page of at most maxBodyBytes.
func readBody(ctx context.Context, into *bytes.Buffer, body io.Reader) error {
	n, err := io.CopyN(into, body, usualBodyBytes)
	if n == usualBodyBytes {
		// One allocation, where doubling would reach twice the limit before refusing.
		into.Grow(maxBodyBytes - usualBodyBytes + 2*bytes.MinRead)
		_, err = io.CopyN(into, body, maxBodyBytes-usualBodyBytes+1)
	}
	switch {
	case err == nil:
		return errHugePage
	case errors.Is(err, io.EOF):
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return errCutPage
}
