package budget_test

import (
	"net/http"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestAQuotaIsSetLoweredRaisedAndRemoved(t *testing.T) {
	t.Parallel()
	u := newTenant(t, shared.Get(t), "terms", nil, 2)
	pods := append(u.addPods(t, 0, 3), u.addPods(t, 1, 1)...)
	u.Get(t, sliceOf("terms-0")).Want(t, http.StatusNotFound)
	u.amendAccess(t, "quota.hard.pods", "6")
	u.awaitAllowed(t, 6)

	u.amendAccess(t, "quota.hard.pods", "2")
	if quota := await(t, u.Client, u.quota(), "status.excess.reason", "AlreadyInUse"); quota.Text("status.excess.resources") != "[pods]" {
		t.Errorf("got the status %v", quota.At("status"))
	}
	u.awaitAllowed(t, 0)
	u.wantNoMorePods(t, 1, "budget: pods=2, used: pods=4")
	u.addSpace(t)
	for _, pod := range pods[:3] {
		u.Delete(t, pod).Want(t, http.StatusOK) // it was not evicted
	}
	await(t, u.Client, u.quota(), "status.excess", "")
	u.awaitAllowed(t, 2)
	u.addPods(t, 2, 1)
	u.wantNoMorePods(t, 2, "budget: pods=2, used: pods=2")

	u.amendAccess(t, "quota.hard.pods", "3")
	u.addPods(t, 2, 1)

	u.amendAccess(t, "quota", nil)
	fleettest.AwaitCode(t, u.cluster.Admin, u.quota(), http.StatusNotFound)
	garrettest.Eventually(t, "the slices are lifted", func() bool { return len(u.slices(t)) == 0 })
}

func TestATransferTakesItsUseAlong(t *testing.T) {
	t.Parallel()
	cluster := shared.Get(t)
	giver, taker := newTenant(t, cluster, "giver", ceilings{"pods": "4"}, 3), newTenant(t, cluster, "taker", ceilings{"pods": "3", "spaces": "2"}, 1)
	giver.addPods(t, 0, 2)
	merge(t, cluster.Admin, fleettest.Spaces+"/giver-0", "spec.user", "taker")
	cluster.Admin.Patch(t, fleettest.Spaces+"/giver-1", types.MergePatchType, object{}.With("spec.user", "taker")).Want(t, http.StatusForbidden, "budget: spaces=2")
	taker.addPods(t, 0, 1)
	taker.Post(t, in("giver-0", "pods"), anyPod()).Want(t, http.StatusForbidden, "budget: pods=3, used: pods=3")
	giver.addPods(t, 1, 4)

	giver.Delete(t, fleettest.Spaces+"/giver-1").Object(t)
	await(t, giver.Client, giver.quota(), "status.total.used.pods", "0")
	giver.addPods(t, 2, 4)
}

func TestAnAdoptionCountsWhatIsThere(t *testing.T) {
	t.Parallel()
	u := newTenant(t, shared.Get(t), "heir", ceilings{"pods": "3"}, 1)
	direct := u.cluster.Direct
	direct.Post(t, fleettest.Namespaces, object{}.With("metadata.name", "heir-1")).Want(t, http.StatusCreated)
	direct.Post(t, deployments("heir-1"), maker("Deployment", 2)).Want(t, http.StatusCreated)
	fleettest.AwaitPods(t, direct, "heir-1", 2)
	adoption := fleettest.Space("heir-1").With("spec.user", "heir").With("metadata.annotations", map[string]any{"garret.io/adopt": "true"})
	u.cluster.Admin.Post(t, fleettest.Spaces, adoption).Want(t, http.StatusCreated)
	u.spaces = append(u.spaces, "heir-1")
	u.addPods(t, 0, 1)
	u.wantNoMorePods(t, 1, "budget: pods=3, used: pods=3")
}

func TestTenantsCannotTouchASliceAndOthersAreUndone(t *testing.T) {
	t.Parallel()
	u := newTenant(t, shared.Get(t), "meddler", ceilings{"pods": "4"}, 2)
	slice, direct := sliceOf("meddler-0"), u.cluster.Direct
	// Even with a role that lets them write other quotas.
	fleettest.Share(t, direct, "meddler-0", "loft:user:meddler", "cluster-admin")
	garrettest.Eventually(t, "they can write quotas", func() bool {
		return u.Post(t, in("meddler-0", "resourcequotas"), object{}.With("metadata.name", "own")).Code == http.StatusCreated
	})
	for path, patch := range map[string]object{
		slice:             object{}.With("spec.hard.pods", "99"),
		slice + "/status": object{}.With("status.hard.pods", "99"),
		slice + "?":       object{}.With("metadata.labels", nil),
	} {
		u.Patch(t, path, types.MergePatchType, patch).Want(t, http.StatusForbidden, "garret.io/managed")
	}
	u.Delete(t, slice).Want(t, http.StatusForbidden, "garret.io/managed")
	u.Delete(t, in("meddler-0", "resourcequotas")).Want(t, http.StatusForbidden, "garret.io/managed")

	u.addPods(t, 0, 1)
	merge(t, direct, slice, "spec.hard.pods", "99")
	u.awaitAllowed(t, 4)
	merge(t, direct, slice+"/status", "status.hard.pods", "99")
	u.awaitAllowed(t, 4)
	direct.Delete(t, slice).Want(t, http.StatusOK)
	u.awaitAllowed(t, 4)
	await(t, direct, slice, "status.used.pods", "1")
}

func TestInvalidQuotasAreRefusedByField(t *testing.T) {
	t.Parallel()
	cluster, admin := shared.Get(t), leader.Get(t).Admin()
	for _, tc := range []struct{ key, quantity string }{
		{"pods", "many"},
		{"pods", "-1"},
		{"pods", "1.5"},
		{"pods", ""},
		{"limits.memory", "1e999999999"},
		{"limits.memory", "5Pi"},
		{"pod", "1"},
		{"count/a/b", "1"},
		{"count/marks.garret.io", "1"},
		{"spaces", "500m"},
	} {
		hard := ceilings{tc.key: tc.quantity}
		field := "quota.hard[" + tc.key + "]"
		admin.Post(t, budgets, budget("invalid", hard, "*")).Want(t, http.StatusUnprocessableEntity, "spec."+field)
		admin.Post(t, "clusteraccesses", cluster.Access("invalid").With(fleettest.Terms+".quota.hard", hard)).
			Want(t, http.StatusUnprocessableEntity, fleettest.Terms+"."+field)
	}
	admin.Post(t, budgets, budget("invalid", nil, "*").With("spec.team", "both")).Want(t, http.StatusUnprocessableEntity, "spec.team")
	admin.Post(t, "spaceconstraints", cluster.Constraint("invalid", "{apiVersion: v1, kind: ResourceQuota, metadata: {name: garret-budget}}")).
		Want(t, http.StatusUnprocessableEntity, "objects")
}
