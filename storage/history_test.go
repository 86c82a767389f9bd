package storage

import (
	"errors"
	"strings"
	"testing"

	"go.etcd.io/etcd/server/v3/embed"
)

func expired(t *testing.T, notes *Collection[note], version int64) bool {
	t.Helper()
	_, _, err := cursorAt(t, notes, version).Read(bounded(t))
	if !errors.Is(err, ErrExpired) {
		check(t, err)
	}
	return err != nil
}

func TestCompactionKeepsOneRoundOfHistory(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, site *site) {
		first := site.open(t)
		oldest := put(t, first.notes, "a", "one")
		put(t, first.notes, "a", "two")
		atStart := put(t, first.notes, "a", "three")
		first.close()

		store := site.open(t)
		put(t, store.notes, "a", "four")
		latest := put(t, store.notes, "a", "five")
		idle := cursorAt(t, store.notes, atStart.version)
		readTo(t, idle, latest.version)

		site.clock.Step(compactionInterval)
		eventually(t, "the first round is over", func() bool { return expired(t, store.notes, oldest.version) })
		if expired(t, store.notes, atStart.version) {
			t.Error("one round dropped history that is younger than a round")
		}

		site.clock.Step(compactionInterval)
		eventually(t, "the second round is over", func() bool { return expired(t, store.notes, atStart.version) })
		if _, err := store.notes.SnapshotAt(bounded(t), atStart.version); !errors.Is(err, ErrExpired) {
			t.Errorf("a compacted snapshot: got %v, want ErrExpired", err)
		}
		next := put(t, store.notes, "a", "six")
		same(t, "a cursor that had kept up", readTo(t, idle, next.version), []Change[note]{{next.version, latest, next}})
	})
}

func TestSlowCursorFallsBehindAndResumes(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, site *site) {
		store := site.open(t)
		slow, quick := cursorAt(t, store.notes, store.Version()), cursorAt(t, store.notes, store.Version())
		readTo(t, slow, store.Version())

		large := strings.Repeat("x", 1<<20)
		var all []Change[note]
		for range historyBytes/len(large) + 2 {
			all = append(all, readTo(t, quick, put(t, store.notes, "a", large).version)...)
		}
		if _, _, err := slow.Read(bounded(t)); !errors.Is(err, ErrBehind) {
			t.Fatalf("got %v, want ErrBehind", err)
		}
		same(t, "resumed", readTo(t, cursorAt(t, store.notes, slow.Version()), store.Version()), all)
	})
}

func TestHistoryIsBoundedInSteps(t *testing.T) {
	t.Parallel()
	var kept history[note]
	for version := range int64(historySteps + 5) {
		kept.add(step[note]{version: version + 1})
	}
	if steps := kept.after(0); kept.floor != 5 || len(steps) != historySteps || steps[0].version != 6 {
		t.Errorf("kept %d steps above version %d", len(steps), kept.floor)
	}
}

func TestFullEtcdRecoversByItself(t *testing.T) {
	t.Parallel()
	site := externalSite(t, func(config *embed.Config) { config.QuotaBackendBytes = 4 << 20 })
	notes := site.open(t).notes
	overwrite := func() error {
		_, err := notes.Put(bounded(t), Record{Key: "a", Version: notes.Get("a").version, Data: make([]byte, 256<<10)})
		if !errors.Is(err, ErrFull) && !errors.Is(err, ErrConflict) {
			check(t, err)
		}
		return err
	}
	eventually(t, "etcd is full", func() bool { return errors.Is(overwrite(), ErrFull) })
	eventually(t, "a write succeeds again", func() bool { return overwrite() == nil })
}
