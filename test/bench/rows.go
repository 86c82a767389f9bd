package main

import (
	"context"
	"time"

	"github.com/garret-io/garret/test/internal/kube/daemon"
)

// A row is one line of the report. To add one, add it to [rows].
type row struct {
	name    string // for -rows
	title   string
	unit    unit
	lessBy  float64 // kube-apiserver's figure over Garret's must reach this
	atMost  float64 // or else Garret's figure must not pass this
	measure func(context.Context, *session) (figure, error)
}

type unit struct {
	name string
	size float64 // in nanoseconds or bytes
}

var (
	microseconds = unit{"µs", float64(time.Microsecond)}
	milliseconds = unit{"ms", float64(time.Millisecond)}
	mebibytes    = unit{"MiB", 1 << 20}
)

// listers is how many clients list at once, each over its own connection.
const listers = 4

// rows are measured in this order, on one server that holds the teams.
var rows = []row{
	{name: "create", title: "Create", unit: microseconds, lessBy: 4, measure: creation},
	getRow,
	{name: "list", title: "List all, 4 clients", unit: milliseconds, lessBy: 15, measure: reading(listers, listAll)},
	labelRow,
	{name: "watch", title: "Watch, per delivery", unit: microseconds, lessBy: 2, measure: watching},
	{name: "memory", title: "Resident memory afterwards", unit: mebibytes, lessBy: 2.5, measure: memory},
	{name: "ready", title: "Time to ready", unit: milliseconds, atMost: float64(time.Second), measure: startup},
}

var (
	getRow   = row{name: "get", title: "Get", unit: microseconds, lessBy: 6, measure: getting}
	labelRow = row{name: "label", title: "List by label, 4 clients", unit: microseconds, lessBy: 12, measure: reading(listers, listShard)}
)

func creation(_ context.Context, s *session) (figure, error) { return s.creation, nil }

func getting(ctx context.Context, s *session) (figure, error) { return reading(s.clients, get)(ctx, s) }

func startup(_ context.Context, s *session) (figure, error) {
	return figure{value: float64(s.startup)}, nil
}

func memory(ctx context.Context, s *session) (figure, error) {
	usage, err := daemon.UsageOf(ctx, s.daemons...)
	return figure{value: float64(usage.Resident)}, err
}

func get(ctx context.Context, s *session, c client, serial int) error {
	const stride = 7919 // a prime, so that even a short round is spread over all teams
	return c.get(ctx, teamName(serial*stride%s.stored))
}

func listAll(ctx context.Context, s *session, c client, _ int) error {
	return c.list(ctx, query{want: s.stored})
}

func listShard(ctx context.Context, s *session, c client, serial int) error {
	return c.list(ctx, query{shard: s.shardOf(serial % s.stored), want: s.teams / shards})
}
