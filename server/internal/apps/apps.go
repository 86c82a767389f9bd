// Package apps owns the apps that tenants can install, and shows charts and Helm releases.
package apps

import (
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
)

// Config is what the package needs of the rest of the server.
type Config struct {
	Directory *authz.Directory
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

// Declare adds the package's kinds to an engine that has the fleet's.
func Declare(engine *resource.Engine, config Config) *Feature {
	f := &Feature{Config: config, engine: engine}
	f.Apps = resource.Declare(engine, resource.Rules[*v1.App]{
		Routes:   rpc.Gateway(v1.RegisterAppServiceHandlerClient, v1.NewAppServiceClient),
		Validate: validateApp,
	})
	rpc.Handle(f.Directory.Clusters.Service, "GetClusterCharts", f.getCharts)
	rpc.Handle(f.Directory.Clusters.Service, "RefreshClusterCharts", f.refreshCharts)
	return f
}
