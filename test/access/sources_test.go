package access_test

import (
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestSourcesOfRights(t *testing.T) {
	t.Parallel()
	play(t, map[string]func(*world){
		"a role allows its verbs and no others": func(w *world) {
			requests := map[string]func(actor, object) *garrettest.Response{
				"get":    func(a actor, app object) *garrettest.Response { return a.Get(w, app.Path()) },
				"create": func(a actor, _ object) *garrettest.Response { return a.Post(w, "apps", w.newApp()) },
				"update": func(a actor, app object) *garrettest.Response { return a.Put(w, app.Path(), app) },
				"patch": func(a actor, app object) *garrettest.Response {
					return a.Patch(w, app.Path(), types.MergePatchType, "{}")
				},
				"delete": func(a actor, app object) *garrettest.Response { return a.Delete(w, app.Path()) },

				"deletecollection": func(a actor, _ object) *garrettest.Response { return a.Delete(w, w.apps()) },
			}
			for held, allowed := range requests {
				user, app := w.user(w.role(rule(held, "apps"))), w.create(w.newApp())
				for verb, send := range requests {
					if verb != held {
						send(user, app).Want(w, http.StatusForbidden, "user "+quoted(user.name)+" cannot "+verb+" resource "+quoted("apps"))
					}
				}
				w.wantUnchanged(app)
				allowed(user, app).Object(w)
			}
		},
		"API groups": func(w *world) {
			app, reading := w.create(w.newApp()), rule("get", "apps")
			w.wantVisible(w.user(w.role(reading.With("apiGroups", list("", "garret.io", "cluster.loft.sh")))).Client)
			w.wantVisible(w.user(w.role(reading.With("apiGroups", list("*")))).Client, app)
			review := object{}.With("spec.resourceAttributes", attributes("get", app))
			w.user(w.role(rule("*", "*"))).Post(w, whoCanPath, review).Want(w, http.StatusForbidden, quoted("garret.io"))
			w.user(w.role(rule("*", "*").With("apiGroups", list("garret.io")))).Post(w, whoCanPath, review).Object(w)
		},
		"only management roles count": func(w *world) {
			app := w.create(w.newApp())
			w.wantVisible(w.user("loft-cluster-admin").Client)
			w.wantVisible(w.enrol(garrettest.User(fresh("user")).With("spec.groups", list("system:masters"))).Client)
			w.wantVisible(w.user(adminRole).Client, app)
		},
		"resourceNames": func(w *world) {
			named, _ := w.create(w.newApp()), w.create(w.newApp())
			w.wantVisible(w.user(w.role(rule("get", "apps", named.Name()))).Client, named)
		},
		"aggregation": func(w *world) {
			first, second, _ := w.create(w.newApp()), w.create(w.newApp()), w.create(w.newApp())
			outer, inner := fresh("label"), fresh("label")
			const aggregation = garrettest.RoleTemplate + ".aggregationRule"
			user := w.user(w.create(garrettest.Role(fresh("role")).With(aggregation, aggregating(outer)).With("metadata.labels."+inner, "true")).Name())
			w.wantVisible(user.Client)
			middle := w.create(garrettest.Role(fresh("role"), rule("get", "apps", first.Name())).
				With("metadata.labels."+outer, "true").With(aggregation, aggregating(inner)))
			w.wantVisible(user.Client, first)
			part := garrettest.Role(fresh("role"), rule("get", "apps", second.Name())).With(garrettest.RoleTemplate+".metadata.labels."+inner, "true")
			w.create(part.With("spec.management", false))
			w.wantVisible(user.Client, first)
			w.change(part.Path(), "spec.management", true)
			w.wantVisible(user.Client, first, second)
			w.change(middle.Path(), "metadata.labels", nil)
			w.wantVisible(user.Client)
		},
		"subresources": func(w *world) {
			target := w.user()
			byRule := func(subresources ...string) actor {
				user := w.user()
				w.change(target.path, "spec.access", list(grant("get", user.name).With("subresources", subresources)))
				return user
			}
			want := func(user actor, itself, profile, keys bool) {
				w.Helper()
				for suffix, allowed := range map[string]bool{"": itself, "/profile": profile, "/accesskeys": keys} {
					user.Get(w, target.path+suffix).Want(w, codeFor(allowed))
				}
			}
			want(w.user(w.role(rule("get", "users"))), true, false, false)
			want(w.user(w.role(rule("get", "users/profile"))), false, true, false)
			want(w.user(w.role(rule("get", "*/accesskeys"))), false, false, true)
			want(w.user(w.role(rule("get", "users/*"))), true, true, true)
			want(byRule(), true, false, false)
			want(byRule("profile"), true, true, false)
			want(byRule("*"), true, true, true)
			want(target, true, true, true)
		},
		"a creator owns": func(w *world) {
			const creatorRole = "loft-management-app-creator"
			user, team := w.user(creatorRole), w.enrol(newTeam(creatorRole))
			users, teams := user.Create(w, w.newApp()), team.Create(w, w.newApp())
			if users.Text("spec.owner.user") != user.name || teams.Text("spec.owner.team") != team.name {
				w.Errorf("the owners are %v and %v", users.At("spec.owner"), teams.At("spec.owner"))
			}
			w.wantVisible(user.Client, users)
			w.wantVisible(team.Client, teams)
			user.Delete(w, teams.Path()).Want(w, http.StatusForbidden)
			w.change(team.path, "spec.users", list(user.name))
			user.Delete(w, teams.Path()).Want(w, http.StatusOK)
		},
		"teams": func(w *world) {
			group := fresh("group")
			named, grouped, nested := w.user(), w.enrol(garrettest.User(fresh("user")).With("spec.groups", list(group))), w.user()
			inner := w.enrol(newTeam().With("spec.users", list(nested.name)))
			byRole := w.create(w.newApp())
			outer := w.enrol(newTeam(w.role(rule("get", "apps", byRole.Name()))).
				With("spec.users", list(named.name)).With("spec.groups", list(group, "loft:team:"+inner.name)))
			byRule := w.create(w.newApp(grant("get").With("teams", list(outer.name))))
			inners := w.create(w.newApp().With("spec.owner.team", inner.name))
			for _, member := range list(named, grouped, outer) {
				w.wantVisible(member.Client, byRole, byRule)
			}
			w.wantVisible(nested.Client, byRole, byRule, inners)
			w.wantVisible(inner.Client, byRole, byRule, inners)
			w.wantVisible(w.user().Client)
			wantNames(w, "the list of teams", nested.Get(w, "teams").Object(w).Names(), list(inner.name, outer.name))
			nested.Get(w, nested.path).Want(w, http.StatusOK, inner.name, outer.name)

			w.change(inner.path, "spec.groups", list("loft:team:"+outer.name))
			w.wantVisible(named.Client, byRole, byRule, inners)
		},
		"a user and a team of one name": func(w *world) {
			user := w.user()
			team := w.enrol(garrettest.Team(user.name))
			users, teams := w.create(w.newApp(grant("get", user.name))), w.create(w.newApp(grant("get").With("teams", list(team.name))))
			w.wantVisible(user.Client, users)
			w.wantVisible(team.Client, teams)
		},
		"everybody": func(w *world) {
			users, teams := w.create(w.newApp(grant("get", "*"))), w.create(w.newApp(grant("get").With("teams", list("*"))))
			user := w.user()
			w.wantVisible(user.Client, users)
			w.wantVisible(w.enrol(newTeam().With("spec.users", list(user.name))).Client, teams)
			w.wantVisible(user.Client, users, teams)
		},
		"a new user": func(w *world) {
			user := w.user()
			wantNames(w, "the list of users", user.Get(w, "users").Object(w).Names(), list(user.name))
			for _, plural := range list("teams", "clusters", "clusteraccesses", "clusterroletemplates", "spaceconstraints") {
				wantNames(w, plural, user.Get(w, plural).Object(w).Names(), nil)
			}
			user.Get(w, "events").Want(w, http.StatusForbidden)
			w.user("loft-management-activity-viewer").Get(w, "events?limit=1").Want(w, http.StatusOK)
			key := user.Create(w, keyFor("user", ""))
			w.user().Delete(w, key.Path()).Want(w, http.StatusForbidden)
			user.Delete(w, key.Path()).Want(w, http.StatusOK)
		},
		"the default objects": func(w *world) {
			for path, text := range map[string]string{
				"users/admin": "loft-admins", "teams/loft-admins": adminRole, "clusteraccesses/loft-admins": "loft-cluster-admin",
				"spaceconstraints/default": "loft-cluster-space-admin", "spaceconstraints/isolated": "NetworkPolicy",
				"clusterroletemplates/loft-management-default": "ownedaccesskeys",
			} {
				w.admin.Get(w, path).Want(w, http.StatusOK, text)
			}
		},
		"missing and forbidden look the same": func(w *world) {
			app, absent := w.create(w.newApp()), w.newApp()
			stranger := w.user()
			for _, method := range list(http.MethodGet, http.MethodDelete) {
				hidden := stranger.Do(w, method, app.Path(), nil).Want(w, http.StatusForbidden).Status(w).Message
				missing := stranger.Do(w, method, absent.Path(), nil).Want(w, http.StatusForbidden).Status(w).Message
				if strings.ReplaceAll(hidden, app.Name(), absent.Name()) != missing {
					w.Errorf("%q differs from %q", hidden, missing)
				}
			}
			w.user(w.role(rule("get", "apps"))).Get(w, absent.Path()).Want(w, http.StatusNotFound)

			creator := w.user(w.role(rule("create", "apps")))
			creator.Get(w, absent.Path()).Want(w, http.StatusNotFound)
			creator.Get(w, app.Path()).Want(w, http.StatusForbidden)
			w.apply(creator.Client, garrettest.Manifest("App", app.Name())).Want(w, http.StatusForbidden)
			w.apply(w.user(w.role(rule("patch", "apps"))).Client, absent).Want(w, http.StatusForbidden, "cannot create")
			w.apply(creator.Client, absent).Object(w)
		},
	})
}
