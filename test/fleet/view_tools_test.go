package fleet_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/discovery"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube/kubelet"
)

// viewKubectl returns what kubectl printed, with single spaces. Its cache of discovery lasts between commands.
func viewKubectl(t *testing.T, who *garrettest.Client) func(args string) string {
	cache := "--cache-dir=" + t.TempDir()
	return func(args string) string {
		output, _ := who.TryKubectl(t, append(strings.Fields(args), cache)...)
		return strings.Join(strings.Fields(output), " ")
	}
}

func TestViewInKubectl(t *testing.T) {
	t.Parallel()
	s := newViewScene(t, "view-get")
	for _, namespace := range []string{s.a, s.b, s.hidden, s.spare} {
		s.put(namespace, "x", "")
	}
	kubectl := viewKubectl(t, s.tenant)
	for args, want := range map[string]string{
		"get ns -o name --chunk-size 1":                                              "namespace/view-get-a namespace/view-get-b",
		"get cm -A -l scene --chunk-size 1 -o custom-columns=IN:.metadata.namespace": "IN view-get-a view-get-b",
		"get pods -A": "No resources found",
	} {
		if got := kubectl(args); got != want {
			t.Errorf("kubectl %s printed %q, want %q", args, got, want)
		}
	}

	background := kubelet.Kubectl{Kubeconfig: s.tenant.Kubeconfig(t), Namespace: s.a}
	namespaces := background.Start(t, "get", "ns", "--watch", "--output-watch-events")
	maps := background.Start(t, "get", "cm", "-A", "-l", "scene", "--watch", "--output-watch-events")
	namespaces.Await(t, `^EVENT +NAME +STATUS.*\nADDED +view-get-a +Active.*\nADDED +view-get-b `)
	maps.Await(t, `^EVENT +NAMESPACE +NAME +DATA.*\nADDED +view-get-a +x +1.*\nADDED +view-get-b +x `)
	s.put(s.a, "x", "changed")
	maps.Await(t, "MODIFIED") // so its watch has begun
	kubectl("annotate namespace view-get-a touched=yes")
	namespaces.Await(t, "MODIFIED")
	for _, event := range []string{"ADDED", "DELETED"} {
		s.toggleShare()
		namespaces.Await(t, event+" +view-get-spare ")
		maps.Await(t, event+" +view-get-spare +x +1")
	}
}

func TestViewsReviewsAgreeWithRequests(t *testing.T) {
	t.Parallel()
	s := newViewScene(t, "view-can")
	s.toggleShare()
	fleettest.AwaitCode(t, s.tenant, fleettest.Spaces+"/"+s.spare, http.StatusOK)
	fleettest.AwaitCode(t, s.tenant, fleettest.Namespaces+"/"+s.spare, http.StatusOK)
	methods := map[string]string{"list": http.MethodGet, "get": http.MethodGet, "create": http.MethodPost, "patch": http.MethodPatch, "delete": http.MethodDelete, "deletecollection": http.MethodDelete}
	for _, tc := range []struct {
		verb, group, resource, namespace, name string
		allowed                                bool
	}{
		{"list", "", "namespaces", "", "", true},
		{"list", "", "pods", "", "", true},
		{"list", "apps", "deployments", "", "", true},
		{"list", "", "nodes", "", "", false},
		{"list", "", "pods", s.spare, "", true},
		{"list", "", "secrets", s.spare, "", false},
		{"list", "", "pods", s.hidden, "", false},
		{"deletecollection", "", "pods", "", "", false},
		{"get", "", "namespaces", "", s.spare, true},
		{"get", "", "namespaces", "", s.hidden, false},
		{"create", "", "namespaces", "", "", true},
		{"patch", "", "namespaces", "", s.a, true},
		{"patch", "", "namespaces", "", s.spare, false},
		{"delete", "", "namespaces", "", s.a, true},
		{"delete", "", "namespaces", "", s.spare, false},
		{"delete", "", "namespaces", "", "default", false},
		{"list", "cluster.loft.sh", "spaces", "", "", true},
		{"delete", "cluster.loft.sh", "spaces", "", s.a, true},
		{"delete", "cluster.loft.sh", "spaces", "", s.spare, false},
	} {
		review := s.tenant.Post(t, "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", garrettest.Object{}.With("spec.resourceAttributes",
			map[string]string{"verb": tc.verb, "group": tc.group, "resource": tc.resource, "namespace": tc.namespace, "name": tc.name})).Object(t)
		path, client, body := "/api/v1", s.tenant, any(nil)
		if tc.group != "" {
			path = "/apis/" + tc.group + "/v1"
		}
		if tc.namespace != "" {
			path += "/namespaces/" + tc.namespace
		}
		switch tc.verb {
		case "create":
			body = `{"metadata":{"name":"view-can-new"}}`
		case "patch":
			client, body = client.WithHeader("Content-Type", "application/merge-patch+json"), `{"metadata":{"labels":{"a":"b"}}}`
		}
		answer := client.Do(t, methods[tc.verb], strings.TrimSuffix(path+"/"+tc.resource+"/"+tc.name, "/")+"?dryRun=All", body)
		if review.At("status.allowed") != tc.allowed || (answer.Code < http.StatusMultipleChoices) != tc.allowed {
			t.Errorf("%+v: the review says %v, and the request got %d %.200s", tc, review.At("status"), answer.Code, answer.Body)
		}
	}
	s.cluster.Direct.Get(t, fleettest.Namespaces+"/view-can-new").Want(t, http.StatusNotFound)
	s.cluster.Direct.Get(t, fleettest.Namespaces+"/"+s.a).Want(t, http.StatusOK, `"phase":"Active"`)

	kubectl := viewKubectl(t, s.tenant)
	for question, want := range map[string]string{
		"watch namespaces": "yes", "create namespaces": "yes", "watch deployments -A": "yes", "delete namespace/" + s.a: "yes", "get /version": "yes",
		"create pods -A": "no", "* * -A": "no", "delete namespace/" + s.hidden + " -n " + s.a: "no",
	} {
		if got := kubectl("auth can-i " + question); !slices.Contains(strings.Fields(got), want) {
			t.Errorf("can-i %s: %s", question, got)
		}
	}
}

func TestViewLetsKubectlManageNamespaces(t *testing.T) {
	t.Parallel()
	cluster := dev.Get(t)
	tenant := cluster.Tenant(t, "view-ns", "")
	kubectl := viewKubectl(t, tenant)
	manifest := func(name, labels string) string {
		return " -f " + garrettest.WriteFile(t, "ns.yaml", fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {%s}}}", name, labels))
	}
	for _, step := range []struct{ args, want string }{
		{"create namespace view-ns-dry --dry-run=server", "created (server dry run)"},
		{"create namespace view-ns-made", "created"},
		{"create namespace view-ns-made", "AlreadyExists"},
		{"create namespace kube-system", "AlreadyExists"},
		{"create namespace Not_A_Name", "is invalid"},
		{"label namespace view-ns-made stage=test", "labeled"},
		{"label namespace view-ns-made pod-security.kubernetes.io/enforce=privileged --overwrite", "pod-security.kubernetes.io/enforce"},
		{"apply" + manifest("view-ns-client", "stage: test, old: one"), "created"},
		{"apply" + manifest("view-ns-client", "stage: test"), "configured"},
		{"apply" + manifest("view-ns-client", "stage: test"), "unchanged"},
		{"apply --server-side" + manifest("view-ns-server", "stage: new, old: one"), "serverside-applied"},
		{"apply --server-side --dry-run=server -o jsonpath=[{.metadata.labels.old}]" + manifest("view-ns-server", "stage: test"), "[]"},
		{"get namespace view-ns-server -o jsonpath=[{.metadata.labels.old}]", "[one]"},
		{"apply --server-side" + manifest("view-ns-server", "stage: test"), "serverside-applied"},
		{"apply --server-side" + manifest("default", "stage: test"), "Forbidden"},
		{"get spaces -l stage=test,!old,pod-security.kubernetes.io/enforce!=privileged -o jsonpath=[{.items[*].metadata.name}]", "[view-ns-client view-ns-made view-ns-server]"},
		{"delete namespace default", "Forbidden"},
		{"delete namespace view-ns-made", `"view-ns-made" deleted`},
		{"get namespaces -o jsonpath=[{.items[*].metadata.name}]", "[view-ns-client view-ns-server]"},
		{"delete namespace view-ns-none", "NotFound"},
		{"-n view-ns-none create configmap notes", `namespaces "view-ns-none" not found`},
	} {
		if got := kubectl(step.args); !strings.Contains(got, step.want) {
			t.Errorf("kubectl %s printed %q, want %q", step.args, got, step.want)
		}
	}
}

func TestViewKeepsASpaceUntilItIsGone(t *testing.T) {
	t.Parallel()
	s := newViewScene(t, "view-going")
	namespace := fleettest.Namespaces + "/" + s.a
	s.tenant.Post(t, namespace+"/configmaps", `{"metadata":{"name":"held","finalizers":["example.com/hold"]}}`).Want(t, http.StatusCreated)
	s.tenant.Delete(t, namespace).Want(t, http.StatusOK)
	fleettest.AwaitCode(t, s.tenant, namespace+"/configmaps", http.StatusForbidden) // its bindings have gone
	garrettest.Eventually(t, "the owner still gets the namespace", func() bool { return strings.Contains(s.tenant.Get(t, namespace).Body, `"Terminating"`) })
	s.tenant.Get(t, fleettest.Namespaces).Want(t, http.StatusOK, `"Terminating"`)
	s.neighbour.Get(t, namespace).Want(t, http.StatusForbidden)
	if names := s.neighbour.Get(t, fleettest.Namespaces).Object(t).Names(); slices.Contains(names, s.a) {
		t.Errorf("the neighbour sees %q", names)
	}
}

func TestViewLetsHelmMakeASpace(t *testing.T) {
	t.Parallel()
	const name = "view-helm"
	tenant := dev.Get(t).Tenant(t, name, "isolated")
	chart := filepath.Dir(garrettest.WriteFile(t, "Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}"))
	if err := os.CopyFS(filepath.Join(chart, "templates"), os.DirFS(filepath.Dir(garrettest.WriteFile(t, "settings.yaml",
		"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}\ndata:\n  colour: {{ .Values.colour }}\n")))); err != nil {
		t.Fatal(err)
	}
	helm := func(args ...string) {
		t.Helper()
		if output, err := garrettest.Tool(t, "helm", append(args, "--kubeconfig", tenant.Kubeconfig(t), "--namespace", name)...).CombinedOutput(); err != nil {
			t.Fatalf("helm %v: %v\n%s", args, err, output)
		}
	}
	const maps = fleettest.Namespaces + "/" + name + "/configmaps"
	tenant.Get(t, maps).Want(t, http.StatusOK, `"kind":"ConfigMapList"`, `"items":[]`)
	tenant.Get(t, maps+"/shop").Want(t, http.StatusNotFound)
	tenant.Get(t, fleettest.Namespaces+"/kube-system/configmaps").Want(t, http.StatusForbidden)

	helm("install", "shop", chart, "--create-namespace", "--set=colour=red", "--wait")
	tenant.Get(t, fleettest.Spaces+"/"+name).Want(t, http.StatusOK, `"user":"view-helm"`)
	tenant.Get(t, maps+"/shop").Want(t, http.StatusOK, `"colour":"red"`)
	helm("upgrade", "shop", chart, "--set=colour=blue")
	tenant.Get(t, maps+"/shop").Want(t, http.StatusOK, `"colour":"blue"`)
	helm("upgrade", "--install", "second", chart, "--create-namespace", "--set=colour=green", "--server-side=false")
	helm("uninstall", "shop", "--wait")
	tenant.Get(t, maps+"/shop").Want(t, http.StatusNotFound)
	tenant.Get(t, maps+"/second").Want(t, http.StatusOK)
}

func TestViewDescribesBothSidesKinds(t *testing.T) {
	t.Parallel()
	tenant := dev.Get(t).Tenant(t, "view-discovery", "")
	for _, legacy := range []bool{false, true} {
		client := discovery.NewDiscoveryClientForConfigOrDie(tenant.RESTConfig())
		client.UseLegacyDiscovery = legacy
		lists, err := client.ServerPreferredResources()
		if err != nil && !discovery.IsGroupDiscoveryFailedError(err) { // other tests add groups
			t.Fatal(err)
		}
		for _, want := range []string{"Name:deployments,", "Name:spaces,", "Name:localclusteraccesses,"} {
			if !strings.Contains(fmt.Sprint(lists), want) {
				t.Errorf("legacy %t: %s is missing", legacy, want)
			}
		}
	}
	kubectl := viewKubectl(t, tenant)
	for _, output := range []string{"plaintext", "plaintext-openapiv2"} {
		for field, want := range map[string]string{"deployments.spec": "replicas <integer>", "spaces.spec": "team <string>"} {
			if got := kubectl("explain " + field + " -o " + output); !strings.Contains(got, want) {
				t.Errorf("explain %s as %s: %s", field, output, got)
			}
		}
	}
	aggregated := tenant.WithHeader("Accept", "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList")
	garrettest.Eventually(t, "discovery honours its ETag", func() bool {
		return aggregated.WithHeader("If-None-Match", aggregated.Get(t, "/apis").Header.Get("ETag")).Get(t, "/apis").Code == http.StatusNotModified
	})
}
