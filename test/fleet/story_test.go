package fleet_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestADevelopersDay(t *testing.T) {
	t.Parallel()
	cluster := dev.Get(t)
	ana, ben := cluster.Tenant(t, "day-ana", "isolated"), cluster.Tenant(t, "day-ben", "")
	prints := func(who *garrettest.Client, want string, args ...string) {
		t.Helper()
		if got := strings.Join(strings.Fields(who.Kubectl(t, args...)), " "); got != want {
			t.Fatalf("kubectl %v printed %q, want %q", args, got, want)
		}
	}

	prints(ana, "namespace/day-one created", "create", "namespace", "day-one")
	prints(ana, "space.cluster.loft.sh/day-two created", "apply", "-f",
		garrettest.WriteFile(t, "space.yaml", "{apiVersion: cluster.loft.sh/v1, kind: Space, metadata: {name: day-two}}"))
	fleettest.CreateSpace(t, ben, "day-three")
	prints(ana, "configmap/notes created", "-n", "day-one", "create", "configmap", "notes")
	prints(ben, "configmap/notes created", "-n", "day-three", "create", "configmap", "notes")

	prints(ana, "namespace/day-one namespace/day-two", "get", "namespaces", "-o", "name")
	prints(ana, "space.cluster.loft.sh/day-one space.cluster.loft.sh/day-two", "get", "spaces", "-o", "name")
	prints(ana, "day-one", "get", "configmaps", "-A", "--field-selector=metadata.name=notes", "-o", "jsonpath={.items[*].metadata.namespace}")
	prints(ana, "networkpolicy.networking.k8s.io/garret-isolation", "-n", "day-one", "get", "networkpolicies", "-o", "name")
	prints(ana, "yes", "auth", "can-i", "list", "pods", "-A")
	prints(ana, "namespace/day-one labeled", "label", "namespace", "day-one", "stage=test")
	ana.Get(t, fleettest.Spaces+"/day-one").Want(t, http.StatusOK, `"stage":"test"`, `"user":"day-ana"`, `"phase":"Synced"`)
	ana.Delete(t, "/apis/networking.k8s.io/v1/namespaces/day-one/networkpolicies/garret-isolation").Want(t, http.StatusForbidden, "Garret keeps")

	ben.Get(t, fleettest.Namespaces+"/day-one/configmaps/notes").Want(t, http.StatusForbidden)
	fleettest.Share(t, ana, "day-one", "loft:user:day-ben", "loft-cluster-space-viewer")
	fleettest.AwaitCode(t, ben, fleettest.Spaces+"/day-one", http.StatusOK)
	ben.Get(t, fleettest.Namespaces+"/day-one/configmaps/notes").Want(t, http.StatusOK)
	ben.Delete(t, fleettest.Spaces+"/day-one").Want(t, http.StatusForbidden)

	prints(ana, `namespace "day-one" deleted`, "delete", "namespace", "day-one")
	fleettest.AwaitCode(t, ana, fleettest.Spaces+"/day-one", http.StatusNotFound)
	cluster.Direct.Get(t, fleettest.Namespaces+"/day-one").Want(t, http.StatusNotFound)
}
