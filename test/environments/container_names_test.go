package environments_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

// The helm driver starts no process here: its objects either have no release, or one from an empty repository.
func TestContainerShowsClustersFromOtherDoors(t *testing.T) {
	useHelm(t)
	owner, guest := tenantWithSpace(t, "gke-owner"), dev.Get(t).Tenant(t, "gke-guest", "")
	fleettest.CreateSpace(t, owner, "gke-annex")
	add := func(space, name string) {
		owner.Post(t, vclustersIn("cluster.loft.sh", space), vclusterManifest("cluster.loft.sh", name)).Want(t, http.StatusCreated)
	}
	api, visitor, long := gkeFor(t, owner, "gke-owner"), gkeFor(t, guest, "gke-owner"), strings.Repeat("x", 41)
	add("gke-owner", "twin")
	add("gke-annex", "twin")
	add("gke-owner", long)
	api.wantListed(t, "clusters", "twin.gke-annex", "twin.gke-owner", long)
	wantTexts(t, api.do(t, "clusters.get", long, nil), "status", "PROVISIONING")
	api.refused(t, "clusters.delete", "twin", nil, "400 badRequest", "twin.gke-annex", "twin.gke-owner")
	api.refused(t, "clusters.create", "", gkeCluster("twin"), "409 alreadyExists")
	api.refused(t, "clusters.update", long, gkeUpdate("desiredMasterVersion", "0.31.0"), "400 badRequest", "only routes")

	visitor.refused(t, "clusters.list", "", nil, "403 forbidden")
	fleettest.Share(t, owner, "gke-annex", "loft:user:gke-guest", "loft-cluster-space-admin")
	garrettest.Eventually(t, "the share is in force", func() bool { return visitor.try(t, "clusters.list", "", nil)["refusal"] == nil })
	visitor.wantListed(t, "clusters", "twin.gke-annex")
	visitor.refused(t, "clusters.delete", "twin.gke-owner", nil, "403 forbidden")
	api.succeed(t, visitor.do(t, "clusters.delete", "twin.gke-annex", nil))
	wantTexts(t, owner.Get(t, fleettest.Spaces+"/gke-annex").Object(t), "status.phase", "Active")
	api.wantListed(t, "clusters", "twin", long)

	deletion := garrettest.Manifest("Task", "gke-by-hand").With("spec.task.virtualClusterDeletion", object{}).
		With("spec.target.virtualCluster", object{"cluster": "dev", "namespace": "gke-owner", "name": long})
	run(t, owner, deletion, "Succeeded")
	wantTexts(t, api.do(t, "operations.get", "gke-by-hand", nil), "operationType", "DELETE_CLUSTER", "status", "DONE")

	repository := httptest.NewServer(http.NotFoundHandler())
	defer repository.Close()
	admin := garret.Get(t).Admin()
	admin.Create(t, garrettest.Manifest("VirtualClusterTemplate", "gke").With("spec.template.helmRelease.chart", object{"repo": repository.URL, "version": "0.30.1"}))
	setDefault := func(name any) {
		admin.Patch(t, "clusters/dev", types.MergePatchType, object{}.With("metadata.annotations", object{"virtualcluster.loft.sh/default-template": name})).Want(t, http.StatusOK)
	}
	setDefault("gke")
	defer setDefault(nil)
	wantTexts(t, api.do(t, "getServerConfig", "", nil), "defaultClusterVersion", "0.30.1", "validMasterVersions", "[0.30.1]")
	failed := api.await(t, api.do(t, "clusters.create", "", gkeCluster("broken")))
	broken := api.do(t, "clusters.get", "broken", nil)
	if text := broken.Text("statusMessage"); broken.Text("status") != "ERROR" || text == "" ||
		!strings.Contains(failed.Text("statusMessage"), text) || failed.Text("error.message") != failed.Text("statusMessage") {
		t.Errorf("the operation is %v, and the cluster %v", failed, broken)
	}

	// It keeps its name beside a namesake, and its space is spared for a neighbour.
	space := strings.Split(broken.Text("endpoint"), "/")[4]
	setDefault(nil)
	add("gke-annex", "broken")
	add(space, "neighbour")
	setDefault("gke")
	api.wantListed(t, "clusters", "broken", "broken.gke-annex", "neighbour", "twin")
	for _, id := range []string{"broken", "broken.gke-annex"} {
		api.succeed(t, api.do(t, "clusters.delete", id, nil))
	}
	wantTexts(t, owner.Get(t, fleettest.Spaces+"/"+space).Object(t), "status.phase", "Active")
	api.await(t, api.do(t, "clusters.create", "", gkeCluster("broken")))
	wantTexts(t, api.do(t, "clusters.get", "broken", nil), "endpoint", broken.Text("endpoint"), "status", "ERROR")
	for _, id := range []string{"broken", "neighbour", "twin"} {
		api.succeed(t, api.do(t, "clusters.delete", id, nil))
	}
}

func TestContainerProjectsAndMissingZones(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	admin := srv.Admin()
	member := admin.Enrol(t, garrettest.User("ana"))
	admin.Create(t, garrettest.User("ops"))
	admin.Create(t, garrettest.Team("ops").With("spec.users", []string{"ana"}))
	for _, name := range []string{"east", "west"} {
		admin.Create(t, garrettest.Manifest("Cluster", name).With("spec.config", object{"secretName": "absent", "secretNamespace": "loft"}))
	}
	admin.Create(t, (&fleettest.Cluster{Name: "east"}).Access("ana", "ana"))

	all := gke{srv, admin.Token(), "locations", "ops", "-"}
	all.refused(t, "clusters.list", "", nil, "400 badRequest", "user:ops", "team:ops")
	all.at("user:ops", "-").wantListed(t, "clusters")
	wantTexts(t, all.at("team:ops", "-").do(t, "clusters.list", "", nil), "missingZones", "[east west]")

	ana := gke{srv, member.Token(), "zones", "ops", "-"}
	wantTexts(t, ana.do(t, "clusters.list", "", nil), "missingZones", "[east]")
	ana.at("user:ops", "-").refused(t, "clusters.list", "", nil, "403 forbidden")
	ana.at("ana", "west").refused(t, "clusters.list", "", nil, "400 badRequest", `"west"`)
	ana.at("ana", "east").refused(t, "clusters.create", "", gkeCluster("a"), "503 backendError", "east")
}
