package budget_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"testing"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestABusySpaceAmongIdleOnesUsesAllOfAQuota(t *testing.T) {
	t.Parallel()
	u := newTenant(t, shared.Get(t), "busy", ceilings{"pods": "12"}, 8)
	u.awaitAllowed(t, 12)
	pods := u.addPods(t, 3, 12)
	u.wantNoMorePods(t, 3, `exceeded the quota of ClusterAccess \"busy-shared\"`, "budget: pods=12, used: pods=12, requested: pods=1")
	u.wantNoMorePods(t, 5, "budget: pods=12, used: pods=12, requested: pods=1")
	for _, space := range u.spaces {
		u.cluster.Direct.Post(t, in(space, "pods"), anyPod()).Want(t, http.StatusForbidden, "garret-budget")
	}

	u.Delete(t, pods[0]).Want(t, http.StatusOK)
	await(t, u.Client, u.quota(), "status.total.used.pods", "11")
	u.addPods(t, 5, 1)
	u.wantNoMorePods(t, 3, "used: pods=12")
}

func TestCPUAndMemoryCountALimitRangesDefaults(t *testing.T) {
	t.Parallel()
	u := newTenant(t, shared.Get(t), "compute", ceilings{"requests.cpu": "1", "limits.memory": "1Gi"}, 0)
	u.cluster.Admin.Create(t, u.cluster.Constraint("compute", `{apiVersion: v1, kind: LimitRange, metadata: {name: defaults},
  spec: {limits: [{type: Container, default: {memory: 256Mi}, defaultRequest: {cpu: 300m}}]}}`))
	u.amendAccess(t, "spaceConstraintsRef", "compute")
	for range 3 {
		u.addSpace(t)
	}
	u.Post(t, deployments("compute-0"), maker("Deployment", 2)).Want(t, http.StatusCreated)
	fleettest.AwaitPods(t, u.Client, "compute-0", 2)
	u.addPods(t, 1, 1)
	u.wantNoMorePods(t, 2, "budget: requests.cpu=1, used: requests.cpu=900m, requested: requests.cpu=300m")

	sized := func(memory string) object {
		resources := object{}.With("requests.cpu", "100m").With("limits.memory", memory)
		return anyPod().With("spec.containers", []object{{"name": "main", "image": "main", "resources": resources}})
	}
	u.Post(t, in("compute-2", "pods"), sized("257Mi")).Want(t, http.StatusForbidden, "budget: limits.memory=1Gi, used: limits.memory=768Mi, requested: limits.memory=257Mi")
	u.Post(t, in("compute-2", "pods"), sized("256Mi")).Want(t, http.StatusCreated)
	await(t, u.Client, u.quota(), "status.total.used", "map[limits.memory:1Gi requests.cpu:1]")
}

func claimOf(size string) object {
	return object{}.With("spec.accessModes", []string{"ReadWriteOnce"}).With("spec.resources.requests.storage", size)
}

func TestObjectsAndStorageAreCounted(t *testing.T) {
	t.Parallel()
	u := newTenant(t, shared.Get(t), "things", ceilings{"services": "2", "requests.storage": "10Gi", "count/deployments.apps": "2"}, 2)
	for _, tc := range []struct {
		collection func(space string) string
		manifest   object
		refusal    string
	}{
		{
			func(space string) string { return in(space, "services") },
			object{}.With("spec.ports", []object{{"port": 80}}), "budget: services=2, used: services=2, requested: services=1",
		},
		{
			func(space string) string { return in(space, "persistentvolumeclaims") },
			claimOf("4Gi"), "budget: requests.storage=10Gi, used: requests.storage=8Gi, requested: requests.storage=4Gi",
		},
		{deployments, maker("Deployment", 0), "budget: count/deployments.apps=2, used: count/deployments.apps=2, requested: count/deployments.apps=1"},
	} {
		for _, name := range []string{"one", "two"} {
			u.Post(t, tc.collection("things-0"), tc.manifest.With("metadata.name", name)).Want(t, http.StatusCreated)
		}
		u.Post(t, tc.collection("things-1"), tc.manifest.With("metadata.name", "three")).Want(t, http.StatusForbidden, tc.refusal)
	}
	u.Delete(t, in("things-0", "services/one")).Want(t, http.StatusOK)
	await(t, u.Client, u.quota(), "status.total.used.services", "1")
	u.Kubectl(t, "-n", "things-1", "create", "service", "clusterip", "three", "--tcp=80") // which sends protobuf
	u.addPods(t, 1, 1)
}

func TestAFailedCreateGivesItsShareBack(t *testing.T) {
	t.Parallel()
	u := newTenant(t, shared.Get(t), "failed", ceilings{"pods": "2"}, 2)
	u.Post(t, in("failed-0", "pods"), fleettest.Pod("twice")).Want(t, http.StatusCreated)
	u.Post(t, in("failed-0", "pods"), fleettest.Pod("twice")).Want(t, http.StatusConflict) // after admission has charged it
	u.addPods(t, 1, 1)
	u.wantNoMorePods(t, 1, "used: pods=2")
}

// race sends requests at once, in turn to each replica, and counts the status codes.
func race(t *testing.T, u *tenant, count int, request func(i int) (path string, body object)) map[int]int {
	t.Helper()
	replicas := []*garrettest.Client{u.Client, leader.Get(t).As(u.Token()).In(u.cluster.Name)}
	codes := make([]int, count)
	var running sync.WaitGroup
	for i := range codes {
		running.Go(func() {
			path, body := request(i)
			if answer, err := replicas[i%2].Try(t.Context(), http.MethodPost, path, body); err != nil {
				t.Error(err)
			} else if codes[i] = answer.Code; answer.Code >= http.StatusInternalServerError {
				t.Log(answer.Body)
			}
		})
	}
	running.Wait()
	counts := map[int]int{}
	for _, code := range codes {
		counts[code]++
	}
	return counts
}

func TestSpacesAreCountedExactlyOnTwoReplicas(t *testing.T) {
	t.Parallel()
	u := newTenant(t, shared.Get(t), "seats", ceilings{"spaces": "3"}, 0)
	u.Post(t, fleettest.Spaces+"?dryRun=All", fleettest.Space("seats-dry")).Want(t, http.StatusCreated)
	u.Post(t, fleettest.Spaces, fleettest.Space("default")).Status(t) // a failure keeps no seat
	codes := race(t, u, 16, func(i int) (string, object) {
		if i%4 < 2 {
			return fleettest.Spaces, fleettest.Space("").With("metadata.generateName", "seats-")
		}
		return fleettest.Spaces, fleettest.Space(fmt.Sprint("seats-", i))
	})
	names := u.Get(t, fleettest.Spaces).Object(t).Names()
	if !maps.Equal(codes, map[int]int{http.StatusCreated: 3, http.StatusForbidden: 13}) || len(names) != 3 {
		t.Fatalf("got the answers %v, and the spaces %v", codes, names)
	}
	u.Post(t, fleettest.Spaces+"?dryRun=All", fleettest.Space("seats-dry")).Want(t, http.StatusForbidden, "budget: spaces=3, used: spaces=3, requested: spaces=1")
	u.Delete(t, fleettest.Spaces+"/"+names[0]).Object(t)
	fleettest.CreateSpace(t, u.Client, "seats-again")
	await(t, u.Client, u.quota(), "status.total.used.spaces", "3")
}

func TestCreatesThatFitSucceedAmidMoves(t *testing.T) {
	t.Parallel()
	u := newTenant(t, shared.Get(t), "rush", ceilings{"pods": "12"}, 4)
	codes := race(t, u, 12, func(i int) (string, object) { return in(u.spaces[i/5], "pods"), anyPod() })
	if codes[http.StatusCreated] != 12 {
		t.Fatalf("got the answers %v", codes)
	}
	codes = race(t, u, 12, func(i int) (string, object) { return in(u.spaces[i%4], "pods"), anyPod() })
	if codes[http.StatusForbidden] != 12 {
		t.Fatalf("past the quota, got the answers %v", codes)
	}
}

func TestASpaceOpensOnlyWithItsSlice(t *testing.T) {
	t.Parallel()
	u := newTenant(t, shared.Get(t), "opening", ceilings{"pods": "0"}, 1)
	slice := u.cluster.Direct.Get(t, sliceOf("opening-0")).Object(t)
	binding := u.cluster.Direct.Get(t, fleettest.RBAC+"/namespaces/opening-0/rolebindings/garret-owner").Object(t)
	versions := []string{fmt.Sprintf("%12s", slice.Version()), fmt.Sprintf("%12s", binding.Version())}
	if slice.Text("status.hard.pods") != "0" || slice.Text("status.used.pods") != "0" || !slices.IsSorted(versions) {
		t.Errorf("the owner was let in at version %s, and the slice is %v", binding.Version(), slice)
	}
	u.wantNoMorePods(t, 0, "budget: pods=0")
}
