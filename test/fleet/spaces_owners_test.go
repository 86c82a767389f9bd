package fleet_test

import (
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestSpacesAreTransferredAndOutliveTheirOwners(t *testing.T) {
	t.Parallel()
	const name = "sp-move"
	cluster := dev.Get(t)
	admin, path, secrets := cluster.Admin, spacePath(name), pathInSpace(name, "secrets")
	admin.Create(t, cluster.Constraint(name+"-ana", constraintSettings).With(constrainedSpace+".metadata.labels.from", "ana"))
	admin.Create(t, cluster.Constraint(name+"-ben", constraintQuota).With(constrainedSpace+".metadata.labels.to", "ben"))
	ana, ben := cluster.Tenant(t, name+"-ana", name+"-ana"), cluster.Tenant(t, name+"-ben", name+"-ben")
	fleettest.CreateSpace(t, ana, name)
	giveTo := func(owner, options string) *garrettest.Response {
		return admin.Patch(t, path+options, types.MergePatchType, garrettest.Object{}.With("spec.user", owner))
	}

	giveTo(name+"-nobody", "").Want(t, http.StatusForbidden, "there is no")
	giveTo(name+"-ben", "?dryRun=All").Want(t, http.StatusOK, `"labels":{"to":"ben"}`, `"name":"budget"`)
	ana.Get(t, secrets).Want(t, http.StatusOK)
	giveTo(name+"-ben", "").Want(t, http.StatusOK, `"labels":{"to":"ben"}`, `"phase":"Synced"`)
	ben.Get(t, pathInSpace(name, "resourcequotas/budget")).Want(t, http.StatusOK)
	ben.Get(t, pathInSpace(name, "configmaps/settings")).Want(t, http.StatusNotFound)
	ana.Get(t, secrets).Want(t, http.StatusForbidden)
	wantSpaces(t, ana, "")

	admin.Delete(t, "users/"+name+"-ben").Want(t, http.StatusOK)
	awaitBody(t, admin, path, `"ownerless":true`)
	wantSpaces(t, admin, "?fieldSelector=status.ownerless=true,metadata.name="+name, name)
	namesake := admin.Enrol(t, garrettest.User(name+"-ben"))
	admin.Delete(t, "clusteraccesses/"+name+"-ben").Want(t, http.StatusOK)
	admin.Create(t, cluster.Access(name+"-ben", name+"-ben"))
	fleettest.AwaitCode(t, namesake, "/api", http.StatusOK)
	wantSpaces(t, namesake, "")
	namesake.Get(t, secrets).Want(t, http.StatusForbidden)
	cluster.Direct.Get(t, pathInSpace(name, "resourcequotas/budget")).Want(t, http.StatusOK)

	giveTo(name+"-ana", "").Want(t, http.StatusOK, `"labels":{"from":"ana"}`)
	ana.Get(t, secrets).Want(t, http.StatusOK)
	wantSpaces(t, admin, "?fieldSelector=status.ownerless=true,metadata.name="+name)
}

func TestAdoption(t *testing.T) {
	t.Parallel()
	const name = "sp-adopt"
	cluster := dev.Get(t)
	admin, direct, namespace := cluster.Admin, cluster.Direct, fleettest.Namespaces+"/"+name
	admin.Create(t, cluster.Constraint(name, constraintQuota+constraintDenyAll).With(constrainedSpace+".metadata.labels", map[string]any{podSecurityLabel: "restricted"}))
	ana := cluster.Tenant(t, name, name)
	manifest := fleettest.Space(name).With("spec.user", name).With("metadata.annotations", map[string]any{"garret.io/adopt": "true"})
	admin.Post(t, fleettest.Spaces, manifest).Want(t, http.StatusNotFound, "namespaces")

	before := direct.Post(t, fleettest.Namespaces, garrettest.Object{}.With("metadata.name", name).With("metadata.labels.legacy", "1")).Object(t)
	fleettest.AwaitCode(t, direct, pathInSpace(name, "serviceaccounts/default"), http.StatusOK)
	pod := direct.Post(t, pathInSpace(name, "pods"), `{"metadata":{"name":"web"},"spec":{"containers":[{"name":"web","image":"web"}]}}`).Object(t)
	direct.Post(t, networkPoliciesIn(name), allowAllPolicy("open")).Want(t, http.StatusCreated)
	direct.Post(t, pathInSpace(name, "secrets"), tokenSecret("forever", "default")).Want(t, http.StatusCreated)

	effects := strings.Join(admin.Post(t, fleettest.Spaces+"?dryRun=All", manifest).Want(t, http.StatusCreated, `"legacy":"1"`).Header.Values("Warning"), "\n")
	for _, want := range []string{"would own it", podSecurityLabel + "=restricted", "resourcequota/budget, networkpolicy/deny", "never expire: forever", "constraint: open"} {
		if !strings.Contains(effects, want) {
			t.Errorf("the dry run does not mention %q:\n%s", want, effects)
		}
	}
	if after := direct.Get(t, namespace).Object(t); after.Version() != before.Version() {
		t.Errorf("the dry run changed the namespace: %v", after)
	}
	direct.Get(t, pathInSpace(name, "resourcequotas/budget")).Want(t, http.StatusNotFound)

	for _, code := range []int{http.StatusCreated, http.StatusOK} {
		adopted := admin.Patch(t, spacePath(name)+"?fieldManager=gitops", types.ApplyYAMLPatchType, manifest).Want(t, code, `"legacy":"1"`, `"phase":"Synced"`).Object(t)
		if adopted.At("metadata.annotations") != nil {
			t.Errorf("the space has the annotations %v", adopted.At("metadata.annotations"))
		}
	}
	if after := ana.Get(t, pathInSpace(name, "pods/web")).Object(t); after.Version() != pod.Version() {
		t.Errorf("the adoption touched the pod: %v", after)
	}
	ana.Get(t, networkPoliciesIn(name)+"/deny").Want(t, http.StatusOK)
	admin.Post(t, fleettest.Spaces, manifest).Want(t, http.StatusConflict, "AlreadyExists")
}
