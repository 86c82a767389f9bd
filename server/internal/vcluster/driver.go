package vcluster

import (
	"context"
	"sync"
	"time"

	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/resource"
)

// A driver runs control planes. Its errors are fit for a tenant.
type driver interface {
	// admit judges a new spec. old is nil for a creation.
	admit(ctx context.Context, session *cluster.Session, old, next *clusterv1.VirtualCluster) error
	// route returns the way into a control plane that answers. It starts nothing, and runs on any replica.
	route(ctx context.Context, session *cluster.Session, virtual *clusterv1.VirtualCluster) (*route, error)
	// forget lets go of what this replica holds for an object that is leaving the store.
	forget(virtual *clusterv1.VirtualCluster) error

	// The leader calls the rest, one at a time for each virtual cluster.

	// deploy installs or upgrades what the spec asks for.
	deploy(ctx context.Context, object *resource.Object) error
	// run and rest follow the space as it wakes and sleeps.
	run(ctx context.Context, virtual *clusterv1.VirtualCluster) error
	rest(virtual *clusterv1.VirtualCluster)
	// clear removes all that a successor of the same name would find. It fails until that has gone.
	clear(ctx context.Context, object *resource.Object) error
}

func (f *Feature) driverOf(virtual *clusterv1.VirtualCluster) driver {
	if virtual.GetStatus().GetDriver() == DriverHosted {
		return f.hosted
	}
	return f.helm
}

// route leads to a control plane, with its administrator's credentials.
type route struct {
	link *cluster.Link
	// source is what the link was made from, and must be comparable.
	source  any
	checked time.Time
}

// routes keeps the connections to each control plane open between requests.
type routes struct {
	mu    sync.Mutex
	byUID map[string]*route
}

func (r *routes) get(virtual *clusterv1.VirtualCluster) *route {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byUID[virtual.GetMetadata().GetUid()]
}

// put replaces a route, or with nil removes it.
func (r *routes) put(virtual *clusterv1.VirtualCluster, next *route) {
	r.mu.Lock()
	defer r.mu.Unlock()
	uid := virtual.GetMetadata().GetUid()
	if old := r.byUID[uid]; old != nil && (next == nil || next.link != old.link) {
		old.link.Close()
	}
	if r.byUID == nil {
		r.byUID = map[string]*route{}
	}
	if r.byUID[uid] = next; next == nil {
		delete(r.byUID, uid)
	}
}

func versionOf(virtual *clusterv1.VirtualCluster) string {
	return virtual.GetSpec().GetHelmRelease().GetChart().GetVersion()
}
