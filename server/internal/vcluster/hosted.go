package vcluster

import (
	"context"
	"errors"
	"sync"

	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/hosted"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
)

// hostedDriver runs control planes as children of the server. Each is known by
// its object's UID, so a namesake shares neither data nor certificates with it.
type hostedDriver struct {
	host *hosted.Host
	// absence says why host is nil.
	absence error

	routes    routes
	addresses sync.Map // from a UID to its resource.Address
}

var (
	errNoPrograms = errors.New("its cluster uses the hosted driver, and this server was started without --hosted-bin-dir")
	errReplicated = errors.New("its cluster uses the hosted driver, which is for a single replica, and this server uses an external etcd")
	errStarting   = errors.New("its control plane is starting")
)

func newHostedDriver(config Config, changed func(resource.Address)) *hostedDriver {
	d := &hostedDriver{host: config.Host}
	switch {
	case config.ExternalEtcd:
		d.absence = errReplicated
	case d.host == nil:
		d.absence = errNoPrograms
	default:
		d.host.OnChange(func(uid string) {
			stored, _ := d.addresses.Load(uid)
			if address, known := stored.(resource.Address); known {
				changed(address)
			}
		})
	}
	return d
}

func (d *hostedDriver) admit(ctx context.Context, _ *cluster.Session, old, next *clusterv1.VirtualCluster) error {
	spec := next.GetSpec()
	if release := spec.GetHelmRelease(); release.GetValues()+release.GetChart().GetName()+release.GetChart().GetRepo() != "" || spec.GetPod() != nil || spec.GetKubeConfigRef() != nil {
		rpc.CallOf(ctx).Warn("a hosted virtual cluster heeds only spec.helmRelease.chart.version; values and the other fields have no effect")
	}
	err := d.absence
	if err == nil && old != nil {
		err = d.host.CheckVersion(old.GetMetadata().GetUid(), versionOf(next))
	}
	if err != nil {
		return apierror.BadRequest("virtual cluster %q cannot run: %v", next.GetMetadata().GetName(), err)
	}
	return nil
}

func (d *hostedDriver) deploy(context.Context, *resource.Object) error { return d.absence }

func (d *hostedDriver) run(ctx context.Context, virtual *clusterv1.VirtualCluster) error {
	if d.absence != nil {
		return d.absence
	}
	meta := virtual.GetMetadata()
	d.addresses.Store(meta.GetUid(), resource.AddressOf(meta))
	_, err := d.host.Ensure(ctx, meta.GetUid(), versionOf(virtual))
	return err
}

func (d *hostedDriver) rest(virtual *clusterv1.VirtualCluster) {
	if d.absence == nil {
		d.host.Stop(virtual.GetMetadata().GetUid())
		d.routes.put(virtual, nil)
	}
}

func (d *hostedDriver) route(_ context.Context, _ *cluster.Session, virtual *clusterv1.VirtualCluster) (*route, error) {
	if d.absence != nil {
		return nil, d.absence
	}
	admin := d.host.Lookup(virtual.GetMetadata().GetUid())
	if admin == nil {
		return nil, errStarting
	}
	if known := d.routes.get(virtual); known != nil && known.source == admin {
		return known, nil
	}
	link, err := cluster.NewLink(admin, nil)
	if err != nil {
		return nil, err
	}
	found := &route{link: link, source: admin}
	d.routes.put(virtual, found)
	return found, nil
}

func (d *hostedDriver) clear(_ context.Context, object *resource.Object) error {
	return d.forget(resource.As[*clusterv1.VirtualCluster](object))
}

func (d *hostedDriver) forget(virtual *clusterv1.VirtualCluster) error {
	if d.host == nil { // a server that hosts again sweeps the data up
		return nil
	}
	d.routes.put(virtual, nil)
	d.addresses.Delete(virtual.GetMetadata().GetUid())
	return d.host.Remove(virtual.GetMetadata().GetUid())
}
