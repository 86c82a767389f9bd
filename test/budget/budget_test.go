// Package budget_test holds tenants to their quotas in real clusters.
package budget_test

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube"
)

func TestMain(m *testing.M) { fleettest.Main(m) }

type (
	object   = garrettest.Object
	ceilings = map[string]any
)

const (
	clusterQuotas = "/apis/cluster.loft.sh/v1/clusterquotas"
	budgets       = "/apis/garret.io/v1/budgets"
	// reopen is the annotation of a closed slice.
	reopen = "garret.io/reopen"
)

var (
	leader = &fleettest.Shared[*garrettest.Server]{Make: func(t testing.TB) *garrettest.Server {
		return garrettest.Start(t, garrettest.WithEtcd(garrettest.StartEtcd(t)))
	}}
	// shared is reached through a replica that does not lead, so each claim has to travel.
	shared = &fleettest.Shared[*fleettest.Cluster]{Make: func(t testing.TB) *fleettest.Cluster {
		cluster := fleettest.Start(t, leader.Get(t).Admin(), "shared", kube.WithAudit())
		cluster.Admin = garrettest.Start(t, garrettest.ReplicaOf(leader.Get(t))).Admin().In(cluster.Name)
		fleettest.AwaitCode(t, cluster.Admin, fleettest.Namespaces, http.StatusOK)
		return cluster
	}}
)

// tenant is a user in one cluster, with a ClusterAccess of their own.
type tenant struct {
	*garrettest.Client

	cluster *fleettest.Cluster
	name    string
	spaces  []string
}

// newTenant makes a user with a quota, and spaces named NAME-0, NAME-1 and so on.
func newTenant(t *testing.T, cluster *fleettest.Cluster, name string, hard ceilings, spaces int) *tenant {
	t.Helper()
	return admit(t, cluster.Admin.Enrol(t, garrettest.User(name)), cluster, name, hard, spaces)
}

// admit is [newTenant] for a user who exists.
func admit(t *testing.T, user *garrettest.Client, cluster *fleettest.Cluster, name string, hard ceilings, spaces int) *tenant {
	t.Helper()
	u := &tenant{Client: user.In(cluster.Name), cluster: cluster, name: name}
	cluster.Admin.Create(t, cluster.Access(name+"-"+cluster.Name, name).With(fleettest.Terms+".quota.hard", hard))
	for range spaces {
		u.addSpace(t)
	}
	return u
}

func (u *tenant) addSpace(t *testing.T) {
	t.Helper()
	u.spaces = append(u.spaces, fleettest.CreateSpace(t, u.Client, fmt.Sprint(u.name, "-", len(u.spaces))).Name())
}

func (u *tenant) amendAccess(t *testing.T, field string, value any) {
	t.Helper()
	merge(t, u.cluster.Admin, "clusteraccesses/"+u.name+"-"+u.cluster.Name, fleettest.Terms+"."+field, value)
}

func merge(t *testing.T, client *garrettest.Client, path, field string, value any) {
	t.Helper()
	client.Patch(t, path, types.MergePatchType, object{}.With(field, value)).Want(t, http.StatusOK)
}

func in(space, resource string) string { return fleettest.Namespaces + "/" + space + "/" + resource }

func sliceOf(space string) string { return in(space, "resourcequotas/garret-budget") }

func anyPod() object { return fleettest.Pod("").With("metadata.generateName", "pod-") }

// addPods creates pods, each at the first try, and returns their paths.
func (u *tenant) addPods(t *testing.T, space, count int) (paths []string) {
	t.Helper()
	pods := in(u.spaces[space], "pods")
	for range count {
		paths = append(paths, pods+"/"+u.Post(t, pods, anyPod()).Want(t, http.StatusCreated).Object(t).Name())
	}
	return paths
}

func (u *tenant) wantNoMorePods(t *testing.T, space int, texts ...string) {
	t.Helper()
	u.Post(t, in(u.spaces[space], "pods"), anyPod()).Want(t, http.StatusForbidden, texts...)
}

func (u *tenant) quota() string { return clusterQuotas + "/user-" + u.name }

// await waits until a field of an object has a value, and returns the object.
func await(t *testing.T, client *garrettest.Client, path, field, want string) (found object) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("%s was last %v", path, found)
		}
	}()
	garrettest.Eventually(t, fmt.Sprintf("%s has %s: %s", path, field, want), func() bool {
		found = nil
		client.Get(t, path).Decode(t, &found)
		return found.Text(field) == want
	})
	return found
}

// slices returns the tenant's slices at one instant.
func (u *tenant) slices(t *testing.T) (found []object) {
	t.Helper()
	for _, slice := range u.cluster.Direct.Get(t, "/api/v1/resourcequotas?fieldSelector=metadata.name=garret-budget").Object(t).Objects("items") {
		if strings.HasPrefix(slice.Text("metadata.namespace"), u.name+"-") {
			found = append(found, slice)
		}
	}
	return found
}

func isClosed(slice object) bool {
	annotations, _ := slice.At("metadata.annotations").(map[string]any)
	return annotations[reopen] != nil || fmt.Sprint(slice.At("spec.hard")) != fmt.Sprint(slice.At("status.hard"))
}

func podsAt(slice object, path string) int {
	quantity := resource.MustParse(cmp.Or(slice.Text(path+".pods"), "0"))
	return int(quantity.Value())
}

// allowed returns how many pods the tenant's slices admit together, or -1 while one is closed or missing.
func (u *tenant) allowed(t *testing.T) (sum int) {
	t.Helper()
	all := u.slices(t)
	for _, slice := range all {
		if sum += podsAt(slice, "status.hard"); isClosed(slice) {
			return -1
		}
	}
	if len(all) != len(u.spaces) {
		return -1
	}
	return sum
}

func (u *tenant) awaitAllowed(t *testing.T, want int) {
	t.Helper()
	garrettest.Eventually(t, fmt.Sprintf("the slices of %s are open, and allow %d pods", u.name, want), func() bool { return u.allowed(t) == want })
}

func budget(name string, hard ceilings, clusters ...string) object {
	return object{"apiVersion": "garret.io/v1", "kind": "Budget"}.With("metadata.name", name).
		With("spec.user", name).With("spec.clusters", clusters).With("spec.quota.hard", hard)
}

func metric(t *testing.T, name string) float64 {
	t.Helper()
	for line := range strings.Lines(leader.Get(t).Admin().Get(t, "/metrics").Want(t, http.StatusOK).Body) {
		if text, found := strings.CutPrefix(line, name+" "); found {
			if value, err := strconv.ParseFloat(strings.TrimSpace(text), 64); err == nil {
				return value
			}
		}
	}
	t.Fatalf("there is no metric %s", name)
	return 0
}
