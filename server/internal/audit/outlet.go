package audit

import (
	"log/slog"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// outlets are the places at which an event can be lost.
type outlets struct{ backlog, file, journal *outlet }

func newOutlets(logger *slog.Logger, metrics prometheus.Registerer) outlets {
	counter := func(name, help string) *prometheus.CounterVec {
		return promauto.With(metrics).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, []string{"to"})
	}
	passed := counter("garret_audit_events_total", "Audit events that reached the backlog, the file or the journal.")
	lost := counter("garret_audit_events_lost_total", "Audit events that never reached the backlog, the file or the journal.")
	to := func(name string) *outlet {
		return &outlet{passed: passed.WithLabelValues(name), lost: lost.WithLabelValues(name), logger: logger.With("to", name)}
	}
	return outlets{backlog: to("backlog"), file: to("file"), journal: to("journal")}
}

// outlet counts events, and logs when trouble begins and when it ends.
type outlet struct {
	passed, lost prometheus.Counter
	logger       *slog.Logger
	losing       atomic.Bool
}

func (o *outlet) pass(events int) {
	o.passed.Add(float64(events))
	if o.losing.CompareAndSwap(true, false) {
		o.logger.Info("audit events are no longer being lost")
	}
}

func (o *outlet) lose(events int, cause error) {
	o.lost.Add(float64(events))
	if o.losing.CompareAndSwap(false, true) {
		o.logger.Error("audit events are being lost; garret_audit_events_lost_total counts them", "error", cause)
	}
}
