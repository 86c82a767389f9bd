package access_test

import (
	"net/http"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

const impersonatorRole = "loft-management-impersonator"

func as(c *garrettest.Client, user string) *garrettest.Client {
	return c.WithHeader("Impersonate-User", user)
}

func (w *world) wantSelf(c *garrettest.Client, user string) {
	w.Helper()
	if got := c.Post(w, "selves", object{}).Object(w).Text("status.user.name"); got != user {
		w.Fatalf("the caller is %q, want %q", got, user)
	}
}

func (w *world) wantNobody(c *garrettest.Client, saying ...string) {
	w.Helper()
	c.Post(w, "selves", object{}).Want(w, http.StatusForbidden, saying...)
}

func TestImpersonation(t *testing.T) {
	t.Parallel()
	play(t, map[string]func(*world){
		"without the right": func(w *world) {
			user, app := w.user(), w.newApp()
			w.tryCreating(app, as(user.Client, "admin"), as(w.admin, "admin"), "cannot impersonate")
			w.wantNobody(as(user.Client, "nobody"), "no role, owner or access rule")
			w.wantNobody(as(w.admin, "nobody"), "no such active user")
			user.WithHeader("Impersonate-Group", "loft:admins").Get(w, app.Path()).Want(w, http.StatusBadRequest)
			for _, header := range list("Impersonate-Uid", "Impersonate-Extra-Scopes") {
				w.wantNobody(as(w.admin, user.name).WithHeader(header, "1"), "only a user and groups")
			}
		},
		"other headers say nothing": func(w *world) {
			user := w.user()
			for header, value := range map[string]string{
				"Grpc-Metadata-Authorization": "Bearer " + w.srv.AdminToken, "Grpcgateway-Authorization": "Bearer " + w.srv.AdminToken,
				"Grpc-Metadata-Impersonate-User": "admin", "X-Remote-User": "admin",
			} {
				w.wantSelf(user.WithHeader(header, value), user.name)
				w.srv.As("").WithHeader(header, value).Get(w, "teams").Want(w, http.StatusUnauthorized)
			}
		},
		"the verb spelt out": func(w *world) {
			impersonator, target := w.user(impersonatorRole), w.user(w.role(rule("get", "apps")))
			app := w.create(w.newApp())
			w.wantVisible(impersonator.Client)
			w.wantVisible(as(impersonator.Client, target.name), app)
			w.change(target.path, "spec.subject", target.name+"@example.org")
			w.wantSelf(as(impersonator.Client, target.name+"@example.org"), target.name)
			w.wantNobody(as(impersonator.Client, "admin"), "cannot impersonate")
			w.wantSelf(as(w.user(adminRole).Client, "admin"), "admin")
			w.change(target.path, "spec.disabled", true)
			w.wantNobody(as(impersonator.Client, target.name), "no such active user")
		},
		"the verb for one name": func(w *world) {
			target := w.user(w.strength())
			impersonator := w.user(w.role(rule("impersonate", "users", target.name)))
			w.wantSelf(as(impersonator.Client, target.name), target.name)
			w.wantNobody(as(impersonator.Client, w.user().name))
		},
		"a wildcard": func(w *world) {
			weak, strong, role := w.managers()
			target := w.user(role)
			w.wantNobody(as(weak.Client, target.name), lacksStrength)
			w.wantSelf(as(strong.Client, target.name), target.name)
		},
		"a wildcard cannot grant the verb": func(w *world) {
			manager := w.user(userAdminRole)
			w.try(edit{
				manager.path, "spec.clusterRoles", garrettest.RoleRefs(userAdminRole, impersonatorRole), manager.Client,
				w.user(userAdminRole, impersonatorRole).Client, "the right to impersonate",
			})
		},
		"owning the user": func(w *world) {
			owner := w.user()
			target := w.create(garrettest.User(fresh("user")).With("spec.owner.user", owner.name))
			w.wantSelf(as(owner.Client, target.Name()), target.Name())
			w.change(target.Path(), "spec.clusterRoles", garrettest.RoleRefs(w.strength()))
			w.wantNobody(as(owner.Client, target.Name()), lacksStrength)
		},
		"a watch ends when its target is granted more": func(w *world) {
			manager, target := w.user(userAdminRole), w.user()
			watch := as(manager.Client, target.name).Watch(w, w.apps())
			watch.Want(w, "ADDED", w.create(w.newApp(grant("get", target.name, manager.name))).Name())
			w.create(w.newApp(grant("get", target.name)))
			w.wantEnded(watch, "403")
		},
		"groups": func(w *world) {
			group, reading, target := fresh("group"), w.role(rule("get", "apps")), w.user()
			app := w.create(w.newApp())
			w.create(newTeam(reading).With("spec.groups", list(group)))
			groups := w.role(rule("impersonate", "users groups"))
			in := func(user actor, group string) *garrettest.Client {
				return as(user.Client, target.name).WithHeader("Impersonate-Group", group)
			}
			w.wantNobody(in(w.user(impersonatorRole, reading), group), quoted("groups"))
			w.wantNobody(in(w.user(groups), group), "the right to get")
			w.wantVisible(in(w.user(groups, reading), group), app)
			w.wantNobody(in(w.user(groups, reading), "loft:admins"))
			w.wantVisible(in(w.user(groups), "system:masters"))
		},
		"a group without a name owns nothing": func(w *world) {
			impersonator, team := w.user(w.role(rule("impersonate", "users groups"))), w.create(newTeam())
			w.create(w.newApp())
			w.create(w.newApp().With("spec.owner.team", team.Name()))
			for _, group := range list("loft:user:", "loft:team:") {
				w.wantVisible(as(impersonator.Client, impersonator.name).WithHeader("Impersonate-Group", group))
			}
		},
		"the scope persists": func(w *world) {
			target := w.user(w.role(rule("get", "apps")))
			first, second := w.create(w.newApp()), w.create(w.newApp())
			reading := scopeRule("get list", "apps", first.Name())
			w.wantNobody(as(w.scoped("admin", reading), target.name), "the scope of the access key")
			w.wantVisible(as(w.scoped("admin", reading, scopeRule("impersonate", "users")), target.name), first)
			w.wantVisible(as(w.admin, target.name), first, second)
		},
		"it yields no lasting credential": func(w *world) {
			role := w.strength()
			target := w.user(role)
			weak, strong := as(w.user(impersonatorRole).Client, target.name), as(w.user(impersonatorRole, role).Client, target.name)
			w.tryCreating(keyFor("user", target.name), weak, strong, lacksStrength)
			password := object{"password": "a new password"}
			weak.Post(w, target.path+"/profile", password).Want(w, http.StatusForbidden, lacksStrength)
			strong.Post(w, target.path+"/profile", password).Object(w)
		},
	})
}
