package sleep

import (
	"context"
	"slices"
	"time"

	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/sleepmode"
)

// watch is when Garret has not been minding a cluster.
//
// It is written only when a watch begins and ends, so that an idle fleet costs
// no writes. After a crash nobody knows when the last one ended, and the whole
// of it counts as an outage: that can only put a sleep or a deletion off.
type watch struct {
	Seen    int64              `json:"seen"`
	Outages []sleepmode.Outage `json:"outages,omitempty"`
}

func (s *site) beginWatch(ctx context.Context) error {
	const maxOutages = 200
	return cluster.Poll(ctx, func(ctx context.Context) (bool, error) {
		return s.watches.Change(ctx, s.session.Name, func(last *watch) *watch {
			next := &watch{Seen: s.now()}
			if last == nil { // its spaces may remember an earlier connection
				last = &watch{}
			}
			if next.Outages = slices.Clone(last.Outages); last.Seen < next.Seen {
				next.Outages = append(next.Outages, sleepmode.Outage{From: last.Seen, To: next.Seen})
			}
			if len(next.Outages) > maxOutages {
				next.Outages[1].From = next.Outages[0].From
				next.Outages = next.Outages[1:]
			}
			s.outages = next.Outages
			return next
		}) == nil, nil
	})
}

func (s *site) endWatch(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	// A failure is like a crash.
	_ = s.watches.Change(ctx, s.session.Name, func(current *watch) *watch {
		if current == nil {
			return nil
		}
		return &watch{Seen: max(current.Seen, s.now()), Outages: current.Outages}
	})
	if s.fleet.Connected(s.session.Name) {
		_ = s.meter.flush(ctx)
	}
}
