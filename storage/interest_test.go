package storage

import "testing"

func TestNarrowedCursorWakesOnlyForItsTerms(t *testing.T) {
	t.Parallel()
	store := embeddedSite(t).open(t)
	cursor := cursorAt(t, store.notes, store.Version())
	early := put(t, store.notes, "a", "red")
	cursor.Narrow([]string{"red"})
	defer cursor.Close()

	read := func(what string, want ...Change[note]) <-chan struct{} {
		t.Helper()
		changes, more, err := cursor.Read(bounded(t))
		check(t, err)
		same(t, what, changes, want)
		if cursor.Version() != store.Version() {
			t.Errorf("%s: the cursor is at %d, and the store at %d", what, cursor.Version(), store.Version())
		}
		return more
	}
	more := read("a change from before the narrowing", Change[note]{Version: early.version, New: early})

	put(t, store.notes, "b", "green")
	select {
	case <-more:
		t.Error("another term woke the cursor")
	default:
	}
	// It has missed nothing, so losing that history must not put it behind.
	store.compact(bounded(t), store.Version())
	more = read("a change of another term")

	put(t, store.notes, "b", "blue")
	left := put(t, store.notes, "a", "green")
	receive(t, more)
	read("a value that loses the term", Change[note]{Version: left.version, Old: early, New: left})

	cursor.Close()
	if len(store.notes.interests) != 0 {
		t.Errorf("a closed cursor left %v behind", store.notes.interests)
	}
}
