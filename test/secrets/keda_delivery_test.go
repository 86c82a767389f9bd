package secrets_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/storetest"
)

// kedaCluster is "west" with the least CRD that passes for KEDA's. "east" has none.
var kedaCluster = &fleettest.Shared[*fleettest.Cluster]{Make: func(t testing.TB) *fleettest.Cluster {
	cluster := west.Get(t)
	kedaYAML(cluster.Direct).Post(t, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", `
metadata: {name: clustertriggerauthentications.keda.sh}
spec:
  group: keda.sh
  scope: Cluster
  names: {plural: clustertriggerauthentications, kind: ClusterTriggerAuthentication}
  versions:
    - {name: v1alpha1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`).Want(t, http.StatusCreated)
	fleettest.AwaitCode(t, cluster.Direct, kedaAPI, http.StatusOK)
	fleettest.AwaitCode(t, cluster.Direct, "/apis/keda.sh/v1alpha1", http.StatusOK)
	return cluster
}}

func kedaAnnotate(t *testing.T, client *garrettest.Client, path, name, value string) {
	t.Helper()
	kedaPatch(t, client, path, `{"metadata":{"annotations":{"garret.io/%s":%q}}}`, name, value).Want(t, http.StatusOK)
}

// kedaAwait waits until a field of an object holds a text.
func kedaAwait(t *testing.T, client *garrettest.Client, path, field, text string) {
	t.Helper()
	var found object
	defer func() {
		if !strings.Contains(found.Text(field), text) {
			t.Logf("last seen: %v", found)
		}
	}()
	garrettest.Eventually(t, fmt.Sprintf("%s of %s holds %q", field, path, text), func() bool {
		found = nil
		client.Get(t, path).Decode(t, &found)
		return strings.Contains(found.Text(field), text)
	})
}

// kedaAwaitData waits until a key of a Secret in "west" has a value that passes, and returns all values.
func kedaAwaitData(t *testing.T, path, key string, passes func(string) bool) (data map[string]string) {
	t.Helper()
	garrettest.Eventually(t, key+" of "+path+" is as wanted", func() bool {
		var secret struct{ Data map[string][]byte }
		west.Get(t).Direct.Get(t, path).Decode(t, &secret)
		data = map[string]string{}
		for name, value := range secret.Data {
			data[name] = string(value)
		}
		return passes(data[key])
	})
	return data
}

func kedaIs(want string) func(string) bool { return func(got string) bool { return got == want } }

func kedaAwaitGone(t *testing.T, paths ...string) {
	t.Helper()
	for _, path := range paths {
		fleettest.AwaitCode(t, west.Get(t).Direct, path, http.StatusNotFound)
	}
}

func TestKEDADeliveryFollowsItsSources(t *testing.T) {
	t.Parallel()
	v, direct, admin := vault.Get(t), kedaCluster.Get(t).Direct, garret.Get(t).Admin()
	east.Get(t)
	namespace := kedaNamespace(t, west.Get(t), "keda-fresh", "secrets", "{metadata: {name: s}, stringData: {k: one}}", "configmaps", "{metadata: {name: c}, data: {k: one}}")
	v.Write(t, "legacy/keda-fresh", object{"k": "one"})
	token := v.Write(t, "auth/token/create", object{}).Text("auth.client_token")
	path := kedaCreate(t, admin, "keda-fresh", "keda-fresh", `podIdentity: {provider: aws-eks},
  env: [{parameter: variable, name: V}, {parameter: secret, name: V}], boundServiceAccountToken: [{parameter: token, serviceAccountName: default}],
  secretTargetRef: [{parameter: secret, name: s, key: k}], configMapTargetRef: [{parameter: plain, name: c, key: k}, {parameter: odd name, name: c, key: k}],
  hashiCorpVault: {address: "%s", authentication: token, credential: {token: "%s"}, secrets: [{parameter: vault, path: legacy/keda-fresh, key: k},
    {parameter: cert, path: %[3]s, type: pki, key: certificate, pkiData: {commonName: fresh.test}}]}`, v.URL, token, kedaPKI.Get(t))
	secret := namespace + "/secrets/garret-cta-keda-fresh"
	kedaAnnotate(t, admin, path, "refresh-interval", "1h")
	kedaAnnotate(t, admin, path, "deliver-to", "west, east")

	kedaAwait(t, admin, path, "status.deliveries", "state:NoKEDA] map[cluster:west state:Delivered]")
	native := direct.Get(t, path).Object(t)
	if len(native.Objects("spec.secretTargetRef")) != 6 || native.Text("spec.env") != "[map[name:V parameter:variable]]" ||
		native.Text("spec.podIdentity.provider") != "aws-eks" || native.At("spec.hashiCorpVault") != nil {
		t.Errorf("the native object is %v", native)
	}
	first := kedaAwaitData(t, secret, "secret", kedaIs("one"))
	for _, ref := range native.Objects("spec.secretTargetRef") {
		if ref.Text("name") != "garret-cta-keda-fresh" || first[ref.Text("key")] == "" {
			t.Errorf("%v leads to no value", ref)
		}
	}

	// Within the hour, only watches can bring these about.
	kedaPatch(t, direct, namespace+"/secrets/s", `{"stringData":{"k":"two"}}`).Want(t, http.StatusOK)
	kedaAwaitData(t, secret, "secret", kedaIs("two"))
	kedaPatch(t, direct, namespace+"/configmaps/c", `{"data":{"k":"two"}}`).Want(t, http.StatusOK)
	if data := kedaAwaitData(t, secret, "plain", kedaIs("two")); data["token"] != first["token"] || data["cert"] != first["cert"] {
		t.Error("the token or the certificate was replaced before its time")
	}
	kedaPatch(t, direct, secret, `{"stringData":{"token":"edited"}}`).Want(t, http.StatusOK)
	kedaAwaitData(t, secret, "token", func(got string) bool { return got != "edited" && got != "" })
	kedaPatch(t, direct, path, `{"spec":{"env":null}}`).Want(t, http.StatusOK)
	kedaAwait(t, direct, path, "spec.env", "variable")
	kedaPatch(t, direct, path+"/status", `{"status":{"scaledobjects":"web,api","scaledjobs":"batch"}}`).Want(t, http.StatusOK)
	kedaAwait(t, admin, path, "status", "scaledjobs:batch scaledobjects:api,web")

	kedaAnnotate(t, admin, path, "refresh-interval", "1s")
	v.Write(t, "legacy/keda-fresh", object{"k": "two"})
	kedaAwaitData(t, secret, "vault", kedaIs("two"))
	versions := func() string {
		return fmt.Sprint(direct.Get(t, secret).Object(t).Version(), " ", direct.Get(t, path).Object(t).Version(), " ", admin.Get(t, path).Object(t).Version())
	}
	reads := func() int {
		return len(v.Requests(func(r storetest.Request) bool { return strings.HasSuffix(r.Path, "legacy/keda-fresh") }))
	}
	before, read := versions(), reads()
	garrettest.Eventually(t, "two more refreshes", func() bool { return reads() >= read+2 })
	if after := versions(); after != before {
		t.Errorf("a refresh without a change moved the versions from %s to %s", before, after)
	}

	// A source that is out of order keeps its value, and one that is gone loses it.
	v.Write(t, "auth/token/revoke", object{"token": token})
	kedaAwait(t, admin, path, "status.deliveries.1.message", "vault: ")
	direct.Delete(t, namespace+"/secrets/s").Want(t, http.StatusOK)
	kedaAwait(t, admin, path, "status.deliveries.1.message", "secret: ")
	kedaAwait(t, admin, path, "status.deliveries.1.state", "Incomplete")
	if data, spec := kedaAwaitData(t, secret, "secret", kedaIs("")), direct.Get(t, path).Object(t).Text("spec"); data["vault"] != "two" || strings.Contains(spec, "parameter:secret") {
		t.Errorf("got the value %q from Vault and the spec %s", data["vault"], spec)
	}

	kedaAnnotate(t, admin, path, "deliver-to", "")
	kedaAwaitGone(t, path, secret)
	garrettest.Eventually(t, "the status is empty", func() bool { return admin.Get(t, path).Object(t).At("status.deliveries") == nil })
}

func TestKEDADeliveryRenewsACertificate(t *testing.T) {
	t.Parallel()
	v, admin := vault.Get(t), garret.Get(t).Admin()
	secret := kedaNamespace(t, kedaCluster.Get(t), "keda-renew") + "/secrets/garret-cta-keda-renew"
	path := kedaCreate(t, admin, "keda-renew", "keda-renew", `hashiCorpVault: {address: "%s", authentication: token, credential: {token: "%s"}, secrets: [
  {parameter: cert, path: %[3]s, type: pki, key: certificate, pkiData: {commonName: brief.test, ttl: 4s}},
  {parameter: key, path: %[3]s, type: pki, key: private_key, pkiData: {commonName: brief.test, ttl: 4s}}]}`, v.URL, v.Token, kedaPKI.Get(t))
	kedaAnnotate(t, admin, path, "refresh-interval", "1h")
	kedaAnnotate(t, admin, path, "deliver-to", "west")
	last := ""
	for range 3 {
		data := kedaAwaitData(t, secret, "cert", func(got string) bool { return got != last })
		kedaWantPair(t, data["cert"], data["key"], "brief.test")
		last = data["cert"]
	}
	admin.Delete(t, path).Want(t, http.StatusOK)
	kedaAwaitGone(t, path, secret)
}

func TestKEDADeliveryHasItsAuthorsRights(t *testing.T) {
	t.Parallel()
	const name = "keda-courier"
	cluster, admin := kedaCluster.Get(t), garret.Get(t).Admin()
	direct, author := cluster.Direct, kedaUser(t, cluster, name, kedaAll)
	namespace := kedaNamespace(t, cluster, name, "secrets", "{metadata: {name: s}, stringData: {k: v}}", "secrets", "{metadata: {name: garret-cta-keda-courier}, stringData: {p: foreign}}")
	path, secret := kedaCreate(t, author, name, name, "secretTargetRef: [{parameter: p, name: s, key: k}]"), namespace+"/secrets/garret-cta-"+name
	kedaYAML(direct).Post(t, kedaAPI, kedaManifest(name, name, "")).Want(t, http.StatusCreated)
	kedaAnnotate(t, author, path, "deliver-to", "west")
	await := func(text string) { t.Helper(); kedaAwait(t, admin, path, "status.deliveries.0", text) }

	await(`"secrets"`)
	binding := fleettest.Share(t, direct, name, "loft:user:"+name, "edit")
	await(`"clustertriggerauthentications"`)
	kedaYAML(direct).Post(t, fleettest.RBAC+"/clusterroles", `{metadata: {name: keda-courier}, rules: [{apiGroups: [keda.sh], resources: ["*"], verbs: ["*"]}]}`).Want(t, http.StatusCreated)
	kedaYAML(direct).Post(t, fleettest.RBAC+"/clusterrolebindings",
		`{metadata: {name: keda-courier}, roleRef: {kind: ClusterRole, name: keda-courier}, subjects: [{kind: Group, name: "loft:user:keda-courier"}]}`).Want(t, http.StatusCreated)
	for _, foreign := range [][2]string{{"Secret", secret}, {"ClusterTriggerAuthentication", path}} {
		await("has a " + foreign[0])
		if found := direct.Get(t, foreign[1]).Object(t); len(found.Objects("metadata.managedFields")) != 1 || found.At("metadata.labels") != nil {
			t.Errorf("a foreign object was changed: %v", found)
		}
		direct.Delete(t, foreign[1]).Want(t, http.StatusOK)
	}
	await("state:Delivered")
	kedaAwaitData(t, secret, "p", kedaIs("v"))

	admin.Put(t, "clusterroletemplates/"+name, kedaRole(name, "clustertriggerauthentications")).Want(t, http.StatusOK)
	await("clustertriggerauthentications/resolve")
	kedaAwaitGone(t, path, secret)
	admin.Put(t, "clusterroletemplates/"+name, kedaRole(name, kedaAll)).Want(t, http.StatusOK)
	await("state:Delivered")
	direct.Delete(t, binding).Want(t, http.StatusOK)
	await("state:Refused")
	kedaAwaitGone(t, path, secret)

	fleettest.CreateSpace(t, author.In("west"), "keda-squatted")
	kedaAnnotate(t, admin, path, "source-namespace", "keda-squatted")
	await("is a space")
}

// It is not parallel, since it disconnects "west" for a moment.
func TestKEDADeliveryGoesWithItsCluster(t *testing.T) {
	cluster, admin := kedaCluster.Get(t), garret.Get(t).Admin()
	before, after := kedaNamespace(t, cluster, "keda-before"), kedaNamespace(t, cluster, "keda-after")
	const secret = "/secrets/garret-cta-keda-leaving"
	path := kedaCreate(t, admin, "keda-leaving", "keda-before", "")
	kedaAnnotate(t, admin, path, "deliver-to", "west")
	fleettest.AwaitCode(t, cluster.Direct, before+secret, http.StatusOK)
	kedaAnnotate(t, admin, path, "source-namespace", "keda-after")
	fleettest.AwaitCode(t, cluster.Direct, after+secret, http.StatusOK)
	kedaAwaitGone(t, before+secret)

	defer fleettest.Connect(t, admin, "west", cluster.Cluster, cluster.Kubeconfig())
	admin.Delete(t, "clusters/west").Object(t)
	fleettest.AwaitCode(t, admin, "clusters/west", http.StatusNotFound)
	kedaAwaitGone(t, path, after+secret)
	if left := admin.Get(t, path).Object(t); strings.Contains(left.Text("metadata.annotations")+left.Text("status"), "west") {
		t.Errorf("the next cluster of that name would inherit %v", left)
	}
}
