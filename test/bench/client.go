package main

import (
	"context"
	"fmt"
)

// A client makes one call at a time over its own connection, and fails unless
// the answer is the right one.
type client interface {
	create(ctx context.Context, t team) error
	get(ctx context.Context, name string) error
	list(ctx context.Context, q query) error
	// rename sets a team's display name, and returns the version of that change.
	rename(ctx context.Context, name, displayName string) (string, error)
	// watch returns once the server has accepted it.
	watch(ctx context.Context, version string) (expectFunc, error)
	close()
}

// An expectFunc waits for a watch's next event, which must be the change to this display name.
type expectFunc func(displayName string) error

// A query is a list request, and the size of its right answer.
type query struct {
	shard string // empty for all
	limit int    // 0 for all
	want  int
}

func (q query) selector() string {
	if q.shard == "" {
		return ""
	}
	return shardLabel + "=" + q.shard
}

func (q query) check(teams, inShard int) error {
	if teams != q.want {
		return fmt.Errorf("the list holds %d teams, want %d", teams, q.want)
	}
	if q.shard != "" && inShard != teams {
		return fmt.Errorf("only %d of the list's %d teams match %s", inShard, teams, q.selector())
	}
	return nil
}
