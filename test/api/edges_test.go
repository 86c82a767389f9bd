package api_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestWorkIsBoundedBelowTheBodyLimit(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()

	t.Run("values", func(t *testing.T) {
		admin.Post(t, "teams", team("many").With("spec.access", slices.Repeat([]object{{}}, 100_001))).Want(t, tooLarge, "100000 values")
	})
	t.Run("managed fields", func(t *testing.T) {
		admin.Post(t, "teams", team("managed").With("metadata.managedFields", slices.Repeat([]object{{}}, 501))).
			Want(t, http.StatusUnprocessableEntity, "metadata.managedFields")
	})
	t.Run("operations on a long list", func(t *testing.T) {
		long := create(t, admin, team("long").With("spec.groups", slices.Repeat([]string{"g"}, 20_000)))
		insert := []object{{"op": "add", "path": "/spec/groups/0", "value": "g"}}
		admin.Patch(t, urlOf(long), jsonPatch, slices.Repeat(insert, 2000)).Want(t, tooLarge, "this one has 2000")
		admin.Patch(t, urlOf(long), jsonPatch, slices.Repeat(insert, 20)).Want(t, http.StatusOK)
	})
	t.Run("regular expressions", func(t *testing.T) {
		var parameters []object
		for i := range 5 {
			parameters = append(parameters, object{"variable": fmt.Sprint("v", i), "validation": strings.Repeat("a", 4096)})
		}
		app := garrettest.Manifest("App", "patterns")
		admin.Post(t, "apps", app.With("spec.parameters", parameters)).Want(t, http.StatusUnprocessableEntity, "16384 bytes in all")
		create(t, admin, app.With("spec.parameters", parameters[:4]))
	})
}

func TestPatchesThatTheLibrariesChokeOnAreRefused(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	path := urlOf(create(t, admin, team("a").With("spec.users", []string{"ana"}).
		With("metadata.finalizers", []string{"example.com/hold"}).With("metadata.ownerReferences", []object{foreignOwner("x")})))

	admin.Patch(t, path, jsonPatch, `[{"op":"test","path":"/spec/users","value":[null]}]`).Want(t, http.StatusBadRequest)
	admin.Patch(t, path, strategicPatch, `{"metadata":{"$setElementOrder/finalizers":[{}],"finalizers":[{}]}}`).Want(t, http.StatusBadRequest)
	admin.Patch(t, path, strategicPatch, `{"metadata":{"$setElementOrder/ownerReferences":[{"uid":[]}],"ownerReferences":[{"uid":[]}]}}`).
		Want(t, http.StatusBadRequest)
	admin.Patch(t, path, mergePatch, `[]`).Want(t, http.StatusBadRequest, "must be an object")
}

func TestManagersWhoAgreeOnZerosDoNotConflict(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	user := garrettest.Manifest("User", "ana").With("spec", object{"disabled": false, "groups": []string{}, "description": "", "tokenGeneration": 0})
	apply(t, admin, "first", user).Want(t, http.StatusCreated)
	shared := apply(t, admin, "second", user).Want(t, http.StatusOK).Object(t)
	wantFields(t, apply(t, admin, "first", user).Object(t), "metadata.resourceVersion", shared.Version())
	apply(t, admin, "second", user.With("spec.disabled", true)).Want(t, http.StatusConflict, ".spec.disabled")
}

func TestNamingAnOwnerReplacesTheDefaultOne(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	for name, change := range map[string]func(object) *garrettest.Response{
		"merged":  func(o object) *garrettest.Response { return admin.Patch(t, urlOf(o), mergePatch, o) },
		"applied": func(o object) *garrettest.Response { return apply(t, admin, "git", o) },
	} {
		wantFields(t, create(t, admin, team(name)), "spec.owner.user", "admin")
		wantFields(t, change(team(name).With("spec.owner.team", "ops")).Object(t), "spec.owner", "map[team:ops]")
		change(team(name).With("spec.owner", object{"user": "ana", "team": "dev"})).Want(t, http.StatusUnprocessableEntity, "not both")
	}
}

func TestHeadAndTimeout(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	if head := admin.Do(t, http.MethodHead, "teams", nil).Want(t, http.StatusOK); head.Body != "" {
		t.Errorf("HEAD has the body %q", head.Body)
	}
	admin.Get(t, "teams?timeout=soon").Want(t, http.StatusBadRequest, "duration")
	admin.Post(t, "teams?timeout=1ns", team("late")).Want(t, http.StatusGatewayTimeout)
	admin.Post(t, "teams?timeout=1m", team("in-time")).Want(t, http.StatusCreated)
}
