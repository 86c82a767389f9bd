package environments_test

import (
	"encoding/base64"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/types"

	containerv1 "github.com/garret-io/garret/gen/garret/container/v1"
	"github.com/garret-io/garret/test/internal/fleettest"
	"github.com/garret-io/garret/test/internal/garrettest"
)

// One member of a team makes a cluster, with one spelling, and another follows with the other.
func TestContainerClusterLifeWithGooglesClient(t *testing.T) {
	t.Parallel()
	srv, host := garret.Get(t), dev.Get(t)
	maker, mate := srv.Admin().Enrol(t, garrettest.User("gke-maker")), srv.Admin().Enrol(t, garrettest.User("gke-mate"))
	srv.Admin().Create(t, garrettest.Team("gke-crew").With("spec.users", []string{"gke-maker", "gke-mate"}))
	srv.Admin().Create(t, host.Access("gke-crew").With(fleettest.Terms+".teams", []string{"gke-crew"}).
		With(fleettest.Terms+".quota.hard.virtualclusters", "1"))
	zones, locations := gkeFor(t, maker, "gke-crew"), gkeFor(t, mate, "gke-crew").withLocations()

	version := zones.do(t, "getServerConfig", "", nil).Text("defaultClusterVersion")
	if !regexp.MustCompile(`^1\.\d+\.\d+$`).MatchString(version) {
		t.Fatalf("the default version is %q", version)
	}
	wantTexts(t, locations.do(t, "getServerConfig", "", nil), "validMasterVersions", "["+version+" next]", "validNodeVersions.1", "next")

	asked := gkeCluster("ci").With("cluster.description", "for tests").With("cluster.initialNodeCount", 3).
		With("cluster.initialClusterVersion", version[:strings.LastIndex(version, ".")]).With("cluster.nodeConfig.machineType", "e2-small").
		With("cluster.masterAuth", object{"username": "admin", "password": gkeSecret, "clientKey": gkeSecret}).With("cluster.autopilot.enabled", true)
	creation := zones.do(t, "clusters.create", "", asked)
	if !regexp.MustCompile(`^operation-\d{13}-[0-9a-f]{8}$`).MatchString(creation.Text("name")) {
		t.Errorf("the operation is %v", creation)
	}
	root := srv.URL + "/container/v1/projects/gke-crew/zones/dev/"
	wantTexts(t, creation, "operationType", "CREATE_CLUSTER", "status", "PENDING", "zone", "dev",
		"selfLink", root+"operations/"+creation.Text("name"), "targetLink", root+"clusters/ci")
	if early := locations.do(t, "clusters.get", "ci", nil); zones.do(t, "operations.get", creation.Text("name"), nil).Text("status") != "DONE" {
		wantTexts(t, early, "status", "PROVISIONING", "description", "for tests")
	}
	locations.refused(t, "clusters.create", "", gkeCluster("ci"), "409 alreadyExists", "Already exists: projects/gke-crew/zones/dev/clusters/ci.")
	locations.succeed(t, creation)
	zones.refused(t, "clusters.create", "", gkeCluster("second"), "403 forbidden", "virtualclusters")

	cluster := zones.do(t, "clusters.get", "ci", nil)
	wantTexts(t, cluster, "status", "RUNNING", "location", "dev", "selfLink", root+"clusters/ci", "description", "for tests",
		"initialClusterVersion", version, "currentMasterVersion", version, "currentNodeVersion", version,
		"initialNodeCount", "3", "nodeConfig.machineType", "e2-small", "nodeConfig.diskSizeGb", "100", "masterAuth.username", "")
	ca, err := base64.StdEncoding.DecodeString(cluster.Text("masterAuth.clusterCaCertificate"))
	if err != nil {
		t.Fatal(err)
	}
	inside := (&garrettest.Endpoint{URL: "https://" + cluster.Text("endpoint"), CA: ca}).As(mate.Token())
	inside.Post(t, fleettest.Namespaces, object{}.With("metadata.name", "gke-kept")).Want(t, http.StatusCreated)
	space := strings.Split(cluster.Text("endpoint"), "/")[4]
	virtual := vclustersIn("cluster.loft.sh", space) + "/ci"
	if stored := maker.In("dev").Get(t, virtual).Want(t, http.StatusOK, `"team":"gke-crew"`).Body + maker.Get(t, "tasks").Body; strings.Contains(stored, gkeSecret) {
		t.Errorf("a credential was stored: %s", stored)
	}
	locations.at("team:gke-crew", "-").wantListed(t, "clusters", "ci")
	zones.at("gke-maker", "-").wantListed(t, "clusters")

	zones.refused(t, "clusters.update", "ci", gkeUpdate("desiredMasterVersion", "1.2.3"), "400 badRequest", "1.2.3", version)
	upgrade := locations.do(t, "clusters.update", "ci", gkeUpdate("desiredNodeVersion", "next"))
	wantTexts(t, upgrade, "operationType", "UPGRADE_NODES")
	if early := zones.do(t, "clusters.get", "ci", nil); zones.do(t, "operations.get", upgrade.Text("name"), nil).Text("status") != "DONE" {
		wantTexts(t, early, "status", "RECONCILING")
	}
	zones.succeed(t, upgrade)
	wantTexts(t, zones.do(t, "clusters.get", "ci", nil), "status", "RUNNING", "currentMasterVersion", "next", "initialClusterVersion", version)
	inside.Get(t, fleettest.Namespaces+"/gke-kept").Want(t, http.StatusOK)

	// A finalizer holds the deletion for as long as the test needs it.
	maker.In("dev").Patch(t, virtual, types.JSONPatchType, `[{"op":"add","path":"/metadata/finalizers/-","value":"example.org/hold"}]`).Want(t, http.StatusOK)
	deletion := locations.do(t, "clusters.delete", "ci", nil)
	wantTexts(t, deletion, "operationType", "DELETE_CLUSTER")
	wantTexts(t, zones.do(t, "clusters.get", "ci", nil), "status", "STOPPING")
	zones.refused(t, "clusters.update", "ci", gkeUpdate("desiredMasterVersion", "-"), "400 failedPrecondition", deletion.Text("name"))
	_, err = containerv1.NewClusterManagerServiceClient(maker.Conn(t)).DeleteCluster(t.Context(),
		&containerv1.DeleteClusterRequest{ProjectId: "gke-crew", Zone: "dev", ClusterId: "ci"})
	if status.Code(err) != codes.FailedPrecondition {
		t.Errorf("a second deletion over gRPC: got %v, want FailedPrecondition", err)
	}
	garrettest.Eventually(t, "only the test's finalizer is left", func() bool {
		return maker.In("dev").Get(t, virtual).Object(t).Text("metadata.finalizers") == "[example.org/hold]"
	})
	wantTexts(t, zones.do(t, "operations.get", deletion.Text("name"), nil), "status", "RUNNING")
	maker.In("dev").Patch(t, virtual, types.MergePatchType, `{"metadata":{"finalizers":null}}`).Want(t, http.StatusOK)
	zones.succeed(t, deletion)

	zones.refused(t, "clusters.get", "ci", nil, "404 notFound", "Not found: projects/gke-crew/zones/dev/clusters/ci.")
	host.Direct.Get(t, fleettest.Namespaces+"/"+space).Want(t, http.StatusNotFound)
	for _, client := range []gke{zones, locations.at("gke-crew", "-")} {
		client.wantListed(t, "operations", creation.Text("name"), upgrade.Text("name"), deletion.Text("name"))
	}
	zones.at("gke-maker", "dev").refused(t, "operations.get", deletion.Text("name"), nil, "404 notFound")
	mate.Get(t, strings.TrimPrefix(deletion.Text("selfLink"), srv.URL)).Want(t, http.StatusOK, `"DONE"`)
	garrettest.Eventually(t, "the deletion is on the audit trail", func() bool {
		for _, event := range srv.Admin().Get(t, "events").Want(t, http.StatusOK).Object(t).Objects("items") {
			if strings.Contains(event.Text("status.annotations"), "garret.io/task:"+deletion.Text("name")) {
				return event.Text("status.verb") == "delete" && strings.Contains(event.Text("status.user.username"), "gke-mate")
			}
		}
		return false
	})
}

func TestContainerRefusals(t *testing.T) {
	t.Parallel()
	tenant := dev.Get(t).Tenant(t, "gke-refused", "")
	dev.Get(t).Tenant(t, "gke-other", "")
	ana := gkeFor(t, tenant, "gke-refused")
	for field, value := range map[string]any{
		"name": "Upper", "description": strings.Repeat("x", 1025), "initialNodeCount": -1, "network": strings.Repeat("x", 257),
		"nodeConfig.diskSizeGb": 9, "nodeConfig.machineType": "no such", "nodeConfig.oauthScopes": make([]string, 65),
		"clusterIpv4Cidr": "fd00::/8", "loggingService": "syslog", "monitoringService": "logging.googleapis.com",
	} {
		ana.refused(t, "clusters.create", "", gkeCluster("a").With("cluster."+field, value), "400 badRequest", "cluster."+field)
	}
	ana.refused(t, "clusters.create", "", gkeCluster(strings.Repeat("a", 41)), "400 badRequest", "cluster.name")
	ana.refused(t, "clusters.create", "", gkeCluster("a").With("cluster.initialClusterVersion", "1.2"), "400 badRequest", `"1.2"`)

	upgrade := gkeUpdate("desiredMasterVersion", "latest")
	ana.refused(t, "clusters.update", "a", nil, "400 badRequest", "exactly one")
	ana.refused(t, "clusters.update", "a", upgrade.With("update.desiredNodeVersion", "latest"), "400 badRequest", "exactly one")
	ana.refused(t, "clusters.update", "a", upgrade.With("update.desiredImageType", "COS"), "400 badRequest", "desiredImageType")
	ana.refused(t, "clusters.update", "a", upgrade, "404 notFound")

	ana.at("gke-refused", "mars").refused(t, "clusters.list", "", nil, "400 badRequest", `"mars"`)
	ana.at("-", "dev").refused(t, "clusters.list", "", nil, "400 badRequest", "project")
	gke{ana.server, "wrong", "zones", "gke-refused", "dev"}.refused(t, "clusters.list", "", nil, "401 authError")
	for _, method := range []string{"clusters.get", "clusters.create", "clusters.update", "clusters.delete", "operations.get"} {
		ana.at("gke-refused", "-").refused(t, method, "a", upgrade, "400 badRequest", "one zone")
	}
	for _, project := range []string{"gke-other", "gke-nobody"} {
		for _, method := range []string{"clusters.list", "clusters.get", "clusters.create", "clusters.update", "clusters.delete", "operations.list", "operations.get"} {
			ana.at(project, "dev").refused(t, method, "a", upgrade, "403 forbidden", "container."+method, "projects/"+project)
		}
	}

	scoped := func(rules ...object) gke {
		key := garrettest.Manifest("OwnedAccessKey", "").With("metadata.generateName", "gke-").With("spec.user", "gke-refused").With("spec.scope.rules", rules)
		return gkeFor(t, ana.server.As(tenant.Create(t, key).Text("spec.key")), "gke-refused")
	}
	onlyTasks := scoped(object{"resources": []object{{"group": "management.loft.sh", "resources": []string{"tasks"}}}})
	onlyTasks.wantListed(t, "operations")
	for _, method := range []string{"clusters.list", "clusters.get", "clusters.create", "clusters.delete"} {
		onlyTasks.refused(t, method, "a", gkeCluster("a"), "403 forbidden", "scope")
	}
	reader := scoped(object{"verbs": []string{"get", "list"}})
	reader.wantListed(t, "clusters")
	reader.refused(t, "clusters.create", "", gkeCluster("a"), "403 forbidden", "scope", "tasks")
	ana.wantListed(t, "operations")
}
