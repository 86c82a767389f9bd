package environments_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/charttest"
	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

func releaseTask(namespace, operation, name string, config object, args ...string) object {
	return task(namespace, "helm", object{"type": operation, "args": args, "release": object{"name": name, "config": config}})
}

func chartAt(repository, name, version string) object {
	return object{}.With("chart", map[string]any{"repoURL": repository, "name": name, "version": version})
}

// helmCommand runs the real Helm as a client.
func helmCommand(t *testing.T, client *garrettest.Client, args ...string) string {
	t.Helper()
	cmd, home := garrettest.Tool(t, "helm", append(args, "--kubeconfig", client.Kubeconfig(t))...), t.TempDir()
	cmd.Env = append(cmd.Environ(), "HOME="+home, "HELM_CACHE_HOME="+home, "HELM_CONFIG_HOME="+home, "HELM_DATA_HOME="+home)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("helm %s: %v\n%s", strings.Join(args, " "), err, output)
	}
	return string(output)
}

func wantSettings(t *testing.T, client *garrettest.Client, namespace, name, want string) {
	t.Helper()
	if got := fmt.Sprint(client.Get(t, "/api/v1/namespaces/"+namespace+"/configmaps/"+name).Want(t, http.StatusOK).Object(t).At("data")); got != want {
		t.Errorf("the ConfigMap %s holds %s, want %s", name, got, want)
	}
}

func TestHelmReleasesAreOrdinaryOnes(t *testing.T) {
	t.Parallel()
	const space = "helm-life"
	tenant := tenantWithSpace(t, space)
	first := charttest.Greeter("greeter", "1.0.0")
	first.Files["templates/access.yaml"] = `
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader}, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: reader}, roleRef: {kind: Role, name: reader}, subjects: [{kind: ServiceAccount, name: own}]}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: own}}
---
{apiVersion: v1, kind: Pod, metadata: {name: own}, spec: {serviceAccountName: own, containers: [{name: main, image: none}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: hooked, annotations: {helm.sh/hook: pre-install}}}`
	repository := charttest.NewRepository(t, first, charttest.Greeter("greeter", "1.1.0"), charttest.Greeter("greeter", "2.0.0"))
	registry := charttest.NewRegistry(t, charttest.Greeter("greeter", "3.0.0"), charttest.Greeter("greeter", "3.1.0+b"), charttest.Greeter("greeter", "4.0.0"))
	registry.RequireLogin("ana", "registry-secret")

	install := task(space, "helm", object{"type": "Install", "args": []string{"--create-namespace"}, "release": object{
		"name": "web", "labels": object{"tier": "front"},
		"config": chartAt(repository.URL, "greeter", "~1.0").With("values", "greeting: hi").With("annotations.note", "kept"),
	}})
	run(t, tenant, install, "Succeeded", "configmap/hooked created", "pod/own created", "at revision 1")
	wantSettings(t, tenant, space, "web", "map[greeting:hi version:1.0.0]")
	tenant.Get(t, "/api/v1/namespaces/"+space+"/secrets/sh.helm.release.v1.web.v1").
		Want(t, http.StatusOK, `"tier":"front"`, `"note":"kept"`, `"loft.sh/url":"`+repository.URL)
	run(t, tenant, install, "Failed", "exists already")

	// Each of the two takes over the other's fields without a conflict.
	helmCommand(t, tenant, "upgrade", "web", "greeter", "--repo", repository.URL, "-n", space, "--set", "greeting=hey")
	fromRegistry := chartAt(registry.URL, "greeter", "^3").With("chart.username", "ana").With("chart.password", "registry-secret")
	run(t, tenant, releaseTask(space, "Upgrade", "web", fromRegistry, "--reuse-values", "--wait"), "Succeeded", "at revision 3")
	wantSettings(t, tenant, space, "web", "map[greeting:hey version:3.1.0+b]")

	run(t, tenant, releaseTask(space, "Rollback", "web", nil, "--history-max=3"), "Succeeded", "as revision 4")
	wantSettings(t, tenant, space, "web", "map[greeting:hey version:2.0.0]")
	if listed := helmCommand(t, tenant, "list", "-n", space, "-o", "json"); !strings.Contains(listed, `"revision":"4"`) || !strings.Contains(listed, `"status":"deployed","chart":"greeter-2.0.0"`) {
		t.Errorf("helm list shows %s", listed)
	}
	tenant.Get(t, "/api/v1/namespaces/"+space+"/secrets/sh.helm.release.v1.web.v1").Want(t, http.StatusNotFound)

	run(t, tenant, releaseTask(space, "Delete", "web", nil), "Succeeded", "is uninstalled")
	tenant.Get(t, "/api/v1/namespaces/"+space+"/configmaps/web").Want(t, http.StatusNotFound)
	if left := tenant.Get(t, "/api/v1/namespaces/"+space+"/secrets?labelSelector=owner=helm").Object(t).Names(); len(left) > 0 {
		t.Errorf("the uninstall left %v", left)
	}
}

func TestHelmParametersAreDataAndPasswordsAreHidden(t *testing.T) {
	t.Parallel()
	const space, password = "helm-data", "open {{ sesame"
	tenant := tenantWithSpace(t, space)
	garret.Get(t).Admin().Create(t, garrettest.Manifest("App", space).
		With("spec.access", []object{{"verbs": []string{"get"}, "users": []string{space}}}).
		With("spec.parameters", []object{{"variable": "db.password", "type": "password"}, {"variable": "text"}, {"variable": "count", "type": "number"}}).
		With("spec.config.values", "copy: {{ .Values.text | quote }}").
		With("spec.config.manifests", `
{{- if eq .Values.text "fail" }}{{ fail (print .Values.db.password " " (b64enc .Values.db.password)) }}{{ end }}
{{- if contains "tpl" .Values.text }}{{ tpl .Values.copy . }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata: {name: data}
data: {copy: {{ quote .Values.copy }}, count: {{ quote .Values.count }}, password: {{ b64enc .Values.db.password }}}`))
	deploy := func(parameters object) object {
		encoded, _ := json.Marshal(parameters)
		return task(space, "appInstallation", object{"apps": []object{{"name": space, "parameters": string(encoded)}}})
	}
	encoded := base64.StdEncoding.EncodeToString([]byte(password))

	run(t, tenant, deploy(object{"text": "{{ .Release.Name }}", "count": 10_000_000, "db": object{"password": password}}), "Succeeded")
	wantSettings(t, tenant, space, "data", "map[copy:{{ .Release.Name }} count:10000000 password:"+encoded+"]")
	run(t, tenant, deploy(object{"text": "tpl {{ .Release.Name }}"}), "Failed", "would evaluate it as a template")
	// These two have the password from the first revision.
	run(t, tenant, deploy(object{"text": "fail"}), "Failed", ": ******** ********")
	run(t, tenant, deploy(object{"text": "again", "count": 1}), "Succeeded", "at revision 2")
	wantSettings(t, tenant, space, "data", "map[copy:again count:1 password:"+encoded+"]")
}

func TestHelmLeavesAReleaseThatAnotherTaskHolds(t *testing.T) {
	t.Parallel()
	const space = "helm-held"
	cluster, tenant := dev.Get(t), tenantWithSpace(t, space)
	holder := beginStuck(t, cluster, tenant, space, "held")
	failAll(t, tenant, map[string]object{
		"is in progress":          releaseTask(space, "Upgrade", "held", object{"manifests": settingsManifest("a")}),
		"another task is at work": releaseTask(space, "Rollback", "held", nil),
	})
	tenant.Get(t, "/api/v1/namespaces/"+space+"/secrets/sh.helm.release.v1.held.v1").Want(t, http.StatusOK, `"status":"pending-install"`)
	tenant.Delete(t, "tasks/"+holder).Want(t, http.StatusOK)
	awaitRelease(t, cluster, space, "held", "failed")
	if status := helmCommand(t, tenant, "status", "held", "-n", space); !strings.Contains(status, "STATUS: failed") {
		t.Errorf("helm status shows %s", status)
	}
}

func TestApplyWritesInAWorkingOrder(t *testing.T) {
	t.Parallel()
	admin := dev.Get(t).Admin
	manifests := `
{apiVersion: apply.example.com/v1, kind: Widget, metadata: {name: w}}
---
{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {%s}}]}
---
# Only a comment.
---
{apiVersion: v1, kind: Namespace, metadata: {name: applied}}
---
` + widgetDefinition("apply.example.com")
	apply := func(data string, args ...string) object {
		return task("applied", "apply", object{"manifests": fmt.Sprintf(manifests, data), "args": args})
	}
	run(t, admin, apply("old: x, kept: x"), "Succeeded", "namespace/applied created", "widget.apply.example.com/w created")
	admin.Patch(t, "/api/v1/namespaces/applied/configmaps/a", "application/merge-patch+json", object{}.With("data.kept", "edited")).Want(t, http.StatusOK)
	run(t, admin, apply("kept: z", "--server-side"), "Failed", "conflict")
	run(t, admin, apply("kept: z"), "Succeeded", "configmap/a configured")
	wantSettings(t, admin, "applied", "a", "map[kept:z]")
}

func TestApplyWakesASleepingSpace(t *testing.T) {
	t.Parallel()
	const space = "apply-asleep"
	tenant := tenantWithSpace(t, space)
	tenant.Patch(t, fleettest.Spaces+"/"+space, "application/merge-patch+json",
		object{"metadata": object{"annotations": object{"sleepmode.loft.sh/force": "true"}}}).Want(t, http.StatusOK)
	garrettest.Eventually(t, "the space refuses pods", func() bool {
		answer := dev.Get(t).Direct.Post(t, "/api/v1/namespaces/"+space+"/pods?dryRun=All", fleettest.Pod("probe"))
		return strings.Contains(answer.Body, "this space is asleep")
	})
	run(t, tenant, task(space, "apply", object{"manifests": "{apiVersion: v1, kind: Pod, metadata: {name: early}, spec: {containers: [{name: main, image: none}]}}"}),
		"Succeeded", "pod/early created")
}

func TestHelmInstallsDefinitionsAndCreatesItsNamespace(t *testing.T) {
	t.Parallel()
	admin := dev.Get(t).Admin
	repository := charttest.NewRepository(t, charttest.Chart{Name: "operator", Files: map[string]string{
		"crds/widget.yaml":    widgetDefinition("helm.example.com"),
		"templates/NOTES.txt": "Enjoy: your: widget",
		"templates/widget.yaml": `{{ if not (.Capabilities.APIVersions.Has "helm.example.com/v1/Widget") }}{{ fail "no widgets" }}{{ end }}
{apiVersion: helm.example.com/v1, kind: Widget, metadata: {name: w}}`,
	}})
	run(t, admin, releaseTask("helm-made", "", "operator", chartAt(repository.URL, "operator", ""), "--create-namespace"), "Succeeded", "Enjoy: your: widget")
	fleettest.AwaitCode(t, admin, "/apis/helm.example.com/v1/namespaces/helm-made/widgets/w", http.StatusOK)
}

func widgetDefinition(group string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`, group)
}
