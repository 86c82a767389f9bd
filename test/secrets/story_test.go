package secrets_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

const (
	storyStore   = "/apis/external-secrets.io/v1/clustersecretstores"
	storyParents = "/apis/external-secrets.io/v1alpha1/clusterpushsecrets"
	storyPushes  = "/apis/external-secrets.io/v1alpha1/namespaces/story/pushsecrets"
	storyAuth    = "/apis/keda.sh/v1alpha1/clustertriggerauthentications"
)

var storyManifests = map[string]string{
	storyStore: `
metadata: {name: story, labels: {garret.io/cluster: east}}
spec:
  provider:
    vault: {server: "$VAULT", path: secret, version: v2, auth: {tokenSecretRef: {namespace: story-login, name: vault, key: token}}}`,
	storyParents: `
metadata: {name: story}
spec:
  namespaceSelectors: [{matchLabels: {kubernetes.io/metadata.name: story}}]
  pushSecretSpec:
    deletionPolicy: Delete
    secretStoreRefs: [{kind: ClusterSecretStore, name: story}]
    selector: {secret: {name: db}}
    data: [{match: {secretKey: password, remoteRef: {remoteKey: "story/{{ .cluster }}/{{ .namespace }}", property: password}}}]`,
	storyAuth: `
metadata: {name: story}
spec:
  hashiCorpVault:
    address: "$VAULT"
    authentication: token
    credential: {token: "$TOKEN"}
    secrets:
      - {parameter: east, path: secret/data/story/east/story, key: password}
      - {parameter: west, path: secret/data/story/west/story, key: password}`,
}

func wholeAuditTrail(t *testing.T, admin *garrettest.Client) string {
	t.Helper()
	var trail strings.Builder
	for next := ""; ; {
		page := admin.Get(t, "events?continue="+url.QueryEscape(next))
		trail.WriteString(page.Body)
		if next = page.Object(t).Text("metadata.continue"); next == "" {
			return trail.String()
		}
	}
}

// It restarts the shared Garret, and so is not parallel.
func TestAValueCrossesTheFleetAndIsWithdrawn(t *testing.T) {
	server, store := garret.Get(t), vault.Get(t)
	admin, values := server.Admin(), []string{"the-first-pass", "the-second-pass", "the-third-pass"}
	audit := func(document string) {
		admin.Put(t, "configs/loft-config", garrettest.Manifest("Config", "loft-config").With("spec.raw", []byte(document))).Want(t, http.StatusOK)
	}
	audit("audit: {level: 4}")
	defer audit("{}")

	owner := tenantWithSpace(t, "story")
	admin.Create(t, west.Get(t).Access("story-west", "story"))
	fleettest.CreateSpace(t, owner.In("west"), "story")
	spaces := map[string]syncSpace{"east": {east.Get(t).Direct, "story"}, "west": {west.Get(t).Direct, "story"}}
	source := admin.Create(t, fleettest.SharedSecret("story", syncData{"password": values[0]}).With("spec.access", syncRule("users", "story")))
	for cluster := range spaces {
		syncSpace{owner.In(cluster), "story"}.add(t, fleettest.CopyOf(source, "db"))
	}
	east.Get(t).Direct.Post(t, fleettest.Namespaces, object{}.With("metadata.name", "story-login")).Want(t, http.StatusCreated)
	syncSpace{east.Get(t).Direct, "story-login"}.add(t, object{}.With("metadata.name", "vault").With("stringData.token", store.Token))
	for _, collection := range []string{storyStore, storyParents, storyAuth} {
		manifest, err := yaml.YAMLToJSON([]byte(strings.NewReplacer("$VAULT", store.URL, "$TOKEN", store.Token).Replace(storyManifests[collection])))
		if err != nil {
			t.Fatal(err)
		}
		admin.Post(t, collection, manifest).Want(t, http.StatusCreated)
	}

	inVault := func(cluster string) object { return store.Read(t, "secret/data/story/"+cluster+"/story") }
	resolve := func() *garrettest.Response { return admin.Post(t, storyAuth+"/story/resolve", object{}) }
	awaitParent := func(ready string) {
		t.Helper()
		garrettest.Eventually(t, "the ClusterPushSecret's Ready is "+ready, func() bool {
			return admin.Get(t, storyParents+"/story").Object(t).Text("status.conditions.0.status") == ready
		})
	}
	follow := func(generation int) {
		t.Helper()
		for cluster, space := range spaces {
			space.await(t, "db", syncData{"password": values[generation]})
			garrettest.Eventually(t, "Vault has the value from "+cluster, func() bool { return inVault(cluster).Text("data.password") == values[generation] })
			if got := inVault(cluster).Text("metadata.version"); got != fmt.Sprint(generation+1) {
				t.Errorf("%d values from %s took %s writes", generation+1, cluster, got)
			}
			if got := resolve().Object(t).Text("parameters." + cluster); got != values[generation] {
				t.Errorf("%s resolves to %q, want %q", cluster, got, values[generation])
			}
		}
		awaitParent("True")
	}
	var seen strings.Builder
	look := func() {
		for _, path := range []string{storyStore, storyParents, storyPushes, storyAuth} {
			seen.WriteString(admin.Get(t, path).Want(t, http.StatusOK, `"name":"story`).Body)
		}
	}
	follow(0)
	syncPatch(t, admin, source.Path(), "spec.data.password", []byte(values[1]))
	follow(1)
	look()

	server.Restart(t)
	for cluster := range spaces {
		fleettest.AwaitCode(t, owner.In(cluster), fleettest.Namespaces+"/story/secrets/db", http.StatusOK)
	}
	follow(1)
	syncPatch(t, admin, source.Path(), "spec.data.password", []byte(values[2]))
	follow(2)

	syncPatch(t, admin, source.Path(), "spec.access", nil)
	for _, space := range spaces {
		space.await(t, "db", nil)
		space.awaitRefusal(t, "db", noSyncGrant)
	}
	awaitParent("False")
	look()
	admin.Delete(t, storyParents+"/story").Want(t, http.StatusOK)
	for cluster, space := range spaces {
		garrettest.Eventually(t, "Vault has lost the value from "+cluster, func() bool { return inVault(cluster) == nil })
		seen.WriteString(space.Get(t, fleettest.Namespaces+"/story/events").Want(t, http.StatusOK, "SyncRefused").Body)
	}
	last := resolve()
	last.Want(t, http.StatusCreated, `"parameters":{}`, `"parameter":"east"`, `"parameter":"west"`)
	admin.Delete(t, source.Path()).Want(t, http.StatusOK)

	seen.WriteString(last.Body + server.Logs.String())
	trail := wholeAuditTrail(t, admin)
	for _, text := range []string{"story/resolve", "sharedsecrets/story", "story/secrets", "requestObject", "responseObject"} {
		if !strings.Contains(trail, text) {
			t.Errorf("the audit trail lacks %q", text)
		}
	}
	seen.WriteString(trail)
	for _, value := range append(values, store.Token) {
		for _, form := range []string{value, base64.StdEncoding.EncodeToString([]byte(value))} {
			if before, _, found := strings.Cut(seen.String(), form); found {
				t.Errorf("%q has leaked, after %s", form, before[max(0, len(before)-500):])
			}
		}
	}
}
