package push

import (
	"maps"
	"sync"
	"sync/atomic"
	"time"

	esv1 "github.com/garret-io/garret/gen/garret/externalsecrets/v1alpha1"
	"github.com/garret-io/garret/server/internal/provider"
	"github.com/garret-io/garret/server/internal/render"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/stores"
)

// value is one entry of a PushSecret's data, ready for a store.
type value struct {
	place  place
	data   *esv1.PushSecretData
	entry  provider.Entry
	source string // a digest of what the entry takes from its source
}

// order says all that one store should hold for a PushSecret.
type order struct {
	digest   string // equal for orders with the same effect
	round    int64
	store    *resource.Object // as last seen, or nil
	consumer stores.Consumer
	owner    string
	values   []value
	deletes  bool   // whatever else was pushed is to be deleted
	wayOut   string // what a user can do if that fails
}

// peer includes the cluster, since a store's credentials may come from there, and its silence must not use up the turns of others.
func (o *order) peer() string {
	if o.store == nil {
		return "missing stores"
	}
	return o.store.Meta().GetUid() + "/" + o.consumer.Cluster
}

// plan is what one version of a PushSecret asks for at one moment.
type plan struct {
	object *resource.Object
	// trouble keeps the PushSecret from being ready, whatever comes of the orders.
	trouble *verdict
	// orders is nil if nothing is known of the source, and so nothing may be touched.
	orders map[storeRef]*order
}

// job is the leader's memory of one PushSecret. A new leader does without it, by comparing every value once.
type job struct {
	// round is raised to have the stores looked at again.
	round atomic.Int64

	// These belong to planning.
	stamp     string
	unwatch   func()
	due       time.Time
	memos     map[string]*render.Memo // by the source's name
	generated *generated
	known     map[storeRef]*resource.Object // the stores that have been given values, as last seen

	// reported is how many of the changes the status has been told of. It belongs to reporting.
	reported int

	mu         sync.Mutex
	plan       plan
	deliveries map[storeRef]*delivery
	changes    int // counts the deliveries that changed a store
}

func (j *job) adopt(p plan) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.plan = p; p.orders != nil {
		maps.DeleteFunc(j.deliveries, func(store storeRef, _ *delivery) bool { return p.orders[store] == nil })
	}
}

// outstanding returns a store's order unless that has been carried out. The job may be nil.
func (j *job) outstanding(store storeRef) *order {
	if j == nil {
		return nil
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	asked, done := j.plan.orders[store], j.deliveries[store]
	if done.fulfils(asked) && done.round == asked.round {
		return nil
	}
	return asked
}

func (j *job) record(store storeRef, done *delivery) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if put(&j.deliveries, store, done); done.wrote || done.removed {
		j.changes++
	}
}

// settled reports whether a store has carried out an order that gave it nothing.
func (j *job) settled(store storeRef) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	asked, done := j.plan.orders[store], j.deliveries[store]
	return done.fulfils(asked) && len(asked.values) == 0
}

func (j *job) progress() (p plan, deliveries map[storeRef]*delivery, changes int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.plan, maps.Clone(j.deliveries), j.changes
}
