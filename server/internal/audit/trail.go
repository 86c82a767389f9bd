// Package audit records who asked for what, and with what outcome.
//
// A request costs a look at the policy and, if it is recorded, a place in a
// backlog. Within a second its events are in the replica's file and in the
// journal that all replicas share. While the backlog is full, requests wait for
// room. An event is lost only after a stated wait, and is then counted and logged.
//
// No event holds a secret field, and each is bounded in size. Callers that
// nobody has identified leave no event, so strangers cannot flood the trail.
package audit

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/clock"

	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/storage"
)

const (
	defaultRetention = 7 * 24 * time.Hour
	maxJournalBytes  = 256 << 20

	// These are in real time, since they bound what a crash loses and how long a shutdown takes.
	linger         = 500 * time.Millisecond
	lastFlushLimit = 2 * time.Second
)

// Trail is the audit trail of one replica.
type Trail struct {
	dataDir  string
	clock    clock.PassiveClock
	journal  *storage.Journal
	settings atomic.Pointer[v1.Audit]
	backlog  *backlog
	writer   *writer
}

// New returns a trail with the default settings. [Trail.Run] writes it.
func New(store *storage.Store, dataDir string, clock clock.WithTickerAndDelayedExecution, logger *slog.Logger, metrics prometheus.Registerer) *Trail {
	journal := storage.NewJournal(store, "audit", defaultRetention, maxJournalBytes)
	outlets := newOutlets(logger, metrics)
	return &Trail{
		dataDir: dataDir,
		clock:   clock,
		journal: journal,
		backlog: newBacklog(outlets.backlog),
		writer:  &writer{file: logFile{dataDir: dataDir}, journal: journal, outlets: outlets},
	}
}

// Configure applies settings that [Validate] has passed to the requests that
// begin from now on. Nil means the defaults. It does not block.
func (t *Trail) Configure(settings *v1.Audit) {
	t.settings.Store(settings)
	retention := defaultRetention
	if hours := settings.GetDataStoreTtl(); hours > 0 {
		retention = time.Duration(hours) * time.Hour
	}
	t.journal.SetMaxAge(retention)
}

// Run writes events until the context ends, and then those that are left.
func (t *Trail) Run(ctx context.Context) {
	var trimming sync.WaitGroup
	defer trimming.Wait()
	trimming.Go(func() { t.journal.Run(ctx) })

	for t.backlog.await(ctx, linger) {
		if t.flush(ctx) != nil {
			t.backlog.remind()
		}
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastFlushLimit)
	defer cancel()
	t.writer.close(t.flush(last))
}

func (t *Trail) flush(ctx context.Context) error {
	return t.writer.flush(ctx, t.backlog, t.settings.Load())
}
