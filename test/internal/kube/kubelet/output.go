package kubelet

import (
	"context"
	"io"
	"sync"
)

// output keeps all that a program has printed, for any number of readers.
type output struct {
	mu      sync.Mutex
	text    []byte
	ended   bool
	changed chan struct{}
}

func newOutput() *output { return &output{changed: make(chan struct{})} }

func (o *output) Write(text []byte) (int, error) {
	o.change(func() { o.text = append(o.text, text...) })
	return len(text), nil
}

func (o *output) end() { o.change(func() { o.ended = true }) }

func (o *output) change(edit func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	edit()
	close(o.changed)
	o.changed = make(chan struct{})
}

func (o *output) from(offset int) (text []byte, ended bool, changed <-chan struct{}) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text[offset:], o.ended, o.changed
}

func (o *output) String() string {
	text, _, _ := o.from(0)
	return string(text)
}

// follow copies from an offset until the program or the reader is gone.
func (o *output) follow(ctx context.Context, offset int, to io.Writer) {
	for {
		text, ended, changed := o.from(offset)
		if _, err := to.Write(text); err != nil || ended {
			return
		}
		offset += len(text)
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}
