// Package vcluster owns virtual clusters and their templates.
//
// A virtual cluster is stored in Garret, and belongs to one space: it sleeps
// with it and goes with it. The RBAC of the space's cluster decides who may do
// what with it. A [driver], fixed when it is made, runs its control plane.
package vcluster

import (
	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	storagev1 "github.com/garret-io/garret/gen/garret/storage/v1"
	"github.com/garret-io/garret/server/internal/fleet"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
	"github.com/garret-io/garret/server/internal/spaces"
)

// Config is what the package needs of the rest of the server.
type Config struct {
	Fleet  *fleet.Feature
	Spaces *spaces.Feature
}

// Feature is the package's part of one server.
type Feature struct {
	VirtualClusters, Templates *resource.Kind

	fleet  *fleet.Feature
	spaces *spaces.Feature
}

// Declare adds the package's kinds to an engine.
func Declare(engine *resource.Engine, config Config) *Feature {
	f := &Feature{fleet: config.Fleet, spaces: config.Spaces}
	f.Templates = resource.Declare(engine, resource.Rules[*v1.VirtualClusterTemplate]{
		Routes: rpc.Gateway(v1.RegisterVirtualClusterTemplateServiceHandlerClient, v1.NewVirtualClusterTemplateServiceClient),
	})
	f.VirtualClusters = resource.Declare(engine, resource.Rules[*clusterv1.VirtualCluster]{
		Routes:   rpc.Gateway(clusterv1.RegisterVirtualClusterServiceHandlerClient, clusterv1.NewVirtualClusterServiceClient),
		Validate: validate, Admit: f.admit,
	})
	resource.Project(engine, resource.View[*clusterv1.VirtualCluster, *storagev1.VirtualCluster]{
		Routes: rpc.Gateway(storagev1.RegisterVirtualClusterServiceHandlerClient, storagev1.NewVirtualClusterServiceClient),
		Source: f.VirtualClusters, Show: twinOf,
		Take: func(twin *storagev1.VirtualCluster) *clusterv1.VirtualCluster {
			return &clusterv1.VirtualCluster{Metadata: twin.GetMetadata(), Spec: twin.GetSpec()}
		},
	})
	resource.AlsoAdmit(f.fleet.Directory.Clusters, f.admitCluster)
	serveDefaults(f.fleet.Directory.Clusters, f.Templates)
	return f
}

func twinOf(virtual *clusterv1.VirtualCluster) *storagev1.VirtualCluster {
	status := virtual.GetStatus()
	return &storagev1.VirtualCluster{Spec: virtual.GetSpec(), Status: &storagev1.VirtualClusterStatus{
		Phase: status.GetPhase(), Reason: status.GetReason(), Message: status.GetMessage(), ControlPlaneReady: status.GetControlPlaneReady(),
		Conditions: status.GetConditions(), ObservedGeneration: status.GetObservedGeneration(), HelmRelease: status.GetHelmRelease(),
		Driver: status.GetDriver(), Version: status.GetVersion(), Owner: status.GetOwner(),
	}}
}
