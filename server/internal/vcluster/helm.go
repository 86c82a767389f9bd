package vcluster

import (
	"context"
	"errors"

	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/schema"
)

// helmDriver installs the vcluster chart into the space, and routes to its pod.
type helmDriver struct {
	routes routes
}

func newHelmDriver(Config) *helmDriver { return &helmDriver{} }

// admit keeps a spec from opening a way that its author does not have.
func (d *helmDriver) admit(ctx context.Context, session *cluster.Session, _, next *clusterv1.VirtualCluster) error {
	caller, namespace := authz.CallerOf(ctx), next.GetMetadata().GetNamespace()
	secret, _ := secretOf(next)
	for _, action := range []schema.Action{
		{Verb: schema.VerbGet, Resource: secrets.Resource, Name: secret},
		{Verb: schema.VerbCreate, Resource: pods.Resource, Subresource: "portforward"},
	} {
		action.Namespace, action.InCluster, action.Cluster = namespace, true, session.Name
		if err := caller.Require(action, nil); err != nil { // the key's scope
			return err
		}
		if err := require(session, caller, action); err != nil {
			return err
		}
	}
	return nil
}

func (d *helmDriver) deploy(_ context.Context, object *resource.Object) error {
	if resource.As[*clusterv1.VirtualCluster](object).GetSpec().GetHelmRelease() != nil {
		return errors.New("this server cannot install charts")
	}
	return nil
}

func (d *helmDriver) clear(context.Context, *resource.Object) error { return nil }

// The space parks and restores the release's workloads, as it does all others.
func (*helmDriver) run(context.Context, *clusterv1.VirtualCluster) error { return nil }
func (d *helmDriver) rest(virtual *clusterv1.VirtualCluster)             { d.routes.put(virtual, nil) }

func (d *helmDriver) forget(virtual *clusterv1.VirtualCluster) error {
	d.routes.put(virtual, nil)
	return nil
}
