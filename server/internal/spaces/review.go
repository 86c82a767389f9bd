package spaces

import (
	"context"
	"fmt"
	"slices"

	clusterv1 "github.com/garret-io/garret/gen/garret/cluster/v1"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/fleet"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/schema"
)

// Reviewer returns a function that decides actions in a cluster, and says why.
func (f *Feature) Reviewer(ctx context.Context, name string) (authz.Reviewer, error) {
	session, err := f.fleet.Session(ctx, name)
	return func(rights *authz.Rights, action schema.Action) (bool, string) {
		return f.Review(session, rights, action)
	}, err
}

// Review decides an action by a cluster's RBAC, and by what Garret does for a tenant's spaces.
func (f *Feature) Review(session *cluster.Session, rights *authz.Rights, action schema.Action) (allowed bool, reason string) {
	s := site{Feature: f, session: session}
	if !rights.Admitted(session.Name) {
		return false, "no ClusterAccess lets them into the cluster"
	}
	if action.GroupResource() == f.Spaces.GroupResource() {
		return s.permits(rights, action)
	}
	if cluster.IsNamespaces(action) {
		action.Namespace = action.Name // as in the real request, whatever a question says
	}
	if allowed, reason = s.grants(rights, action); !allowed && cluster.IsNamespaces(action) && WritesSpace(action) {
		return s.permits(rights, action)
	}
	return allowed, reason
}

// WritesSpace matches the actions on a namespace that Garret takes for a tenant as actions on a space.
func WritesSpace(action schema.Action) bool {
	return action.Subresource == "" && slices.Contains([]string{schema.VerbCreate, schema.VerbUpdate, schema.VerbPatch, schema.VerbDelete}, action.Verb)
}

func (s site) grants(rights *authz.Rights, action schema.Action) (bool, string) {
	binding := s.session.Grant(fleet.IdentityOf(rights), action)
	switch {
	case binding == nil:
		return false, "no role in the cluster allows it"
	case binding.Namespace == "":
		return true, fmt.Sprintf("allowed by the ClusterRoleBinding %q to the role %q", binding.Name, binding.RoleRef.Name)
	}
	return true, fmt.Sprintf("allowed by the RoleBinding %q to the role %q", binding.Name, binding.RoleRef.Name)
}

// permits decides a verb on a space. A RoleBinding in it counts, as one does for its namespace.
func (s site) permits(rights *authz.Rights, asked schema.Action) (bool, string) {
	action := authz.ActionOn(asked.Verb, s.Spaces, nil)
	action.Cluster, action.Name = s.session.Name, asked.Name
	object := s.directory.Target(action)
	grant := s.directory.Decide(rights, action, object)
	switch owner := authz.GroupOf(resource.As[*clusterv1.Space](object).GetSpec()); {
	case !grant.Allowed(), action.Verb == schema.VerbGet, action.Verb == schema.VerbList, action.Verb == schema.VerbWatch:
		return grant.Allowed(), grant.String()
	case action.Verb == schema.VerbCreate:
		return s.grants(rights, action)
	case owner != "" && slices.Contains(rights.Groups, owner):
		return true, "allowed because its owner is " + authz.Describe(owner)
	case action.Verb == schema.VerbPatch:
		action.Verb = schema.VerbUpdate
	}
	action.Namespace = action.Name
	return s.grants(rights, action)
}
