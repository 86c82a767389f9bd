package api_test

import (
	"net/http"
	"path"
	"slices"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/restmapper"

	"github.com/garret-io/garret/test/internal/garrettest"
)

const customDefinitions = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"

// TestTerraformManifest sends what the resource kubernetes_manifest sends, with a key for one kind.
func TestTerraformManifest(t *testing.T) {
	t.Parallel()
	ctx, srv := garrettest.Context(t), garrettest.Start(t)
	admin := srv.Admin()
	admin.Create(t, garrettest.Role("teams", garrettest.Rule("get create patch delete", "teams")))
	user := admin.Enrol(t, garrettest.User("planner", "teams"))
	scope := []object{{"resources": []object{{"group": "management.loft.sh", "resources": []string{"teams"}}}}}
	planner := srv.As(user.Create(t, garrettest.Manifest("OwnedAccessKey", "teams").With("spec.scope.rules", scope)).Text("spec.key"))

	planner.Get(t, "/apis").Want(t, http.StatusOK)
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(discovery.NewDiscoveryClientForConfigOrDie(planner.RESTConfig())))
	resourceOf := func(group, kind string) dynamic.ResourceInterface {
		mapping, err := mapper.RESTMapping(schema.GroupKind{Group: group, Kind: kind})
		must(t, err)
		return dynamic.NewForConfigOrDie(planner.RESTConfig()).Resource(mapping.Resource)
	}
	custom, err := resourceOf("apiextensions.k8s.io", "CustomResourceDefinition").List(ctx, metav1.ListOptions{})
	must(t, err)
	if len(custom.Items) != 0 {
		t.Errorf("got %d definitions, which would take the place of OpenAPI's", len(custom.Items))
	}
	wantTerraformTypes(t, planner.Get(t, "/openapi/v2").Object(t))

	teams, manifest := resourceOf("management.loft.sh", "Team"), team("planned")
	wantAbsent := func() {
		t.Helper()
		if _, err := teams.Get(ctx, manifest.Name(), metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			t.Fatalf("got %v, want NotFound", err)
		}
	}
	wantAbsent()
	for _, description := range []string{"created", "changed"} {
		applied, err := teams.Apply(ctx, manifest.Name(), &unstructured.Unstructured{Object: manifest.With("spec.description", description)},
			metav1.ApplyOptions{FieldManager: "Terraform"})
		must(t, err)
		wantFields(t, applied.Object, "spec.description", description)
	}
	must(t, teams.Delete(ctx, manifest.Name(), metav1.DeleteOptions{}))
	wantAbsent()

	admin.Post(t, customDefinitions, object{}.With("metadata.name", "widgets.example.com")).Want(t, http.StatusMethodNotAllowed)
	wantText(t, planner.Kubectl(t, "get", "crds"), "No resources found")
}

// wantTerraformTypes requires what the provider does of a schema that it turns into a type.
func wantTerraformTypes(t *testing.T, document object) {
	t.Helper()
	definitions := document["definitions"].(map[string]any)
	var check func(name string, node any, above []string)
	check = func(name string, node any, above []string) {
		described, _ := node.(map[string]any)
		properties, _ := described["properties"].(map[string]any)
		switch reference, _ := described["$ref"].(string); {
		case slices.Contains(above, reference):
			t.Errorf("%s holds itself", name)
		case reference != "":
			check(name, definitions[path.Base(reference)], append(above, reference))
		case described["type"] == nil:
			t.Errorf("%s has no type", name)
		case described["type"] == "array":
			check(name, described["items"], above)
		case described["additionalProperties"] != nil:
			check(name, described["additionalProperties"], above)
		}
		for field, property := range properties {
			check(name+"."+field, property, above)
		}
	}
	check("metadata", definitions["io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"], nil)
	for name, definition := range definitions {
		check(name, definition, nil)
	}
}
