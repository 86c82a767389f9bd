package cli_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestAccess(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.newTeam(t, "ops")
	ines := s.newInes(t, "--team", "ops")
	s.invite(t, "omar")

	s.admin.garret(t, "access", "can-i", "get", "teams", "ops").succeeds(t, "yes: ", "loft-management-admin")
	s.admin.garret(t, "access", "can-i", "get", "/metrics").succeeds(t, "yes: ")
	s.admin.garret(t, "access", "can-i", "get", "teams", "ops", "--as", "ines").succeeds(t, "yes: ", "spec.access")
	s.admin.garret(t, "access", "can-i", "get", "teams", "ops", "--as", "omar").fails(t, "no: ")
	s.admin.garret(t, "access", "can-i", "get", "teams", "--as", "nobody").fails(t, "no such")
	ines.garret(t, "access", "can-i", "get", "teams", "--as", "admin").fails(t, "cannot impersonate")
	ines.garret(t, "access", "can-i", "delete", "team", "ops", "-o", "json").fails(t, `"allowed": false`)

	s.admin.garret(t, "access", "who-can", "get", "team", "ops").succeeds(t, "user   admin", "user   ines", "team   ops").lacks(t, "omar")
	s.admin.garret(t, "access", "who-can", "create", "users/profile", "omar").succeeds(t, "user   omar").lacks(t, "ines")
	ines.garret(t, "access", "who-can", "get", "teams").fails(t, "resourceaccessreviews", "garret whoami")

	for word, want := range map[string]string{
		"crt":                      "management.loft.sh clusterroletemplates",
		"Team":                     "management.loft.sh teams",
		"self.management.loft.sh":  "management.loft.sh selves",
		"resourceaccessreview":     "garret.io resourceaccessreviews",
		"selfsubjectaccessreviews": "management.loft.sh selfsubjectaccessreviews",
		"selfsubjectaccessreviews.authorization.k8s.io": "authorization.k8s.io selfsubjectaccessreviews",
	} {
		review := s.admin.garret(t, "access", "can-i", "get", word, "-o", "yaml").object(t)
		if got := review.Text("spec.resourceAttributes.group") + " " + review.Text("spec.resourceAttributes.resource"); got != want {
			t.Errorf("%s was read as %s, want %s", word, got, want)
		}
	}
}

// awaitEvents waits until a query finds events about exactly these objects, in this order.
func (s *site) awaitEvents(t *testing.T, query string, names ...string) {
	t.Helper()
	var got []string
	defer func() { t.Logf("audit %s: %q", query, got) }()
	garrettest.Eventually(t, fmt.Sprintf("audit %s shows %q", query, names), func() bool {
		got = nil
		for _, event := range s.admin.garret(t, strings.Fields("audit -o json "+query)...).object(t).Objects("items") {
			got = append(got, event.Text("status.objectRef.name"))
		}
		return slices.Equal(got, names)
	})
}

func TestAudit(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	ines := s.As(s.newInes(t).sessionKey(t))
	for _, name := range []string{"a", "b", "c"} {
		s.newTeam(t, name)
	}
	ines.Delete(t, "teams/a").Want(t, http.StatusForbidden)
	s.Admin().WithHeader("Impersonate-User", "ines").Delete(t, "teams/b").Want(t, http.StatusForbidden)
	s.Admin().Delete(t, "teams/c").Want(t, http.StatusOK)
	s.Admin().Post(t, "clusters", garrettest.Manifest("Cluster", "east")).Want(t, http.StatusCreated)

	s.awaitEvents(t, "--resource team", "c", "b", "a", "c", "b", "a")
	s.awaitEvents(t, "--resource teams --verb create --limit 2", "c", "b")
	s.awaitEvents(t, "--resource teams --resource-name a --since 1d", "a", "a")
	s.awaitEvents(t, "--resource users/profile --user ines", "ines")
	s.awaitEvents(t, "--cluster east", "east")
	s.awaitEvents(t, "--until 2001-01-01")
	s.awaitEvents(t, "--since 2999-01-01T00:00:00Z")
	s.awaitEvents(t, "--user ines,verb=delete")
	s.awaitEvents(t, "--refused", "b", "a")
	s.admin.garret(t, "audit", "--refused", "--limit", "1").succeeds(t, "admin as ines", "403", "There are older events")

	s.As("").Post(t, "/auth/password/login", `{"username":"ines","password":"not her password"}`).Want(t, http.StatusUnauthorized)
	garrettest.Eventually(t, "the failed sign-in is the newest refusal", func() bool {
		return strings.Contains(s.admin.garret(t, "audit", "--refused", "--limit", "1").succeeds(t).stdout, " 401 ")
	})
}
