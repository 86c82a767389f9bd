package budget_test

import (
	"net/http"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestClusterQuotasReportToTheirOwners(t *testing.T) {
	t.Parallel()
	u := newTenant(t, shared.Get(t), "reader", ceilings{"pods": "9", "spaces": "5"}, 2)
	stranger := newTenant(t, u.cluster, "stranger", nil, 0)
	await(t, u.Client, u.quota(), "status.total.used.spaces", "2")
	var watches []*garrettest.Watch
	// A view has nothing whose source the caller may not read.
	for group, refusal := range map[string]int{"cluster.loft.sh": http.StatusForbidden, "storage.loft.sh": http.StatusNotFound} {
		collection := "/apis/" + group + "/v1/clusterquotas"
		byGRPC := func(client *garrettest.Client) *garrettest.Client {
			return leader.Get(t).As(client.Token()).Through(t, garrettest.GRPC)
		}
		for query, pair := range map[string][2]*garrettest.Client{"": {u.Client, stranger.Client}, "?cluster=shared": {byGRPC(u.Client), byGRPC(stranger.Client)}} {
			if names := pair[0].Get(t, collection+query).Object(t).Names(); !slices.Equal(names, []string{"user-reader"}) {
				t.Errorf("in %s%s, the owner sees %v", collection, query, names)
			}
			if names := pair[1].Get(t, collection+query).Object(t).Names(); len(names) > 0 {
				t.Errorf("in %s%s, a stranger sees %v", collection, query, names)
			}
			pair[1].Get(t, collection+"/user-reader"+query).Want(t, refusal)
			watches = append(watches, pair[0].Watch(t, collection+query))
		}
		u.cluster.Admin.Get(t, collection+"/user-reader").Want(t, http.StatusOK, `"user":"reader"`)
		u.cluster.Admin.Delete(t, collection+"/user-reader").Want(t, http.StatusMethodNotAllowed)
	}
	u.addPods(t, 1, 2)
	for _, watch := range watches {
		quota := watch.Want(t, "ADDED", "user-reader")
		for quota.Text("status.total.used.pods") != "2" {
			quota = watch.Want(t, "MODIFIED", "user-reader")
		}
		for field, want := range map[string]string{
			"spec.quota.hard": "map[pods:9 spaces:5]", "status.total.hard": "map[pods:9 spaces:5]", "status.namespaces.0.status.used.pods": "0",
			"status.namespaces.1.namespace": "reader-1", "status.namespaces.1.status.used.pods": "2",
		} {
			if quota.Text(field) != want {
				t.Errorf("%s is not %s: %v", field, want, quota)
			}
		}
	}
	for _, space := range u.spaces {
		u.Delete(t, fleettest.Spaces+"/"+space).Object(t)
	}
	fleettest.AwaitCode(t, u.cluster.Admin, u.quota(), http.StatusNotFound)
}

func TestATeamSharesOneQuota(t *testing.T) {
	t.Parallel()
	cluster := shared.Get(t)
	members := []*tenant{newTenant(t, cluster, "mate-a", nil, 0), newTenant(t, cluster, "mate-b", nil, 0)}
	cluster.Admin.Create(t, garrettest.Team("crew").With("spec.users", []string{"mate-a", "mate-b"}))
	cluster.Admin.Create(t, cluster.Access("crew").With(fleettest.Terms+".teams", []string{"crew"}).With(fleettest.Terms+".quota.hard.pods", "2"))
	for _, u := range members {
		u.spaces = []string{u.Post(t, fleettest.Spaces, fleettest.Space(u.name+"-0").With("spec.team", "crew")).Object(t).Name()}
		u.addPods(t, 0, 1)
	}
	members[0].wantNoMorePods(t, 0, `team \"crew\"`, "budget: pods=2, used: pods=2")
	await(t, members[1].Client, clusterQuotas+"/team-crew", "status.total.used.pods", "2")
	members[0].addSpace(t)
	members[0].addPods(t, 1, 1) // their own spaces do not count
}

func TestAnOverrunShowsInStatusAndMetrics(t *testing.T) {
	t.Parallel()
	u := newTenant(t, shared.Get(t), "overrun", ceilings{"pods": "2"}, 1)
	direct, before := u.cluster.Direct, metric(t, "garret_budget_overruns_total")
	// The cluster forgets a pod, admits another in its place, and then counts anew.
	forgotten := u.addPods(t, 0, 2)[0]
	await(t, u.Client, u.quota(), "status.total.used.pods", "2")
	merge(t, direct, forgotten+"/status", "status.phase", "Succeeded")
	await(t, u.Client, u.quota(), "status.total.used.pods", "1")
	u.addPods(t, 0, 1)
	merge(t, direct, forgotten+"/status", "status.phase", "Pending")
	merge(t, direct, sliceOf("overrun-0"), "spec.hard", map[string]any{"count/marks.garret.io": "1000"})

	await(t, u.Client, u.quota(), "status.excess.reason", "Overrun")
	garrettest.Eventually(t, "the metrics show it", func() bool {
		return metric(t, "garret_budget_overruns_total") > before && metric(t, "garret_budgets_exceeded") >= 1
	})
	u.wantNoMorePods(t, 0, "budget: pods=2, used: pods=3")
	u.Delete(t, forgotten).Want(t, http.StatusOK)
	await(t, u.Client, u.quota(), "status.excess", "")
}

func TestOnlyThoseWhoGovernAClusterWriteItsBudgets(t *testing.T) {
	t.Parallel()
	cluster, admin := shared.Get(t), leader.Get(t).Admin()
	subject, bystander := admin.Enrol(t, garrettest.User("subject")), admin.Enrol(t, garrettest.User("bystander"))
	governor := admin.Enrol(t, garrettest.User("governor", "loft-management-cluster-admin"))
	admin.Create(t, garrettest.Role("budget-writer", garrettest.Rule("*", "budgets").With("apiGroups", []string{"garret.io"})))
	clerk := admin.Enrol(t, garrettest.User("clerk", "budget-writer"))

	manifest, path := budget("subject", ceilings{"pods": "1"}, cluster.Name), budgets+"/subject"
	governor.Post(t, budgets, manifest).Want(t, http.StatusCreated)
	for _, client := range []*garrettest.Client{subject, bystander, clerk} {
		client.Post(t, budgets, manifest.With("metadata.name", "another")).Want(t, http.StatusForbidden)
		for field, value := range map[string]any{"spec.quota.hard.pods": "99", "spec.clusters": nil, "spec.user": "bystander"} {
			client.Patch(t, path, types.MergePatchType, object{}.With(field, value)).Want(t, http.StatusForbidden)
		}
		client.Delete(t, path).Want(t, http.StatusForbidden)
	}
	merge(t, clerk, path, "spec.description", "changes nothing that is in force")
	await(t, subject, path, "status.total.used.pods", "0")
	bystander.Get(t, path).Want(t, http.StatusForbidden)
	if own, others := subject.Get(t, budgets).Object(t).Names(), bystander.Get(t, budgets).Object(t).Names(); len(own) != 1 || len(others) != 0 {
		t.Errorf("its user lists %v, and another %v", own, others)
	}
	governor.Delete(t, path).Want(t, http.StatusOK)
}
