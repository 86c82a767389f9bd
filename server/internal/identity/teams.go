package identity

import (
	"context"

	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/resource"
)

func (f *Feature) admitTeam(ctx context.Context, old, next *v1.Team, write *resource.Write) error {
	if next != nil {
		if err := f.takeName(ctx, authz.TeamGroup(next.GetMetadata().GetName()), write); err != nil {
			return err
		}
		if err := authz.CallerOf(ctx).AdmitTeam(old, next); err != nil {
			return err
		}
	}
	return f.Directory.KeepAdministrator(write)
}

// afterTeam lets a client that changes a few members find it in their status
// at once. A larger change is left to the reconciler.
func (f *Feature) afterTeam(ctx context.Context, old, next *resource.Object) {
	const few = 16
	f.afterPrincipal(ctx, old, next)
	if moved := f.Directory.Moved(resource.As[*v1.Team](old), resource.As[*v1.Team](next)); len(moved) <= few {
		for _, user := range moved {
			f.report(f.recordTeams(ctx, user))
		}
	}
}

func (f *Feature) admitRole(ctx context.Context, old, next *v1.ClusterRoleTemplate, write *resource.Write) error {
	if err := authz.CallerOf(ctx).AdmitRole(old, next); err != nil {
		return err
	}
	return f.Directory.KeepAdministrator(write)
}
