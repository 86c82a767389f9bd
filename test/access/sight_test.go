package access_test

import (
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/garrettest"
)

// wantEnded wants a watch's next event to be an error with a code.
func (w *world) wantEnded(watch *garrettest.Watch, code string) {
	w.Helper()
	if event := watch.Next(w); event.Type != "ERROR" || event.Object.Text("code") != code {
		w.Fatalf("got %s %.500v, want an error with the code %s", event.Type, event.Object, code)
	}
}

// wantExpired wants a watch from a version to get 410, as its answer or as its first event.
func (w *world) wantExpired(c *garrettest.Client, version string) {
	w.Helper()
	body := c.Get(w, w.apps()+"&watch=true&timeoutSeconds=20&resourceVersion="+version).Body
	if first, _, _ := strings.Cut(body, "\n"); !strings.Contains(first, `"code":410`) {
		w.Fatalf("a watch from %s got %.500q, want 410", version, body)
	}
}

// mixedApps creates apps of which a user may get every other one, and returns the names of those.
func (w *world) mixedApps(user actor) (visible []string) {
	for range 3 {
		w.create(w.newApp())
		visible = append(visible, w.create(w.newApp(grant("get", user.name))).Name())
	}
	w.create(w.newApp())
	return visible
}

func TestCollectionsHoldWhatMayBeGot(t *testing.T) {
	t.Parallel()
	play(t, map[string]func(*world){
		"pages": func(w *world) {
			user := w.user()
			visible := w.mixedApps(user)
			token := ""
			for i, name := range visible {
				page := user.Get(w, w.apps()+"&limit=1&continue="+token).Object(w)
				wantNames(w, "a page", page.Names(), list(name))
				if token = page.Text("metadata.continue"); (token == "") != (i == len(visible)-1) {
					w.Fatalf("page %d of %d has the token %q", i+1, len(visible), token)
				}
			}
			borrowed := w.admin.Get(w, w.apps()+"&limit=1").Object(w).Text("metadata.continue")
			wantNames(w, "a page from another's token", user.Get(w, w.apps()+"&continue="+borrowed).Object(w).Names(), visible)
		},
		"counts": func(w *world) {
			user, namespace := w.user(), fresh("space")
			secret := garrettest.Manifest("SharedSecret", "").With("metadata.namespace", namespace)
			for _, reader := range list(user.name, user.name, "admin", "admin") {
				w.create(secret.With("metadata.name", fresh("secret")).With("spec.access", list(grant("get", reader))))
			}
			for c, want := range map[*garrettest.Client]string{user.Client: "", w.user(w.role(rule("get", "sharedsecrets"))).Client: "3"} {
				if got := c.Get(w, secret.Collection()+"?limit=1").Object(w).Text("metadata.remainingItemCount"); got != want {
					w.Errorf("got a remainingItemCount of %q, want %q", got, want)
				}
			}
		},
		"the verb list shows nothing": func(w *world) {
			w.create(w.newApp())
			w.wantVisible(w.user(w.role(rule("list watch", "apps"))).Client)
		},
		"watches": func(w *world) {
			user := w.user()
			existing := w.mixedApps(user)
			watch := user.Watch(w, w.apps())
			for _, name := range append(existing, w.mixedApps(user)...) {
				watch.Want(w, "ADDED", name)
			}
			w.admin.Delete(w, w.create(w.newApp()).Path()).Want(w, http.StatusOK)
			w.admin.Delete(w, "apps/"+existing[0]).Want(w, http.StatusOK)
			watch.Want(w, "DELETED", existing[0])
		},
		"deletecollection": func(w *world) {
			user := w.user(w.role(rule("deletecollection", "apps")))
			hidden := w.create(w.newApp())
			w.create(w.newApp(grant("get", user.name)))
			user.Delete(w, w.apps()).Want(w, http.StatusOK)
			w.wantVisible(w.admin, hidden)

			named := w.create(w.newApp())
			w.scoped("admin", scopeRule("deletecollection", "apps", named.Name())).Delete(w, w.apps()).Want(w, http.StatusOK)
			w.wantVisible(w.admin, hidden)
		},
		"secret fields": func(w *world) {
			const password, lastApplied = "marker-password", "kubectl.kubernetes.io/last-applied-configuration"
			reader, editor, blind := w.user(), w.user(), w.user()
			manifest := w.newApp(grant("get delete", reader.name), grant("get patch", editor.name), grant("patch", blind.name)).
				With("spec.config.chart", object{"name": "chart", "password": password}).With("metadata.finalizers", list("example.org/keep"))
			app := w.create(manifest.With("metadata.annotations", object{lastApplied: `{"spec":{"config":{"chart":{"password":"` + password + `"}}}}`}))
			want := func(shown bool, got object) {
				w.Helper()
				annotation := strings.Contains(got.Text("metadata.annotations"), password)
				if field := got.Text("spec.config.chart.password") == password; got.Name() != app.Name() || field != shown || annotation != shown {
					w.Fatalf("want the password shown: %t; got %v", shown, got)
				}
			}
			readOnlyKey := w.scoped(editor.name, scopeRule("get list watch", "apps"))
			for c, shown := range map[*garrettest.Client]bool{reader.Client: false, readOnlyKey: false, editor.Client: true} {
				want(shown, c.Get(w, app.Path()).Object(w))
				want(shown, c.Get(w, w.apps()).Object(w).Objects("items")[0])
				want(shown, c.Watch(w, w.apps()).Want(w, "ADDED", app.Name()))
			}
			want(true, editor.Patch(w, app.Path(), types.MergePatchType, "{}").Object(w))
			want(false, blind.Patch(w, app.Path(), types.MergePatchType, "{}").Object(w))
			guess := list(object{"op": "test", "path": "/spec/config/chart/password", "value": password})
			blind.Patch(w, app.Path(), types.JSONPatchType, guess).Want(w, http.StatusForbidden)
			editor.Patch(w, app.Path(), types.JSONPatchType, guess).Want(w, http.StatusOK)

			watch := reader.Watch(w, w.apps())
			watch.Want(w, "ADDED", app.Name())
			w.change(reader.path, "spec.clusterRoles", garrettest.RoleRefs(w.role(rule("update", "apps"))))
			want(true, watch.Want(w, "MODIFIED", app.Name()))
			w.change(reader.path, "spec.clusterRoles", nil)
			want(false, watch.Want(w, "MODIFIED", app.Name()))
			if kept := reader.Delete(w, app.Path()).Want(w, http.StatusOK, "deletionTimestamp"); strings.Contains(kept.Body, password) {
				w.Errorf("a deletion shows the password: %s", kept.Body)
			}
		},
	})
}

func TestTablesHoldWhatMayBeGot(t *testing.T) {
	t.Parallel()
	w := newWorld(t, garrettest.Start(t), garrettest.REST)
	user := w.user()
	visible := w.mixedApps(user)
	w.change("apps/"+visible[0], "spec.config.chart", object{"name": "chart", "password": "marker-password"})
	table := user.WithHeader("Accept", "application/json;as=Table;v=v1;g=meta.k8s.io").Get(t, "apps?includeObject=Object")
	var rows []string
	for _, row := range table.Object(t).Objects("rows") {
		rows = append(rows, row.Text("cells.0"))
	}
	wantNames(t, "the table", rows, visible)
	if strings.Contains(table.Body, "marker-password") {
		t.Errorf("a reader's table shows a password: %s", table.Body)
	}
}

// A route prepares a way for a user to get an app, and returns what opens and closes it.
type route func(w *world, user actor, app object) (gain, lose func())

// toggle sets a field, and clears it.
func (w *world) toggle(path, field string, value any) (set, unset func()) {
	return func() { w.change(path, field, value) }, func() { w.change(path, field, nil) }
}

func (w *world) readerOf(app object) string { return w.role(rule("get", "apps", app.Name())) }

// lifetime creates an object, and deletes it.
func (w *world) lifetime(manifest object) (create, remove func()) {
	return func() { w.create(manifest) }, func() { w.admin.Delete(w, manifest.Path()).Want(w, http.StatusOK) }
}

var routes = map[string]route{
	"access rule": func(w *world, user actor, app object) (gain, lose func()) {
		return w.toggle(app.Path(), "spec.access", list(grant("get", user.name)))
	},
	"binding": func(w *world, user actor, app object) (gain, lose func()) {
		return w.toggle(user.path, "spec.clusterRoles", garrettest.RoleRefs(w.readerOf(app)))
	},
	"membership": func(w *world, user actor, app object) (gain, lose func()) {
		team := w.create(newTeam())
		w.change(app.Path(), "spec.owner", object{"user": nil, "team": team.Name()})
		return w.toggle(team.Path(), "spec.users", list(user.name))
	},
	"nested team": func(w *world, user actor, app object) (gain, lose func()) {
		inner := w.create(newTeam().With("spec.users", list(user.name)))
		return w.toggle(w.create(newTeam(w.readerOf(app))).Path(), "spec.groups", list("loft:team:"+inner.Name()))
	},
	"team's lifetime": func(w *world, user actor, app object) (gain, lose func()) {
		return w.lifetime(newTeam(w.readerOf(app)).With("spec.users", list(user.name)))
	},
	"role edit": func(w *world, user actor, app object) (gain, lose func()) {
		role := w.role()
		w.change(user.path, "spec.clusterRoles", garrettest.RoleRefs(role))
		return w.toggle("clusterroletemplates/"+role, rulesPath, list(rule("get", "apps", app.Name())))
	},
	"role's lifetime": func(w *world, user actor, app object) (gain, lose func()) {
		role := garrettest.Role(fresh("role"), rule("get", "apps", app.Name()))
		w.change(user.path, "spec.clusterRoles", garrettest.RoleRefs(role.Name()))
		return w.lifetime(role)
	},
	"aggregation": func(w *world, user actor, app object) (gain, lose func()) {
		label := fresh("label")
		role := w.create(garrettest.Role(fresh("role")).With(garrettest.RoleTemplate+".aggregationRule", aggregating(label)))
		w.change(user.path, "spec.clusterRoles", garrettest.RoleRefs(role.Name()))
		return w.toggle("clusterroletemplates/"+w.readerOf(app), "metadata.labels", object{label: "true"})
	},
}

func TestGainingAndLosingAccess(t *testing.T) {
	t.Parallel()
	scenarios := map[string]func(*world){}
	for name, prepare := range routes {
		scenarios[name] = func(w *world) {
			user := w.user()
			always, app := w.create(w.newApp(grant("get", user.name))), w.create(w.newApp())
			gain, lose := prepare(w, user, app)
			watch := user.Watch(w, w.apps())
			watch.Want(w, "ADDED", always.Name())
			gain()
			watch.Want(w, "ADDED", app.Name())

			page := user.Get(w, w.apps()+"&limit=1").Object(w)
			rest := w.apps() + "&continue=" + page.Text("metadata.continue")
			wantNames(w, "the second page", user.Get(w, rest).Object(w).Names(), list(app.Name()))
			lose()
			watch.Want(w, "DELETED", app.Name())
			user.Get(w, rest).Want(w, http.StatusGone)
			w.wantExpired(user.Client, page.Version())

			resumed := user.Watch(w, w.apps()+"&resourceVersion="+user.Get(w, w.apps()).Object(w).Version())
			for _, changed := range list(app, always) {
				w.change(changed.Path(), "spec.description", "changed")
			}
			watch.Want(w, "MODIFIED", always.Name())
			resumed.Want(w, "MODIFIED", always.Name())
		}
	}
	scenarios["resuming amid a change"] = func(w *world) {
		user, first := w.user(), w.create(w.newApp())
		w.create(w.newApp())
		watch := user.Watch(w, w.apps())
		w.change(user.path, "spec.clusterRoles", garrettest.RoleRefs("loft-management-app-viewer"))
		w.wantExpired(user.Client, watch.Want(w, "ADDED", first.Name()).Version())
	}
	scenarios["other people's changes expire nothing"] = func(w *world) {
		user := w.user()
		team := w.create(newTeam().With("spec.users", list(user.name)))
		version := user.Get(w, w.apps()).Object(w).Version()
		w.change(team.Path(), "spec.users", list(user.name, w.user().name))
		w.change(user.path, "spec.displayName", "Ana")
		app := w.create(w.newApp(grant("get", user.name)))
		user.Watch(w, w.apps()+"&resourceVersion="+version).Want(w, "ADDED", app.Name())
	}
	play(t, scenarios)
}

func TestResumingAcrossARestart(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	var afterwards []func()
	for _, door := range list(garrettest.REST, garrettest.GRPC) {
		w := newWorld(t, srv, door)
		steady := w.user(w.strength())
		w.create(newTeam(w.strength()).With("spec.users", list(steady.name)))
		visible := w.mixedApps(steady)
		page := steady.Get(w, w.apps()+"&limit=1").Object(w)
		missed := w.create(w.newApp(grant("get", steady.name)))
		afterwards = append(afterwards, func() {
			steady.Watch(w, w.apps()+"&resourceVersion="+page.Version()).Want(w, "ADDED", missed.Name())
			wantNames(w, "the rest", steady.Get(w, w.apps()+"&continue="+page.Text("metadata.continue")).Object(w).Names(), visible[1:])
		})
		for name, prepare := range routes {
			user, app := w.user(), w.create(w.newApp())
			gain, lose := prepare(w, user, app)
			gain()
			version := user.Get(w, w.apps()).Object(w).Version()
			lose()
			afterwards = append(afterwards, func() {
				t.Logf("after losing by %s, over %s", name, door)
				w.wantExpired(user.Client, version)
			})
		}
	}
	srv.Restart(t)
	for _, check := range afterwards {
		check()
	}
}
