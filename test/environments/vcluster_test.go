package environments_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

const (
	clusterGroup, storageGroup = "cluster.loft.sh", "storage.loft.sh"

	innerConfigMaps = fleettest.Namespaces + "/default/configmaps"
)

func chooseDriver(t testing.TB, cluster *fleettest.Cluster, driver string) *garrettest.Response {
	t.Helper()
	return cluster.Admin.Patch(t, "clusters/"+cluster.Name, types.MergePatchType,
		object{"metadata": object{"annotations": object{"garret.io/vcluster-driver": driver}}})
}

// useHelm changes the shared cluster's driver until a test ends, so that test must not be parallel.
func useHelm(t *testing.T) {
	t.Helper()
	chooseDriver(t, dev.Get(t), "helm").Want(t, http.StatusOK)
	t.Cleanup(func() {
		answer, err := dev.Get(t).Admin.WithHeader("Content-Type", string(types.MergePatchType)).Try(context.Background(), http.MethodPatch,
			"clusters/dev", `{"metadata":{"annotations":{"garret.io/vcluster-driver":"hosted"}}}`)
		if err != nil || answer.Code != http.StatusOK {
			t.Errorf("restoring the driver: %v, %v", answer, err)
		}
	})
}

func vclustersIn(group, space string) string {
	return "/apis/" + group + "/v1/namespaces/" + space + "/virtualclusters"
}

func vclusterManifest(group, name string) object {
	return object{"apiVersion": group + "/v1", "kind": "VirtualCluster", "metadata": map[string]any{"name": name}}
}

// awaitField waits until a field of the object at a path holds a text.
func awaitField(t *testing.T, client *garrettest.Client, path, field, text string) (found object) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("last seen: %v", found)
		}
	}()
	garrettest.Eventually(t, fmt.Sprintf("%s of %s holds %q", field, path, text), func() bool {
		found = client.Get(t, path).Object(t)
		return strings.Contains(found.Text(field), text)
	})
	return found
}

func setSleepMode(t *testing.T, owner *garrettest.Client, space, key string, value any) {
	t.Helper()
	owner.Patch(t, fleettest.Spaces+"/"+space, types.MergePatchType,
		object{"metadata": object{"annotations": object{"sleepmode.loft.sh/" + key: value}}}).Want(t, http.StatusOK)
}

func scopedKey(t *testing.T, user string, rule object) *garrettest.Client {
	t.Helper()
	key := garrettest.Manifest("OwnedAccessKey", "").With("metadata.generateName", user+"-").With("spec.user", user).With("spec.scope.rules", []object{rule})
	return garret.Get(t).As(dev.Get(t).Admin.Create(t, key).Text("spec.key"))
}

// drain returns when a watch has ended, however it does.
func drain(t *testing.T, watch *garrettest.Watch) {
	t.Helper()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		for _, err := watch.Recv(); err == nil; {
			_, err = watch.Recv()
		}
	}()
	select {
	case <-ended:
	case <-time.After(garrettest.Patience / 2): // before the watch gives up by itself
		t.Fatal("the watch is still open")
	}
}

func TestIntoAVirtualCluster(t *testing.T) {
	t.Parallel()
	const space = "vera"
	owner, path := tenantWithSpace(t, space), vclustersIn(clusterGroup, space)+"/ci"
	inside := owner.InVirtual("dev", space, "ci")
	inside.Get(t, "/version").Want(t, http.StatusNotFound, `\"ci\" not found`)
	created := owner.Post(t, vclustersIn(clusterGroup, space), vclusterManifest(clusterGroup, "ci").With("spec.helmRelease.values", "a: b")).
		Want(t, http.StatusCreated, `"driver":"hosted"`, `"sleepModeConfig"`)
	if warning := created.Header.Get("Warning"); !strings.Contains(warning, "no effect") {
		t.Errorf("the values got the warning %q", warning)
	}
	// The first request waits for the control plane.
	inside.Post(t, "/apis/authentication.k8s.io/v1/selfsubjectreviews", object{}).Want(t, http.StatusCreated, `"username":"vera"`, "system:masters")
	ready := awaitField(t, owner, path, "status.controlPlaneReady", "true")
	for field, want := range map[string]string{
		"status.phase": "Deployed", "status.helmRelease.phase": "Deployed", "status.observedGeneration": "1", "status.owner.user": space,
		"status.conditions.0.status": "True", "status.conditions.1.status": "True",
		"status.version": inside.Get(t, "/version").Object(t).Text("gitVersion"),
	} {
		if got := ready.Text(field); got != want {
			t.Errorf("%s is %q, want %q", field, got, want)
		}
	}
	inside.Kubectl(t, "create", "configmap", "kept")
	inside.Get(t, fleettest.Spaces).Want(t, http.StatusNotFound)
	inside.WithHeader("Impersonate-User", "system:serviceaccount:default:robot").Get(t, innerConfigMaps).Want(t, http.StatusForbidden, "default:robot")
	inside.Get(t, "/api/../../other/version").Want(t, http.StatusBadRequest)

	t.Run("only those who may get it enter", func(t *testing.T) {
		guest := dev.Get(t).Tenant(t, "vera-guest", "")
		visiting := guest.InVirtual("dev", space, "ci")
		fleettest.Share(t, owner, space, "loft:user:vera-guest", "loft-cluster-space-viewer")
		fleettest.AwaitCode(t, guest, fleettest.Spaces+"/"+space, http.StatusOK)
		visiting.Get(t, "/version").Want(t, http.StatusForbidden, "storage.loft.sh")
		guest.InVirtual("dev", space, "absent").Get(t, "/version").Want(t, http.StatusForbidden)
		garret.Get(t).As("").InVirtual("dev", space, "ci").Get(t, "/version").Want(t, http.StatusUnauthorized)

		share := fleettest.Share(t, owner, space, "loft:user:vera-guest", "loft-cluster-space-admin")
		fleettest.AwaitCode(t, visiting, innerConfigMaps+"/kept", http.StatusOK)
		watch := visiting.Watch(t, innerConfigMaps+"?fieldSelector=metadata.name=kept")
		watch.Want(t, "ADDED", "kept")
		owner.Delete(t, share).Want(t, http.StatusOK)
		drain(t, watch)
		visiting.Get(t, innerConfigMaps).Want(t, http.StatusForbidden)
	})

	t.Run("scopes", func(t *testing.T) {
		for _, tc := range []struct {
			rule         object
			path         string
			inside, host int
		}{
			{object{"requestTargets": []string{"VirtualCluster"}}, innerConfigMaps, http.StatusOK, http.StatusForbidden},
			{object{"requestTargets": []string{"Cluster"}}, innerConfigMaps, http.StatusForbidden, http.StatusOK},
			{object{"virtualClusters": []object{{"namespace": space, "name": "ci"}}}, innerConfigMaps, http.StatusOK, http.StatusForbidden},
			{object{"virtualClusters": []object{{"name": "other"}}}, "/version", http.StatusForbidden, http.StatusForbidden},
			{object{"cluster": "other"}, innerConfigMaps, http.StatusForbidden, http.StatusForbidden},
			{object{"namespaces": []string{"default"}}, innerConfigMaps, http.StatusOK, http.StatusForbidden},
			{object{"namespaces": []string{"", "default"}}, "/api/v1/secrets", http.StatusForbidden, http.StatusForbidden},
			{object{"resources": []object{{"group": storageGroup}}}, innerConfigMaps, http.StatusForbidden, http.StatusOK},
		} {
			key := scopedKey(t, space, tc.rule)
			got := [2]int{key.InVirtual("dev", space, "ci").Get(t, tc.path).Code, key.In("dev").Get(t, vclustersIn(storageGroup, space)+"/ci").Code}
			if want := [2]int{tc.inside, tc.host}; got != want {
				t.Errorf("with %v, %s and the object get %v, want %v", tc.rule, tc.path, got, want)
			}
		}
	})

	t.Run("a namesake is empty, and takes no credential of its predecessor", func(t *testing.T) {
		const accounts = fleettest.Namespaces + "/default/serviceaccounts"
		inside.Post(t, accounts, object{"metadata": object{"name": "robot"}}).Want(t, http.StatusCreated)
		token := inside.Post(t, accounts+"/robot/token", object{}).Object(t).Text("status.token")
		accepts := func() bool {
			review := inside.Post(t, "/apis/authentication.k8s.io/v1/tokenreviews", object{"spec": object{"token": token}})
			return review.Object(t).At("status.user.username") != nil
		}
		if !accepts() {
			t.Fatal("it does not accept its own token")
		}
		watch := inside.Watch(t, innerConfigMaps)
		owner.Delete(t, vclustersIn(storageGroup, space)+"/ci?gracePeriodSeconds=0").Want(t, http.StatusOK)
		inside.Get(t, "/version").Want(t, http.StatusNotFound)
		drain(t, watch)
		fleettest.AwaitCode(t, owner, path, http.StatusNotFound)

		again := owner.Post(t, vclustersIn(clusterGroup, space), vclusterManifest(clusterGroup, "ci")).Want(t, http.StatusCreated).Object(t)
		awaitField(t, owner, path, "status.controlPlaneReady", "true")
		inside.Get(t, innerConfigMaps+"/kept").Want(t, http.StatusNotFound)
		inside.Post(t, accounts, object{"metadata": object{"name": "robot"}}).Want(t, http.StatusCreated)
		if accepts() {
			t.Error("it accepts its predecessor's token")
		}

		data := filepath.Join(garret.Get(t).Config.DataDir, "hosted", again.Text("metadata.uid"))
		if _, err := os.Stat(data); err != nil {
			t.Fatal(err)
		}
		owner.Delete(t, fleettest.Spaces+"/"+space).Want(t, http.StatusOK)
		fleettest.AwaitCode(t, dev.Get(t).Admin, path, http.StatusNotFound)
		if _, err := os.Stat(data); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("its data outlast its space: %v", err)
		}
	})
}
