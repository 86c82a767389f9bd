package identity_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func selfDescribesUser(t *testing.T, s site) {
	name := unique("user")
	s.admin.Create(t, garrettest.User(name).With("spec.displayName", "Ines").With("spec.email", "ines@example.org").With("spec.subject", "sso-"+name))
	team := s.admin.Create(t, garrettest.Team(unique("team")).With("spec.displayName", "Ops").With("spec.users", []string{name})).Name()
	path, bearer := s.issue(t, s.admin, object{"user": name, "scope": scopeOf(object{"cluster": "dev"})})
	for _, answer := range []*response{self(t, bearer), bearer.Get(t, "selves/me")} {
		wantFields(t, answer.Object(t), map[string]string{
			"status.user.name": name, "status.user.username": name, "status.user.displayName": "Ines", "status.user.email": "ines@example.org",
			"status.user.teams.0.name": team, "status.user.teams.0.displayName": "Ops", "status.team": "", "status.subject": "sso-" + name,
			"status.accessKey": strings.TrimPrefix(path, "ownedaccesskeys/"), "status.scope.rules.0.cluster": "dev",
		})
		answer.Want(t, answer.Code, "loft:user:"+name, "loft:team:"+team, "system:authenticated")
	}
	self(t, s.as(t, "")).Want(t, http.StatusUnauthorized, "garret login")
}

func profile(t *testing.T, s site) {
	name, user := s.enrol(t)
	other, stranger := s.enrol(t)
	path := "users/" + name + "/profile"
	user.Post(t, path, object{"displayName": "Ines", "email": "ines@example.org", "custom": "dark"}).Object(t)
	user.Post(t, path, object{"username": name + "-new"}).Object(t)
	user.Post(t, path+"?dryRun=All", object{"displayName": "Dry"}).Object(t)
	user.Post(t, path, object{"username": other, "displayName": "Taken"}).Want(t, http.StatusUnprocessableEntity, "another user has it")
	wantFields(t, user.Get(t, path).Object(t), map[string]string{
		"displayName": "Ines", "email": "ines@example.org", "custom": "dark", "username": name + "-new",
	})
	wantFields(t, user.Get(t, "users/"+name).Object(t), map[string]string{"spec.displayName": "Ines", "spec.subject": name})
	stranger.Get(t, path).Want(t, http.StatusForbidden)
	stranger.Post(t, path, object{"displayName": "Mine"}).Want(t, http.StatusForbidden)
	s.admin.Get(t, "users/nobody/profile").Want(t, http.StatusNotFound)
}

func statusTeams(t *testing.T, s site) {
	name, byName, byGroup := unique("user"), unique("a"), unique("b")
	want := func(teams string) {
		t.Helper()
		wantFields(t, s.admin.Get(t, "users/"+name).Object(t), map[string]string{"status.teams": teams})
	}
	s.admin.Create(t, garrettest.Team(byName).With("spec.users", []string{name}))
	s.admin.Create(t, garrettest.User(name).With("spec.groups", []string{byGroup}).With("status.teams", []string{"loft-admins"}))
	want("[" + byName + "]")
	s.admin.Create(t, garrettest.Team(byGroup).With("spec.groups", []string{byGroup}))
	want("[" + byName + " " + byGroup + "]")
	s.admin.Delete(t, "teams/"+byName).Want(t, http.StatusOK)
	want("[" + byGroup + "]")
	change(t, s.admin, "users/"+name, "spec.groups", nil)
	want("")

	crowd := make([]string, 20) // more than a write updates before it answers
	for i := range crowd {
		crowd[i] = s.admin.Create(t, garrettest.User(unique("user"))).Name()
	}
	change(t, s.admin, "teams/"+byGroup, "spec.users", crowd)
	for _, member := range crowd {
		garrettest.Eventually(t, member+" is in the team", func() bool {
			return s.admin.Get(t, "users/"+member).Object(t).Text("status.teams.0") == byGroup
		})
	}
}
