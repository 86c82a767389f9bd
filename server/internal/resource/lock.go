package resource

import (
	"context"
	"sync"
)

// keyLocks lets one replica's writers of an object take turns. They would be
// correct without it, but all except one would lose each round and start again.
type keyLocks struct {
	mu   sync.Mutex
	last map[string]chan struct{} // closed when the last writer in line is done
}

func (l *keyLocks) lock(ctx context.Context, key string) (unlock func(), err error) {
	done := make(chan struct{})
	l.mu.Lock()
	if l.last == nil {
		l.last = map[string]chan struct{}{}
	}
	ahead := l.last[key]
	l.last[key] = done
	l.mu.Unlock()

	unlock = func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.last[key] == done {
			delete(l.last, key)
		}
		close(done)
	}
	if ahead == nil {
		return unlock, nil
	}
	select {
	case <-ahead:
		return unlock, nil
	case <-ctx.Done():
		unlock()
		return nil, ctx.Err()
	}
}
