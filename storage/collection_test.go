package storage

import (
	"bytes"
	"context"
	"errors"
	"strconv"
	"sync"
	"testing"
)

func TestCompareAndSwap(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, site *site) {
		notes, ctx := site.open(t).notes, bounded(t)
		conflicts := func(what string, record Record) {
			t.Helper()
			if _, err := notes.Put(ctx, record); !errors.Is(err, ErrConflict) {
				t.Errorf("%s: got %v, want a conflict", what, err)
			}
		}

		created, err := notes.Put(ctx, Record{Key: "a", Data: []byte("one"), Author: Author{"uid", []byte("scope")}})
		check(t, err)
		if got, want := notes.Get("a"), (note{"a", created, "one", "uid", "scope"}); got != want {
			t.Errorf("after a creation: got %v, want %v", got, want)
		}
		conflicts("creating it again", Record{Key: "a"})
		conflicts("updating an absent key", Record{Key: "b", Version: created})

		updated := put(t, notes, "a", "two")
		conflicts("updating from an old version", Record{Key: "a", Version: created})
		if _, err := notes.Delete(ctx, "a", created); !errors.Is(err, ErrConflict) {
			t.Errorf("deleting an old version: got %v, want a conflict", err)
		}
		if got := notes.Get("a"); got != updated {
			t.Errorf("after the conflicts: got %v, want %v", got, updated)
		}

		deleted, err := notes.Delete(ctx, "a", updated.version)
		check(t, err)
		if got := notes.Get("a"); got != (note{}) {
			t.Errorf("after the deletion: got %v", got)
		}
		conflicts("updating a deleted key", Record{Key: "a", Version: updated.version})
		if created >= updated.version || updated.version >= deleted {
			t.Errorf("versions %d, %d and %d do not rise", created, updated.version, deleted)
		}
	})
}

func TestRacingWritersLoseNothing(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, site *site) {
		replicas := []*replica{site.open(t)}
		if len(site.Endpoints) > 0 {
			replicas = append(replicas, site.open(t))
		}
		const writers, increments = 4, 10
		var running sync.WaitGroup
		for i := range writers {
			running.Go(func() {
				for range increments {
					increment(t, replicas[i%len(replicas)].notes)
				}
			})
		}
		running.Wait()
		for _, each := range replicas {
			check(t, each.Sync(bounded(t)))
			if got := each.notes.Get("count").text; got != strconv.Itoa(writers*increments) {
				t.Errorf("counted to %s, want %d", got, writers*increments)
			}
		}
	})
}

func increment(t *testing.T, notes *Collection[note]) {
	for {
		current := notes.Get("count")
		count, _ := strconv.Atoi(current.text)
		_, err := notes.Put(t.Context(), Record{Key: "count", Version: current.version, Data: []byte(strconv.Itoa(count + 1))})
		if !errors.Is(err, ErrConflict) {
			if err != nil {
				t.Error(err)
			}
			return
		}
		if notes.Get("count") == current {
			t.Error("after a conflict, the view lacks the write that was in the way")
		}
	}
}

func TestValueTooLarge(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, site *site) {
		notes := site.open(t).notes
		// etcd refuses the first itself, and its client the second.
		for _, size := range []int{1600 << 10, 3 << 20} {
			if _, err := notes.Put(bounded(t), Record{Key: "a", Data: make([]byte, size)}); !errors.Is(err, ErrTooLarge) {
				t.Errorf("%d bytes: got %v, want ErrTooLarge", size, err)
			}
		}
	})
}

func TestObserversSeeLoadingAndWrites(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, site *site) {
		first := site.open(t)
		loaded := put(t, first.notes, "a", "one")
		first.close()

		var seen []Change[note]
		second := site.open(t, func(change Change[note]) { seen = append(seen, change) })
		put(t, second.secrets, "a", "of another collection")
		written := put(t, second.notes, "a", "two")
		second.close()
		same(t, "observed", seen, []Change[note]{{loaded.version, note{}, loaded}, {written.version, loaded, written}})
	})
}

func TestSingleton(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, site *site) {
		store, ctx := site.open(t), bounded(t)
		failure := errors.New("no entropy")
		if _, err := store.Singleton(ctx, "ca", func() ([]byte, error) { return nil, failure }); !errors.Is(err, failure) {
			t.Errorf("got %v, want the failure of create", err)
		}

		// A rival wins while the first caller is still making its value.
		winner := []byte("winner")
		got, err := store.Singleton(ctx, "ca", func() ([]byte, error) {
			_, err := store.Singleton(ctx, "ca", func() ([]byte, error) { return winner, nil })
			return []byte("loser"), err
		})
		if err != nil || !bytes.Equal(got, winner) {
			t.Errorf("after a lost race: got %q, %v", got, err)
		}

		store.close()
		got, err = site.open(t).Singleton(ctx, "ca", func() ([]byte, error) { return nil, failure })
		if err != nil || !bytes.Equal(got, winner) {
			t.Errorf("after reopening: got %q, %v", got, err)
		}
	})
}

func TestCallersDeadlineIsNoOutage(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, site *site) {
		late, cancel := context.WithTimeout(t.Context(), 0)
		defer cancel()
		_, err := site.open(t).notes.Put(late, Record{Key: "a"})
		if !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, ErrUnavailable) {
			t.Errorf("got %v, want only the deadline's error", err)
		}
	})
}
