package storage

import "sort"

// What memory keeps of each collection's history.
const (
	historySteps = 10_000
	historyBytes = 32 << 20
)

// step is one write. before is nil for a creation, and after for a deletion.
type step[T any] struct {
	key           string
	version       int64
	before, after *entry[T]
}

func (s step[T]) change() Change[T] {
	return Change[T]{Version: s.version, Old: s.before.valueOrZero(), New: s.after.valueOrZero()}
}

// weight is what only the step keeps alive: a later step or the tree holds after.
func (s step[T]) weight() int {
	if s.before == nil {
		return 0
	}
	return s.before.size
}

// history holds every step above floor, oldest first.
type history[T any] struct {
	floor int64
	steps []step[T]
	bytes int
}

func (h *history[T]) add(next step[T]) {
	h.steps = append(h.steps, next)
	h.bytes += next.weight()
	for len(h.steps) > historySteps || h.bytes > historyBytes {
		h.dropOldest()
	}
}

func (h *history[T]) forget(version int64) {
	for len(h.steps) > 0 && h.steps[0].version <= version {
		h.dropOldest()
	}
}

func (h *history[T]) dropOldest() {
	h.floor = h.steps[0].version
	h.bytes -= h.steps[0].weight()
	h.steps[0] = step[T]{}
	h.steps = h.steps[1:]
}

// after returns the steps above a version. They are valid while the lock is held.
func (h *history[T]) after(version int64) []step[T] {
	return h.steps[sort.Search(len(h.steps), func(i int) bool { return h.steps[i].version > version }):]
}
