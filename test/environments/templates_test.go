package environments_test

import (
	"net/http"
	"regexp"
	"testing"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestServerExpandsSpaceTemplates(t *testing.T) {
	t.Parallel()
	admin, tenant := garret.Get(t).Admin(), dev.Get(t).Tenant(t, "templated", "")
	readable := []object{{"verbs": []string{"get"}, "users": []string{"templated"}}}
	admin.Create(t, garrettest.Manifest("App", "templated").With("spec.access", readable).
		With("spec.parameters", []object{{"variable": "size", "type": "number", "max": 3, "defaultValue": "1"}}).
		With("spec.config.manifests", `{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }} }, data: {size: "{{ .Values.size }}"}}`))
	template := func(name string) object {
		return garrettest.Manifest("SpaceTemplate", name).With("spec.template.metadata.labels", object{"purpose": "preview", "tier": "low"}).
			With("spec.template.apps", []object{{"name": "templated", "releaseName": "first"}})
	}
	admin.Create(t, template("templated").With("spec.access", readable))
	admin.Create(t, template("templated-hidden"))
	from := func(template, name string) object {
		return fleettest.Space(name).With("metadata.labels.tier", "high").With("metadata.annotations", object{"loft.sh/space-template": template})
	}
	want := func(space, size string) {
		t.Helper()
		tenant.Get(t, fleettest.Spaces+"/"+space).Want(t, http.StatusOK, `"purpose":"preview"`, `"tier":"high"`)
		tenant.Get(t, "/api/v1/namespaces/"+space+"/configmaps/first").Want(t, http.StatusOK, `"size":"`+size+`"`)
	}

	tenant.Post(t, fleettest.Spaces, from("templated-hidden", "templated-a")).Want(t, http.StatusForbidden, "templated-hidden")
	tenant.Post(t, fleettest.Spaces+"?dryRun=All", from("templated", "templated-a")).Want(t, http.StatusCreated, `"purpose":"preview"`)
	warning := tenant.Post(t, fleettest.Spaces, from("templated", "templated-a")).Want(t, http.StatusCreated).Header.Get("Warning")
	outcome(t, tenant, regexp.MustCompile(`install-apps-\w+`).FindString(warning), "Succeeded")
	want("templated-a", "1")

	answering := func(parameters string) object {
		return task("", "spaceCreation", object{"metadata": from("templated", "templated-b")["metadata"], "apps": []object{{"name": "templated", "parameters": parameters}}})
	}
	tenant.Post(t, "tasks", answering("size: 4")).Want(t, http.StatusUnprocessableEntity, "size")
	run(t, tenant, answering("size: 2"), "Succeeded", `Creating space "templated-b"`, `Installing release "first"`)
	want("templated-b", "2")
	if tasks := tenant.Get(t, "tasks").Object(t).Names(); len(tasks) != 2 {
		t.Errorf("two spaces made the tasks %v", tasks)
	}

	run(t, tenant, task("", "apply", object{"manifests": `{apiVersion: cluster.loft.sh/v1, kind: Space,
  metadata: {name: templated-c, annotations: {loft.sh/space-template: templated}}}`}), "Succeeded")
	fleettest.AwaitCode(t, tenant, "/api/v1/namespaces/templated-c/configmaps/first", http.StatusOK)
}

// It is not parallel, since every new space gets a cluster's default.
func TestClustersDefaultTemplateAppliesUnlessRefused(t *testing.T) {
	admin, tenant := garret.Get(t).Admin(), dev.Get(t).Tenant(t, "defaulted", "")
	admin.Create(t, garrettest.Manifest("SpaceTemplate", "defaulted").With("spec.template.metadata.labels.purpose", "scratch"))
	choose := func(name any) {
		admin.Patch(t, "clusters/dev", "application/merge-patch+json", object{}.With("metadata.annotations", object{"space.loft.sh/default-template": name})).Want(t, http.StatusOK)
	}
	choose("defaulted")
	defer choose(nil)
	if got := fleettest.CreateSpace(t, tenant, "defaulted").Text("metadata.labels.purpose"); got != "scratch" {
		t.Errorf("a space that names no template has the purpose %q", got)
	}

	// A default is everybody's to use, but lends them none of its apps.
	admin.Create(t, garrettest.Manifest("App", "admin-only").With("spec.config.manifests", settingsManifest("a")))
	admin.Patch(t, "spacetemplates/defaulted", "application/merge-patch+json", object{}.With("spec.template.apps", []object{{"name": "admin-only"}})).Want(t, http.StatusOK)
	tenant.Post(t, fleettest.Spaces, fleettest.Space("defaulted-not")).Want(t, http.StatusForbidden, "admin-only", `template \"defaulted\"`, "loft.sh/space-template")
	plain := fleettest.Space("defaulted-not").With("metadata.annotations", object{"loft.sh/space-template": ""})
	if got := tenant.Post(t, fleettest.Spaces, plain).Want(t, http.StatusCreated).Object(t).Text("metadata.labels.purpose"); got != "" {
		t.Errorf("a space that refuses templates has the purpose %q", got)
	}
}
