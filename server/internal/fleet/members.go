package fleet

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/resource"
)

// This file answers who has access to which cluster.

func (f *Feature) getMembers(_ context.Context, request *commonv1.GetRequest) (*v1.ClusterMembers, error) {
	var admitted []*authz.Rights
	for _, rights := range f.Directory.Everybody() {
		if rights.Admitted(request.GetName()) {
			admitted = append(admitted, rights)
		}
	}
	users, teams := describe(admitted)
	return &v1.ClusterMembers{Metadata: named(request.GetName()), Users: users, Teams: teams}, f.exists(request.GetName())
}

func (f *Feature) getMemberAccess(ctx context.Context, request *commonv1.GetRequest) (*v1.ClusterMemberAccess, error) {
	users, teams := describe(f.Directory.Owners(authz.CallerOf(ctx).Rights, request.GetName()))
	return &v1.ClusterMemberAccess{Metadata: named(request.GetName()), Users: users, Teams: teams}, f.exists(request.GetName())
}

func (f *Feature) exists(name string) error {
	if f.clusters.Lookup("", name) == nil {
		return apierrors.NewNotFound(f.clusters.GroupResource(), name)
	}
	return nil
}

func describe(all []*authz.Rights) (users, teams []*v1.ClusterMember) {
	for _, rights := range all {
		if member := (&v1.ClusterMember{Info: rights.Info()}); rights.User != nil {
			users = append(users, member)
		} else {
			teams = append(teams, member)
		}
	}
	return users, teams
}

func (f *Feature) getUserClusters(ctx context.Context, request *commonv1.GetRequest) (*v1.UserClusters, error) {
	user := f.Directory.User(request.GetName())
	if user == nil {
		return nil, apierrors.NewNotFound(f.Directory.Users.GroupResource(), request.GetName())
	}
	return &v1.UserClusters{Metadata: named(request.GetName()), Clusters: f.clustersOf(ctx, user)}, nil
}

func (f *Feature) getTeamClusters(ctx context.Context, request *commonv1.GetRequest) (*v1.TeamClusters, error) {
	team := f.Directory.Team(request.GetName())
	if team == nil {
		return nil, apierrors.NewNotFound(f.Directory.Teams.GroupResource(), request.GetName())
	}
	return &v1.TeamClusters{Metadata: named(request.GetName()), Clusters: f.clustersOf(ctx, team)}, nil
}

func (f *Feature) clustersOf(ctx context.Context, rights *authz.Rights) (found []*v1.ClusterAccounts) {
	sight := authz.CallerOf(ctx).Sight(f.clusters)
	for object := range f.clusters.All() {
		if name := object.Meta().GetName(); rights.Admitted(name) && sight.Clearance(object) != resource.Hidden {
			entry := &v1.ClusterAccounts{Cluster: resource.As[*v1.Cluster](object)}
			for _, access := range f.Directory.AccessesOf(rights, name) {
				entry.Accounts = append(entry.Accounts, access.GetMetadata().GetName())
			}
			found = append(found, entry)
		}
	}
	return found
}
