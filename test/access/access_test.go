// Package access_test checks who may do what, against a whole server and
// through both doors. Each refusal has a twin in which the same request succeeds.
package access_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/garrettest"
)

type object = garrettest.Object

const (
	adminRole     = "loft-management-admin"
	userAdminRole = "loft-management-user-admin"
	rulesPath     = garrettest.RoleTemplate + ".rules"
)

var rule = garrettest.Rule

// world is one scenario's view of a server that it shares with others.
type world struct {
	*testing.T

	srv   *garrettest.Server
	admin *garrettest.Client
	door  garrettest.Door
	set   string // labels the scenario's apps
}

func newWorld(t *testing.T, srv *garrettest.Server, door garrettest.Door) *world {
	t.Helper()
	return &world{T: t, srv: srv, admin: srv.Admin().Through(t, door), door: door, set: fresh("set")}
}

// play runs each scenario through each door, all on one server.
func play(t *testing.T, scenarios map[string]func(*world)) {
	t.Helper()
	srv := garrettest.Start(t)
	for name, scenario := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			garrettest.EachDoor(t, func(t *testing.T, door garrettest.Door) { scenario(newWorld(t, srv, door)) })
		})
	}
}

var serial atomic.Int64

// fresh returns a name that no other has. Later names of a prefix sort last.
func fresh(prefix string) string { return fmt.Sprintf("%s-%05d", prefix, serial.Add(1)) }

func list[T any](items ...T) []T { return items }

// actor is a user or a team, with a key.
type actor struct {
	*garrettest.Client

	name, path string
}

func (w *world) enrol(manifest object) actor {
	w.Helper()
	return actor{w.admin.Enrol(w, manifest), manifest.Name(), manifest.Path()}
}

func (w *world) user(roles ...string) actor {
	w.Helper()
	return w.enrol(garrettest.User(fresh("user"), roles...))
}

func (w *world) create(manifest object) object {
	w.Helper()
	return w.admin.Create(w, manifest)
}

func (w *world) role(rules ...object) string {
	w.Helper()
	return w.create(garrettest.Role(fresh("role"), rules...)).Name()
}

func newTeam(roles ...string) object { return garrettest.Team(fresh("team"), roles...) }

func (w *world) newApp(access ...object) object {
	return garrettest.Manifest("App", fresh("app")).With("metadata.labels.set", w.set).With("spec.access", access)
}

// apps is the collection of the scenario's apps.
func (w *world) apps() string { return "apps?labelSelector=set=" + w.set }

// grant returns an access rule for users.
func grant(verbs string, users ...string) object {
	return object{"verbs": strings.Fields(verbs), "users": users}
}

// change sets a field as the administrator.
func (w *world) change(path, field string, value any) object {
	w.Helper()
	return w.admin.Patch(w, path, types.MergePatchType, object{}.With(field, value)).Object(w)
}

// scoped returns a client with a new key of a user's, which has those scope rules.
func (w *world) scoped(user string, rules ...object) *garrettest.Client {
	w.Helper()
	key := w.create(keyFor("user", user).With("spec.scope.rules", rules))
	return w.srv.As(key.Text("spec.key")).Through(w, w.door)
}

func scopeRule(verbs, resources string, names ...string) object {
	return object{
		"verbs":     strings.Fields(verbs),
		"resources": list(object{"group": "management.loft.sh", "resources": strings.Fields(resources), "resourceNames": names}),
	}
}

func keyFor(userOrTeam, name string) object {
	return garrettest.Manifest("OwnedAccessKey", fresh("key")).With("spec."+userOrTeam, name)
}

// An editor sets one field of an object, in one of the ways that there are.
type editor func(w *world, c *garrettest.Client, current object, field string, value any) *garrettest.Response

func patcher(patchType types.PatchType) editor {
	return func(w *world, c *garrettest.Client, current object, field string, value any) *garrettest.Response {
		return c.Patch(w, current.Path(), patchType, object{}.With(field, value))
	}
}

var editors = map[string]editor{
	"update": func(w *world, c *garrettest.Client, current object, field string, value any) *garrettest.Response {
		return c.Put(w, current.Path(), current.With(field, value))
	},
	"merge patch":     patcher(types.MergePatchType),
	"strategic patch": patcher(types.StrategicMergePatchType),
	"JSON patch": func(w *world, c *garrettest.Client, current object, field string, value any) *garrettest.Response {
		operation := object{"op": "add", "path": "/" + strings.ReplaceAll(field, ".", "/"), "value": value}
		return c.Patch(w, current.Path(), types.JSONPatchType, list(operation))
	},
	"apply": func(w *world, c *garrettest.Client, current object, field string, value any) *garrettest.Response {
		manifest := garrettest.Manifest(current.Text("kind"), current.Name()).With("metadata.namespace", current.Text("metadata.namespace"))
		return w.apply(c, manifest.With(field, value))
	},
}

func (w *world) apply(c *garrettest.Client, manifest object) *garrettest.Response {
	return c.Patch(w, manifest.Path()+"?force=true&fieldManager="+fresh("manager"), types.ApplyYAMLPatchType, manifest)
}

// edit is a change that one client must be refused and another allowed.
type edit struct {
	path, field      string
	value            any
	refused, allowed *garrettest.Client
	saying           string
}

// try makes an edit in every way, and undoes it after each.
func (w *world) try(e edit) {
	w.Helper()
	for way, send := range editors {
		w.Logf("%s of %s by %s", e.field, e.path, way)
		before := w.admin.Get(w, e.path).Object(w)
		send(w, e.refused, before, e.field, e.value).Want(w, http.StatusForbidden, e.saying)
		w.wantUnchanged(before)
		if after := send(w, e.allowed, before, e.field, e.value).Object(w); after.Text(e.field) == before.Text(e.field) {
			w.Fatalf("the allowed edit left %s as it was", e.field)
		}
		w.admin.Put(w, e.path, before.With("metadata.resourceVersion", "")).Want(w, http.StatusOK)
	}
}

// tryCreating has one client refused an object and another allowed it, by create and by apply.
func (w *world) tryCreating(manifest object, refused, allowed *garrettest.Client, saying string) {
	w.Helper()
	refused.Post(w, manifest.Collection(), manifest).Want(w, http.StatusForbidden, saying)
	w.apply(refused, manifest).Want(w, http.StatusForbidden, saying)
	w.admin.Get(w, manifest.Path()).Want(w, http.StatusNotFound)
	allowed.Create(w, manifest)
}

func (w *world) wantUnchanged(before object) {
	w.Helper()
	if after := w.admin.Get(w, before.Path()).Object(w); after.Version() != before.Version() {
		w.Fatalf("a refused request stored %v", after)
	}
}

// wantVisible holds a list of the scenario's apps, and a get of each, to the same answer.
func (w *world) wantVisible(c *garrettest.Client, apps ...object) {
	w.Helper()
	var want []string
	for _, app := range apps {
		want = append(want, app.Name())
	}
	wantNames(w, "the list", c.Get(w, w.apps()).Object(w).Names(), want)
	for _, name := range w.admin.Get(w, w.apps()).Object(w).Names() {
		c.Get(w, "apps/"+name).Want(w, codeFor(slices.Contains(want, name)))
	}
}

func codeFor(allowed bool) int {
	if allowed {
		return http.StatusOK
	}
	return http.StatusForbidden
}

func wantNames(t testing.TB, what string, got, want []string) {
	t.Helper()
	if got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		t.Fatalf("%s has %q, want %q", what, got, want)
	}
}

// quoted is a name as it appears within a JSON string.
func quoted(name string) string { return `\"` + name + `\"` }
