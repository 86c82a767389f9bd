package identity

import (
	"context"
	"encoding/json"
	"errors"
	"iter"

	"github.com/garret-io/garret/storage"
)

// records is a collection of small values that the API never shows. They are stored as encrypted JSON.
type records[T any] struct {
	collection *storage.Collection[*record[T]]
}

type record[T any] struct {
	key     string
	version int64
	value   T
}

func declareRecords[T any](store *storage.Store, name string) *records[T] {
	return &records[T]{storage.Declare(store, storage.Layout[*record[T]]{
		Group: "internal.garret.io", Resource: name, Encrypted: true,
		Decode: func(stored storage.Record) (*record[T], error) {
			decoded := &record[T]{key: stored.Key, version: stored.Version}
			return decoded, json.Unmarshal(stored.Data, &decoded.value)
		},
		Terms: func(*record[T]) []string { return nil },
	})}
}

// get returns nil for a key without a value.
func (r *records[T]) get(key string) *T {
	if found := r.collection.Get(key); found != nil {
		return &found.value
	}
	return nil
}

func (r *records[T]) keys() iter.Seq[string] {
	return func(yield func(string) bool) {
		for found := range r.collection.Snapshot().All(storage.Range{}) {
			if !yield(found.key) {
				return
			}
		}
	}
}

// change replaces a value with what a function makes of it. Nil is no value,
// and returning the argument changes nothing. The function may run more than once.
func (r *records[T]) change(ctx context.Context, key string, next func(current *T) *T) error {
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
