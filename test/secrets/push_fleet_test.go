package secrets_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestPushFollowsNamespacesAcrossClusters(t *testing.T) {
	t.Parallel()
	admin, e, w := garret.Get(t).Admin(), east.Get(t), west.Get(t)
	pushNamespace(t, e, "push-a", "fleet")
	pushNamespace(t, w, "push-a", "fleet")
	pushNamespace(t, e, "push-b", "fleet")
	pushSource(t, e, "push-a", "source", object{"k": "ea"})
	pushSource(t, w, "push-a", "source", object{"k": "wa"})
	parent := pushParent(t, admin, "push-fleet", "fleet", pushSpec(t, pushEach))
	child := pushPath("push-a", "push-fleet.east")

	pushAwait(t, parent, pushReady, "False", pushMessage, "one or more namespaces failed", "pushSecretName", "push-fleet",
		"provisionedNamespaces", "[push-a push-b]", "failedNamespaces", `[map[cluster:east namespace:push-b reason:the Secret "source" does not exist]]`,
		"clusters", "[map[failed:1 name:east provisioned:2 synced:1] map[name:west provisioned:1 synced:1]]")
	pushWantValue(t, "east/push-a", "map[k:ea]")
	pushWantValue(t, "west/push-a", "map[k:wa]")
	first := pushAwait(t, child, pushReason, "Synced", "syncedResourceVersion", "1-", "refreshTime", "T",
		"syncedPushSecrets.ClusterSecretStore/push-vault.east/push-a.match.remoteRef.remoteKey", pushEach)
	pushWant(t, first, "metadata.ownerReferences.0.name", "push-fleet", "spec.refreshInterval", "1h0m0s", "spec.updatePolicy", "Replace",
		"metadata.finalizers", "[pushsecret.externalsecrets.io/finalizer]")

	// No refresh is due for an hour.
	pushSource(t, e, "push-b", "source", object{"k": "eb"})
	pushSource(t, w, "push-a", "source", object{"k": "changed"})
	pushAwaitValue(t, "west/push-a", "map[k:changed]")
	pushAwait(t, parent, pushReady, "True")

	// A child that is made again, under any name, still owns its value.
	pushPatch(t, admin, parent, "spec.pushSecretSpec.deletionPolicy", "None").Want(t, http.StatusOK)
	pushAwait(t, child, "syncedResourceVersion", "2-")
	admin.Delete(t, child).Want(t, http.StatusOK)
	pushAwait(t, child, "syncedResourceVersion", "1-")
	pushPatch(t, admin, parent, "spec", object{"pushSecretName": "push-renamed", "pushSecretMetadata": object{"labels": object{"a": "b"}, "annotations": object{"c": "d"}}}).
		Want(t, http.StatusOK)
	fleettest.AwaitCode(t, admin, child, http.StatusNotFound)
	pushSource(t, e, "push-a", "source", object{"k": "again"})
	pushAwaitValue(t, "east/push-a", "map[k:again]")
	child = pushPath("push-a", "push-renamed.east")
	pushWant(t, pushAwait(t, child, pushReason, "Synced"), "metadata.labels", "map[a:b garret.io/cluster:east]", "metadata.annotations", "map[c:d]")

	// All namespaces want one key, and the first keeps it.
	pushPatch(t, admin, parent, "spec.pushSecretSpec", object{
		"deletionPolicy": "Delete", "data": []object{pushEntry("", pushEach, ""), pushEntry("", "push-contested", "")},
	}).Want(t, http.StatusOK)
	pushAwait(t, parent, "failedNamespaces.0.reason", "belongs to another PushSecret", "failedNamespaces.1.reason", "belongs to another PushSecret")
	garrettest.Eventually(t, "one namespace has the key", func() bool { return pushed(t, "push-contested") != "" })
	pushWant(t, vault.Get(t).Read(t, "secret/data/push-contested"), "metadata.version", "1")
	pushPatch(t, admin, parent, "spec.pushSecretSpec.data", []object{pushEntry("", pushEach, "")}).Want(t, http.StatusOK)
	pushAwaitValue(t, "push-contested", "")
	pushAwait(t, parent, pushReady, "True")

	pushPatch(t, e.Direct, fleettest.Namespaces+"/push-a", "metadata.labels.push", nil).Want(t, http.StatusOK)
	fleettest.AwaitCode(t, admin, child, http.StatusNotFound)
	pushWantValue(t, "east/push-a", "")
	e.Direct.Delete(t, fleettest.Namespaces+"/push-b").Want(t, http.StatusOK)
	pushAwaitValue(t, "east/push-b", "")
	pushWantValue(t, "west/push-a", "map[k:changed]")

	pushPatch(t, admin, parent, "metadata.annotations", object{"garret.io/cluster-selector": "push-region=west"}).Want(t, http.StatusOK)
	pushAwaitValue(t, "west/push-a", "")
	pushPatch(t, admin, "clusters/west", "metadata.labels.push-region", "west").Want(t, http.StatusOK)
	pushAwaitValue(t, "west/push-a", "map[k:changed]")
	admin.Delete(t, parent).Want(t, http.StatusOK)
	fleettest.AwaitCode(t, admin, pushPath("push-a", "push-renamed.west"), http.StatusNotFound)
	pushWantValue(t, "west/push-a", "")
}

func TestPushHasItsAuthorsRightsAndLendsThemToNobody(t *testing.T) {
	t.Parallel()
	admin, e := garret.Get(t).Admin(), east.Get(t)
	keeper := admin.Enrol(t, garrettest.User("push-keeper", "loft-management-secret-admin"))
	admin.Create(t, e.Access("push-keeper", "push-keeper"))
	host := admin.Enrol(t, garrettest.User("push-host"))
	admin.Create(t, e.Access("push-host", "push-host"))
	for _, space := range []string{"push-lent", "push-private"} {
		fleettest.CreateSpace(t, host.In("east"), space)
		pushPatch(t, e.Direct, fleettest.Namespaces+"/"+space, "metadata.labels.push", "rights").Want(t, http.StatusOK)
		pushSource(t, e, space, "source", object{"k": space})
	}
	pushNamespace(t, west.Get(t), "push-abroad", "rights")
	share := fleettest.Share(t, host.In("east"), "push-lent", "loft:user:push-keeper", "edit")
	parent := pushParent(t, keeper, "push-rights", "rights", pushSpec(t, pushEach))
	child := pushPath("push-lent", "push-rights.east")

	found := pushAwait(t, parent, pushReady, "True", "provisionedNamespaces", "push-lent")
	pushWant(t, found, "status.provisionedNamespaces", "[push-lent]", "status.clusters", "[map[name:east provisioned:1 synced:1]]")
	pushWantValue(t, "east/push-private", "")

	owners := host.Get(t, child).Object(t).At("metadata.ownerReferences")
	pushPatch(t, host, child, "spec.selector.secret.name", "other").Want(t, http.StatusForbidden, "change that instead")
	pushPatch(t, admin, child, "metadata.labels.a", "b").Want(t, http.StatusForbidden, "change that instead")
	pushPatch(t, host, child, "metadata.ownerReferences", nil).Want(t, http.StatusUnprocessableEntity, "only Garret")
	pushPatch(t, host, child, "metadata.finalizers", []string{"example.com/keep"}).Want(t, http.StatusForbidden, "clusterpushsecrets")
	host.Delete(t, child).Want(t, http.StatusForbidden, "clusterpushsecrets")
	namesake := object{"spec": pushSpec(t, "east/push-lent")}.With("metadata.name", "push-rights.east")
	host.Post(t, pushPath("push-private", ""), namesake.With("metadata.ownerReferences", owners)).Want(t, http.StatusUnprocessableEntity, "only Garret")
	host.Post(t, pushPath("push-private", ""), namesake).Want(t, http.StatusCreated)
	pushAwait(t, pushPath("push-private", "push-rights.east"), pushReason, "Collision")

	// A refusal is neither a deleted source nor an unselected namespace.
	host.In("east").Delete(t, share).Want(t, http.StatusOK)
	pushWant(t, pushAwait(t, parent, pushReady, "False", pushMessage, "may no longer read"), "status.provisionedNamespaces", "", "status.failedNamespaces", "")
	fleettest.AwaitCode(t, keeper.In("east"), fleettest.Namespaces+"/push-lent/secrets/source", http.StatusForbidden)
	pushSource(t, e, "push-lent", "source", object{"k": "later"})
	pushAwait(t, child, pushReason, "Errored", pushMessage, "push-keeper")
	pushWantValue(t, "east/push-lent", "map[k:push-lent]")

	// This label means nothing here, so the author stays.
	pushPatch(t, admin, parent, "metadata.labels", object{"garret.io/cluster": "east"}).Want(t, http.StatusOK)
	admin.Delete(t, "users/push-keeper").Want(t, http.StatusOK)
	pushAwait(t, parent, pushMessage, "garret.io/adopted")
	pushPatch(t, admin, parent, "metadata.annotations", object{"garret.io/adopted": "1"}).Want(t, http.StatusOK)
	pushAwaitValue(t, "east/push-lent", "map[k:later]")
	pushAwait(t, parent, "failedNamespaces.0.namespace", "push-abroad", "failedNamespaces.1.reason", "exists already")
	admin.Delete(t, parent).Want(t, http.StatusOK)
	pushAwaitValue(t, "east/push-lent", "")
	admin.Get(t, pushPath("push-private", "push-rights.east")).Want(t, http.StatusOK)
}

func TestPushStatusNamesFewAndCountsAll(t *testing.T) {
	t.Parallel()
	admin := garret.Get(t).Admin()
	for i := range 101 {
		pushNamespace(t, west.Get(t), fmt.Sprintf("push-many-%03d", i), "many")
	}
	parent := pushParent(t, admin, "push-many", "many", pushSpec(t, pushEach).With("deletionPolicy", "None"))
	pushWant(t, pushAwait(t, parent, "clusters.0.failed", "101"), "status.failedNamespaces.99.namespace", "push-many-099", "status.failedNamespaces.100", "")
	pushPatch(t, admin, parent, "spec.namespaceSelectors", []object{}).Want(t, http.StatusOK)
	pushWant(t, pushAwait(t, parent, pushReady, "True"), "status.clusters", "")
}

// It is not parallel, since it takes away what the others share.
func TestPushOutlastsARestartAndAnOutage(t *testing.T) {
	server, e, w := garret.Get(t), east.Get(t), west.Get(t)
	admin := server.Admin()
	for _, cluster := range []*fleettest.Cluster{e, w} {
		pushNamespace(t, cluster, "push-outage", "outage")
		pushSource(t, cluster, "push-outage", "source", object{"k": "before"})
	}
	pushSource(t, e, "push-outage", "doomed", object{"k": "v"})
	admin.Post(t, "/apis/generators.external-secrets.io/v1alpha1/namespaces/push-outage/uuids",
		object{}.With("metadata.name", "id").With("metadata.labels", object{"garret.io/cluster": "east"})).Want(t, http.StatusCreated)
	parent := pushParent(t, admin, "push-outage", "outage", pushSpec(t, pushEach))
	generated := pushCreate(t, "push-outage", "generated", pushSpec(t, "push-outage/id").With("selector", object{"generatorRef": object{"kind": "UUID", "name": "id"}}))
	doomed := pushCreate(t, "push-outage", "doomed", pushSpec(t, "push-outage/doomed").With("selector.secret.name", "doomed"))
	pushAwait(t, parent, "clusters", "[map[name:east provisioned:1 synced:1] map[name:west provisioned:1 synced:1]]")
	pushAwait(t, doomed, pushReason, "Synced")
	version, id := pushAwait(t, generated, pushReason, "Synced").Version(), pushed(t, "push-outage/id")
	relay, err := w.Relay()
	if err != nil {
		t.Fatal(err)
	}
	fleettest.Connect(t, admin, "west", w.Cluster, relay.Kubeconfig())
	defer fleettest.Connect(t, admin, "west", w.Cluster, w.Kubeconfig())

	server.Stop(t)
	relay.Cut()
	reads := pushReads(t, "push-outage/id")
	e.Direct.Delete(t, fleettest.Namespaces+"/push-outage/secrets/doomed").Want(t, http.StatusOK)
	for _, cluster := range []*fleettest.Cluster{e, w} {
		pushSource(t, cluster, "push-outage", "source", object{"k": "after"})
	}
	server.Restart(t)

	pushAwaitValue(t, "east/push-outage", "map[k:after]")
	pushAwait(t, doomed, pushReason, "SourceDeleted")
	pushWantValue(t, "push-outage/doomed", "")
	pushAwait(t, parent, pushMessage, `cluster "west": the cluster does not answer`, "clusters.1.failed", "1")
	pushAwait(t, pushPath("push-outage", "push-outage.west"), pushReason, "Errored")
	pushWantValue(t, "west/push-outage", "map[k:before]")
	garrettest.Eventually(t, "the generated value is compared", func() bool { return pushReads(t, "push-outage/id") > reads })

	if err := relay.Restore(); err != nil {
		t.Fatal(err)
	}
	pushAwaitValue(t, "west/push-outage", "map[k:after]")
	pushAwait(t, parent, pushReady, "True")
	pushWantValue(t, "push-outage/id", id)
	pushWant(t, admin.Get(t, generated).Object(t), "metadata.resourceVersion", version)
}

func TestPushExample(t *testing.T) {
	t.Parallel()
	const folder = "../../examples/push-secrets/"
	admin, w := garret.Get(t).Admin(), west.Get(t)
	pushNamespace(t, east.Get(t), "secret-stores", "")
	pushSource(t, east.Get(t), "secret-stores", "vault-token", object{"token": vault.Get(t).Token})
	w.Direct.Post(t, fleettest.Namespaces, object{}.With("metadata.name", "push-shop").With("metadata.labels", object{"example.com/push": "database"})).Want(t, http.StatusCreated)
	pushSource(t, w, "push-shop", "database", object{"user": "shop", "password": "a/b"})
	text, err := os.ReadFile(folder + "vault.yaml")
	if err != nil {
		t.Fatal(err)
	}
	store := garrettest.WriteFile(t, "vault.yaml", strings.ReplaceAll(string(text), "https://vault.example.com", vault.Get(t).URL))

	admin.Kubectl(t, "apply", "-f", store, "-f", folder+"database.yaml")
	pushAwaitValue(t, "west/push-shop/database", "map[url:postgres://shop:a%2Fb@db/app]")
	// The store goes first, and still serves to clean up.
	admin.Kubectl(t, "delete", "-f", store, "-f", folder+"database.yaml")
	pushAwaitValue(t, "west/push-shop/database", "")
}
