package fleet_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube"
	"github.com/garret-io/garret/test/internal/kube/kubetest"
)

func TestASettledClusterGetsNoWrites(t *testing.T) {
	t.Parallel()
	cluster := eastPlane.remote(t, "calm")
	admin := cluster.Admin
	admin.Create(t, garrettest.Team("crowd").With("spec.groups", []string{"crowd"}))
	admin.Create(t, roleIn("calm", "calm-nodes", "nodes"))
	admin.Create(t, withClusterRoles(cluster.Access("crowd"), "calm-nodes").With(fleettest.Terms+".users", []garrettest.Object{{"team": "crowd"}}))
	fleettest.CreateSpace(t, cluster.Tenant(t, "calm-ana", "isolated"), "calm-space")
	garrettest.Eventually(t, "an idle cluster gets no writes", func() bool { return len(garretsWrites(t, kubetest.Record(t, cluster.Cluster.Cluster))) == 0 })
	before, requests := admin.Get(t, "clusters/calm").Object(t), kubetest.Record(t, cluster.Cluster.Cluster)

	var enrolling errgroup.Group
	enrolling.SetLimit(8)
	for i := range 400 {
		enrolling.Go(func() error {
			answer, err := admin.Try(t.Context(), http.MethodPost, "users", garrettest.User(fmt.Sprint("person-", i)).With("spec.groups", []string{"crowd"}))
			if err == nil && answer.Code != http.StatusCreated {
				err = fmt.Errorf("create a user: %s", answer.Body)
			}
			return err
		})
	}
	if err := enrolling.Wait(); err != nil {
		t.Fatal(err)
	}
	last := admin.KeyFor(t, "user", "person-399")
	last.Get(t, "/api/v1/nodes").Want(t, http.StatusOK)

	cluster.server.Stop(t)
	cluster.Direct.Get(t, fleettest.Namespaces+"/calm-space").Want(t, http.StatusOK, `"phase":"Active"`)
	restarted := kubetest.Record(t, cluster.Cluster.Cluster)
	cluster.server.Restart(t)
	garrettest.Eventually(t, "Garret has gone through its plan, and tried its policies", func() bool {
		return slices.ContainsFunc(restarted(), func(event kube.AuditEvent) bool { return strings.Contains(event.RequestURI, "dryRun=All") })
	})
	garretsWrites(t, restarted)
	if writes := garretsWrites(t, requests); len(writes) > 0 {
		t.Errorf("400 new members and a restart caused writes: %v", writes)
	}
	if after := admin.Get(t, "clusters/calm").Object(t); after.Version() != before.Version() {
		t.Errorf("the Cluster changed from %v to %v", before, after)
	}
	last.Get(t, "/api/v1/nodes").Want(t, http.StatusOK)
}

func TestDriftIsRepaired(t *testing.T) {
	t.Parallel()
	cluster := westPlane.remote(t, "drift")
	admin, direct := cluster.Admin, cluster.Direct
	admin.Create(t, roleIn("drift", "drift-nodes", "nodes"))
	admin.Create(t, withClusterRoles(cluster.Access("drift", "admin"), "drift-nodes"))
	role, binding := clusterRolesPath+"/drift-nodes", clusterBindingsPath+"/garret:drift:drift-nodes"
	meaning := func(path string) string {
		answer := direct.Get(t, path)
		if answer.Code != http.StatusOK {
			return ""
		}
		object := answer.Object(t)
		return fmt.Sprint(object.At("metadata.labels"), object.At("spec"), object.At("rules"), object.At("aggregationRule"), object.At("subjects"))
	}
	for _, tc := range []struct{ path, add, value string }{
		{role, "", ""},
		{binding, "", ""},
		{policiesPath + "/garret-spaces", "", ""},
		{role, "/rules/0/verbs/-", `"delete"`},
		{role, "/rules/0/resourceNames", `["one"]`},
		{role, "/metadata/labels", `{}`},
		{role, "/aggregationRule", `{"clusterRoleSelectors":[{"matchLabels":{"rbac.authorization.k8s.io/aggregate-to-view":"true"}}]}`},
		{binding, "/subjects/-", `{"kind":"User","name":"stranger"}`},
		{policiesPath + "/garret-spaces", "/spec/matchConditions", `[{"name":"never","expression":"false"}]`},
		{policyBindingsPath + "/garret-spaces", "/spec/matchResources", `{"objectSelector":{"matchLabels":{"never":"true"}}}`},
	} {
		var intact string
		garrettest.Eventually(t, tc.path+" is there", func() bool { intact = meaning(tc.path); return intact != "" })
		if tc.add == "" {
			direct.Delete(t, tc.path).Want(t, http.StatusOK)
		} else {
			direct.Patch(t, tc.path, types.JSONPatchType, fmt.Sprintf(`[{"op":"add","path":%q,"value":%s}]`, tc.add, tc.value)).Want(t, http.StatusOK)
		}
		garrettest.Eventually(t, tc.path+tc.add+" is repaired", func() bool { return meaning(tc.path) == intact })
	}
	garrettest.Eventually(t, "the repairs end", func() bool { return len(garretsWrites(t, kubetest.Record(t, cluster.Cluster.Cluster))) == 0 })

	for body, want := range map[string][]string{
		`{"rbac":true}`:  {"clusterrolebindings", "clusterroles"},
		`{"agent":true}`: {"validatingadmissionpolicies", "validatingadmissionpolicybindings"},
	} {
		requests := kubetest.Record(t, cluster.Cluster.Cluster)
		admin.Post(t, "clusters/drift/reset", body).Object(t)
		var written []string
		for _, event := range requests() {
			if event.IsWrite() && !slices.Contains(written, event.ObjectRef.Resource) {
				written = append(written, event.ObjectRef.Resource)
			}
		}
		wantSameNames(t, "a reset with "+body+" wrote", written, want...)
	}

	// One of the cluster's own roles is never taken over.
	own := meaning(clusterRolesPath + "/cluster-admin")
	admin.Create(t, roleIn("drift", "cluster-admin", "nodes"))
	garrettest.Eventually(t, "the status names the role", func() bool {
		return strings.Contains(admin.Get(t, "clusters/drift").Object(t).Text("status.lastError"), "clusterrole/cluster-admin")
	})
	if got := meaning(clusterRolesPath + "/cluster-admin"); got != own {
		t.Errorf("cluster-admin has become %s", got)
	}
}

func TestWorkMovesToAnotherReplica(t *testing.T) {
	t.Parallel()
	cluster := westPlane.remote(t, "shared", garrettest.WithEtcd(garrettest.StartEtcd(t)))
	admin := garrettest.Start(t, garrettest.ReplicaOf(cluster.server)).Admin().In("shared")
	ana := admin.Enrol(t, garrettest.User("replica-ana"))
	admin.Create(t, cluster.Access("replica", "replica-ana"))
	fleettest.CreateSpace(t, ana, "replica-one") // on the follower, by a binding that the leader wrote

	cluster.server.Stop(t)
	cluster.Direct.Delete(t, clusterRolesPath+"/loft-cluster-default").Want(t, http.StatusOK)
	admin.Create(t, roleIn("shared", "replica-nodes", "nodes"))
	admin.Create(t, withClusterRoles(cluster.Access("replica-more", "replica-ana"), "replica-nodes"))
	fleettest.AwaitCode(t, ana, "/api/v1/nodes", http.StatusOK)
	fleettest.AwaitCode(t, cluster.Direct, clusterRolesPath+"/loft-cluster-default", http.StatusOK)
	fleettest.CreateSpace(t, ana, "replica-two")
}
