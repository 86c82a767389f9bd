package secrets_test

import (
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/storetest"
)

const storeUsers = "store-user"

// storeUse pushes a Secret named "source" to a store, under a key like the PushSecret's name, and returns its path.
func storeUse(t *testing.T, client *garrettest.Client, name, kind, store string) string {
	t.Helper()
	const namespace = storeUsers
	pushes := "/apis/external-secrets.io/v1alpha1/namespaces/" + namespace + "/pushsecrets"
	client.Post(t, pushes, object{}.With("metadata.name", name).With("spec.selector.secret.name", "source").With("spec.deletionPolicy", "Delete").
		With("spec.secretStoreRefs", []object{{"kind": kind, "name": store}}).
		With("spec.data", []object{object{}.With("match.remoteRef.remoteKey", namespace+"/"+name)})).Want(t, http.StatusCreated)
	return pushes + "/" + name
}

func TestStoreServesOnlyWhomItIsFor(t *testing.T) {
	t.Parallel()
	const space, keys, kind = storeUsers, "store-keys", "ClusterSecretStore"
	admin, v := garret.Get(t).Admin(), vault.Get(t)
	ana, anaEast := storeTenant(t, east.Get(t), "store-user-east", space)
	bo, boWest := storeTenant(t, west.Get(t), "store-user-west", space)
	_, squatter := storeTenant(t, west.Get(t), "store-squatter", keys)
	east.Get(t).Direct.Post(t, fleettest.Namespaces, object{}.With("metadata.name", keys)).Want(t, http.StatusCreated)
	v.Write(t, "sys/auth/store-shared", object{"type": "userpass"})
	v.Write(t, "sys/policies/acl/store-shared", object{"policy": `path "secret/*" { capabilities = ["create", "read", "update", "delete"] }`})
	v.Write(t, "auth/store-shared/users/u", object{"password": "shared", "token_policies": "store-shared"})
	storeCredential(t, east.Get(t).Direct, keys, "vault", object{"token": v.Token, "password": "shared"})
	storeCredential(t, squatter, keys, "vault", object{"token": v.Token})
	for _, client := range []*garrettest.Client{anaEast, boWest} {
		storeCredential(t, client, space, "source", object{"a": "b"})
	}
	storeCredential(t, anaEast, space, "vault", object{"token": v.Token})
	own := storeInVault(v.URL, object{"tokenSecretRef": storeRef("vault", "token")})
	shared := storeInVault(v.URL, object{"tokenSecretRef": storeRef("vault", "token").With("namespace", keys)})
	login := storeInVault(v.URL, object{"userPass": object{"path": "store-shared", "username": "u", "secretRef": storeRef("vault", "password").With("namespace", keys)}})
	keeper := admin.Enrol(t, garrettest.User("store-keeper", "loft-management-secret-admin"))
	admin.Create(t, east.Get(t).Access("store-keeper", "store-keeper"))
	labelled := storeLabel(storeManifest("", "", shared), "east")

	for _, tc := range []struct {
		author          *garrettest.Client
		store           object
		reason, message string
		// What becomes of a push from each cluster.
		east, west string
	}{
		{admin, storeLabel(storeManifest("", "store-labelled", login), "east"), "Valid", "", "", ""},
		{admin, storeManifest("", "store-unlabelled", shared), "Valid", "", "", "can be changed by someone"},
		{admin, storeManifest("", "store-own", own), "ValidationUnknown", "each namespace", "", "not found"},
		{
			admin, labelled.With("metadata.name", "store-pattern").With("spec.conditions", []object{{"namespaces": []string{"other"}}, {"namespaceRegexes": []string{"re-us"}}}).
				With("metadata.annotations", map[string]any{"garret.io/cluster-selector": "!store-absent"}), "Valid", "", "", "",
		},
		{
			admin, labelled.With("metadata.name", "store-selector").With("spec.conditions", []object{object{}.With("namespaceSelector.matchLabels.store", "yes")}),
			"Valid", "", "does not serve", "does not serve",
		},
		{
			admin, labelled.With("metadata.name", "store-nowhere").With("metadata.annotations", map[string]any{"garret.io/cluster-selector": "store-absent"}),
			"Valid", "", "does not serve", "does not serve",
		},
		// Whoever chooses the server gets neither credentials nor values that they could not read.
		{keeper, labelled.With("metadata.name", "store-grasping"), "InvalidProviderConfig", "no role in the cluster", "its author may read", "its author may read"},
		{keeper, storeManifest("", "store-luring", own), "ValidationUnknown", "", "its author may read", "its author may read"},
	} {
		name := tc.store.Name()
		storeAwait(t, admin, storeCreate(t, tc.author, tc.store), tc.reason, tc.message)
		for _, side := range []struct {
			client        *garrettest.Client
			push, failure string
		}{{ana, name + "-east", tc.east}, {bo, name + "-west", tc.west}} {
			reason := map[bool]string{true: "Synced", false: "Errored"}[side.failure == ""]
			storeAwait(t, side.client, storeUse(t, side.client, side.push, kind, name), reason, side.failure)
			if pushed := v.Read(t, "secret/data/"+space+"/"+side.push) != nil; pushed != (side.failure == "") {
				t.Errorf("%s: Vault has the value: %t", side.push, pushed)
			}
		}
	}
	if logins := v.Requests(func(r storetest.Request) bool { return strings.Contains(r.Path, "store-shared/login") }); len(logins) != 1 {
		t.Errorf("a check and two pushes signed in %d times", len(logins))
	}
	ana.Get(t, storesIn("")+"/store-labelled").Want(t, http.StatusForbidden)
	anaEast.Patch(t, fleettest.Spaces+"/"+space, types.MergePatchType, `{"metadata":{"labels":{"store":"yes"}}}`).Want(t, http.StatusOK)
	storeAwait(t, ana, storeUse(t, ana, "selected", kind, "store-selector"), "Synced", "")

	// A SecretStore is not for a namesake, and outlasts its credentials until the deletion policy has run.
	store := storeCreate(t, ana, storeManifest(space, "anas", own))
	storeAwait(t, ana, storeUse(t, ana, "private", "SecretStore", "anas"), "Synced", "")
	storeAwait(t, bo, storeUse(t, bo, "borrowed", "SecretStore", "anas"), "Errored", "anas")
	anaEast.Delete(t, fleettest.Spaces+"/"+space).Want(t, http.StatusOK)
	fleettest.AwaitCode(t, admin, store, http.StatusNotFound)
	for push, want := range map[string]bool{"private": false, "borrowed": false, "store-own-east": false, "store-labelled-east": false, "store-labelled-west": true} {
		if got := v.Read(t, "secret/data/"+space+"/"+push) != nil; got != want {
			t.Errorf("%s: Vault has the value: %t", push, got)
		}
	}
	boWest.Delete(t, fleettest.Spaces+"/"+space).Want(t, http.StatusOK)
}
