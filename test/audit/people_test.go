package audit_test

import (
	"net/http"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

const password = marker + "-password"

// signUp makes a user whose subject differs from their name, and returns the key of their session.
func signUp(t *testing.T, srv *garrettest.Server, name string, roles ...object) string {
	t.Helper()
	user := garrettest.Manifest("User", name).With("spec", object{"username": name, "subject": name + "@example.org", "clusterRoles": roles})
	srv.Admin().Post(t, "users", user).Want(t, http.StatusCreated)
	srv.Admin().Post(t, "users/"+name+"/profile", object{"username": name, "password": password}).Object(t)
	return srv.As("").Post(t, "/auth/password/login", object{"username": name, "password": password}).Object(t).Text("accessKey")
}

func TestDefaultRecordsSignInsAndRefusalsButNoStranger(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	ines, stranger := srv.As(signUp(t, srv, "ines")), srv.As("")
	stranger.Post(t, "/auth/password/login", object{"username": "ines", "password": "not her password"}).Want(t, http.StatusUnauthorized)
	stranger.Post(t, "/auth/password/login", object{"username": "nobody", "password": "any password"}).Want(t, http.StatusUnauthorized)
	stranger.Get(t, "teams").Want(t, http.StatusUnauthorized)
	ines.Post(t, "selves", object{}).Want(t, http.StatusCreated)
	ines.Get(t, "events").Want(t, http.StatusForbidden)
	ines.Post(t, "/auth/logout", object{}).Want(t, http.StatusOK)

	want := []string{"/auth/password/login 200", "/auth/password/login 401", garrettest.Management + "events 403", "/auth/logout 200"}
	for _, selector := range []string{"user=ines", "user=ines@example.org", "user!=admin"} {
		wantEvents(t, events(t, srv.Admin(), selector), "requestURI responseStatus.code", want...)
	}
}

func TestImpersonationNamesBothPeople(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	signUp(t, srv, "ines")
	srv.Admin().WithHeader("Impersonate-User", "ines@example.org").Get(t, "events").Want(t, http.StatusForbidden)
	for _, selector := range []string{"code=403,user=admin", "code=403,user=ines"} {
		wantEvents(t, events(t, srv.Admin(), selector), "user.username impersonatedUser.username", "admin ines@example.org")
	}
}

func TestNoCredentialReachesAnEvent(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	configure(t, srv.Admin(), "audit: {level: 4}")
	session := signUp(t, srv, "ines")
	srv.As("").Post(t, "/auth/password/login", object{"username": password, "password": "ines"}).Want(t, http.StatusUnauthorized)
	srv.As("").Post(t, "/auth/password/login?password="+password, object{"username": "ines"}).Want(t, http.StatusUnauthorized)
	token := srv.As("").Post(t, "/auth/token", object{"key": session}).Object(t).Text("token")
	key := srv.As(session).Post(t, "ownedaccesskeys", garrettest.Manifest("OwnedAccessKey", "ci").With("spec.user", "ines")).Object(t).Text("spec.key")
	wantNoSecrets(t, srv, password, session, token, key)
}

func TestOnlyAdministratorsChangeSomeSettings(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	rule := object{"apiGroups": []string{"management.loft.sh"}, "resources": []string{"configs"}, "verbs": []string{"get", "update"}}
	for name, rule := range map[string]object{"tuner": rule, "viewer": rule.With("verbs", []string{"get"})} {
		role := garrettest.Manifest("ClusterRoleTemplate", name).With("spec.management", true).
			With("spec.localClusterRoleTemplate.spec.clusterRoleTemplate.rules", []object{rule})
		srv.Admin().Post(t, "clusterroletemplates", role).Want(t, http.StatusCreated)
	}
	tuner, viewer := srv.As(signUp(t, srv, "tom", object{"name": "tuner"})), srv.As(signUp(t, srv, "vera", object{"name": "viewer"}))
	const kept = "apps: {repositories: [{name: private, password: one}]}\n"
	configure(t, srv.Admin(), kept)

	for part, document := range map[string]string{
		"auth":              kept + "auth: {password: {disabled: true}}",
		"oidc":              kept + "oidc: {enabled: true}",
		"audit.path":        kept + "audit: {path: other.log}",
		"apps.repositories": "apps: {repositories: [{name: private, password: two}]}",
	} {
		tuner.Put(t, "configs/loft-config", configOf(document)).Want(t, http.StatusForbidden, "only administrators may change "+part)
	}
	configure(t, tuner, kept+"audit: {level: 2}")
	if seen := viewer.Get(t, "configs/loft-config").Object(t); seen.At("spec.raw") != nil || seen.Text("status.audit.level") != "2" {
		t.Errorf("a viewer must get the status and not the document, and got %v", seen)
	}
}
