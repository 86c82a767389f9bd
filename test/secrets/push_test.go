package secrets_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/storetest"
)

func pushReads(t *testing.T, key string) int {
	return len(vault.Get(t).Requests(func(r storetest.Request) bool { return r.Method == http.MethodGet && r.Path == "/v1/secret/data/"+key }))
}

func TestPushRefusesWhatCannotWork(t *testing.T) {
	t.Parallel()
	admin := garret.Get(t).Admin()
	const at = "spec.pushSecretSpec."
	valid := object{}.With("metadata.name", "push-invalid").With("spec.pushSecretSpec", map[string]any(pushSpec(t, "k")))
	admin.Post(t, pushParents+"?dryRun=All", valid).Want(t, http.StatusCreated)
	for _, tc := range []struct {
		field string
		value any
		want  string
	}{
		{"spec.pushSecretSpec", nil, "spec.pushSecretSpec"},
		{"spec.refreshTime", "soon", "spec.refreshTime"},
		{"spec.pushSecretMetadata.labels", object{"garret.io/cluster": "east"}, "Garret sets it"},
		{"spec.pushSecretMetadata.labels", object{"a": "?"}, "spec.pushSecretMetadata.labels"},
		{"metadata.annotations", object{"garret.io/cluster-selector": "a in"}, "must be a label selector"},
		{at + "secretStoreRefs", []object{{}}, "a name or a labelSelector"},
		{at + "selector", object{}, "selector"},
		{at + "selector.secret", object{}, "a name or a selector"},
		{at + "selector.generatorRef", object{"kind": "UUID", "name": "a"}, "exactly one"},
		{at + "selector", object{"generatorRef": object{"kind": "Grafana", "name": "a"}}, "Grafana"},
		{at + "deletionPolicy", "Retain", "deletionPolicy"},
		{at + "data", []object{pushEntry("", "{{ .password }}", "")}, "the only placeholders"},
		{at + "data", []object{pushEntry("", strings.Repeat("k", 513), "")}, "512"},
		{at + "data", slices.Repeat([]object{pushEntry("", "k", "")}, 257), "256"},
		{at + "data", []object{pushEntry("", "k", "").With("metadata.kind", "Other")}, "data[0].metadata"},
		{at + "template.data.a", `{{ env "HOME" }}`, "template.data[a]"},
		{at + "template.templateFrom", []object{{"literal": "a: b", "target": "spec.x"}}, "templateFrom[0].target"},
	} {
		admin.Post(t, pushParents, valid.With(tc.field, tc.value)).Want(t, http.StatusUnprocessableEntity, tc.want)
	}
}

func TestPushShapesItsSource(t *testing.T) {
	t.Parallel()
	const namespace, secret = "push-shapes", "push-hunter2"
	e, v := east.Get(t), vault.Get(t)
	pushNamespace(t, e, namespace, "")
	for name, data := range map[string]object{
		"source": {"user": "ada", "a_U002f_b": secret}, "clash": {"a_U002e_b": "1", "a.b": "2"},
		"many-1": {"only": "1", "both": "1"}, "many-2": {"both": "2"}, "texts": {"second": "secret {{ .user }}", "third": "secret"},
	} {
		pushSource(t, e, namespace, name, data)
	}
	e.Direct.Post(t, fleettest.Namespaces+"/"+namespace+"/configmaps", object{"data": object{
		"first": "map {{ .user }}", "second": "map", "pairs": "{{ .user }}: pair", "long": strings.Repeat("x", 32<<10),
	}}.With("metadata.name", "texts")).Want(t, http.StatusCreated)
	for _, key := range []string{"kept", "foreign"} {
		v.Write(t, "secret/data/"+namespace+"/"+key, object{"data": object{"theirs": "1"}})
	}
	items := func(keys ...object) object { return object{"name": "texts", "items": keys} }
	from := func(sources ...object) object { return object{}.With("template.templateFrom", sources) }
	const at = "{{ .namespace }}/"
	aliased := "{z: &a " + strings.Repeat("x", 8<<10) + ", a: *a, b: *a, c: *a, d: *a, e: *a, f: *a, g: *a, h: *a}"

	cases := []struct {
		name            string
		spec            object
		reason, message string
		want            string
	}{
		{"converted", object{"data": []object{pushEntry("a/b", at+"converted", "p").With("conversionStrategy", "ReverseUnicode")}}, "Synced", "", "map[p:" + secret + "]"},
		{"clash", object{"data": []object{pushEntry("", at+"clash", "").With("conversionStrategy", "ReverseUnicode")}}.With("selector.secret.name", "clash"), "Errored", `both "a.b"`, ""},
		{"partly", object{"data": []object{pushEntry("a/b", at+"partly", "p"), pushEntry("user", at+"partly", "u")}}, "Errored", `no key "a/b"`, "map[u:ada]"},
		{
			"selected", object{"data": []object{pushEntry("only", at+"selected", "only"), pushEntry("both", at+"selected", "both")}}.
				With("selector.secret.selector.matchLabels.push", "m"), "Synced", "", "map[both:2 only:1]",
		},
		{"empty", object{"data": nil}, "Synced", "", ""},
		{"kept", object{"updatePolicy": "IfNotExists"}, "Synced", "", "map[theirs:1]"},
		{"foreign", object{}, "Collision", "not managed by Garret", "map[theirs:1]"},
		{"storeless", object{"secretStoreRefs": append(pushTo(pushVault.Get(t)), object{"name": "absent"})}, "Errored", `SecretStore "absent"`, "map[a_U002f_b:" + secret + " user:ada]"},
		{
			"layered", from(
				object{
					"configMap": items(object{"key": "first"}, object{"key": "second"}, object{"key": "pairs", "templateAs": "KeysAndValues"}),
					"secret":    items(object{"key": "second"}, object{"key": "third"}), "literal": "third: literal\nuser: literal",
				},
				object{"literal": "label: x", "target": "labels"},
			).With("template.data", object{"user": "{{ .user | upper }}"}),
			"Synced", "", "map[a_U002f_b:" + secret + " ada:pair first:map ada second:secret ada third:literal user:ADA]",
		},
		{"no-text", from(object{"secret": items(object{"key": "absent"})}), "Errored", `no key "absent"`, ""},
		{"no-map", from(object{"configMap": items(object{"key": "a"}).With("name", "absent")}), "Errored", "templateFrom[0]", ""},
		{"no-mapping", from(object{"literal": "{{ .a_U002f_b }}"}), "Errored", "not a YAML mapping", ""},
		{"scalars", from(object{"literal": "a_U002f_b: 1\nuser: true\nnone:"}), "Synced", "", "map[a_U002f_b:1 none: user:true]"},
		{"aliases", from(slices.Repeat([]object{{"literal": aliased}}, 32)...), "Errored", "outputs are larger than 2 MiB", ""},
		{"repeats", from(object{"configMap": items(slices.Repeat([]object{{"key": "long"}}, 65)...)}), "Errored", "templates are larger than 2 MiB", ""},
		{"no-value", object{}.With("template.data.x", "{{ .absent }}"), "Errored", "template.data[x]", ""},
	}
	for _, tc := range cases {
		spec := pushSpec(t, at+tc.name)
		for field, value := range tc.spec {
			spec = spec.With(field, value)
		}
		pushCreate(t, namespace, tc.name, spec)
	}
	for _, tc := range cases {
		status := pushAwait(t, pushPath(namespace, tc.name), pushReason, tc.reason, pushMessage, tc.message).Text("status")
		if pushAwaitValue(t, namespace+"/"+tc.name, tc.want); strings.Contains(status, secret) {
			t.Errorf("%s: the status has a value: %s", tc.name, status)
		}
	}
	pushSource(t, e, namespace, "texts", object{"second": "watched", "third": ""})
	garrettest.Eventually(t, "a changed template is applied", func() bool { return strings.Contains(pushed(t, namespace+"/layered"), "second:watched") })

	admin := garret.Get(t).Admin()
	admin.Delete(t, pushPath(namespace, "")).Want(t, http.StatusOK)
	for _, tc := range cases {
		fleettest.AwaitCode(t, admin, pushPath(namespace, tc.name), http.StatusNotFound)
		pushWantValue(t, namespace+"/"+tc.name, map[bool]string{true: tc.want}[tc.want == "map[theirs:1]"])
	}
	if strings.Contains(garret.Get(t).Logs.String(), secret) {
		t.Error("the log has a value")
	}
}

func TestPushTemplatesReachASecretsMetadata(t *testing.T) {
	t.Parallel()
	admin, e, w := garret.Get(t).Admin(), east.Get(t), west.Get(t)
	pushNamespace(t, e, "push-kube", "")
	pushNamespace(t, w, "push-kube-target", "")
	pushSource(t, e, "push-kube", "source", object{"user": "ada"})
	pushSource(t, e, "push-kube", "west", object{"config": w.Kubeconfig()})
	admin.Post(t, pushStores, pushStore("push-kube", "", "").With("spec.provider", object{"kubernetes": object{
		"authRef": object{"namespace": "push-kube", "name": "west", "key": "config"},
	}})).Want(t, http.StatusCreated)
	entry := pushEntry("", "copy", "").With("metadata", object{
		"apiVersion": "kubernetes.external-secrets.io/v1alpha1", "kind": "PushSecretMetadata", "spec": object{"remoteNamespace": "push-kube-target"},
	})
	push := pushCreate(t, "push-kube", "copy", pushSpec(t, "").With("secretStoreRefs", pushTo("push-kube")).With("data", []object{entry}).With("template", object{
		"type":         "example.com/login",
		"templateFrom": []object{{"literal": "early: '1'\nwho: nobody", "target": "Labels"}, {"literal": "early: '2'", "target": "ANNOTATIONS"}},
		"metadata":     object{"labels": object{"who": "{{ .user }}"}, "annotations": object{"loud": "{{ .user | upper }}"}},
	}))
	pushAwait(t, push, pushReason, "Synced")
	const copied = fleettest.Namespaces + "/push-kube-target/secrets/copy"
	pushWant(t, w.Direct.Get(t, copied).Object(t), "type", "example.com/login", "data", "map[user:YWRh]",
		"metadata.labels.early", "1", "metadata.labels.who", "ada", "metadata.annotations.early", "2", "metadata.annotations.loud", "ADA")
	admin.Delete(t, push).Want(t, http.StatusOK)
	fleettest.AwaitCode(t, w.Direct, copied, http.StatusNotFound)
}

func TestPushDeletesWhatNothingAsksForOrSaysWhyNot(t *testing.T) {
	t.Parallel()
	const namespace = "push-policy"
	admin, e, v := garret.Get(t).Admin(), east.Get(t), vault.Get(t)
	pushNamespace(t, e, namespace, "")
	pushSource(t, e, namespace, "source", object{"a": "1", "b": "2"})
	v.Write(t, "sys/mounts/push-second", object{"type": "kv-v2"})
	second := func() string { return v.Read(t, "push-second/data/"+namespace).Text("data") }
	push := pushCreate(t, namespace, "push", pushSpec(t, namespace).
		With("secretStoreRefs", append(pushTo(pushVault.Get(t)), object{"kind": "ClusterSecretStore"}.With("labelSelector.matchLabels.push", "second"))))
	pushAwait(t, push, pushReason, "Synced")
	admin.Post(t, pushStores, pushStore("push-second", v.URL, "push-second").With("metadata.labels.push", "second")).Want(t, http.StatusCreated)
	pushAwait(t, push, "syncedPushSecrets", "ClusterSecretStore/push-second")

	pushPatch(t, admin, push, "spec.data", []object{pushEntry("a", namespace, "p"), pushEntry("b", namespace, "q")}).Want(t, http.StatusOK)
	pushAwait(t, push, "syncedResourceVersion", "2-")
	pushPatch(t, admin, push, "spec.data", []object{pushEntry("a", namespace, "p")}).Want(t, http.StatusOK)
	pushAwait(t, push, "syncedResourceVersion", "3-")
	if pushWantValue(t, namespace, "map[p:1]"); second() != "map[p:1]" {
		t.Errorf("the second store has %q", second())
	}
	pushPatch(t, admin, push, "spec.secretStoreRefs", pushTo("push-second")).Want(t, http.StatusOK)
	pushWant(t, pushAwait(t, push, "syncedResourceVersion", "4-"), "status.syncedPushSecrets.ClusterSecretStore/push-vault", "")
	pushWantValue(t, namespace, "")

	e.Direct.Delete(t, fleettest.Namespaces+"/"+namespace+"/secrets/source").Want(t, http.StatusOK)
	if pushAwait(t, push, pushReason, "SourceDeleted"); second() != "" {
		t.Errorf("a deleted source left %q", second())
	}
	pushSource(t, e, namespace, "source", object{"a": "back"})
	pushAwait(t, push, pushReason, "Synced")

	const key = "spec.provider.vault.auth.tokenSecretRef.key"
	pushPatch(t, admin, pushStores+"/push-second", key, "absent").Want(t, http.StatusOK)
	admin.Delete(t, push).Want(t, http.StatusOK)
	pushAwait(t, push, pushReason, "DeletionFailed", pushMessage, `"absent"`, pushMessage, "remove the finalizer")
	pushPatch(t, admin, pushStores+"/push-second", key, "token").Want(t, http.StatusOK)
	if fleettest.AwaitCode(t, admin, push, http.StatusNotFound); second() != "" {
		t.Errorf("a deleted PushSecret left %q", second())
	}

	left := pushCreate(t, namespace, "left", pushSpec(t, namespace).With("deletionPolicy", "None"))
	pushAwait(t, left, pushReason, "Synced")
	e.Direct.Delete(t, fleettest.Namespaces+"/"+namespace+"/secrets/source").Want(t, http.StatusOK)
	pushAwait(t, left, pushReason, "SourceDeleted")
	admin.Delete(t, left).Want(t, http.StatusOK)
	admin.Get(t, left).Want(t, http.StatusNotFound)
	pushWantValue(t, namespace, "map[a:back]")
}

func TestPushIsNotHeldUpByAHangingStore(t *testing.T) {
	t.Parallel()
	const namespace, pushes = "push-hang", 10 // more than one store is asked at once
	admin, e := garret.Get(t).Admin(), east.Get(t)
	var held atomic.Int32
	release := make(chan struct{})
	hanging := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, namespace) {
			held.Add(1)
			<-release
		}
		w.WriteHeader(http.StatusForbidden)
	}))
	defer hanging.Close()
	answer := sync.OnceFunc(func() { close(release) })
	defer answer()
	pushNamespace(t, e, namespace, "")
	pushSource(t, e, namespace, "source", object{"k": "1"})
	spec := pushSpec(t, "").With("secretStoreRefs", pushTo("push-hanging", pushVault.Get(t))).With("deletionPolicy", "None")
	admin.Post(t, pushStores, pushStore("push-hanging", hanging.URL, "secret")).Want(t, http.StatusCreated)
	for i := range pushes {
		pushCreate(t, namespace, fmt.Sprint("p", i), spec.With("data", []object{pushEntry("", fmt.Sprint(namespace, "/", i), "")}))
	}
	garrettest.Eventually(t, "the store hangs", func() bool { return held.Load() >= 8 })

	pushSource(t, e, namespace, "source", object{"k": "2"})
	for i := range pushes {
		pushAwaitValue(t, fmt.Sprint(namespace, "/", i), "map[k:2]")
	}
	if asked := held.Load(); asked != 8 {
		t.Errorf("the hanging store has been asked %d times, want the first 8 alone", asked)
	}
	answer()
	pushAwait(t, pushPath(namespace, "p0"), pushReason, "Errored", pushMessage, "ClusterSecretStore/push-hanging", "syncedPushSecrets", "push-vault")
	admin.Delete(t, pushPath(namespace, "")).Want(t, http.StatusOK)
	admin.Delete(t, pushStores+"/push-hanging").Want(t, http.StatusOK)
}

func TestPushRefreshWritesOnlyWhatDiffers(t *testing.T) {
	t.Parallel()
	const namespace, generators = "push-refresh", "/apis/generators.external-secrets.io/v1alpha1/clustergenerators"
	admin, e, v := garret.Get(t).Admin(), east.Get(t), vault.Get(t)
	pushNamespace(t, e, namespace, "refresh")
	pushSource(t, e, namespace, "source", object{"k": "v"})
	often := func(key string) object { return pushSpec(t, namespace+"/"+key).With("refreshInterval", "1s") }
	generating := func(spec object, name string) object {
		return spec.With("selector", object{"generatorRef": object{"kind": "ClusterGenerator", "name": name}})
	}
	parent := pushParent(t, admin, namespace, "refresh", often("still").With("template.data.salt", "{{ randAlpha 8 }}"))
	pushPatch(t, admin, parent, "spec.refreshTime", "1s").Want(t, http.StatusOK)
	first := pushCreate(t, namespace, "first", generating(often("first").With("updatePolicy", "IfNotExists"), "push-id"))
	pushCreate(t, namespace, "rotating", generating(often("rotating"), "push-id"))
	pushCreate(t, namespace, "once", generating(often("once").With("refreshInterval", "0"), "push-fake"))
	for name, spec := range map[string]object{
		"push-id":   object{"kind": "UUID"}.With("generator.uuidSpec", object{}),
		"push-fake": object{"kind": "Fake"}.With("generator.fakeSpec.data.k", "1"),
	} {
		admin.Post(t, generators, object{"spec": spec}.With("metadata.name", name)).Want(t, http.StatusCreated)
	}
	versions := map[string]string{}
	for _, path := range []string{first, pushPath(namespace, namespace+".east"), parent} {
		versions[path] = pushAwait(t, path, pushReady, "True").Version()
	}
	pushAwaitValue(t, namespace+"/once", "map[k:1]")
	writes := v.Writes(namespace+"/still") + v.Writes(namespace+"/first")
	for key, reads := range map[string]int{"still": pushReads(t, namespace+"/still"), "first": pushReads(t, namespace+"/first")} {
		garrettest.Eventually(t, "two refreshes", func() bool { return pushReads(t, namespace+"/"+key) >= reads+2 })
	}
	for path, version := range versions {
		pushWant(t, admin.Get(t, path).Object(t), "metadata.resourceVersion", version)
	}
	if more := v.Writes(namespace+"/still") + v.Writes(namespace+"/first") - writes; more != 0 {
		t.Errorf("unchanged refreshes wrote to Vault %d times", more)
	}

	still, id := pushed(t, namespace+"/still"), pushed(t, namespace+"/rotating")
	v.Write(t, "secret/data/"+namespace+"/still", object{"data": object{"k": "drifted"}})
	pushPatch(t, admin, generators+"/push-fake", "spec.generator.fakeSpec.data.k", "2").Want(t, http.StatusOK)
	pushAwaitValue(t, namespace+"/still", still)
	pushAwaitValue(t, namespace+"/once", "map[k:2]")
	garrettest.Eventually(t, "the value rotates", func() bool { return pushed(t, namespace+"/rotating") != id })
	e.Direct.Delete(t, fleettest.Namespaces+"/"+namespace).Want(t, http.StatusOK)
	pushAwaitValue(t, namespace+"/rotating", "")
}
