package storage

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/garret-io/garret/storage/internal/etcd"
)

const (
	trimInterval = 10 * time.Minute
	// slack is the fraction of a journal's size that a replica adds before it trims.
	slack = 16
	// batchOverhead bounds the number of batches too: etcd keeps every key in memory.
	batchOverhead = 2 << 10
)

// Run trims the journal until the context ends. Any number of replicas may do so.
func (j *Journal) Run(ctx context.Context) {
	defer j.rounds.Stop()
	for {
		select {
		case <-j.rounds.C():
		case <-j.overdue:
		case <-ctx.Done():
			return
		}
		if err := j.trim(ctx); err != nil && ctx.Err() == nil {
			j.store.logger.Warn("could not trim a journal; trying again in the next round", "error", err)
		}
	}
}

func (j *Journal) trim(ctx context.Context) error {
	j.untrimmed.Store(0)
	cut, err := j.firstSurplusKey(ctx)
	if err != nil {
		return err
	}
	callCtx, cancel := context.WithTimeout(ctx, etcd.Timeout)
	defer cancel()
	_, err = j.store.etcd.Delete(callCtx, cut, clientv3.WithRange(clientv3.GetPrefixRangeEnd(j.prefix)))
	return j.store.explain(ctx, err)
}

// firstSurplusKey returns where the batches begin that are too old, or no longer fit.
func (j *Journal) firstSurplusKey(ctx context.Context) (string, error) {
	const pageSize = 2000
	expired, room := j.expiredKey(), j.maxBytes
	for stored, err := range j.store.read(ctx, j.prefix, expired, clientv3.WithKeysOnly(), clientv3.WithLimit(pageSize)) {
		if err != nil {
			return "", err
		}
		key := string(stored.GetKey())
		size, err := strconv.ParseInt(key[strings.LastIndexByte(key, '-')+1:], 16, 64)
		if err != nil {
			return "", fmt.Errorf("%s is not the key of a batch", key)
		}
		if room -= size + batchOverhead; room < 0 {
			return key, nil
		}
	}
	return expired, nil
}
