package storage

import (
	"container/heap"
	"iter"
	"strings"

	"github.com/tidwall/btree"
)

// entry is one version of one value. It never changes.
type entry[T any] struct {
	key     string
	version int64
	size    int
	value   T
}

func (e *entry[T]) valueOrZero() (value T) {
	if e != nil {
		value = e.value
	}
	return value
}

// tree holds entries in the order of their keys, and again under each of their
// terms. Copies share their nodes until one of them is written.
type tree[T any] struct {
	terms   func(T) []string
	entries *btree.Map[string, *entry[T]]
	index   *btree.Map[string, *entry[T]] // by term, termEnd and key
}

const termEnd = "\x00"

func newTree[T any](terms func(T) []string) tree[T] {
	return tree[T]{terms: terms, entries: new(btree.Map[string, *entry[T]]), index: new(btree.Map[string, *entry[T]])}
}

// copy counts as a write to t.
func (t tree[T]) copy() tree[T] {
	return tree[T]{terms: t.terms, entries: t.entries.Copy(), index: t.index.Copy()}
}

func (t tree[T]) get(key string) *entry[T] {
	found, _ := t.entries.Get(key)
	return found
}

// replace sets a key, or removes it if after is nil, and returns what it held.
func (t tree[T]) replace(key string, after *entry[T]) (before *entry[T]) {
	if after == nil {
		before, _ = t.entries.Delete(key)
	} else {
		before, _ = t.entries.Set(key, after)
	}
	if before != nil {
		for _, term := range t.terms(before.value) {
			t.index.Delete(term + termEnd + key)
		}
	}
	if after != nil {
		for _, term := range t.terms(after.value) {
			t.index.Set(term+termEnd+key, after)
		}
	}
	return before
}

// from yields the entries whose keys have a prefix and are not below start.
func (t tree[T]) from(prefix, start string) iter.Seq[*entry[T]] {
	return func(yield func(*entry[T]) bool) {
		t.entries.Ascend(max(prefix, start), func(key string, found *entry[T]) bool {
			return strings.HasPrefix(key, prefix) && yield(found)
		})
	}
}

// find is like from, for the entries that have any of the terms.
func (t tree[T]) find(terms []string, prefix, start string) iter.Seq[*entry[T]] {
	return func(yield func(*entry[T]) bool) {
		var runs runHeap[T]
		for _, term := range terms {
			next := &run[T]{prefix: term + termEnd + prefix, at: t.index.Iter()}
			if next.holds(next.at.Seek(term + termEnd + max(prefix, start))) {
				runs = append(runs, next)
			}
		}
		heap.Init(&runs)
		for last := (*entry[T])(nil); len(runs) > 0; {
			lowest := runs[0]
			if found := lowest.at.Value(); found != last {
				if last = found; !yield(found) {
					return
				}
			}
			if lowest.holds(lowest.at.Next()) {
				heap.Fix(&runs, 0)
			} else {
				heap.Pop(&runs)
			}
		}
	}
}

// run is a position among the entries of one term.
type run[T any] struct {
	prefix string
	at     btree.MapIter[string, *entry[T]]
}

func (r *run[T]) holds(moved bool) bool { return moved && strings.HasPrefix(r.at.Key(), r.prefix) }

// runHeap merges runs in the order of their keys.
type runHeap[T any] []*run[T]

func (h runHeap[T]) Len() int           { return len(h) }
func (h runHeap[T]) Less(i, j int) bool { return h[i].at.Value().key < h[j].at.Value().key }
func (h runHeap[T]) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (*runHeap[T]) Push(any)            { panic("runs are only ever removed") }

func (h *runHeap[T]) Pop() any {
	*h = (*h)[:len(*h)-1]
	return nil
}
