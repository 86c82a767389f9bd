// Package sleep_test puts spaces to sleep under real controllers, by a clock that the tests move.
package sleep_test

import (
	"net/http"
	"testing"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestMain(m *testing.M) { fleettest.Main(m) }

var (
	garret = &fleettest.Shared[*garrettest.Server]{Make: func(t testing.TB) *garrettest.Server { return garrettest.Start(t, garrettest.WithFakeClock()) }}
	dev    = &fleettest.Shared[*fleettest.Cluster]{Make: func(t testing.TB) *fleettest.Cluster { return fleettest.Start(t, garret.Get(t).Admin(), "dev") }}
)

func TestAForcedSleepEndsWithTheNextPod(t *testing.T) {
	t.Parallel()
	cluster := dev.Get(t)
	ana := cluster.Tenant(t, "forced", "")
	fleettest.CreateSpace(t, ana, "forced")
	ana.Kubectl(t, "-n", "forced", "create", "deployment", "web", "--image=web", "--replicas=2")
	fleettest.AwaitPods(t, cluster.Direct, "forced", 2)

	configs, pods := "/apis/cluster.loft.sh/v1/namespaces/forced/sleepmodeconfigs", fleettest.Namespaces+"/forced/pods"
	ana.Post(t, configs, ana.Get(t, configs).Object(t).Objects("items")[0].With("spec.forceSleep", true)).Want(t, http.StatusCreated)
	garrettest.Eventually(t, "it sleeps", func() bool { return ana.Get(t, configs).Object(t).Text("items.0.status.sleepType") == "forcedSleep" })
	fleettest.AwaitPods(t, cluster.Direct, "forced", 0)
	cluster.Direct.Post(t, pods, fleettest.Pod("direct")).Want(t, http.StatusForbidden, "asleep")

	ana.Post(t, pods, fleettest.Pod("proxied")).Want(t, http.StatusCreated)
	fleettest.AwaitPods(t, cluster.Direct, "forced", 3)
}
