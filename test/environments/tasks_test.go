package environments_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube/kubelet"
)

func settingsManifest(name string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}}"
}

// stuckTask installs a claim that nothing binds, and so waits until it is stopped.
func stuckTask(namespace, release string) object {
	return task(namespace, "helm", object{"type": "Install", "args": []string{"--wait"}, "release": object{"name": release, "config": object{"manifests": `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: {{ .Release.Name }} }
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}`}}})
}

func awaitRelease(t *testing.T, cluster *fleettest.Cluster, namespace, release, status string) {
	t.Helper()
	garrettest.Eventually(t, "release "+release+" is "+status, func() bool {
		revisions := cluster.Direct.Get(t, "/api/v1/namespaces/"+namespace+"/secrets?labelSelector=owner=helm,name="+release).Object(t).Objects("items")
		return len(revisions) > 0 && revisions[len(revisions)-1].Text("metadata.labels.status") == status
	})
}

// beginStuck returns the name of a task that is waiting inside Helm.
func beginStuck(t *testing.T, cluster *fleettest.Cluster, client *garrettest.Client, namespace, release string) string {
	t.Helper()
	name := client.Post(t, "tasks", stuckTask(namespace, release)).Want(t, http.StatusCreated).Object(t).Name()
	awaitRelease(t, cluster, namespace, release, "pending-install")
	fleettest.AwaitCode(t, cluster.Direct, "/api/v1/namespaces/"+namespace+"/persistentvolumeclaims/"+release, http.StatusOK)
	return name
}

func TestTasksAreRefusedAtOnce(t *testing.T) {
	t.Parallel()
	tenant, outsider := tenantWithSpace(t, "refused"), garret.Get(t).Admin().Enrol(t, garrettest.User("refused-outsider"))
	garret.Get(t).Admin().Create(t, garrettest.Manifest("App", "refused-hidden").With("spec.config.manifests", settingsManifest("a")))
	apply := func() object { return task("refused", "apply", object{"manifests": settingsManifest("a")}) }
	space := func(name string) object { return task("", "spaceCreation", object{"metadata": object{"name": name}}) }
	outsider.Post(t, "tasks", apply()).Want(t, http.StatusForbidden, "ClusterAccess")
	for _, tc := range []struct {
		manifest object
		code     int
		text     string
	}{
		{garrettest.Manifest("Task", "empty"), 422, "spec.target"},
		{apply().With("spec.task.helm.release.name", "x"), 422, "exactly one kind"},
		{apply().With("spec.task.apply.args", []string{"--kubeconfig=/etc/passwd"}), 422, "allowed flags"},
		{stuckTask("refused", "x").With("spec.task.helm.args", []string{"--post-renderer", "sh"}), 422, "allowed flags"},
		{task("refused", "helm", object{"release": object{"name": "x"}}), 422, "either a chart or manifests"},
		{task("refused", "virtualClusterDeletion", object{"deleteSpace": true}), 422, "spec.target.virtualCluster"},
		{task("refused", "helm", object{"release": object{"name": "x", "config": object{"manifests": "a: b", "parameters": "a: " + strings.Repeat("b", 256<<10)}}}), 422, "config.parameters"},
		{space("../x"), 422, "metadata.name"},
		{space("refused"), 409, "already exists"},
		{space("kube-mine"), 403, "kept for the cluster"},
		{space("refused-2").With("spec.task.spaceCreation.apps", []object{{"name": "refused-hidden"}}), 403, "refused-hidden"},
	} {
		tenant.Post(t, "tasks", tc.manifest).Want(t, tc.code, tc.text)
	}
	if names := tenant.Get(t, "tasks").Object(t).Names(); len(names) > 0 {
		t.Errorf("refused tasks were stored: %v", names)
	}
}

func TestTaskIsFixedAndItsLogIsServedInEveryWay(t *testing.T) {
	t.Parallel()
	tenant, admin := tenantWithSpace(t, "logged"), garret.Get(t).Admin()
	manifest := task("logged", "apply", object{"manifests": settingsManifest("a") + "\n---\n" + settingsManifest("b")}).With("metadata.name", "logged")
	whole := run(t, tenant, manifest, "Succeeded", "Applying the manifests\n", "Done.\n")
	tenant.Get(t, "/api/v1/namespaces/logged/configmaps/b").Want(t, http.StatusOK)

	tenant.Patch(t, "tasks/logged", types.MergePatchType, object{}.With("metadata.labels.kept", "yes")).Want(t, http.StatusOK)
	tenant.Patch(t, "tasks/logged", types.MergePatchType, object{}.With("spec.target.cluster.namespace", "other")).Want(t, 422, "cannot be changed")
	tenant.Kubectl(t, "--server", garret.Get(t).URL, "wait", "task/logged", "--for=condition=Succeeded")
	admin.Enrol(t, garrettest.User("logged-other")).Get(t, "tasks/logged/log").Want(t, http.StatusForbidden)
	admin.Get(t, "tasks/missing/log").Want(t, http.StatusNotFound, `"kind":"Status"`)

	for query, want := range map[string]string{"": whole, "tailLines=1": "Done.\n", "tailLines=0": "", "limitBytes=8": "Applying", "sinceSeconds=3600": whole} {
		answer := tenant.WithHeader("Accept", "application/json, */*").Get(t, "tasks/logged/log?"+query).Want(t, http.StatusOK)
		if got := answer.Body; got != want || !strings.HasPrefix(answer.Header.Get("Content-Type"), "text/plain") {
			t.Errorf("?%s gave %q as %s, want %q as text", query, got, answer.Header.Get("Content-Type"), want)
		}
	}
	tenant.Get(t, "tasks/logged/log?timestamps=true").Want(t, http.StatusOK, "Z Done.\n")

	stream, err := v1.NewTaskServiceClient(tenant.Conn(t)).GetTaskLog(garrettest.Context(t), &v1.GetTaskLogRequest{Name: "logged", Follow: true})
	var streamed strings.Builder
	for err == nil {
		piece, failure := stream.Recv()
		streamed.Write(piece.GetData())
		err = failure
	}
	if !errors.Is(err, io.EOF) || streamed.String() != whole {
		t.Errorf("gRPC gave %q and %v, want %q", &streamed, err, whole)
	}
	garrettest.Eventually(t, "the audit trail has the task's write under its creator", func() bool {
		for _, event := range admin.Get(t, "events?fieldSelector=user=logged").Object(t).Objects("items") {
			if event.Text("status.objectRef.resource") == "configmaps" && strings.Contains(fmt.Sprint(event.At("status.user.extra")), "task/logged") {
				return true
			}
		}
		return false
	})
}

func TestTaskHasOnlyItsCreatorsRightsAndScope(t *testing.T) {
	t.Parallel()
	tenant := tenantWithSpace(t, "scoped")
	fleettest.CreateSpace(t, tenant, "scoped-other")
	rules := []object{{"requestTargets": []string{"Management"}}, {"cluster": "dev", "namespaces": []string{"scoped"}}}
	key := tenant.Create(t, garrettest.Manifest("OwnedAccessKey", "scoped").With("spec.scope.rules", rules))
	narrow := garret.Get(t).As(key.Text("spec.key"))
	apply := func(namespace string) object {
		return task(namespace, "apply", object{"manifests": settingsManifest("a")})
	}

	run(t, narrow, apply("scoped"), "Succeeded")
	run(t, narrow, apply("scoped-other"), "Failed", "scope of the access key")
	narrow.Post(t, "tasks", apply("scoped-other").With("spec.scope.rules", []object{{"cluster": "dev"}})).Want(t, http.StatusForbidden, "wider")
	// An owner lends a task nothing.
	borrowed := apply("kube-system").With("spec.owner.user", "admin").With("spec.access", []object{{"verbs": []string{"get"}, "subresources": []string{"log"}, "users": []string{"scoped"}}})
	run(t, tenant, borrowed, "Failed", "forbidden")
}

func TestTasksStopAndLeaveNoReleasePending(t *testing.T) {
	t.Parallel()
	cluster, admin := dev.Get(t), garret.Get(t).Admin()
	tenant, guest := tenantWithSpace(t, "stopped"), cluster.Tenant(t, "stopped-guest", "")
	share := fleettest.Share(t, tenant, "stopped", "loft:user:stopped-guest", "loft-cluster-space-admin")
	fleettest.AwaitCode(t, guest, "/api/v1/namespaces/stopped/secrets", http.StatusOK)
	fleettest.AwaitCode(t, guest, fleettest.Spaces+"/stopped", http.StatusOK)

	deleted := beginStuck(t, cluster, tenant, "stopped", "deleted")
	spare := tenant.Create(t, garrettest.Manifest("OwnedAccessKey", "stopped-spare"))
	keyless := beginStuck(t, cluster, garret.Get(t).As(spare.Text("spec.key")), "stopped", "keyless")
	unshared := beginStuck(t, cluster, guest, "stopped", "unshared")

	following, err := tenant.Open(garrettest.Context(t), http.MethodGet, "tasks/"+deleted+"/log?follow=true", nil)
	if err != nil {
		t.Fatal(err)
	}
	defer following.Body.Close()
	if line, err := bufio.NewReader(following.Body).ReadString('\n'); !strings.HasPrefix(line, "Installing release") {
		t.Fatalf("a running task's log begins with %q (%v)", line, err)
	}
	tenant.Delete(t, "tasks/"+deleted).Want(t, http.StatusOK)
	if _, err := io.ReadAll(following.Body); err == nil {
		t.Error("the log of a deleted task ended as if the task had")
	}
	admin.Delete(t, "ownedaccesskeys/stopped-spare").Want(t, http.StatusOK)
	tenant.Delete(t, share).Want(t, http.StatusOK)
	outcome(t, admin, keyless, "Failed", "access key that asked for this has been deleted")
	outcome(t, guest, unshared, "Failed", "no longer has access to space")
	for _, release := range []string{"deleted", "keyless", "unshared"} {
		awaitRelease(t, cluster, "stopped", release, "failed")
	}
}

func TestTaskShowsAContainersLogUnlessItsAppHasAPassword(t *testing.T) {
	t.Parallel()
	tenant, stream := tenantWithSpace(t, "streamed"), object{"container": "main"}.With("selector.matchLabels.job", "setup")
	log := run(t, tenant, task("streamed", "helm", object{"args": []string{"--wait"}, "streamContainer": stream}.With("release.name", "setup").With("release.config.manifests", `
apiVersion: v1
kind: Pod
metadata: {name: setup, labels: {job: setup}}
spec:
  nodeName: `+kubelet.Start(t, dev.Get(t).Cluster).Node+`
  containers: [{name: main, image: none, command: [sh, -c, "echo setting up; exec cat"]}]`)), "Succeeded", "setting up\n")
	if strings.Contains(log, "is deployed") {
		t.Errorf("the log has Helm's output too:\n%s", log)
	}

	garret.Get(t).Admin().Create(t, garrettest.Manifest("App", "streamed").With("spec.access", []object{{"verbs": []string{"get"}, "users": []string{"streamed"}}}).
		With("spec.streamContainer", stream).With("spec.config.manifests", settingsManifest("a")).With("spec.parameters", []object{{"variable": "key", "type": "password"}}))
	run(t, tenant, task("streamed", "appInstallation", object{"apps": []object{{"name": "streamed"}}}), "Succeeded", "could hold a password", "is deployed")
}

func TestOneTenantsQueueIsBoundedAndStarvesNobody(t *testing.T) {
	t.Parallel()
	flood, other := tenantWithSpace(t, "flood"), tenantWithSpace(t, "flood-other")
	for i := range 50 {
		flood.Post(t, "tasks", stuckTask("flood", fmt.Sprint("stuck-", i))).Want(t, http.StatusCreated)
	}
	flood.Post(t, "tasks", stuckTask("flood", "last")).Want(t, http.StatusTooManyRequests, "50 unfinished tasks")
	shared := []object{{"verbs": []string{"get"}, "users": []string{"flood"}}}
	garret.Get(t).Admin().Create(t, garrettest.Manifest("SpaceTemplate", "flood").With("spec.access", shared).With("spec.template.apps", []object{{"name": "flood"}}))
	flood.Post(t, fleettest.Spaces, fleettest.Space("flood-more").With("metadata.annotations", object{"loft.sh/space-template": "flood"})).
		Want(t, http.StatusTooManyRequests, "50 unfinished tasks")
	run(t, other, task("", "spaceCreation", object{"metadata": object{"name": "flood-served"}}), "Succeeded")
	if running := flood.Get(t, "tasks?fieldSelector=status.podPhase=Running").Object(t).Names(); len(running) != 4 {
		t.Errorf("%d of one tenant's tasks run, want 4", len(running))
	}
	garret.Get(t).Admin().Delete(t, "tasks?fieldSelector=status.creatorUID="+flood.Get(t, "users/flood").Object(t).Text("metadata.uid")).Want(t, http.StatusOK)
}
