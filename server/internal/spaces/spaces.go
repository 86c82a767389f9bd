// Package spaces owns the templates and the constraints of spaces.
package spaces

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
	resource.Declare(engine, resource.Rules[*v1.SpaceConstraint]{
		Routes: rpc.Gateway(v1.RegisterSpaceConstraintServiceHandlerClient, v1.NewSpaceConstraintServiceClient),
	})
	resource.Declare(engine, resource.Rules[*v1.SpaceTemplate]{
		Routes: rpc.Gateway(v1.RegisterSpaceTemplateServiceHandlerClient, v1.NewSpaceTemplateServiceClient),
	})
}
