package sleep

import (
	"context"
	"errors"
	"sync"

	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/sleepmode"
	"github.com/garret-io/garret/server/internal/spaces"
)

// meterInterval is how many seconds a change of usage may wait to be stored.
const meterInterval = 60

// meter adds up, on the leader, what the pods in one cluster request.
type meter struct {
	*Feature

	mu       sync.Mutex
	readings map[string]reading // by namespace
	accounts map[string]*account
	flushed  int64
}

// reading is what one space requests at present, and what its sleep saves.
type reading struct {
	key         string // of its owner's ledger
	used, saved sleepmode.Requests
}

type account struct {
	ledger

	sum     reading
	changed bool // since it was stored
}

// newMeter takes the stored rates to have held until now, and the present ones to be nothing until they are read.
func (f *Feature) newMeter(name string) *meter {
	m := &meter{Feature: f, readings: map[string]reading{}, accounts: map[string]*account{}, flushed: f.now()}
	for key, stored := range f.usage.Under(name + "/") {
		m.accounts[key] = &account{ledger: stored.until(f.now())}
		m.accounts[key].Rate = figures{}
	}
	return m
}

func (s *site) measure(name string) {
	var now reading
	if namespace := s.session.Namespace(name); cluster.IsSpace(namespace) {
		owner, uid := spaces.OwnerOf(namespace)
		now = reading{key: s.session.Name + "/" + owner + "/" + uid, used: requestsOf(s.pods.In(name))}
		if namespace.Labels[sleepmode.LabelAsleep] != "" {
			before := sleepmode.StateOf(namespace).Requested
			now.saved = sleepmode.Requests{CPU: max(before.CPU-now.used.CPU, 0), Memory: max(before.Memory-now.used.Memory, 0)}
		}
	}
	s.meter.read(name, now)
}

func (m *meter) read(namespace string, now reading) {
	if now == (reading{key: now.key}) {
		now = reading{}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.readings[namespace]
	if before == now {
		return
	}
	m.post(before, -1)
	m.post(now, 1)
	if m.readings[namespace] = now; now.key == "" {
		delete(m.readings, namespace)
	}
}

func (m *meter) post(r reading, sign int64) {
	if r.key == "" {
		return
	}
	if m.accounts[r.key] == nil {
		m.accounts[r.key] = &account{}
	}
	a := m.accounts[r.key]
	a.changed = a.changed || a.At < m.now() && a.At != 0
	a.ledger = a.until(m.now())
	for total, part := range map[*sleepmode.Requests]sleepmode.Requests{&a.sum.used: r.used, &a.sum.saved: r.saved} {
		total.CPU, total.Memory = total.CPU+sign*part.CPU, total.Memory+sign*part.Memory
	}
	const cores, gib = 1000, 1 << 30
	a.Rate = figures{float64(a.sum.used.CPU) / cores, float64(a.sum.used.Memory) / gib, float64(a.sum.saved.CPU) / cores, float64(a.sum.saved.Memory) / gib}
}

func (m *meter) flushIfDue(ctx context.Context) error {
	if m.now() < m.flushed+meterInterval {
		return nil
	}
	return m.flush(ctx)
}

// flush stores the ledgers that the stored ones no longer foretell.
func (m *meter) flush(ctx context.Context) (err error) {
	m.flushed = m.now()
	for key, next := range m.outdated() {
		if failure := m.usage.Change(ctx, key, func(*ledger) *ledger { return &next }); failure != nil {
			err = errors.Join(err, failure)
			m.mu.Lock()
			m.accounts[key].changed = true
			m.mu.Unlock()
		}
	}
	return err
}

func (m *meter) outdated() map[string]ledger {
	m.mu.Lock()
	defer m.mu.Unlock()
	found := map[string]ledger{}
	for key, a := range m.accounts {
		if stored := m.usage.Get(key); a.changed || stored == nil || stored.Rate != a.Rate {
			found[key], a.changed = a.ledger, false
		}
	}
	return found
}
