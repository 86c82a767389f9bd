package storage

import (
	"errors"
	"testing"
)

func TestFenceOrdersWritesToDifferentKeys(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, site *site) {
		store, ctx := site.open(t), bounded(t)
		doomed := put(t, store.notes, "doomed", "")
		before := store.Version()

		_, err := store.notes.Put(ctx, Record{Key: "first"}, NewFence("name", before), NewFence("name", before))
		check(t, err)
		if _, err := store.notes.Put(ctx, Record{Key: "second"}, NewFence("name", before)); !errors.Is(err, ErrConflict) {
			t.Errorf("a put that has not seen the first: got %v, want a conflict", err)
		}
		if _, err := store.notes.Delete(ctx, doomed.key, doomed.version, NewFence("name", before)); !errors.Is(err, ErrConflict) {
			t.Errorf("a delete that has not seen the first: got %v, want a conflict", err)
		}
		if store.notes.Get("second") != (note{}) || store.notes.Get("doomed") != doomed {
			t.Error("a write that met a fence took effect")
		}

		_, err = store.notes.Put(ctx, Record{Key: "elsewhere"}, NewFence("another name", before))
		check(t, err)
		_, err = store.notes.Put(ctx, Record{Key: "second"}, NewFence("name", store.Version()))
		check(t, err)
	})
}
