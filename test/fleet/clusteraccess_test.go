package fleet_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestWhoIsAMemberOfACluster(t *testing.T) {
	t.Parallel()
	cluster := dev.Get(t)
	admin := cluster.Admin
	ana, ben, out := admin.Enrol(t, garrettest.User("mem-ana")), admin.Enrol(t, garrettest.User("mem-ben")), admin.Enrol(t, garrettest.User("mem-out"))
	admin.Create(t, garrettest.Team("mem-shared").With("spec.users", []string{"mem-ana"}))
	admin.Create(t, garrettest.Team("mem-each").With("spec.users", []string{"mem-ben"}))
	admin.Create(t, cluster.Access("mem-shared").With(fleettest.Terms+".teams", []string{"mem-shared"}))
	admin.Create(t, cluster.Access("mem-each").With(fleettest.Terms+".users", []garrettest.Object{{"team": "mem-each"}}))
	names := func(who *garrettest.Client, path, list, field string) []string {
		return slices.DeleteFunc(textsAt(who.Get(t, path).Object(t), list, field), func(name string) bool { return name != "dev" && !strings.HasPrefix(name, "mem-") })
	}

	wantSameNames(t, "users", names(ana, "clusters/dev/members", "users", "info.name"), "mem-ana", "mem-ben")
	wantSameNames(t, "teams", names(ana, "clusters/dev/members", "teams", "info.name"), "mem-each", "mem-shared")
	wantSameNames(t, "ana owns as a user", names(ana, "clusters/dev/memberaccess", "users", "info.name"))
	wantSameNames(t, "ana owns as a team", names(ana, "clusters/dev/memberaccess", "teams", "info.name"), "mem-shared")
	wantSameNames(t, "ben owns as a user", names(ben, "clusters/dev/memberaccess", "users", "info.name"), "mem-ben")
	wantSameNames(t, "ben owns as a team", names(ben, "clusters/dev/memberaccess", "teams", "info.name"))
	wantSameNames(t, "ana's accesses", names(ana, "users/mem-ana/clusters", "clusters", "accounts.0"), "mem-shared")
	wantSameNames(t, "her team's clusters", names(ana, "teams/mem-shared/clusters", "clusters", "cluster.metadata.name"), "dev")
	wantSameNames(t, "ana's list", ana.Get(t, "clusters").Object(t).Names(), "dev")
	wantSameNames(t, "an outsider's clusters", names(out, "users/mem-out/clusters", "clusters", "cluster.metadata.name"))
	wantSameNames(t, "an outsider's list", out.Get(t, "clusters").Object(t).Names())
	for _, path := range []string{"clusters/dev", "clusters/dev/members", "clusters/dev/memberaccess", "users/mem-ana/clusters", "teams/mem-shared/clusters"} {
		out.Get(t, path).Want(t, http.StatusForbidden)
	}
	admin.Get(t, "clusters/mem-none/members").Want(t, http.StatusNotFound)
	ana.Post(t, "clusters/dev/reset", garrettest.Object{}).Want(t, http.StatusForbidden)
}

func TestTheHighestPrioritySetsTheTermsAndRolesAddUp(t *testing.T) {
	t.Parallel()
	cluster := dev.Get(t)
	admin := cluster.Admin
	ana := admin.Enrol(t, garrettest.User("rank-ana")).In("dev")
	admin.Create(t, roleIn("dev", "rank-nodes", "nodes"))
	admin.Create(t, roleIn("dev", "rank-volumes", "persistentvolumes"))
	access := func(name, constraint string) garrettest.Object {
		return cluster.Access(name, "rank-ana").With(fleettest.Terms+".spaceConstraintsRef", constraint)
	}
	wantTerms := func(constraint string) {
		t.Helper()
		if got := ana.Post(t, fleettest.Spaces, fleettest.Space("").With("metadata.generateName", "rank-")).Object(t).Text("status.spaceConstraint.name"); got != constraint {
			t.Fatalf("a new space has the constraint %q, want %q", got, constraint)
		}
	}

	admin.Create(t, withClusterRoles(access("rank-b", "isolated"), "rank-nodes").With(fleettest.Terms+".priority", 20))
	admin.Create(t, withClusterRoles(access("rank-c", "default"), "rank-volumes").With(fleettest.Terms+".priority", 10))
	wantTerms("isolated")
	ana.Get(t, "/api/v1/nodes").Want(t, http.StatusOK)
	ana.Get(t, "/api/v1/persistentvolumes").Want(t, http.StatusOK)
	admin.Create(t, access("rank-a", "default").With(fleettest.Terms+".priority", 20))
	wantTerms("default") // a tie goes by name
	admin.Create(t, access("rank-d", "isolated"))
	wantTerms("isolated") // without a priority it comes first
	ana.Get(t, "users/rank-ana/clusters").Want(t, http.StatusOK, `["rank-d","rank-a","rank-b","rank-c"]`)
}

func TestRoleTemplatesBecomeNativeRoles(t *testing.T) {
	t.Parallel()
	cluster, other := dev.Get(t), prod.Get(t)
	admin, role := cluster.Admin, roleIn("dev", "native-reader", "nodes")
	ana := admin.Enrol(t, garrettest.User("native-ana")).In("dev")
	admin.Create(t, role)
	admin.Create(t, withClusterRoles(cluster.Access("native", "native-ana"), "native-reader"))
	fleettest.AwaitCode(t, ana, "/api/v1/nodes", http.StatusOK)
	cluster.Direct.Get(t, clusterBindingsPath+"/garret:native:native-reader").Want(t, http.StatusOK, `"name":"loft:user:native-ana"`)
	other.Direct.Get(t, clusterRolesPath+"/native-reader").Want(t, http.StatusNotFound)
	ana.In("prod").Get(t, "/api/v1/nodes").Want(t, http.StatusForbidden)

	// From its own rules to gathered ones, and back.
	admin.Create(t, roleIn("dev", "native-part", "persistentvolumes").With(garrettest.RoleTemplate+".metadata.labels.native", "part"))
	setField(t, admin, role.Path(), garrettest.RoleTemplate+".aggregationRule.clusterRoleSelectors",
		[]garrettest.Object{{"matchLabels": map[string]any{"native": "part"}}}).Want(t, http.StatusOK)
	fleettest.AwaitCode(t, ana, "/api/v1/persistentvolumes", http.StatusOK)
	setField(t, admin, role.Path(), garrettest.RoleTemplate+".aggregationRule", nil).Want(t, http.StatusOK)
	fleettest.AwaitCode(t, ana, "/api/v1/nodes", http.StatusOK)
	ana.Get(t, "/api/v1/persistentvolumes").Want(t, http.StatusForbidden)

	setField(t, admin, role.Path(), "spec.clusters", []string{"prod"}).Want(t, http.StatusOK)
	fleettest.AwaitCode(t, ana, "/api/v1/nodes", http.StatusForbidden)
	fleettest.AwaitCode(t, cluster.Direct, clusterRolesPath+"/native-reader", http.StatusNotFound)
	fleettest.AwaitCode(t, other.Direct, clusterRolesPath+"/native-reader", http.StatusOK)
	admin.Delete(t, "clusteraccesses/native").Want(t, http.StatusOK)
	fleettest.AwaitCode(t, cluster.Direct, clusterBindingsPath+"/garret:native:loft-cluster-default", http.StatusNotFound)
}

func TestWhoCanInACluster(t *testing.T) {
	t.Parallel()
	cluster := dev.Get(t)
	owner, viewer := cluster.Tenant(t, "can-owner", ""), cluster.Tenant(t, "can-viewer", "")
	cluster.Admin.Create(t, garrettest.User("can-outsider"))
	fleettest.CreateSpace(t, owner, "can-space")
	fleettest.Share(t, owner, "can-space", "loft:user:can-outsider", "loft-cluster-space-viewer")
	fleettest.Share(t, owner, "can-space", "loft:user:can-viewer", "loft-cluster-space-viewer")
	fleettest.AwaitCode(t, viewer, fleettest.Spaces+"/can-space", http.StatusOK)
	ask := func(who *garrettest.Client, namespace, verb, resource string) *garrettest.Response {
		return who.Post(t, "/apis/garret.io/v1/resourceaccessreviews", garrettest.Object{}.With("spec.cluster", "dev").
			With("spec.resourceAttributes", map[string]any{"namespace": namespace, "verb": verb, "resource": resource}))
	}
	for _, tc := range []struct {
		namespace, verb, resource string
		want                      []string
	}{
		{"can-space", "list", "pods", []string{"admin", "can-owner", "can-viewer"}},
		{"can-space", "get", "secrets", []string{"admin", "can-owner"}},
		{"default", "list", "pods", []string{"admin"}},
		{"", "delete", "nodes", []string{"admin"}},
	} {
		users := textsAt(ask(garret.Get(t).Admin(), tc.namespace, tc.verb, tc.resource).Object(t), "status.grantees", "user")
		users = slices.DeleteFunc(users, func(name string) bool { return name != "admin" && !strings.HasPrefix(name, "can-") })
		wantSameNames(t, "who can "+tc.verb+" "+tc.resource+" in "+tc.namespace, users, tc.want...)
	}
	ask(garret.Get(t).As(viewer.Token()), "can-space", "get", "secrets").Want(t, http.StatusForbidden)
}

func TestWritingGrantsTakesTheRightToBindInEachCluster(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	admin.Create(t, garrettest.Role("writer", garrettest.Rule("*", "clusteraccesses clusterroletemplates spaceconstraints")))
	writer := admin.Enrol(t, garrettest.User("writer", "writer"))
	admin.Create(t, garrettest.Manifest("Cluster", "mine").With("spec.owner.user", "writer"))
	admin.Create(t, garrettest.Manifest("Cluster", "theirs"))
	mine := &fleettest.Cluster{Name: "mine"}
	for _, tc := range []struct {
		object garrettest.Object
		field  string
		value  any
	}{
		{mine.Access("grant", "writer"), fleettest.Terms + ".clusterRoles", garrettest.RoleRefs("cluster-admin")},
		{roleIn("mine", "grant", "nodes"), garrettest.RoleTemplate + ".metadata.labels.gathered", "true"},
		{mine.Constraint("grant", ""), fleettest.Constrained + ".spaceTemplate.clusterRole", "cluster-admin"},
	} {
		path := tc.object.Path()
		for _, clusters := range [][]string{{"theirs"}, {"mine", "theirs"}, {"*"}, {"future"}} {
			writer.Post(t, tc.object.Collection(), tc.object.With("spec.clusters", clusters)).Want(t, http.StatusForbidden, "bind")
		}
		writer.Create(t, tc.object)
		setField(t, writer, path, "spec.clusters", []string{"mine", "theirs"}).Want(t, http.StatusForbidden, "bind")

		setField(t, admin, path, "spec.clusters", []string{"mine", "theirs"}).Want(t, http.StatusOK)
		setField(t, writer, path, tc.field, tc.value).Want(t, http.StatusForbidden, "bind")
		setField(t, writer, path, "spec.clusters", []string{"mine"}).Want(t, http.StatusForbidden, "bind")
		writer.Delete(t, path).Want(t, http.StatusForbidden, "bind")
		setField(t, writer, path, "spec.displayName", "Renamed").Want(t, http.StatusOK)

		setField(t, admin, path, "spec.clusters", []string{"mine"}).Want(t, http.StatusOK)
		setField(t, writer, path, tc.field, tc.value).Want(t, http.StatusOK)
		writer.Delete(t, path).Want(t, http.StatusOK)
	}
}
