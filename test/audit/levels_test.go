package audit_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	v1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestDefaultRecordsWritesAndReadsOfSecrets(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	createTeam(t, admin, "ops")
	admin.Get(t, "teams/ops").Want(t, http.StatusOK)
	admin.Get(t, "teams/missing").Want(t, http.StatusNotFound)
	admin.Post(t, "teams", garrettest.Manifest("Team", "ops")).Want(t, http.StatusConflict)
	admin.Get(t, "sharedsecrets").Want(t, http.StatusOK)
	admin.Delete(t, "teams/ops").Want(t, http.StatusOK)

	wantEvents(t, events(t, admin, ""), "level stage verb objectRef.resource objectRef.name responseStatus.code requestObject responseObject",
		"Metadata ResponseComplete create teams ops 201",
		"Metadata ResponseComplete create teams ops 409",
		"Metadata ResponseComplete list sharedsecrets 200",
		"Metadata ResponseComplete delete teams ops 200")
}

func TestEventDescribesARequestThroughEitherDoor(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	const uri = "/kubernetes/management" + garrettest.Management + "teams?fieldManager=me"
	made := admin.WithHeader("User-Agent", "tester/1").Post(t, uri, object{"metadata": object{"generateName": "ops-"}}).Object(t)
	request := &v1.CreateTeamRequest{Team: &v1.Team{Metadata: &commonv1.ObjectMeta{Name: "dev"}}, DryRun: []string{"All"}}
	if _, err := v1.NewTeamServiceClient(admin.Conn(t)).CreateTeam(garrettest.Context(t), request); err != nil {
		t.Fatal(err)
	}

	found := events(t, admin, "")
	const common = "audit.k8s.io/v1 Event admin 127.0.0.1 create management.loft.sh v1 201 "
	wantEvents(t, found, "apiVersion kind user.username sourceIPs.0 verb objectRef.apiGroup objectRef.apiVersion responseStatus.code requestURI objectRef.name",
		common+uri+" "+made.Name(), common+"/garret.management.v1.TeamService/CreateTeam dev")
	wantEvents(t, found[:1], "userAgent objectRef.uid objectRef.resourceVersion", "tester/1 "+made.Text("metadata.uid")+" "+made.Version())
	if !strings.Contains(found[1].Text("annotations"), "garret.io/dry-run:true") || found[0].Text("auditID") == found[1].Text("auditID") {
		t.Errorf("want the dry run marked, and two IDs: %v", found)
	}
}

func TestLevels(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	for i, tc := range []struct {
		settings string
		want     []string
	}{
		{"level: 1", []string{"Metadata create"}},
		{"level: 2", []string{"Metadata create", "Metadata get"}},
		{"level: 3", []string{"Request create sent", "Request get"}},
		{"level: 4", []string{"RequestResponse create sent sent", "RequestResponse get sent"}},
		{"level: 4, enabled: false", nil},
	} {
		name := fmt.Sprint("team-", i)
		configure(t, admin, "audit: {"+tc.settings+"}")
		admin.Post(t, "teams", garrettest.Manifest("Team", name).With("spec.description", "sent")).Want(t, http.StatusCreated)
		admin.Get(t, "teams/"+name).Want(t, http.StatusOK)
		wantEvents(t, events(t, admin, "name="+name), "level verb requestObject.spec.description responseObject.spec.description", tc.want...)
	}
	if got := len(events(t, admin, "resource=configs")); got != 5 {
		t.Errorf("got %d changes of the Config, want all 5, with the one that turned the trail off", got)
	}
}

func TestPolicy(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	configure(t, admin, `
audit:
  policy:
    omitStages: [ResponseStarted]
    rules:
      - {level: RequestResponse, users: [somebody-else]}
      - {level: RequestResponse, userGroups: [other-people]}
      - {level: RequestResponse, requestTargets: [Cluster, VCluster]}
      - {level: RequestResponse, clusters: [east]}
      - {level: RequestResponse, resources: [{group: "", resources: [teams]}]}
      - level: None
        resources: [{group: management.loft.sh, resources: [teams], resourceNames: [quiet]}]
      - {level: Request, verbs: [create], users: [admin], requestTargets: [Management]}
      - {level: Metadata, verbs: [delete, watch], omitStages: [RequestReceived]}
`)
	createTeam(t, admin, "quiet")
	createTeam(t, admin, "loud")
	admin.Get(t, "teams/loud").Want(t, http.StatusOK)
	admin.Delete(t, "teams/loud").Want(t, http.StatusOK)
	admin.Watch(t, "teams?watch=true").Close()
	garrettest.Eventually(t, "the watch has ended", func() bool { return len(events(t, admin, "verb=watch")) > 0 })

	found := events(t, admin, "resource=teams")
	wantEvents(t, found, "level stage verb requestObject.metadata.name responseStatus.code",
		"Request RequestReceived create loud", "Request ResponseComplete create loud 201",
		"Metadata ResponseComplete delete 200", "Metadata ResponseComplete watch 200")
	if found[0].Text("auditID") != found[1].Text("auditID") {
		t.Errorf("the stages of one request have different IDs: %v", found[:2])
	}
}

func TestWatchOfSecretsIsRecordedWhileItIsOpen(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	admin.Watch(t, "teams?watch=true")
	admin.Watch(t, "sharedsecrets?watch=true")
	wantEvents(t, events(t, admin, ""), "stage verb objectRef.resource responseStatus.code", "ResponseStarted watch sharedsecrets 200")
}

func TestPatchBodies(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	configure(t, admin, "audit: {level: 3}")
	createTeam(t, admin, "ops")
	admin.Patch(t, "teams/ops", types.MergePatchType, `{"spec":{"description":"merged"}}`).Want(t, http.StatusOK)
	admin.Patch(t, "teams/ops", types.JSONPatchType, `[{"op":"add","path":"/spec/description","value":"added"}]`).Want(t, http.StatusOK)
	admin.Patch(t, "teams/ops?fieldManager=git&force=true", types.ApplyYAMLPatchType,
		"apiVersion: management.loft.sh/v1\nkind: Team\nmetadata: {name: ops}\nspec: {description: applied}").Want(t, http.StatusOK)
	admin.Patch(t, "teams/ops", types.MergePatchType, `{`).Want(t, http.StatusBadRequest)
	wantEvents(t, events(t, admin, "verb=patch"), "requestObject.spec.description requestObject.operations.0.value annotations",
		"merged", "added", "applied", "map[garret.io/request-omitted:the patch is malformed]")
}

func TestEventsAreBoundedWhateverTheClientSends(t *testing.T) {
	t.Parallel()
	admin := garrettest.Start(t).Admin()
	configure(t, admin, "audit: {level: 4}")
	long := strings.Repeat("x", 100_000)
	admin.Post(t, "teams", garrettest.Manifest("Team", "big").With("spec.description", long)).Want(t, http.StatusCreated)
	admin.Get(t, "teams").Want(t, http.StatusOK)
	admin.WithHeader("User-Agent", "\xff"+long[:8000]).Delete(t, "teams/%FF%0A"+long[:8000]).Want(t, http.StatusNotFound)

	found := events(t, admin, "resource=teams")
	const request, response = "garret.io/request-omitted:it is larger than 64 KiB", "garret.io/response-omitted:it is larger than 64 KiB"
	wantEvents(t, found, "verb annotations", "create map["+request+" "+response+"]", "list map["+response+"]", "delete")
	if size := len(fmt.Sprint(found)); size > 10_000 {
		t.Errorf("three events take %d bytes", size)
	}
}
