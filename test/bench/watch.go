package main

import (
	"context"
	"crypto/rand"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// lead is how many changes the writer may be ahead of the slowest watcher. Left
// to run, it would have watchers cut off: kube-apiserver buffers as few as 20 events.
const lead = 16

// A change is one write on its way to every watcher.
type change struct {
	displayName string
	sent        atomic.Pointer[time.Time]
	deliveries  atomic.Int64
}

// watching measures deliveries, from the start of a write to its arrival at one
// watcher. The writes are part of the cost.
func watching(ctx context.Context, s *session) (figure, error) {
	return s.median(func() (figure, error) {
		return s.withClients(ctx, 1+s.watchers, func(clients []client) (figure, error) {
			return s.watchRound(ctx, clients[0], clients[1:])
		})
	})
}

func (s *session) watchRound(ctx context.Context, writer client, watchers []client) (figure, error) {
	// The watches end with the group, so that one failure frees all who wait.
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	group, watchCtx := errgroup.WithContext(ctx)

	version, err := writer.rename(ctx, teamName(0), rand.Text())
	if err != nil {
		return figure{}, err
	}
	watches := make([]expectFunc, len(watchers))
	for i, watcher := range watchers {
		if watches[i], err = watcher.watch(watchCtx, version); err != nil {
			return figure{}, err
		}
	}
	flow := &flow{changes: make([]change, s.changes), watchers: len(watchers), underWay: make(chan struct{}, lead)}
	for i := range flow.changes {
		flow.changes[i].displayName = rand.Text()
	}

	latencies := make([][]time.Duration, len(watches))
	return s.cost(ctx, func() ([]time.Duration, error) {
		for i, expect := range watches {
			group.Go(func() (err error) {
				latencies[i], err = flow.receive(expect)
				return err
			})
		}
		group.Go(func() error { return flow.send(watchCtx, writer, s.stored) })
		err := group.Wait()
		return slices.Concat(latencies...), err
	})
}

// A flow is the changes of one round.
type flow struct {
	changes  []change
	watchers int
	underWay chan struct{} // holds one item for each change that some watcher still lacks
}

func (f *flow) send(ctx context.Context, writer client, teams int) error {
	for i := range f.changes {
		select {
		case f.underWay <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		f.changes[i].sent.Store(new(time.Now()))
		if _, err := writer.rename(ctx, teamName(i%teams), f.changes[i].displayName); err != nil {
			return err
		}
	}
	return nil
}

// receive fails unless every change arrives once and in order.
func (f *flow) receive(expect expectFunc) ([]time.Duration, error) {
	latencies := make([]time.Duration, len(f.changes))
	for i := range f.changes {
		change := &f.changes[i]
		if err := expect(change.displayName); err != nil {
			return nil, err
		}
		latencies[i] = time.Since(*change.sent.Load())
		if int(change.deliveries.Add(1)) == f.watchers {
			<-f.underWay
		}
	}
	return latencies, nil
}
