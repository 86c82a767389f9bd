package resource

import (
	"context"
	"encoding/json"
	"errors"
	"iter"

	"github.com/garret-io/garret/storage"
)

// Records is a collection of small values that the API never shows. They are stored as encrypted JSON.
type Records[T any] struct {
	collection *storage.Collection[*record[T]]
}

type record[T any] struct {
	key     string
	version int64
	value   T
}

// DeclareRecords adds records of a name to a store that has not started.
func DeclareRecords[T any](store *storage.Store, name string) *Records[T] {
	return &Records[T]{storage.Declare(store, storage.Layout[*record[T]]{
		Group: "internal.garret.io", Resource: name, Encrypted: true,
		Decode: func(stored storage.Record) (*record[T], error) {
			decoded := &record[T]{key: stored.Key, version: stored.Version}
			return decoded, json.Unmarshal(stored.Data, &decoded.value)
		},
		Terms: func(*record[T]) []string { return nil },
	})}
}

// Get returns nil for a key without a value.
func (r *Records[T]) Get(key string) *T {
	if found := r.collection.Get(key); found != nil {
		return &found.value
	}
	return nil
}

// All yields every key and its value.
func (r *Records[T]) All() iter.Seq2[string, *T] {
	return func(yield func(string, *T) bool) {
		for found := range r.collection.Snapshot().All(storage.Range{}) {
			if !yield(found.key, &found.value) {
				return
			}
		}
	}
}

// Observe is like [Kind.Observe], without the values.
func (r *Records[T]) Observe(observer func()) {
	r.collection.Observe(func(storage.Change[*record[T]]) { observer() })
}

// Change replaces a value with what a function makes of it. Nil is no value,
// and returning the argument changes nothing. The function may run more than once.
func (r *Records[T]) Change(ctx context.Context, key string, next func(current *T) *T) error {
	for {
		stored := storage.Record{Key: key}
		var current *T
		if found := r.collection.Get(key); found != nil {
			current, stored.Version = &found.value, found.version
		}
		var err error
		switch wanted := next(current); wanted {
		case current:
		case nil:
			_, err = r.collection.Delete(ctx, key, stored.Version)
		default:
			if stored.Data, err = json.Marshal(wanted); err == nil {
				_, err = r.collection.Put(ctx, stored)
			}
		}
		if !errors.Is(err, storage.ErrConflict) {
			return err
		}
	}
}
