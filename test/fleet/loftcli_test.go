package fleet_test

import (
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/loftcli"
)

func newLoftCLI(t *testing.T, who *garrettest.Client) loftcli.CLI {
	return loftcli.New(t, garret.Get(t), who)
}

func wantFromLoftCLI(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s: got %q, want %q", what, got, want)
	}
}

func TestLoftCLILogsIn(t *testing.T) {
	t.Parallel()
	server := garret.Get(t)
	admin := server.Admin()
	key := admin.Enrol(t, garrettest.User("lc-ida"))
	// No access rule lets its members or its keys read this team.
	teamKey := admin.Enrol(t, garrettest.Team("lc-readers").With("spec.users", []string{"lc-ida"}))
	password := garrettest.Object{"username": "lc-ida", "password": "correct horse battery"}
	admin.Post(t, "users/lc-ida/profile", password).Object(t)
	session := server.As(server.As("").Post(t, "/auth/password/login", password).Object(t).Text("accessKey"))

	wantFromLoftCLI(t, "a session reads", newLoftCLI(t, session).Login(), "lc-ida", "lc-readers")
	newLoftCLI(t, session).Leave()
	session.Get(t, "users/lc-ida").Want(t, http.StatusUnauthorized)
	wantFromLoftCLI(t, "a key reads", newLoftCLI(t, key).Login(), "lc-ida", "lc-readers")
	newLoftCLI(t, key).Leave()
	wantFromLoftCLI(t, "a new user's clusters", newLoftCLI(t, key).ListClusters())
	wantFromLoftCLI(t, "a team's key reads", newLoftCLI(t, teamKey).Login(), "lc-readers")
}

func TestLoftCLIWorksInSpaces(t *testing.T) {
	t.Parallel()
	cluster, other := dev.Get(t), prod.Get(t)
	ana, ben := newLoftCLI(t, cluster.Tenant(t, "lc-ana", "isolated")), newLoftCLI(t, cluster.Admin.Enrol(t, garrettest.User("lc-ben")))
	cluster.Admin.Create(t, garrettest.Team("lc-ops").With("spec.users", []string{"lc-ben"}))
	cluster.Admin.Create(t, cluster.Access("lc-ops").With(fleettest.Terms+".teams", []string{"lc-ops"}))
	spacesOf := func(who loftcli.CLI) []string { return slices.Sorted(maps.Keys(who.ListSpaces())) }

	wantFromLoftCLI(t, "clusters", ana.ListClusters(), "dev")
	ana.Send(http.MethodGet, loftcli.Management+"clusters/"+other.Name, nil).Want(t, http.StatusForbidden)
	wantFromLoftCLI(t, "ana's owners", ana.Members("dev", "memberaccess"), "user:lc-ana")
	wantFromLoftCLI(t, "ben's owners", ben.Members("dev", "memberaccess"), "team:lc-ops")
	ana.Send(http.MethodGet, loftcli.Spaces("dev")+"/lc-shop", nil).Want(t, http.StatusNotFound)

	// The CLI does not wait after a create, so the space must be listed and open at once.
	ana.CreateSpace("lc-shop").Want(t, http.StatusCreated, `"user":"lc-ana"`, "CET#3600")
	ana.UseSpace("lc-shop").Post(t, fleettest.Namespaces+"/lc-shop/configmaps", `{"metadata":{"name":"notes"}}`).Want(t, http.StatusCreated)
	ben.CreateSpace("lc-shop").Want(t, http.StatusConflict, "already exists")
	ben.CreateSpace("lc-pager").Want(t, http.StatusCreated, `"team":"lc-ops"`)
	wantFromLoftCLI(t, "ana's spaces", spacesOf(ana), "lc-shop")
	wantFromLoftCLI(t, "ben's spaces", spacesOf(ben), "lc-pager")

	ana.ShareSpace("lc-shop", "team:lc-ops")
	ben.ShareSpace("lc-pager", "user:lc-ana")
	garrettest.Eventually(t, "both see both spaces", func() bool { return len(spacesOf(ana)) == 2 && len(spacesOf(ben)) == 2 })
	fleettest.AwaitCode(t, ben.UseSpace("lc-shop"), fleettest.Namespaces+"/lc-shop/configmaps/notes", http.StatusOK)

	ana.DeleteSpace("lc-shop").Want(t, http.StatusNotFound)
	cluster.Direct.Get(t, fleettest.Namespaces+"/lc-shop").Want(t, http.StatusNotFound)
	wantFromLoftCLI(t, "ana's spaces afterwards", spacesOf(ana), "lc-pager")
}

func TestLoftCLIKeepsSecrets(t *testing.T) {
	t.Parallel()
	admin := garret.Get(t).Admin()
	const role = "loft-management-secret-creator"
	eva, finn := newLoftCLI(t, admin.Enrol(t, garrettest.User("lc-eva", role))), newLoftCLI(t, admin.Enrol(t, garrettest.User("lc-finn", role)))

	eva.SetSecret("lc-pager", "token", "first").Want(t, http.StatusCreated)
	eva.SetSecret("lc-pager", "token", "second\x00\xff").Want(t, http.StatusOK)
	eva.SetSecret("lc-pager", "region", "north").Want(t, http.StatusOK)
	finn.SetSecret("lc-mail", "token", "his own").Want(t, http.StatusCreated)
	finn.SetSecret("lc-pager", "token", "third").Want(t, http.StatusForbidden)
	wantFromLoftCLI(t, "the values", []string{eva.GetSecret("lc-pager", "token"), eva.GetSecret("lc-pager", "region")}, "second\x00\xff", "north")
	wantFromLoftCLI(t, "finn's value", []string{finn.GetSecret("lc-mail", "token")}, "his own")
	wantFromLoftCLI(t, "eva's secrets", eva.ListSecrets(""), "loft/lc-pager.region", "loft/lc-pager.token")
	wantFromLoftCLI(t, "finn's secrets", finn.ListSecrets("loft"), "loft/lc-mail.token")
}
