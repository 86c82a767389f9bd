package api_test

import (
	"net/http"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/garrettest"
)

const (
	jsonPatch      = types.JSONPatchType
	mergePatch     = types.MergePatchType
	strategicPatch = types.StrategicMergePatchType
)

type patch struct {
	kind types.PatchType
	body string
}

// apply applies on the server's side. Further parameters may follow the manager's name.
func apply(t *testing.T, c *garrettest.Client, manager string, o object) *garrettest.Response {
	t.Helper()
	return c.Patch(t, urlOf(o)+"?fieldManager="+manager, types.ApplyYAMLPatchType, o)
}

func foreignOwner(name string) object {
	return object{"apiVersion": "example.com/v1", "kind": "Widget", "name": name, "uid": name}
}

func TestPatches(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	original := team("").With("metadata.generateName", "patched-").
		With("metadata.labels", object{"a": "1"}).
		With("metadata.finalizers", []string{"example.com/a", "example.com/b"}).
		With("metadata.ownerReferences", []object{foreignOwner("a"), foreignOwner("b")}).
		With("spec.users", []string{"ada", "bo"})
	for _, tc := range []struct {
		name  string
		patch patch
		want  []string
	}{
		{
			"strategic adds to finalizers",
			patch{strategicPatch, `{"metadata":{"finalizers":["example.com/c","example.com/a"]}}`},
			[]string{"metadata.finalizers", "[example.com/c example.com/a example.com/b]"},
		},
		{
			"strategic takes from finalizers",
			patch{strategicPatch, `{"metadata":{"$deleteFromPrimitiveList/finalizers":["example.com/a"]}}`},
			[]string{"metadata.finalizers", "[example.com/b]"},
		},
		{
			"strategic orders finalizers",
			patch{strategicPatch, `{"metadata":{"$setElementOrder/finalizers":["example.com/b","example.com/a"]}}`},
			[]string{"metadata.finalizers", "[example.com/b example.com/a]"},
		},
		{
			"strategic merges owners by UID",
			patch{strategicPatch, `{"metadata":{"ownerReferences":[{"uid":"b","controller":true}]}}`},
			[]string{"metadata.ownerReferences.0.name", "a", "metadata.ownerReferences.1.name", "b", "metadata.ownerReferences.1.controller", "true"},
		},
		{
			"strategic deletes one owner",
			patch{strategicPatch, `{"metadata":{"ownerReferences":[{"uid":"a","$patch":"delete"}]}}`},
			[]string{"metadata.ownerReferences.0.name", "b", "metadata.ownerReferences.1", ""},
		},
		{
			"strategic replaces a map on request",
			patch{strategicPatch, `{"metadata":{"labels":{"$patch":"replace","b":"2"}}}`},
			[]string{"metadata.labels", "map[b:2]", "metadata.generation", "1"},
		},
		{
			"strategic replaces other lists",
			patch{strategicPatch, `{"spec":{"users":["cy"]}}`},
			[]string{"spec.users", "[cy]", "metadata.generation", "2"},
		},
		{
			"merge replaces every list",
			patch{mergePatch, `{"metadata":{"finalizers":["example.com/c"]},"spec":{"users":null}}`},
			[]string{"metadata.finalizers", "[example.com/c]", "spec.users", ""},
		},
		{
			"JSON moves and copies",
			patch{jsonPatch, `[{"op":"copy","from":"/spec/users","path":"/spec/groups"},{"op":"move","from":"/spec/users/0","path":"/spec/users/-"}]`},
			[]string{"spec.groups", "[ada bo]", "spec.users", "[bo ada]"},
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			url := urlOf(create(t, admin, original))
			wantFields(t, admin.Patch(t, url, tc.patch.kind, tc.patch.body).Object(t), tc.want...)
			wantFields(t, admin.Get(t, url).Object(t), tc.want...)
		})
	}

	t.Run("refused", func(t *testing.T) {
		stored := create(t, admin, original)
		for refused, code := range map[patch]int{
			{strategicPatch, `[]`}:                               http.StatusBadRequest,
			{strategicPatch, `{"metadata":{"name":"other"}}`}:    http.StatusBadRequest,
			{strategicPatch, `{"spec":{"users":["No Name"]}}`}:   http.StatusUnprocessableEntity,
			{mergePatch, `{"spec":`}:                             http.StatusBadRequest,
			{jsonPatch, `{}`}:                                    http.StatusBadRequest,
			{jsonPatch, `[{"op":"remove","path":"/spec/nope"}]`}: http.StatusUnprocessableEntity,
			{"application/json", `{}`}:                           http.StatusUnsupportedMediaType,
		} {
			if got := admin.Patch(t, urlOf(stored), refused.kind, refused.body); got.Code != code {
				t.Errorf("%v: got %d, want %d: %s", refused, got.Code, code, got.Body)
			}
		}
		wantFields(t, admin.Get(t, urlOf(stored)).Object(t), "metadata.resourceVersion", stored.Version())
	})
}

func TestServerSideApply(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()

	t.Run("conflicts with each field of a plain create", func(t *testing.T) {
		manifest := team("created").With("metadata.labels.tier", "gold").With("spec.users", []string{"ada"}).With("spec.owner.user", "ada")
		admin.Post(t, "teams?fieldManager=founder", manifest).Want(t, http.StatusCreated)
		for path, value := range map[string]any{"metadata.labels.tier": "iron", "spec.users": []string{"bo"}, "spec.owner.user": "bo"} {
			refusal := apply(t, admin, "rival", team("created").With(path, value)).Want(t, http.StatusConflict, "founder").Status(t)
			if causes := refusal.Details.Causes; len(causes) != 1 || causes[0].Type != metav1.CauseTypeFieldManagerConflict || causes[0].Field != "."+path {
				t.Errorf("got causes %v, want one conflict at .%s", causes, path)
			}
		}
		apply(t, admin, "rival", manifest.With("metadata.labels.zone", "east")).Want(t, http.StatusOK)
	})

	t.Run("a shared field stays until its last manager drops it", func(t *testing.T) {
		shared := team("shared").With("spec.displayName", "Shared")
		apply(t, admin, "a", shared).Want(t, http.StatusCreated)
		apply(t, admin, "b", shared).Want(t, http.StatusOK)
		wantFields(t, apply(t, admin, "a", team("shared")).Object(t), "spec.displayName", "Shared")
		wantFields(t, apply(t, admin, "b", team("shared")).Object(t), "spec.displayName", "")
	})

	t.Run("an update takes a field over, and force takes it back", func(t *testing.T) {
		manifest := team("edited").With("spec.description", "applied")
		apply(t, admin, "a", manifest).Want(t, http.StatusCreated)
		describe(t, admin.WithHeader("User-Agent", "editor/1.2 (linux)"), manifest, "edited")
		apply(t, admin, "a", manifest).Want(t, http.StatusConflict, `\"editor\"`)
		forced := apply(t, admin, "a&force=true", manifest).Object(t)
		wantFields(t, forced, "spec.description", "applied", "metadata.managedFields.0.manager", "a", "metadata.managedFields.1", "")
	})

	t.Run("managers hold single finalizers and owners", func(t *testing.T) {
		for _, manager := range []string{"a", "b"} {
			apply(t, admin, manager, team("lists").
				With("metadata.finalizers", []string{"example.com/" + manager}).
				With("metadata.ownerReferences", []object{foreignOwner(manager)})).Object(t)
		}
		wantFields(t, admin.Get(t, "teams/lists").Object(t), "metadata.finalizers", "[example.com/a example.com/b]", "metadata.ownerReferences.1.name", "b")
		wantFields(t, apply(t, admin, "a", team("lists")).Object(t),
			"metadata.finalizers", "[example.com/b]", "metadata.ownerReferences.0.name", "b", "metadata.ownerReferences.1", "")
	})

	t.Run("a dry run creates nothing", func(t *testing.T) {
		apply(t, admin, "a&dryRun=All", team("rehearsed")).Want(t, http.StatusCreated)
		admin.Get(t, "teams/rehearsed").Want(t, http.StatusNotFound)
	})

	t.Run("a manager's name has a limit", func(t *testing.T) {
		apply(t, admin, strings.Repeat("m", 129), team("unnamed")).Want(t, http.StatusUnprocessableEntity, "fieldManager")
	})
}
