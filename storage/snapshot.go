package storage

import (
	"context"
	"iter"
	"slices"
	"sort"

	"github.com/tidwall/btree"
)

// Snapshot is a collection at one version. It never changes.
type Snapshot[T any] struct {
	Version int64

	tree tree[T]
}

// Range picks the keys that begin with Prefix and are not below Start.
type Range struct{ Prefix, Start string }

// Snapshot returns the collection as the view has it now.
func (c *Collection[T]) Snapshot() Snapshot[T] {
	view := &c.store.view
	view.mu.RLock()
	frozen, version := c.frozen, view.version.Load()
	view.mu.RUnlock()
	if frozen != nil {
		return Snapshot[T]{Version: version, tree: *frozen}
	}
	// Copying on demand spares a run of writes from copying nodes for nobody.
	view.mu.Lock()
	defer view.mu.Unlock()
	c.frozen = new(c.live.copy())
	return Snapshot[T]{Version: view.version.Load(), tree: *c.frozen}
}

// SnapshotAt returns the collection as it was at a version.
func (c *Collection[T]) SnapshotAt(ctx context.Context, version int64) (Snapshot[T], error) {
	switch {
	case version > c.store.Version():
		return Snapshot[T]{}, ErrFuture
	case version <= c.store.offset:
		return Snapshot[T]{}, ErrExpired
	}
	if cached := c.past.Load(); cached != nil && cached.Version == version {
		return *cached, nil
	}
	past, ok := c.rewind(version)
	if !ok {
		past = newTree(c.layout.Terms)
		if _, err := c.store.scan(ctx, c.prefix, version, c.adderTo(past)); err != nil {
			return Snapshot[T]{}, err
		}
	}
	snapshot := Snapshot[T]{Version: version, tree: past}
	c.past.Store(&snapshot)
	return snapshot, nil
}

// rewind undoes the changes after a version, if memory still has them.
func (c *Collection[T]) rewind(version int64) (tree[T], bool) {
	c.store.view.mu.Lock()
	past, covered, later := c.live.copy(), version >= c.history.floor, slices.Clone(c.history.after(version))
	c.store.view.mu.Unlock()
	if covered {
		for _, done := range slices.Backward(later) {
			past.replace(done.key, done.before)
		}
	}
	return past, covered
}

// Len returns the number of values.
func (s Snapshot[T]) Len() int { return s.tree.entries.Len() }

// Get returns the value of a key, or the zero value.
func (s Snapshot[T]) Get(key string) T { return s.tree.get(key).valueOrZero() }

// All yields the values in a range, in the order of their keys.
func (s Snapshot[T]) All(keys Range) iter.Seq[T] {
	return values(s.tree.from(keys.Prefix, keys.Start))
}

// Find is like All, for the values that have any of the terms. It costs only
// as much as it finds.
func (s Snapshot[T]) Find(keys Range, terms ...string) iter.Seq[T] {
	return values(s.tree.find(terms, keys.Prefix, keys.Start))
}

// Count returns the number of values in a range, without visiting them.
func (s Snapshot[T]) Count(keys Range) int { return count(s.tree.entries, keys) }

// CountTerms returns at most how many values have any of the terms, without visiting them.
func (s Snapshot[T]) CountTerms(terms []string) (sum int) {
	for _, term := range terms {
		sum += count(s.tree.index, Range{Prefix: term + termEnd})
	}
	return sum
}

func count[V any](ordered *btree.Map[string, V], keys Range) int {
	rank := func(key string) int {
		return sort.Search(ordered.Len(), func(i int) bool {
			found, _, _ := ordered.GetAt(i)
			return found >= key
		})
	}
	return max(rank(keys.Prefix+"\xff")-rank(max(keys.Prefix, keys.Start)), 0)
}

func values[T any](entries iter.Seq[*entry[T]]) iter.Seq[T] {
	return func(yield func(T) bool) {
		entries(func(found *entry[T]) bool { return yield(found.value) })
	}
}
