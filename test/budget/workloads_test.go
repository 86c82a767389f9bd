package budget_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube"
	"github.com/garret-io/garret/test/internal/kube/kubetest"
)

func collectionOf(kind, space string) string {
	group := "apps"
	if kind == "Job" {
		group = "batch"
	}
	return fmt.Sprintf("/apis/%s/v1/namespaces/%s/%ss", group, space, strings.ToLower(kind))
}

func deployments(space string) string { return collectionOf("Deployment", space) }

// maker returns a workload named web that wants some pods at once.
func maker(kind string, pods int) object {
	made := object{}.With("metadata.name", "web").With("spec.template.spec", fleettest.Pod("").At("spec"))
	if kind == "Job" {
		return made.With("spec.parallelism", pods).With("spec.template.spec.restartPolicy", "Never")
	}
	if kind == "StatefulSet" {
		made = made.With("spec.podManagementPolicy", "Parallel")
	}
	return made.With("spec.replicas", pods).With("spec.selector.matchLabels.app", kind).With("spec.template.metadata.labels.app", kind)
}

// deepenBackOff has the controller of a stopped workload fail so often that it would wait for its longest.
func deepenBackOff(t *testing.T, u *tenant, kind, space string) (path string) {
	t.Helper()
	if kind == "Deployment" {
		kind = "ReplicaSet"
	}
	garrettest.Eventually(t, "there is a "+kind, func() bool {
		for _, name := range u.cluster.Direct.Get(t, collectionOf(kind, space)).Object(t).Names() {
			path = collectionOf(kind, space) + "/" + name
		}
		return path != ""
	})
	for i := range 40 {
		merge(t, u.cluster.Direct, path, "metadata.annotations.touched", fmt.Sprint("time ", i))
	}
	return path
}

func TestStoppedWorkloadsGetTheirPods(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"Deployment", "StatefulSet", "Job"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			u := newTenant(t, shared.Get(t), strings.ToLower(kind), ceilings{"pods": "6"}, 3)
			others, space := u.addPods(t, 1, 2), u.spaces[0]
			awaitPods := func(count int, cause string) {
				t.Helper()
				began := time.Now()
				fleettest.AwaitPods(t, u.cluster.Direct, space, count)
				t.Logf("%s: the pods came after %v", cause, time.Since(began))
			}
			u.Post(t, collectionOf(kind, space), maker(kind, 8)).Want(t, http.StatusCreated)
			awaitPods(4, "the slice is too small")

			stopped := deepenBackOff(t, u, kind, space)
			for _, pod := range others {
				u.Delete(t, pod).Want(t, http.StatusOK)
			}
			awaitPods(6, "room is freed elsewhere")
			u.Get(t, stopped).Want(t, http.StatusOK, `"garret.io/retry"`)

			deepenBackOff(t, u, kind, space)
			u.amendAccess(t, "quota", nil)
			awaitPods(8, "the quota is removed")
		})
	}
}

func TestAStatefulSetGetsRoomForItsClaims(t *testing.T) {
	t.Parallel()
	u := newTenant(t, shared.Get(t), "volumes", ceilings{"requests.storage": "9Gi"}, 3)
	set := maker("StatefulSet", 3).With("spec.volumeClaimTemplates", []object{claimOf("3Gi").With("metadata.name", "data")})
	u.Post(t, collectionOf("StatefulSet", "volumes-2"), set).Want(t, http.StatusCreated)
	fleettest.AwaitPods(t, u.Client, "volumes-2", 3)
}

func TestNothingIsWrittenWhileNothingCanChange(t *testing.T) {
	t.Parallel()
	cluster := shared.Get(t)
	u := newTenant(t, cluster, "idle", ceilings{"pods": "4"}, 3)
	leader.Get(t).Admin().Post(t, budgets, budget("idle", ceilings{"pods": "9"}, "*")).Want(t, http.StatusCreated)
	// No controller acts on this Job, so it never uses the room that it gets, and must not keep it from others.
	u.Post(t, collectionOf("Job", "idle-0"), maker("Job", 3).With("spec.managedBy", "example.com/absent")).Want(t, http.StatusCreated)
	u.Post(t, deployments("idle-1"), maker("Deployment", 3)).Want(t, http.StatusCreated)
	fleettest.AwaitPods(t, u.Client, "idle-1", 3)
	await(t, u.Client, u.quota(), "status.total.used.pods", "3")

	versions := func() string {
		return u.Get(t, u.quota()).Object(t).Version() + " " + leader.Get(t).Admin().Get(t, budgets+"/idle").Object(t).Version()
	}
	garrettest.Eventually(t, "Garret writes nothing for longer than any of its pauses", func() bool {
		before, requests := versions(), kubetest.Record(t, cluster.Cluster)
		window := cluster.Direct.Watch(t, in("idle-2", "pods?timeoutSeconds=3"))
		merge(t, cluster.Admin, "users/idle", "metadata.annotations.touched", time.Now().String()) // which has Garret look at everybody again
		window.WantEnd(t)
		writes := slices.DeleteFunc(requests(), func(event kube.AuditEvent) bool {
			return !event.IsWrite() || !slices.Contains(u.spaces, event.ObjectRef.Namespace)
		})
		t.Logf("it wrote %v", writes)
		return versions() == before && len(writes) == 0
	})
}
