package audit

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	maxBacklogBytes = 8 << 20
	// urgentBytes of events are written without lingering for more.
	urgentBytes = 512 << 10
	// patience is how long a request waits for room.
	patience = 5 * time.Second
)

var errBacklogFull = errors.New("events come faster than they can be written")

// backlog holds the events that are not encoded yet.
type backlog struct {
	outlet        *outlet
	begun, urgent chan struct{}

	mu      sync.Mutex
	entries []*entry
	bytes   int
	emptied chan struct{} // closed by the next take
}

func newBacklog(outlet *outlet) *backlog {
	return &backlog{outlet: outlet, begun: make(chan struct{}, 1), urgent: make(chan struct{}, 1), emptied: make(chan struct{})}
}

func (b *backlog) add(event *entry) {
	var deadline <-chan time.Time
	for emptied := b.offer(event); emptied != nil; emptied = b.offer(event) {
		if deadline == nil {
			deadline = time.After(patience)
		}
		select {
		case <-emptied:
		case <-deadline:
			b.outlet.lose(1, errBacklogFull)
			return
		}
	}
	b.outlet.pass(1)
}

// offer returns nil if there was room, and otherwise what to wait for.
func (b *backlog) offer(event *entry) <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.bytes >= maxBacklogBytes {
		return b.emptied
	}
	if len(b.entries) == 0 {
		signal(b.begun)
	}
	b.entries = append(b.entries, event)
	if b.bytes += event.weight(); b.bytes >= urgentBytes {
		signal(b.urgent)
	}
	return nil
}

func (b *backlog) take() []*entry {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken := b.entries
	close(b.emptied)
	b.entries, b.bytes, b.emptied = nil, 0, make(chan struct{})
	return taken
}

// await returns once events have lingered, or have become many. It reports false when the context ends.
func (b *backlog) await(ctx context.Context, linger time.Duration) bool {
	select {
	case <-b.begun:
	case <-ctx.Done():
		return false
	}
	select {
	case <-time.After(linger):
	case <-b.urgent:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// remind makes the next await return even if no event comes.
func (b *backlog) remind() { signal(b.begun) }

func signal(flag chan<- struct{}) {
	select {
	case flag <- struct{}{}:
	default:
	}
}
