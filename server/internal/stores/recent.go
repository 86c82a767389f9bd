package stores

import (
	"sync"
	"time"
)

// lookup is one read of a credential.
type lookup struct{ cluster, resource, namespace, name, audiences string }

// recent lets the many namespaces of one push share a read. Each checks its own rights first.
type recent struct{ entries sync.Map }

type memo struct {
	mu sync.Mutex
	// of is the UID of the namespace, and "" until something has been read.
	of    string
	value any
}

// recall returns what was read in a namespace within some time, or else reads. It keeps no failure.
func recall[T any](r *recent, key lookup, namespaceUID string, life time.Duration, read func() (T, error)) (T, error) {
	stored, known := r.entries.LoadOrStore(key, &memo{})
	if !known {
		time.AfterFunc(life, func() { r.entries.CompareAndDelete(key, stored) })
	}
	entry, _ := stored.(*memo)
	entry.mu.Lock()
	defer entry.mu.Unlock()
	if value, ok := entry.value.(T); ok && entry.of == namespaceUID {
		return value, nil
	}
	value, err := read()
	if err == nil {
		entry.of, entry.value = namespaceUID, value
	}
	return value, err
}

func (r *recent) forget(key lookup) { r.entries.Delete(key) }
