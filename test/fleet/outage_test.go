package fleet_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestWhatIsWithdrawnDuringAnOutageStaysWithdrawn(t *testing.T) {
	t.Parallel()
	cluster := eastPlane.remote(t, "away")
	admin := cluster.Admin
	owner, barred := cluster.Tenant(t, "away-owner", ""), cluster.Tenant(t, "away-barred", "")
	demoted, reader, steady := cluster.Tenant(t, "away-demoted", ""), cluster.Tenant(t, "away-reader", ""), cluster.Tenant(t, "away-steady", "")
	leaver := cluster.Tenant(t, "away-leaver", "")
	crew := admin.Enrol(t, garrettest.Team("away-crew"))
	crewsAccess := cluster.Access("away-crew").With(fleettest.Terms+".teams", []string{"away-crew"})
	admin.Create(t, crewsAccess)
	admin.Create(t, roleIn("away", "away-nodes", "nodes"))
	admin.Create(t, withClusterRoles(cluster.Access("away-nodes", "away-reader"), "away-nodes"))
	admin.Create(t, withClusterRoles(cluster.Access("away-admins", "away-demoted", "away-steady"), "loft-cluster-admin"))
	bindClusterRole(t, cluster.Direct, "away-own", "cluster-admin", garrettest.Object{"kind": "User", "name": "away-founder"})
	fleettest.CreateSpace(t, owner, "away-shared")
	fleettest.CreateSpace(t, leaver, "away-left")
	shares := []string{
		fleettest.Share(t, owner, "away-shared", "loft:user:away-leaver", "loft-cluster-space-viewer"),
		fleettest.Share(t, owner, "away-shared", "loft:team:away-crew", "loft-cluster-space-viewer"),
	}
	const space, inShared, inLeft = fleettest.Spaces + "/away-shared", fleettest.Namespaces + "/away-shared/pods", fleettest.Namespaces + "/away-left/pods"
	for _, who := range []*garrettest.Client{leaver, crew, demoted, steady} {
		fleettest.AwaitCode(t, who, space, http.StatusOK)
		fleettest.AwaitCode(t, who, inShared, http.StatusOK)
	}
	fleettest.AwaitCode(t, reader, "/api/v1/nodes", http.StatusOK)

	cluster.goOffline(t)
	owner.Get(t, inShared).Want(t, http.StatusServiceUnavailable, "does not answer")
	admin.Delete(t, "clusteraccesses/away-barred").Want(t, http.StatusOK)
	barred.Get(t, "/api").Want(t, http.StatusForbidden)
	admin.Delete(t, "clusterroletemplates/away-nodes").Want(t, http.StatusOK)
	setField(t, admin, "clusteraccesses/away-admins", fleettest.Terms+".users", []garrettest.Object{{"user": "away-steady"}}).Want(t, http.StatusOK)
	fleettest.AwaitCode(t, demoted, space, http.StatusForbidden)
	steady.Get(t, space).Want(t, http.StatusOK)
	admin.Enrol(t, garrettest.User("away-clerk", "loft-management-user-admin")).
		Post(t, "users", garrettest.User("away-founder")).Want(t, http.StatusForbidden, "bind")

	for _, path := range []string{"users/away-leaver", "teams/away-crew", "clusteraccesses/away-leaver", "clusteraccesses/away-crew"} {
		admin.Delete(t, path).Want(t, http.StatusOK)
		fleettest.AwaitCode(t, admin, path, http.StatusNotFound)
	}
	heir, newCrew := cluster.Tenant(t, "away-leaver", ""), admin.Enrol(t, garrettest.Team("away-crew"))
	admin.Create(t, crewsAccess)
	cluster.server.Restart(t) // which must forget none of it
	wantSameNames(t, "the spaces of a namesake", heir.Get(t, fleettest.Spaces).Object(t).Names())

	// Each asks from before the cluster returns, so as to be among the first.
	attempts := []struct {
		who  *garrettest.Client
		path string
	}{{heir, inShared}, {heir, inLeft}, {newCrew, inShared}, {demoted, inShared}, {reader, "/api/v1/nodes"}}
	verdicts := make(chan string, len(attempts))
	ctx := garrettest.Context(t)
	for _, attempt := range attempts {
		go func() {
			for {
				switch answer, err := attempt.who.Try(ctx, http.MethodGet, attempt.path, nil); {
				case err != nil:
					verdicts <- err.Error()
					return
				case answer.Code != http.StatusServiceUnavailable:
					verdicts <- attempt.path + ": " + answer.Body
					return
				}
			}
		}()
	}
	cluster.comeBack(t)
	for range attempts {
		if verdict := <-verdicts; !strings.Contains(verdict, `"reason":"Forbidden"`) {
			t.Errorf("the first answer was no refusal: %.300s", verdict)
		}
	}
	for _, path := range append(shares, clusterBindingsPath+"/garret:away-barred:loft-cluster-default", clusterRolesPath+"/away-nodes") {
		fleettest.AwaitCode(t, cluster.Direct, path, http.StatusNotFound)
	}
	fleettest.AwaitCode(t, heir, "/api", http.StatusOK)
	fleettest.CreateSpace(t, heir, "away-new")
	heir.Get(t, inLeft).Want(t, http.StatusForbidden)
	admin.Get(t, fleettest.Spaces+"/away-left").Want(t, http.StatusOK, `"ownerless":true`)
	if back := awaitClusterStatus(t, admin, "away", "phase", "Initialized"); back.At("status.reachable") != true || back.Text("status.lastError") == "" {
		t.Errorf("after the outage the status is %v", back.At("status"))
	}
}

const disconnectsPath = "/apis/garret.io/v1/clusterdisconnects"

func disconnectManifest(name string, force bool) garrettest.Object {
	return garrettest.Object{}.With("metadata.name", name).With("spec.force", force)
}

func TestAHangingClusterIsNamedAndCanBeForcedOut(t *testing.T) {
	t.Parallel()
	east := eastPlane.borrow(t)
	hung := westPlane.remote(t, "hung")
	admin := hung.server.Admin()
	well := fleettest.Connect(t, admin, "well", east, east.Kubeconfig())
	ana, ben := hung.Tenant(t, "hung-ana", ""), well.Tenant(t, "hung-ben", "")
	fleettest.CreateSpace(t, ana, "hung-space")
	admin.Create(t, garrettest.User("hung-guest"))
	stale := fleettest.Share(t, ana, "hung-space", "loft:user:hung-guest", "view")
	current := fleettest.Share(t, ana, "hung-space", "loft:user:hung-ben", "view")
	admin.Create(t, roleIn("hung", "hung-role", "nodes"))
	admin.Create(t, hung.Constraint("hung-terms", ""))

	const stores = "/apis/external-secrets.io/v1/namespaces/hung-space/secretstores"
	admin.Post(t, stores, garrettest.Object{}.With("metadata.name", "remote").
		With("spec.provider.kubernetes.authRef", garrettest.Object{"name": "absent", "key": "config"})).Want(t, http.StatusCreated)

	hung.relay.Hang()
	admin.Post(t, disconnectsPath, disconnectManifest("hung", false)).Want(t, http.StatusServiceUnavailable, "by force")
	if kept := admin.Get(t, "clusters/hung").Object(t); kept.At("metadata.deletionTimestamp") != nil {
		t.Fatal("a refused disconnect has begun to delete the Cluster")
	}
	everywhere := func(who *garrettest.Client) *garrettest.Response {
		return hung.server.As(who.Token()).Get(t, fleettest.Spaces)
	}
	everywhere(ana).Want(t, http.StatusOK, `"unreachableClusters":["hung"]`, "hung-space")
	if answer := everywhere(ben).Want(t, http.StatusOK); strings.Contains(answer.Body, `"hung"`) {
		t.Errorf("a stranger is told of the cluster: %s", answer.Body)
	}
	// The hang never ends, so whatever waited for that cluster would not either.
	admin.Create(t, roleIn("*", "hung-nodes", "nodes"))
	admin.Create(t, withClusterRoles(well.Access("hung-both", "hung-ben"), "hung-nodes").With("spec.clusters", []string{"hung", "well"}))
	fleettest.AwaitCode(t, ben, "/api/v1/nodes", http.StatusOK)
	fleettest.CreateSpace(t, ben, "hung-elsewhere")

	hung.server.As(ana.Token()).Get(t, stores+"/remote").Want(t, http.StatusOK)
	admin.Post(t, disconnectsPath, disconnectManifest("hung", true)).Want(t, http.StatusCreated,
		"clusterrole/loft-cluster-admin", "validatingadmissionpolicy/garret-spaces", "-n hung-space", `"hung-space"`)
	admin.Get(t, "clusters/hung").Want(t, http.StatusNotFound)
	fleettest.AwaitCode(t, admin, stores+"/remote", http.StatusNotFound)

	// The other real cluster takes the name.
	admin.Post(t, disconnectsPath, disconnectManifest("well", false)).Want(t, http.StatusCreated)
	next := fleettest.Connect(t, admin, "hung", east, east.Kubeconfig())
	ana.Get(t, "/api").Want(t, http.StatusForbidden)
	ben.In("hung").Get(t, "/api").Want(t, http.StatusForbidden)
	wantSameNames(t, "the next holder's spaces", admin.Get(t, fleettest.Spaces).Object(t).Names())
	wantSameNames(t, "the next holder's bindings", next.Direct.Get(t, clusterBindingsPath+onlyGarrets).Object(t).Names(),
		"garret:loft-admins:loft-cluster-admin", "garret:loft-admins:loft-cluster-default")
	next.Direct.Get(t, clusterRolesPath+"/hung-role").Want(t, http.StatusNotFound)
	if clusters := admin.Get(t, "spaceconstraints/hung-terms").Object(t).At("spec.clusters"); clusters != nil {
		t.Errorf("a constraint is still for %v", clusters)
	}

	// The first returns with its spaces, after a name has changed hands.
	admin.Delete(t, "users/hung-guest").Want(t, http.StatusOK)
	fleettest.AwaitCode(t, admin, "users/hung-guest", http.StatusNotFound)
	admin.Create(t, garrettest.User("hung-guest"))
	back := fleettest.Connect(t, admin, "back", hung.Cluster.Cluster, hung.Kubeconfig())
	back.Direct.Get(t, stale).Want(t, http.StatusNotFound)
	back.Direct.Get(t, current).Want(t, http.StatusOK)
	fleettest.AwaitCode(t, back.Admin, fleettest.Spaces+"/hung-space", http.StatusOK)
}

func TestDisconnectLeavesWorkloads(t *testing.T) {
	t.Parallel()
	east := eastPlane.borrow(t)
	server := garrettest.Start(t)
	admin := server.Admin()
	kubeconfig, _ := connectorKubeconfig(t, east, "garret")
	cluster := fleettest.Connect(t, admin, "parting", east, kubeconfig)
	setField(t, cluster.Direct, clusterBindingsPath+"/garret", "metadata.labels", map[string]any{"garret.io/connector": "true"}).Want(t, http.StatusOK)
	ana := cluster.Tenant(t, "parting-ana", "isolated")
	const space = fleettest.Namespaces + "/parting-space"
	fleettest.CreateSpace(t, ana, "parting-space")
	ana.Kubectl(t, "-n", "parting-space", "create", "deployment", "web", "--image=web")
	fleettest.Share(t, ana, "parting-space", "loft:user:admin", "view")

	server.As(ana.Token()).Post(t, disconnectsPath, disconnectManifest("parting", true)).Want(t, http.StatusForbidden)
	admin.Post(t, disconnectsPath, disconnectManifest("absent", false)).Want(t, http.StatusNotFound)
	admin.Post(t, disconnectsPath+"?dryRun=All", disconnectManifest("parting", false)).Want(t, http.StatusCreated, `"parting-space"`)
	ana.Get(t, space).Want(t, http.StatusOK)
	if report := admin.Post(t, disconnectsPath, disconnectManifest("parting", false)).Want(t, http.StatusCreated, `"parting-space"`).Object(t); report.At("status.left") != nil {
		t.Errorf("Garret left %v", report.At("status.left"))
	}

	admin.Get(t, "clusters/parting").Want(t, http.StatusNotFound)
	for _, path := range []string{clusterRolesPath, clusterBindingsPath, policiesPath, policyBindingsPath, "/api/v1/limitranges"} {
		wantSameNames(t, "Garret's "+path, cluster.Direct.Get(t, path+onlyGarrets).Object(t).Names())
	}
	wantSameNames(t, "the bindings in the space", cluster.Direct.Get(t, fleettest.RBAC+"/namespaces/parting-space/rolebindings").Object(t).Names())
	cluster.Direct.Get(t, clusterBindingsPath+"/garret").Want(t, http.StatusNotFound)
	cluster.Direct.Get(t, "/apis/apps/v1/namespaces/parting-space/deployments/web").Want(t, http.StatusOK)
	cluster.Direct.Get(t, space+"/limitranges/garret-defaults").Want(t, http.StatusOK)
	if answer := cluster.Direct.Get(t, space).Want(t, http.StatusOK, `"phase":"Active"`); strings.Contains(answer.Body, "garret.io/") {
		t.Errorf("the namespace is still marked: %s", answer.Body)
	}

	// Deleting the Cluster does the same.
	fleettest.Connect(t, admin, "parting", east, east.Kubeconfig())
	admin.Kubectl(t, "delete", "cluster", "parting")
	wantSameNames(t, "Garret's roles", cluster.Direct.Get(t, clusterRolesPath+onlyGarrets).Object(t).Names())
}
