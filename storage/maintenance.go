package storage

import (
	"context"
	"time"

	"k8s.io/utils/clock"
)

// Each round compacts up to where the round before stood, so history reaches
// back at least this far.
const compactionInterval = 5 * time.Minute

func (s *Store) maintain(ctx context.Context, rounds clock.Ticker, previous int64) {
	defer rounds.Stop()
	for {
		select {
		case <-rounds.C():
			reached := s.Version()
			s.compact(ctx, previous)
			previous = reached
		case <-s.full:
			// Writes matter more than history.
			s.compact(ctx, s.Version())
		case <-ctx.Done():
			return
		}
	}
}

func (s *Store) compact(ctx context.Context, version int64) {
	bounded, cancel := context.WithTimeout(ctx, compactionInterval)
	defer cancel()
	err := s.etcd.Compact(bounded, version-s.offset)
	s.view.mu.Lock()
	for _, each := range s.view.collections {
		each.forget(version)
	}
	s.view.mu.Unlock()
	if err == nil {
		err = s.etcd.Reclaim(bounded)
	}
	if err != nil && ctx.Err() == nil {
		s.logger.Warn("could not compact etcd; trying again in the next round", "error", err)
	}
}
