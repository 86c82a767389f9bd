// Package secrets owns shared secrets.
package secrets

import (
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
)

// Declare adds the package's kinds to an engine.
func Declare(engine *resource.Engine) {
	resource.Declare(engine, resource.Rules[*v1.SharedSecret]{
		Routes: rpc.Gateway(v1.RegisterSharedSecretServiceHandlerClient, v1.NewSharedSecretServiceClient),
	})
}
