package storage

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
)

func runJournal(t *testing.T, on *replica, maxAge time.Duration, maxBytes int64) *Journal {
	journal := NewJournal(on.Store, "test", maxAge, maxBytes)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() { journal.Run(ctx) })
	t.Cleanup(func() { stop(); running.Wait() })
	return journal
}

func file(t *testing.T, in *Journal, at time.Time, text string) {
	t.Helper()
	check(t, in.Append(bounded(t), in.Seal(at, []byte(text))))
}

func scanned(t *testing.T, journal *Journal, span Span) (texts, ids []string) {
	t.Helper()
	for batch, err := range journal.Scan(bounded(t), span) {
		check(t, err)
		texts, ids = append(texts, string(batch.Data)), append(ids, batch.ID)
	}
	return texts, ids
}

// inEtcd counts the batches that are stored, whether or not a scan shows them.
func inEtcd(t *testing.T, journal *Journal) int64 {
	t.Helper()
	response, err := journal.store.etcd.Get(bounded(t), journal.prefix, clientv3.WithPrefix(), clientv3.WithCountOnly())
	check(t, err)
	return response.Count
}

func TestJournalScansSpansNewestFirst(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, site *site) {
		journal := runJournal(t, site.open(t), time.Hour, 1<<30)
		const count = 150 // several pages
		at := func(i int) time.Time { return site.clock.Now().Add(time.Duration(i-count) * time.Second) }
		var want []string
		for i := range count {
			file(t, journal, at(i), fmt.Sprint(i))
			want = slices.Insert(want, 0, fmt.Sprint(i))
		}
		all, ids := scanned(t, journal, Span{})
		same(t, "the whole", all, want)
		between, _ := scanned(t, journal, Span{Since: at(10), Until: at(12)})
		same(t, "a span with both its ends", between, []string{"12", "11", "10"})
		rest, _ := scanned(t, journal, Span{From: ids[100]})
		same(t, "from a batch on", rest, want[100:])
		none, _ := scanned(t, journal, Span{Since: at(12), Until: at(10)})
		same(t, "a span that ends before it begins", none, nil)
	})
}

func TestJournalKeepsTheOrderOfOneTimeAcrossRestarts(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, site *site) {
		first := site.open(t)
		journal := NewJournal(first.Store, "test", time.Hour, 1<<30)
		for _, text := range []string{"a", "b", "c"} {
			file(t, journal, site.clock.Now(), text)
		}
		first.close()
		journal = runJournal(t, site.open(t), time.Hour, 1<<30)
		again := journal.Seal(site.clock.Now(), []byte("d"))
		check(t, journal.Append(bounded(t), again))
		check(t, journal.Append(bounded(t), again))
		texts, _ := scanned(t, journal, Span{})
		same(t, "batches", texts, []string{"d", "c", "b", "a"})
	})
}

func TestJournalIsSharedByReplicasAndSealed(t *testing.T) {
	t.Parallel()
	site := externalSite(t)
	one, other := runJournal(t, site.open(t), time.Hour, 1<<30), runJournal(t, site.open(t), time.Hour, 1<<30)
	marker := rand.Text()
	// Sealed at the same time, version and count, they differ only in their writer.
	mine, theirs := one.Seal(site.clock.Now(), []byte(marker+"1")), other.Seal(site.clock.Now(), []byte(marker+"2"))
	check(t, one.Append(bounded(t), mine))
	check(t, other.Append(bounded(t), theirs))
	texts, _ := scanned(t, one, Span{})
	slices.Sort(texts)
	same(t, "batches", texts, []string{marker + "1", marker + "2"})

	file(t, one, site.clock.Now(), strings.Repeat(marker, 10_000))
	values, _ := site.dump(t)
	for key, value := range values {
		if strings.Contains(value, marker) || len(value) > 10_000 {
			t.Errorf("%s, of %d bytes, is not both encrypted and compressed", key, len(value))
		}
	}
}

func TestJournalDropsOldBatches(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, site *site) {
		journal := runJournal(t, site.open(t), 3*time.Hour, 1<<30)
		for hours := range 3 {
			file(t, journal, site.clock.Now().Add(-time.Duration(hours)*time.Hour), fmt.Sprint(hours))
		}
		site.clock.Step(90 * time.Minute)
		texts, _ := scanned(t, journal, Span{})
		same(t, "batches", texts, []string{"0", "1"})
		eventually(t, "the oldest is deleted", func() bool { return inEtcd(t, journal) == 2 })
		journal.SetMaxAge(2 * time.Hour)
		eventually(t, "the new age applies", func() bool { return inEtcd(t, journal) == 1 })
	})
}

func TestJournalDropsTheOldestWhenFull(t *testing.T) {
	onBothEtcds(t, func(t *testing.T, site *site) {
		const room = 5
		journal := runJournal(t, site.open(t), time.Hour, room*(batchOverhead+100))
		for i := range 20 {
			file(t, journal, site.clock.Now(), fmt.Sprint(i))
		}
		eventually(t, "the rest fits", func() bool { return inEtcd(t, journal) == room })
		texts, _ := scanned(t, journal, Span{})
		same(t, "batches", texts, []string{"19", "18", "17", "16", "15"})
	})
}
