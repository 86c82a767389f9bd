// Package vcluster owns the templates of virtual clusters.
package vcluster

import (
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
)

// Declare adds the package's kinds to an engine.
func Declare(engine *resource.Engine, clusters *resource.Kind) {
	templates := resource.Declare(engine, resource.Rules[*v1.VirtualClusterTemplate]{
		Routes: rpc.Gateway(v1.RegisterVirtualClusterTemplateServiceHandlerClient, v1.NewVirtualClusterTemplateServiceClient),
	})
	serveDefaults(clusters, templates)
}
