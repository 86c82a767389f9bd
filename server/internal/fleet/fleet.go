// Package fleet owns clusters, and the kinds that say who may use them.
package fleet

import (
	_ "embed"

	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
)

//go:embed defaults.yaml
var defaults []byte

// Declare adds the package's kinds to an engine.
func Declare(engine *resource.Engine) {
	engine.AddDefaults(defaults)
	resource.Declare(engine, resource.Rules[*v1.Cluster]{
		Routes: rpc.Gateway(v1.RegisterClusterServiceHandlerClient, v1.NewClusterServiceClient),
	})
	resource.Declare(engine, resource.Rules[*v1.ClusterAccess]{
		Routes: rpc.Gateway(v1.RegisterClusterAccessServiceHandlerClient, v1.NewClusterAccessServiceClient),
	})
	resource.Declare(engine, resource.Rules[*v1.ClusterAccountTemplate]{
		Routes: rpc.Gateway(v1.RegisterClusterAccountTemplateServiceHandlerClient, v1.NewClusterAccountTemplateServiceClient),
	})
}
