// Package budget_test holds tenants to their quotas in real clusters.
package budget_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestMain(m *testing.M) { fleettest.Main(m) }

var (
	garret = &fleettest.Shared[*garrettest.Server]{Make: func(t testing.TB) *garrettest.Server { return garrettest.Start(t) }}
	east   = &fleettest.Shared[*fleettest.Cluster]{Make: func(t testing.TB) *fleettest.Cluster { return fleettest.Start(t, garret.Get(t).Admin(), "east") }}
)

func TestOneSpaceCanUseAllOfAQuota(t *testing.T) {
	t.Parallel()
	cluster := east.Get(t)
	ana := cluster.Admin.Enrol(t, garrettest.User("all")).In(cluster.Name)
	cluster.Admin.Create(t, cluster.Access("all", "all").With(fleettest.Terms+".quota.hard", map[string]string{"pods": "6", "spaces": "3"}))
	for i := range 3 {
		fleettest.CreateSpace(t, ana, fmt.Sprint("all-", i))
	}
	ana.Post(t, fleettest.Spaces, fleettest.Space("all-3")).Want(t, http.StatusForbidden, "budget: spaces=3, used: spaces=3, requested: spaces=1")

	ana.Kubectl(t, "-n", "all-0", "create", "deployment", "web", "--image=web", "--replicas=5")
	fleettest.AwaitPods(t, ana, "all-0", 5)
	pods := fleettest.Namespaces + "/all-0/pods"
	ana.Post(t, pods, fleettest.Pod("sixth")).Want(t, http.StatusCreated)
	ana.Post(t, pods, fleettest.Pod("seventh")).Want(t, http.StatusForbidden, "budget: pods=6, used: pods=6, requested: pods=1")
	garrettest.Eventually(t, "the quota reports its use", func() bool {
		return ana.Get(t, "/apis/cluster.loft.sh/v1/clusterquotas/user-all").Object(t).Text("status.total.used.pods") == "6"
	})
}
