// Package reconcile runs level-based background work.
//
// A reconciler is given a name, reads the present state, and moves it towards
// the wanted one. Names that are added while they wait are merged, and one
// whose work fails is tried again, ever more slowly.
package reconcile

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
)

// Queue holds the names that a reconciler has yet to look at.
type Queue[Name comparable] struct {
	job   string
	work  func(context.Context, Name) error
	names workqueue.TypedInterface[Name]
}

// NewQueue returns a queue for a reconciler, which the log calls by its job.
func NewQueue[Name comparable](job string, work func(context.Context, Name) error) *Queue[Name] {
	return &Queue[Name]{job: job, work: work, names: workqueue.NewTyped[Name]()}
}

// Add asks for a look at a name. It never blocks.
func (q *Queue[Name]) Add(name Name) { q.names.Add(name) }

// Run works until the context ends.
func (q *Queue[Name]) Run(ctx context.Context, logger *slog.Logger) {
	const workers = 8 // their writes share etcd's fsyncs
	retrying := workqueue.NewTypedRateLimitingQueueWithConfig(
		workqueue.NewTypedItemExponentialFailureRateLimiter[Name](50*time.Millisecond, time.Minute),
		workqueue.TypedRateLimitingQueueConfig[Name]{
			DelayingQueue: workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[Name]{Queue: q.names}),
		})
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for q.next(ctx, retrying, logger) {
			}
		})
	}
	<-ctx.Done()
	retrying.ShutDown()
	running.Wait()
}

func (q *Queue[Name]) next(ctx context.Context, retrying workqueue.TypedRateLimitingInterface[Name], logger *slog.Logger) bool {
	name, closed := retrying.Get()
	if closed || ctx.Err() != nil {
		return false
	}
	defer retrying.Done(name)
	if err := q.work(ctx, name); err == nil {
		retrying.Forget(name)
	} else if ctx.Err() == nil {
		logger.Warn("background work failed; trying again", "job", q.job, "name", name, "error", err)
		retrying.AddRateLimited(name)
	}
	return true
}
