// Package apps owns the apps that tenants can install, and shows charts and Helm releases.
package apps

import (
	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	virtualv1 "github.com/garret-io/garret/gen/garret/virtualcluster/v1"
	"github.com/garret-io/garret/server/internal/authn"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/errand"
	"github.com/garret-io/garret/server/internal/helm"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
)

// Config is what the package needs of the rest of the server.
type Config struct {
	Directory       *authz.Directory
	Authenticator   *authn.Authenticator
	Errands         *errand.Runner
	Helm            *helm.Runner
	VirtualClusters *resource.Kind
	// Repositories returns those of the Config, with their credentials.
	Repositories func() []*v1.HelmChartRepository
}

// Feature is the package's part of one server.
type Feature struct {
	Config

	Apps *resource.Kind

	engine  *resource.Engine
	indexes indexes
}

// Declare adds the package's kinds to an engine that has the clusters and both kinds of templates.
func Declare(engine *resource.Engine, config Config) *Feature {
	f := &Feature{Config: config, engine: engine}
	f.Apps = resource.Declare(engine, resource.Rules[*v1.App]{
		Routes:   rpc.Gateway(v1.RegisterAppServiceHandlerClient, v1.NewAppServiceClient),
		Validate: validateApp, Admit: keepChartsAuthor,
	})
	rpc.Handle(f.Directory.Clusters.Service, "GetClusterCharts", f.getCharts)
	rpc.Handle(f.Directory.Clusters.Service, "RefreshClusterCharts", f.refreshCharts)
	f.describeInTemplates()
	return f
}

// Services returns the services that have no stored kind.
func (f *Feature) Services() []*rpc.Service {
	releases := rpc.NewService(clusterv1.File_garret_cluster_v1_helm_release_proto,
		rpc.Gateway(clusterv1.RegisterHelmReleaseServiceHandlerClient, clusterv1.NewHelmReleaseServiceClient))
	rpc.Handle(releases, "GetHelmRelease", f.getRelease)
	rpc.Handle(releases, "ListHelmReleases", f.listReleases)
	virtual := rpc.NewService(virtualv1.File_garret_virtualcluster_v1_helm_release_proto,
		rpc.Gateway(virtualv1.RegisterHelmReleaseServiceHandlerClient, virtualv1.NewHelmReleaseServiceClient))
	rpc.Handle(virtual, "GetHelmRelease", f.getVirtualRelease)
	rpc.Handle(virtual, "ListHelmReleases", f.listVirtualReleases)
	return []*rpc.Service{
		releases, virtual,
		rpc.Single(rpc.Gateway(clusterv1.RegisterChartInfoServiceHandlerClient, clusterv1.NewChartInfoServiceClient), f.createChartInfo),
	}
}
