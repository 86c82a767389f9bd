package access_test

import (
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/garrettest"
)

// strength returns a role that lets its holder delete apps, which is what the weak lack in these tests.
func (w *world) strength() string { return w.role(rule("delete", "apps")) }

const lacksStrength = `the right to delete resource \"apps\"`

// selfEditor returns a user who may edit their own User.
func (w *world) selfEditor() actor {
	user := w.user()
	w.change(user.path, "spec.access", list(grant("get update patch", user.name)))
	return user
}

func TestEditingOneself(t *testing.T) {
	t.Parallel()
	play(t, map[string]func(*world){
		"group": func(w *world) {
			user, group := w.selfEditor(), fresh("group")
			holder := w.enrol(garrettest.User(fresh("user"), userAdminRole).With("spec.groups", list(group)))
			w.try(edit{user.path, "spec.groups", list(group), user.Client, holder.Client, "cannot grant the group " + quoted(group)})
		},
		"administrators' group": func(w *world) {
			user := w.selfEditor()
			w.try(edit{user.path, "spec.groups", list("loft:admins"), user.Client, w.admin, "only an administrator"})
		},
		"role": func(w *world) {
			user, role := w.selfEditor(), w.strength()
			w.try(edit{user.path, "spec.clusterRoles", garrettest.RoleRefs(role), user.Client, w.user(userAdminRole, role).Client, lacksStrength})
		},
		"missing role": func(w *world) {
			user := w.selfEditor()
			w.try(edit{user.path, "spec.clusterRoles", garrettest.RoleRefs(fresh("role")), user.Client, w.admin, "no such management role"})
		},
		"subject": func(w *world) {
			user := w.selfEditor()
			w.try(edit{user.path, "spec.subject", fresh("subject"), user.Client, w.admin, "cannot set spec.subject"})
			w.try(edit{user.path, "spec.displayName", "Ana", w.user().Client, user.Client, "no role, owner or access rule"})
		},
		"another's subject": func(w *world) {
			user := w.selfEditor()
			before := w.admin.Get(w, user.path).Object(w)
			for _, send := range editors {
				send(w, user.Client, before, "spec.subject", "admin").Want(w, http.StatusForbidden, "cannot set spec.subject")
				send(w, w.admin, before, "spec.subject", "admin").Want(w, http.StatusUnprocessableEntity, "another user has it")
				send(w, w.admin, before, "spec.subject", "system:admin").Want(w, http.StatusUnprocessableEntity, "must not begin with")
			}
			w.wantUnchanged(before)
		},
		"team": func(w *world) {
			user, team := w.selfEditor(), w.create(newTeam(w.strength()))
			before := w.admin.Get(w, user.path).Object(w)
			for _, send := range editors {
				send(w, user.Client, before, "spec.groups", list("loft:team:"+team.Name())).Want(w, http.StatusUnprocessableEntity, "derives this group")
			}
			w.wantUnchanged(before)
			for way, send := range editors {
				current := w.admin.Get(w, user.path).Object(w)
				if got := send(w, user.Client, current, "status", object{"teams": list(team.Name())}).Object(w); got.At("status.teams") != nil {
					w.Errorf("%s stored %v", way, got.At("status"))
				}
			}
			user.Get(w, team.Path()).Want(w, http.StatusForbidden)
			w.change(team.Path(), "spec.users", list(user.name))
			user.Get(w, team.Path()).Want(w, http.StatusOK)
		},
	})
}

// managers returns two user managers, of whom only the second holds a role.
func (w *world) managers() (weak, strong actor, role string) {
	role = w.strength()
	return w.user(userAdminRole), w.user(userAdminRole, role), role
}

func TestManagingTheStronger(t *testing.T) {
	t.Parallel()
	play(t, map[string]func(*world){
		"password": func(w *world) {
			weak, strong, role := w.managers()
			target := w.user(role)
			signIn := object{"username": target.name, "password": "a new password"}
			weak.Post(w, target.path+"/profile", signIn).Want(w, http.StatusForbidden, "set the password of", lacksStrength)
			w.srv.As("").Post(w, "/auth/password/login", signIn).Want(w, http.StatusUnauthorized)
			strong.Post(w, target.path+"/profile", signIn).Object(w)
			w.srv.As("").Post(w, "/auth/password/login", signIn).Want(w, http.StatusOK)
		},
		"reset link": func(w *world) {
			weak, strong, role := w.managers()
			reset := garrettest.Manifest("ResetAccessKey", fresh("reset")).With("spec.user", w.user(role).name)
			weak.Post(w, reset.Collection(), reset).Want(w, http.StatusForbidden, lacksStrength)
			w.admin.Get(w, "ownedaccesskeys/"+reset.Name()).Want(w, http.StatusNotFound)
			strong.Create(w, reset)
			w.admin.Get(w, "ownedaccesskeys/"+reset.Name()).Want(w, http.StatusOK)
		},
		"new key": func(w *world) {
			weak, strong, role := w.managers()
			w.tryCreating(keyFor("user", w.user(role).name), weak.Client, strong.Client, lacksStrength)
			w.tryCreating(keyFor("team", w.create(newTeam(role)).Name()), weak.Client, strong.Client, lacksStrength)
			w.tryCreating(keyFor("user", w.user().name), w.user().Client, weak.Client, "users/accesskeys")
		},
		"longer key": func(w *world) {
			weak, strong, role := w.managers()
			key := w.create(keyFor("user", w.user(role).name).With("spec.ttl", 600))
			w.try(edit{key.Path(), "spec.ttl", 6000, weak.Client, strong.Client, lacksStrength})
		},
		"key of one who is stronger by a single object": func(w *world) {
			weak, strong, target := w.user(userAdminRole), w.user(userAdminRole), w.user()
			app := w.create(w.newApp(grant("delete", target.name, strong.name)))
			key := keyFor("user", target.name)
			if refusal := weak.Post(w, key.Collection(), key); strings.Contains(refusal.Body, app.Name()) {
				w.Errorf("the refusal names an app that its reader may not see: %s", refusal.Body)
			}
			w.tryCreating(key, weak.Client, strong.Client, lacksStrength)
		},
		"sign-in details": func(w *world) {
			weak, strong, role := w.managers()
			target := w.user(role)
			w.try(edit{target.path, "spec.subject", fresh("subject"), strong.Client, w.admin, "cannot set spec.subject"})
			w.try(edit{target.path, "spec.username", fresh("name"), weak.Client, strong.Client, lacksStrength})
			w.try(edit{target.path, "spec.email", "me@example.org", weak.Client, strong.Client, lacksStrength})
		},
		"passwordRef": func(w *world) {
			role, reader := w.strength(), w.role(rule("get", "sharedsecrets"))
			target, allowed := w.user(role), w.user(userAdminRole, reader, role)
			reference := object{"secretName": fresh("secret")}
			w.try(edit{target.path, "spec.passwordRef", reference, w.user(userAdminRole, reader).Client, allowed.Client, lacksStrength})
			w.try(edit{target.path, "spec.passwordRef", reference, w.user(userAdminRole, role).Client, allowed.Client, "sharedsecrets"})
		},
		"joining a team": func(w *world) {
			weak, strong, role := w.managers()
			team := w.create(newTeam(role))
			w.try(edit{team.Path(), "spec.users", list(weak.name), weak.Client, strong.Client, lacksStrength})
			w.try(edit{team.Path(), "spec.groups", list("loft:user:" + weak.name), weak.Client, strong.Client, lacksStrength})
		},
		"joining a team within a stronger one": func(w *world) {
			weak, strong, role := w.managers()
			inner := w.create(newTeam())
			w.create(newTeam(role).With("spec.groups", list("loft:team:"+inner.Name())))
			w.try(edit{inner.Path(), "spec.users", list(weak.name), weak.Client, strong.Client, lacksStrength})
		},
		"joining a team that owns something": func(w *world) {
			weak, team := w.user(userAdminRole), w.create(newTeam())
			w.create(w.newApp().With("spec.owner.team", team.Name()))
			w.try(edit{team.Path(), "spec.users", list(weak.name), weak.Client, w.user(userAdminRole, w.role(rule("*", "apps/*"))).Client, "add members to"})
		},
		"a role for one's team": func(w *world) {
			weak, strong, role := w.managers()
			team := w.create(newTeam().With("spec.users", list(weak.name)))
			w.try(edit{team.Path(), "spec.clusterRoles", garrettest.RoleRefs(role), weak.Client, strong.Client, lacksStrength})
			w.try(edit{team.Path(), "spec.clusterRoles", garrettest.RoleRefs(fresh("role")), strong.Client, w.admin, "no such management role"})
		},
		"a scoped key of an administrator": func(w *world) {
			user, role := w.user(), w.strength()
			narrow, wide := w.scoped("admin", scopeRule("*", "users")), w.scoped("admin", scopeRule("*", "users apps"))
			w.try(edit{user.path, "spec.clusterRoles", garrettest.RoleRefs(role), narrow, wide, lacksStrength})
			w.try(edit{user.path, "spec.groups", list("loft:admins"), wide, w.admin, "only an administrator"})
		},
	})
}

// roleEditors returns two editors of roles, of whom only the second may delete apps.
func (w *world) roleEditors() (weak, strong actor) {
	editing := w.role(rule("*", "clusterroletemplates"))
	return w.user(editing), w.user(editing, w.strength())
}

func aggregating(label string) object {
	return object{"clusterRoleSelectors": list(object{"matchLabels": object{label: "true"}})}
}

func TestWritingRoles(t *testing.T) {
	t.Parallel()
	wider := list(rule("delete", "apps"))
	play(t, map[string]func(*world){
		"widening a role that one holds": func(w *world) {
			weak, strong := w.roleEditors()
			held := w.admin.Get(w, weak.path).Object(w).Text("spec.clusterRoles.0.name")
			w.try(edit{"clusterroletemplates/" + held, rulesPath, append(wider, rule("*", "clusterroletemplates")), weak.Client, strong.Client, lacksStrength})
		},
		"wildcards": func(w *world) {
			_, strong := w.roleEditors()
			for _, wild := range list(rule("*", "apps"), rule("delete", "*"), rule("delete", "apps/*"), wider[0].With("apiGroups", list("*")),
				object{"verbs": list("get"), "nonResourceURLs": list("/metrics")}) {
				w.tryCreating(garrettest.Role(fresh("role"), wild), strong.Client, w.admin, "cannot write these rules")
			}
		},
		"from one name to all": func(w *world) {
			named := w.user(w.role(rule("create", "clusterroletemplates"), rule("delete", "apps", "one")))
			named.Create(w, garrettest.Role(fresh("role"), rule("delete", "apps", "one")))
			w.tryCreating(garrettest.Role(fresh("role"), wider...), named.Client, w.admin, lacksStrength)
		},
		"making a cluster role a management role": func(w *world) {
			weak, strong := w.roleEditors()
			role := weak.Create(w, garrettest.Role(fresh("role"), wider...).With("spec.management", false))
			w.try(edit{role.Path(), "spec.management", true, weak.Client, strong.Client, lacksStrength})
		},
		"aggregation labels": func(w *world) {
			weak, strong := w.roleEditors()
			label, part := fresh("label"), "clusterroletemplates/"+w.strength()
			w.create(garrettest.Role(fresh("role")).With(garrettest.RoleTemplate+".aggregationRule", aggregating(label)))
			w.try(edit{part, "metadata.labels", object{label: "true"}, weak.Client, strong.Client, lacksStrength})
			w.try(edit{part, garrettest.RoleTemplate + ".metadata", object{"labels": object{label: "true"}}, weak.Client, strong.Client, lacksStrength})
		},
		"aggregation rule": func(w *world) {
			_, strong := w.roleEditors()
			role := "clusterroletemplates/" + w.strength()
			w.try(edit{role, garrettest.RoleTemplate + ".aggregationRule", aggregating(fresh("label")), strong.Client, w.admin, "aggregationRule"})
		},
	})
}

func TestTakingANameThatGrantsExpect(t *testing.T) {
	t.Parallel()
	play(t, map[string]func(*world){
		"user in a team": func(w *world) {
			weak, strong, role := w.managers()
			user := garrettest.User(fresh("user"))
			w.create(newTeam(role).With("spec.users", list(user.Name())))
			w.tryCreating(user, weak.Client, strong.Client, lacksStrength)
			weak.Create(w, garrettest.User(fresh("user")))
		},
		"user in an access rule": func(w *world) {
			weak, strong, _ := w.managers()
			user := garrettest.User(fresh("user"))
			w.create(w.newApp(grant("delete", user.Name())))
			w.tryCreating(user, weak.Client, strong.Client, lacksStrength)
		},
		"user in a ClusterAccess": func(w *world) {
			weak, admitted, user := w.user(userAdminRole), w.user(userAdminRole), garrettest.User(fresh("user"))
			w.create(garrettest.Manifest("ClusterAccess", fresh("access")).
				With("spec.localClusterAccessTemplate.spec.users", list(object{"user": user.Name()}, object{"user": admitted.name})))
			w.tryCreating(user, weak.Client, admitted.Client, "clusteraccesses")
		},
		"team in an access rule": func(w *world) {
			weak, strong, _ := w.managers()
			team := newTeam()
			w.create(w.newApp(grant("delete").With("teams", list(team.Name()))))
			w.tryCreating(team, weak.Client, strong.Client, lacksStrength)
			weak.Create(w, newTeam())
		},
		"team in a team": func(w *world) {
			weak, strong, role := w.managers()
			team := newTeam()
			w.create(newTeam(role).With("spec.groups", list("loft:team:"+team.Name())))
			w.tryCreating(team, weak.Client, strong.Client, lacksStrength)
		},
		"role": func(w *world) {
			weak, strong := w.roleEditors()
			role := garrettest.Role(fresh("role"), rule("delete", "apps"))
			w.create(newTeam(role.Name()).With("spec.users", list(weak.name)))
			w.tryCreating(role, weak.Client, strong.Client, lacksStrength)
		},
		"secret of a passwordRef": func(w *world) {
			const secretAdmin = "loft-management-secret-admin"
			role := w.strength()
			weak, strong := w.user(secretAdmin), w.user(secretAdmin, role)
			secret := garrettest.Manifest("SharedSecret", fresh("secret")).With("metadata.namespace", "loft")
			w.create(garrettest.User(fresh("user"), role).With("spec.passwordRef.secretName", secret.Name()))
			hash := func(digit string) object { return object{"password": []byte(strings.Repeat(digit, 64))} }
			w.tryCreating(secret.With("spec.data", hash("1")), weak.Client, strong.Client, lacksStrength)
			w.try(edit{secret.Path(), "spec.data", hash("2"), weak.Client, strong.Client, lacksStrength})
		},
	})
}

func referenceTo(owner object) object {
	return object{"apiVersion": owner.At("apiVersion"), "kind": owner.At("kind"), "name": owner.Name(), "uid": owner.At("metadata.uid")}
}

func TestSharingAnObject(t *testing.T) {
	t.Parallel()
	// sharedApp returns an app, someone who may edit it, and someone who also holds further verbs.
	sharedApp := func(w *world, further string) (app object, weak, strong actor) {
		weak, strong = w.user(), w.user()
		return w.create(w.newApp(grant("get update patch", weak.name, strong.name), grant(further, strong.name))), weak, strong
	}
	withRule := func(app, added object) []object { return append(app.Objects("spec.access"), added) }
	play(t, map[string]func(*world){
		"a verb": func(w *world) {
			app, weak, strong := sharedApp(w, "delete")
			w.try(edit{app.Path(), "spec.access", withRule(app, grant("delete", weak.name)), weak.Client, strong.Client, lacksStrength})
			w.try(edit{app.Path(), "spec.access", withRule(app, grant("*", weak.name)), strong.Client, w.admin, "cannot change spec.access"})
		},
		"a subresource": func(w *world) {
			app, weak, strong := sharedApp(w, "*")
			added := grant("get", weak.name).With("subresources", list("*"))
			w.try(edit{app.Path(), "spec.access", withRule(app, added), strong.Client, w.admin, "cannot change spec.access"})
		},
		"joining a rule": func(w *world) {
			app, weak, strong := sharedApp(w, "delete")
			rules := list(app.Objects("spec.access")[0], grant("delete", strong.name, weak.name))
			w.try(edit{app.Path(), "spec.access", rules, weak.Client, strong.Client, lacksStrength})
		},
		"with one verb": func(w *world) {
			patcher, updater := w.user(), w.user()
			app := w.create(w.newApp(grant("patch", patcher.name), grant("update", updater.name)))
			for c, send := range map[*garrettest.Client]editor{patcher.Client: editors["merge patch"], updater.Client: editors["update"]} {
				current := w.admin.Get(w, app.Path()).Object(w)
				send(w, c, current, "spec.access", withRule(app, grant("get", patcher.name, updater.name))).Want(w, http.StatusForbidden, "the right to get")
				w.wantUnchanged(current)
				send(w, c, current, "spec.description", fresh("text")).Want(w, http.StatusOK)
			}
		},
		"the owner": func(w *world) {
			app, weak, _ := sharedApp(w, "delete")
			owner := w.user()
			w.change(app.Path(), "spec.owner.user", owner.name)
			w.try(edit{app.Path(), "spec.owner", object{"user": weak.name}, weak.Client, owner.Client, "cannot change spec.owner"})
			team := w.create(newTeam().With("spec.users", list(weak.name)))
			weak.Patch(w, app.Path(), types.MergePatchType, object{}.With("spec.owner.team", team.Name())).Want(w, http.StatusForbidden, "cannot change spec.owner")
			kept := weak.Patch(w, app.Path(), types.MergePatchType, object{}.With("spec.owner", nil)).Object(w)
			if got := kept.Text("spec.owner.user"); got != owner.name {
				w.Errorf("leaving the owner out made it %q", got)
			}
		},
		"adding an owner reference": func(w *world) {
			app, weak, strong := sharedApp(w, "delete")
			references := list(referenceTo(w.create(w.newApp().With("spec.owner.user", weak.name))))
			w.try(edit{app.Path(), "metadata.ownerReferences", references, weak.Client, strong.Client, "cannot delete"})
		},
		"removing the owner reference that keeps it": func(w *world) {
			app, weak, strong := sharedApp(w, "delete")
			theirs, keeper := referenceTo(w.create(w.newApp().With("spec.owner.user", weak.name))), referenceTo(w.create(w.newApp()))
			app = w.change(app.Path(), "metadata.ownerReferences", list(theirs, keeper))
			editors["update"](w, weak.Client, app, "metadata.ownerReferences", list(theirs)).Want(w, http.StatusForbidden, "cannot delete")
			w.wantUnchanged(app)
			app = editors["update"](w, strong.Client, app, "metadata.ownerReferences", list(theirs)).Object(w)
			editors["update"](w, weak.Client, app, "metadata.ownerReferences", nil).Want(w, http.StatusOK)
		},
	})
}
