package storage

// interests holds the narrowed cursors of a collection, by term.
type interests[T any] map[string]map[*Cursor[T]]struct{}

// interest is a narrowed cursor's state. The view's lock guards it.
type interest struct {
	terms []string
	first int64 // no unread change below it has any of the terms; 0 if none has
	wake  chan struct{}
}

// Narrow lets a cursor skip the changes in which neither value has any of the
// terms. Those do not wake it, so it costs nothing while others' values change.
// A narrowed cursor must be closed.
func (c *Cursor[T]) Narrow(terms []string) {
	source := c.collection
	source.store.view.mu.Lock()
	defer source.store.view.mu.Unlock()
	c.interest = &interest{terms: terms, first: c.version + 1, wake: make(chan struct{}, 1)}
	for _, term := range terms {
		if source.interests[term] == nil {
			source.interests[term] = map[*Cursor[T]]struct{}{}
		}
		source.interests[term][c] = struct{}{}
	}
}

// Close undoes [Cursor.Narrow].
func (c *Cursor[T]) Close() {
	if c.interest == nil {
		return
	}
	source := c.collection
	source.store.view.mu.Lock()
	defer source.store.view.mu.Unlock()
	for _, term := range c.interest.terms {
		if delete(source.interests[term], c); len(source.interests[term]) == 0 {
			delete(source.interests, term)
		}
	}
	c.interest = nil
}

func (i interests[T]) alert(terms []string, version int64) {
	for _, term := range terms {
		for cursor := range i[term] {
			if interest := cursor.interest; interest.first == 0 || version < interest.first {
				interest.first = version
				signal(interest.wake)
			}
		}
	}
}

// skip returns the version up to which a cursor has nothing to read.
func (i *interest) skip(current int64) int64 {
	if i.first == 0 {
		return current
	}
	return i.first - 1
}

// rest returns the channel on which a cursor that has read everything waits.
func (i *interest) rest() <-chan struct{} {
	i.first = 0
	select {
	case <-i.wake:
	default:
	}
	return i.wake
}
