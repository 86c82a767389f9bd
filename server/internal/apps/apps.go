// Package apps owns the apps that tenants can install.
package apps

import (
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
)

// Declare adds the package's kinds to an engine.
func Declare(engine *resource.Engine) {
	resource.Declare(engine, resource.Rules[*v1.App]{
		Routes:   rpc.Gateway(v1.RegisterAppServiceHandlerClient, v1.NewAppServiceClient),
		Validate: validateApp,
	})
}
