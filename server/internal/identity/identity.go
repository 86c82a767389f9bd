// Package identity owns users, teams and roles.
package identity

import (
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
)

// Declare adds the package's kinds to an engine.
func Declare(engine *resource.Engine) {
	resource.Declare(engine, resource.Rules[*v1.User]{
		Routes: rpc.Gateway(v1.RegisterUserServiceHandlerClient, v1.NewUserServiceClient),
	})
	resource.Declare(engine, resource.Rules[*v1.Team]{
		Routes: rpc.Gateway(v1.RegisterTeamServiceHandlerClient, v1.NewTeamServiceClient),
	})
	resource.Declare(engine, resource.Rules[*v1.ClusterRoleTemplate]{
		Routes: rpc.Gateway(v1.RegisterClusterRoleTemplateServiceHandlerClient, v1.NewClusterRoleTemplateServiceClient),
	})
}
