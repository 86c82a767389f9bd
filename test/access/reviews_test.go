package access_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

const whoCanPath = "/apis/garret.io/v1/resourceaccessreviews"

func attributes(verb string, target object) object {
	collection := target.Collection()
	return object{
		"verb": verb, "group": "management.loft.sh", "resource": collection[strings.LastIndexByte(collection, '/')+1:],
		"namespace": target.Text("metadata.namespace"), "name": target.Name(),
	}
}

// verdict is the answer of a review.
type verdict struct {
	allowed bool
	reason  string
}

func (w *world) review(c *garrettest.Client, path string, spec object) verdict {
	w.Helper()
	answer := c.Post(w, path, object{"spec": map[string]any(spec)}).Object(w)
	return verdict{answer.Text("status.allowed") == "true", answer.Text("status.reason")}
}

func (w *world) canI(c *garrettest.Client, about object) verdict {
	w.Helper()
	return w.review(c, "selfsubjectaccessreviews", object{"resourceAttributes": about})
}

func (w *world) canThey(user string, about object, groups ...string) verdict {
	w.Helper()
	return w.review(w.admin, "subjectaccessreviews", object{"resourceAttributes": about, "user": user, "groups": groups})
}

// whoCan returns the reason of each user and team, by name.
func (w *world) whoCan(about object) map[string]string {
	w.Helper()
	reasons := map[string]string{}
	for _, grantee := range w.admin.Post(w, whoCanPath, object{}.With("spec.resourceAttributes", about)).Object(w).Objects("status.grantees") {
		reasons[grantee.Text("user")+grantee.Text("team")] = grantee.Text("reason")
	}
	return reasons
}

func TestReviews(t *testing.T) {
	t.Parallel()
	play(t, map[string]func(*world){
		"they name the grant": func(w *world) {
			role := w.strength()
			holder, member, owner, sharer, stranger := w.user(role), w.user(), w.user(), w.user(), w.user()
			team := w.create(newTeam(role).With("spec.users", list(member.name)))
			about := attributes("delete", w.create(w.newApp(grant("delete", sharer.name)).With("spec.owner.user", owner.name)))
			everybody := w.whoCan(about)
			for user, want := range map[actor]verdict{
				holder:   {true, `allowed by the role "` + role + `"`},
				member:   {true, `allowed by the role "` + role + `" of team "` + team.Name() + `"`},
				owner:    {true, `allowed because its owner is user "` + owner.name + `"`},
				sharer:   {true, `allowed by its spec.access rule for user "` + sharer.name + `"`},
				stranger: {false, "no role, owner or access rule allows it"},
			} {
				reason, listed := everybody[user.name]
				if self, subject := w.canI(user.Client, about), w.canThey(user.name, about); self != want || subject != want ||
					listed != want.allowed || listed && reason != want.reason {
					w.Errorf("got %v for oneself, %v for a subject and %q from who-can, want %v", self, subject, reason, want)
				}
			}
		},
		"groups alone": func(w *world) {
			group := fresh("group")
			w.create(newTeam(w.strength()).With("spec.groups", list(group)))
			about := attributes("delete", w.create(w.newApp()))
			if with, without := w.canThey("", about, group), w.canThey("", about, "other"); !with.allowed || without.allowed {
				w.Errorf("got %v with the group and %v without", with, without)
			}
		},
		"a scope is named": func(w *world) {
			app := w.create(w.newApp())
			reader := w.scoped("admin", scopeRule("get", "apps"))
			reader.Delete(w, app.Path()).Want(w, http.StatusForbidden, "cannot delete resource", "the scope of the access key")
			get, remove := w.canI(reader, attributes("get", app)), w.canI(reader, attributes("delete", app))
			if !get.allowed || remove.allowed || !strings.Contains(remove.reason, "scope") {
				w.Errorf("got %v for get and %v for delete", get, remove)
			}
		},
		"asking about others takes a right": func(w *world) {
			user, reviewer := w.user(), w.user("loft-management-access-reviewer")
			review := object{}.With("spec.resourceAttributes", attributes("get", w.newApp()))
			for path, body := range map[string]object{whoCanPath: review, "subjectaccessreviews": review.With("spec.user", "admin")} {
				user.Post(w, path, body).Want(w, http.StatusForbidden)
				reviewer.Post(w, path, body).Want(w, http.StatusCreated, adminRole)
			}
		},
	})
}

func TestKubectlAuth(t *testing.T) {
	t.Parallel()
	w := newWorld(t, garrettest.Start(t), garrettest.REST)
	user := w.user(w.role(rule("get", "spacetemplates")))
	team := w.create(newTeam().With("spec.users", list(user.name)))
	shared, other := w.create(w.newApp(grant("delete", user.name))), w.create(w.newApp())
	for _, tc := range []struct {
		client     *garrettest.Client
		args, want string
		fails      bool
	}{
		{user.Client, "can-i get spacetemplates", `(?m)^yes`, false},
		{user.Client, "can-i delete " + shared.Path(), `(?m)^yes`, false},
		{user.Client, "can-i delete " + other.Path(), `(?m)^no - no role, owner or access rule`, true},
		{user.Client, "can-i get " + user.path + " --subresource profile", `(?m)^yes`, false},
		{user.Client, "can-i get /metrics", `(?m)^no`, true},
		{user.Client, "can-i --list", `spacetemplates.management.loft.sh +\[\] +\[\] +\[get\]`, false},
		{user.Client, "can-i get apps --as admin", `cannot impersonate`, true},
		{w.admin, "can-i * *", `(?m)^yes`, false},
		{w.admin, "can-i delete " + other.Path() + " --as " + user.name, `(?m)^no`, true},
		{w.admin, "can-i delete " + other.Path() + " --as " + user.name + " --as-group loft:admins", `(?m)^yes`, false},
		{user.Client, "whoami", `(?s)Username +` + user.name + `.*loft:team:` + team.Name(), false},
		{w.admin, "whoami --as " + user.name, `Username +` + user.name, false},
	} {
		output, err := tc.client.TryKubectl(t, strings.Fields("auth "+tc.args)...)
		if (err != nil) != tc.fails || !regexp.MustCompile(tc.want).MatchString(output) {
			t.Errorf("kubectl auth %s: got %v and %q, want %q", tc.args, err, output, tc.want)
		}
	}
}
