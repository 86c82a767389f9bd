package environments_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/charttest"
	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

// failAll runs tasks side by side. Each must fail with the text that is its key.
func failAll(t *testing.T, client *garrettest.Client, tasks map[string]object) {
	t.Helper()
	names := map[string]string{}
	for text, manifest := range tasks {
		names[text] = client.Post(t, "tasks", manifest).Want(t, http.StatusCreated).Object(t).Name()
	}
	for text, name := range names {
		outcome(t, client, name, "Failed", text)
	}
}

func TestHelmAppliesNothingOfWhatItRefuses(t *testing.T) {
	t.Parallel()
	const space, harmless = "helm-refused", "{apiVersion: v1, kind: ConfigMap, metadata: {name: harmless, labels: {refused: helm}}}\n---\n"
	cluster, tenant := dev.Get(t), tenantWithSpace(t, space)
	fleettest.CreateSpace(t, cluster.Admin, "helm-anothers")
	// With this right, only the chart's other objects can stop its definition.
	cluster.Direct.Post(t, fleettest.RBAC+"/clusterroles", object{"metadata": object{"name": space}, "rules": []object{
		{"apiGroups": []string{"apiextensions.k8s.io"}, "resources": []string{"*"}, "verbs": []string{"*"}, "resourceNames": []string{"widgets.allowed.example.com"}},
	}}).Want(t, http.StatusCreated)
	cluster.Direct.Post(t, fleettest.RBAC+"/clusterrolebindings", object{
		"metadata": object{"name": space}, "roleRef": object{"kind": "ClusterRole", "name": space}, "subjects": []object{{"kind": "Group", "name": "loft:user:" + space}},
	}).Want(t, http.StatusCreated)
	binding := func(kind, metadata string) string {
		return "{apiVersion: rbac.authorization.k8s.io/v1, kind: " + kind + ", metadata: {" + metadata + ", labels: {refused: helm}}, " +
			"roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, name: default, namespace: " + space + "}]}"
	}
	repository := charttest.NewRepository(t,
		charttest.Chart{Name: "defines", Files: map[string]string{"crds/a.yaml": widgetDefinition("refused.example.com"), "templates/a.yaml": harmless}},
		charttest.Chart{Name: "allowed", Files: map[string]string{
			"crds/a.yaml": widgetDefinition("allowed.example.com"), "templates/a.yaml": "{apiVersion: allowed.example.com/v1, kind: Widget, metadata: {name: w}}",
		}})
	inline := func(name, manifest string) object {
		return releaseTask(space, "Install", name, object{"manifests": harmless + manifest})
	}
	const refused = "refused, and nothing was applied: "
	failAll(t, tenant, map[string]object{
		`ClusterRoleBinding "plain"`:  inline("plain", binding("ClusterRoleBinding", "name: plain")),
		refused + "configmap/theirs":  task(space, "apply", object{"manifests": harmless + "{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, namespace: helm-anothers}}"}),
		refused + "configmap/hook":    inline("hook", "{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, namespace: helm-anothers, annotations: {helm.sh/hook: post-install}}}"),
		"attempting to grant RBAC":    inline("escalates", binding("RoleBinding", "name: escalates")),
		refused + "customresourcedef": releaseTask(space, "Install", "defines", chartAt(repository.URL, "defines", "")),
		refused + "widget.allowed":    releaseTask(space, "Install", "allowed", chartAt(repository.URL, "allowed", "")),
	})
	for _, path := range []string{
		"/api/v1/configmaps?labelSelector=refused=helm", fleettest.RBAC + "/clusterrolebindings?labelSelector=refused=helm",
		"/api/v1/namespaces/" + space + "/secrets?labelSelector=owner=helm",
		"/apis/apiextensions.k8s.io/v1/customresourcedefinitions?fieldSelector=metadata.name=widgets.allowed.example.com",
	} {
		if written := cluster.Direct.Get(t, path).Want(t, http.StatusOK).Object(t).Names(); len(written) > 0 {
			t.Errorf("%s has %v", path, written)
		}
	}
}

// archiveBomb returns a megabyte that unpacks to a gigabyte.
func archiveBomb(t *testing.T) []byte {
	t.Helper()
	var header, zeros bytes.Buffer
	zipper := gzip.NewWriter(&header)
	if err := tar.NewWriter(zipper).WriteHeader(&tar.Header{Name: "bomb/values.yaml", Size: 1 << 30}); err != nil {
		t.Fatal(err)
	}
	zipper.Close()
	zipper.Reset(&zeros)
	_, _ = zipper.Write(make([]byte, 1<<20))
	zipper.Close()
	return append(header.Bytes(), bytes.Repeat(zeros.Bytes(), 1<<10)...)
}

func TestHelmChartsThatMisbehaveFailAlone(t *testing.T) {
	t.Parallel()
	const space = "helm-hostile"
	tenant := tenantWithSpace(t, space)
	// The shared server allows 127.0.0.1 and not this address, so the guard refuses before it connects.
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.2:0")
	if err != nil {
		t.Fatal(err)
	}
	private := &httptest.Server{Listener: listener, Config: &http.Server{ConnState: func(net.Conn, http.ConnState) {
		t.Error("a tenant's chart reached a private address")
	}}}
	private.Start()
	defer private.Close()
	redirect := httptest.NewServer(http.RedirectHandler(private.URL+"/moved", http.StatusFound))
	defer redirect.Close()
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("WWW-Authenticate", `Bearer realm="`+private.URL+`/token"`)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer registry.Close()
	local := garrettest.WriteFile(t, "local.tgz", string(charttest.Greeter("local", "").Pack(t)))
	repository := charttest.NewRepository(t, charttest.Chart{Name: "bomb", Archive: archiveBomb(t)},
		charttest.Chart{Name: "schema", Files: map[string]string{"values.schema.json": `{"$ref": "` + private.URL + `/schema.json"}`}})

	inline := func(name, manifests string, args ...string) object {
		return releaseTask(space, "Install", name, object{"manifests": manifests}, args...)
	}
	from := func(repository, name string) object {
		return releaseTask(space, "Install", "fetched", chartAt(repository, name, "1.0.0"))
	}
	failAll(t, tenant, map[string]object{
		"limit of 5s of processor time":      inline("loops", "{{ range 1000000000000 }}{{ end }}", "--timeout=1s"),
		"limit of 768 MiB of memory":         inline("swells", `{{ repeat 10000000000 "x" }}`),
		`function "env" not defined`:         inline("reads", `{{ env "HOME" }}`),
		"larger than the maximum size":       from(repository.URL, "bomb"),
		"may not refer to a file or a URL":   from(repository.URL, "schema"),
		"must begin with https://":           from("", local),
		"127.0.0.2 is not a public address;": from(redirect.URL, "moved"),
		`bearer realm host "127.0.0.2"`:      from(strings.Replace(registry.URL, "http", "oci", 1), "token"),
	})
}
