package fleet

import (
	"k8s.io/apimachinery/pkg/util/sets"

	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/authz"
	"github.com/garret-io/garret/server/internal/cluster"
	"github.com/garret-io/garret/server/internal/resource"
)

// overseers returns those of Garret's groups that may get every namespace.
func overseers(session *cluster.Session) []string {
	groups := sets.New[string]()
	for _, binding := range session.BindingsIn("") {
		named := authz.GroupsAmong(binding.Subjects)
		if len(named) > 0 && session.Grants(binding, cluster.GetNamespace("")) {
			groups.Insert(named...)
		}
	}
	return sets.List(groups)
}

// stillOverseers is for a cluster that cannot be asked. It keeps only those
// whom an access gives that right by a template's own rules, so that a
// withdrawal acts during an outage too.
func (f *Feature) stillOverseers(name string, before []string) []string {
	groups := sets.New[string]()
	for access := range f.accessesIn(name) {
		for _, role := range rolesOf(access) {
			template := resource.As[*v1.ClusterRoleTemplate](f.Directory.Roles.Lookup("", role))
			if isRoleIn(template, name) && cluster.Covers(clusterRole(template), cluster.GetNamespace("")) {
				groups.Insert(authz.Tenants(access)...)
			}
		}
	}
	return sets.List(groups.Intersection(sets.New(before...)))
}
