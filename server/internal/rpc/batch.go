package rpc

import (
	"bufio"
	"io"
	"sync"
)

// Batch gathers small writes, each of which would cost a trip through the
// HTTP/2 connection and a system call. It holds a buffer only between a write
// and the next flush, so an idle stream has none.
type Batch struct {
	To io.Writer

	buffer *bufio.Writer
}

var buffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 64<<10) }}

// Write fails, until the next flush, once any write has failed.
func (b *Batch) Write(data []byte) (int, error) {
	if b.buffer == nil {
		b.buffer, _ = buffers.Get().(*bufio.Writer)
		b.buffer.Reset(b.To)
	}
	return b.buffer.Write(data)
}

// Flush passes on what has been gathered.
func (b *Batch) Flush() error {
	if b.buffer == nil {
		return nil
	}
	err := b.buffer.Flush()
	b.buffer.Reset(nil)
	buffers.Put(b.buffer)
	b.buffer = nil
	return err
}
