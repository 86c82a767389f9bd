package secrets_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

const (
	pushAPI     = "/apis/external-secrets.io/v1alpha1"
	pushParents = pushAPI + "/clusterpushsecrets"
	pushStores  = "/apis/external-secrets.io/v1/clustersecretstores"
	// pushEach is a remote key of its own for each namespace.
	pushEach = "{{ .cluster }}/{{.namespace}}"
)

// pushVault names a ClusterSecretStore for Vault, whose token lies in the cluster "east".
var pushVault = &fleettest.Shared[string]{Make: func(t testing.TB) string {
	pushNamespace(t, east.Get(t), "push-keys", "")
	pushSource(t, east.Get(t), "push-keys", "vault", object{"token": vault.Get(t).Token})
	garret.Get(t).Admin().Post(t, pushStores, pushStore("push-vault", vault.Get(t).URL, "secret")).Want(t, http.StatusCreated)
	return "push-vault"
}}

func pushStore(name, server, mount string) object {
	return object{}.With("metadata.name", name).With("metadata.labels", map[string]any{"garret.io/cluster": "east"}).With("spec.provider.vault",
		map[string]any{"server": server, "path": mount, "auth": object{"tokenSecretRef": object{"namespace": "push-keys", "name": "vault", "key": "token"}}})
}

func pushNamespace(t testing.TB, in *fleettest.Cluster, name, group string) {
	t.Helper()
	in.Direct.Post(t, fleettest.Namespaces, object{}.With("metadata.name", name).With("metadata.labels.push", group)).Want(t, http.StatusCreated)
}

// pushSource creates or replaces a Secret, which has the label "push" with its own first letter.
func pushSource(t testing.TB, in *fleettest.Cluster, namespace, name string, data object) {
	t.Helper()
	secrets := fleettest.Namespaces + "/" + namespace + "/secrets"
	secret := object{"stringData": data}.With("metadata.name", name).With("metadata.labels.push", name[:1])
	if in.Direct.Post(t, secrets, secret).Code != http.StatusCreated {
		in.Direct.Put(t, secrets+"/"+name, secret).Want(t, http.StatusOK)
	}
}

func pushEntry(secretKey, remoteKey, property string) object {
	return object{"match": object{"secretKey": secretKey, "remoteRef": object{"remoteKey": remoteKey, "property": property}}}
}

func pushTo(stores ...string) (refs []object) {
	for _, name := range stores {
		refs = append(refs, object{"kind": "ClusterSecretStore", "name": name})
	}
	return refs
}

// pushSpec pushes all of the Secret "source" to Vault, and deletes it again.
func pushSpec(t testing.TB, remoteKey string) object {
	return object{"deletionPolicy": "Delete", "secretStoreRefs": pushTo(pushVault.Get(t)), "data": []object{pushEntry("", remoteKey, "")}}.
		With("selector.secret.name", "source")
}

// pushParent creates a ClusterPushSecret for the namespaces of a group, and returns its path.
func pushParent(t *testing.T, author *garrettest.Client, name, group string, spec object) string {
	t.Helper()
	author.Post(t, pushParents, object{"spec": object{
		"pushSecretSpec": spec, "namespaceSelectors": []object{object{}.With("matchLabels.push", "nobody"), object{}.With("matchLabels.push", group)},
	}}.With("metadata.name", name)).Want(t, http.StatusCreated)
	return pushParents + "/" + name
}

func pushPath(namespace, name string) string {
	return strings.TrimSuffix(pushAPI+"/namespaces/"+namespace+"/pushsecrets/"+name, "/")
}

// pushCreate has the administrator create a PushSecret for the cluster "east", and returns its path.
func pushCreate(t *testing.T, namespace, name string, spec object) string {
	t.Helper()
	manifest := object{"spec": spec}.With("metadata.name", name).With("metadata.labels", object{"garret.io/cluster": "east"})
	garret.Get(t).Admin().Post(t, pushPath(namespace, ""), manifest).Want(t, http.StatusCreated)
	return pushPath(namespace, name)
}

func pushPatch(t *testing.T, client *garrettest.Client, path, field string, value any) *garrettest.Response {
	t.Helper()
	return client.Patch(t, path, types.MergePatchType, object{}.With(field, value))
}

// pushAwait waits until each field of an object's status holds the text that follows it.
func pushAwait(t *testing.T, path string, fieldsAndTexts ...string) (found object) {
	t.Helper()
	done := false
	defer func() {
		if !done {
			t.Logf("%s has the status %v", path, found.At("status"))
		}
	}()
	garrettest.Eventually(t, fmt.Sprint(path, " has ", fieldsAndTexts), func() bool {
		answer := garret.Get(t).Admin().Get(t, path)
		if answer.Code != http.StatusOK {
			return false
		}
		found = answer.Object(t)
		for i := 0; i < len(fieldsAndTexts); i += 2 {
			if !strings.Contains(found.Text("status."+fieldsAndTexts[i]), fieldsAndTexts[i+1]) {
				return false
			}
		}
		return true
	})
	done = true
	return found
}

const pushReady, pushReason, pushMessage = "conditions.0.status", "conditions.0.reason", "conditions.0.message"

// pushed prints what Vault has under a key, as in "map[a:b]", or is "".
func pushed(t *testing.T, key string) string {
	t.Helper()
	return vault.Get(t).Read(t, "secret/data/"+key).Text("data")
}

func pushAwaitValue(t *testing.T, key, want string) {
	t.Helper()
	garrettest.Eventually(t, fmt.Sprintf("Vault has %q under %s", want, key), func() bool { return pushed(t, key) == want })
}

func pushWantValue(t *testing.T, key, want string) {
	t.Helper()
	if got := pushed(t, key); got != want {
		t.Errorf("Vault has %q under %s, want %q", got, key, want)
	}
}

func pushWant(t *testing.T, found object, pathsAndTexts ...string) {
	t.Helper()
	for i := 0; i < len(pathsAndTexts); i += 2 {
		if got, want := found.Text(pathsAndTexts[i]), pathsAndTexts[i+1]; got != want {
			t.Errorf("%s is %q, want %q", pathsAndTexts[i], got, want)
		}
	}
}
