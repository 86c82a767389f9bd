package environments_test

import (
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	containerv1 "github.com/garret-io/garret/gen/garret/container/v1"
	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestContainerErrorsHaveGooglesForm(t *testing.T) {
	t.Parallel()
	srv := garret.Get(t)
	ana := srv.As(dev.Get(t).Tenant(t, "gke-wire", "").Token())
	const zone = "/container/v1/projects/gke-wire/zones/dev/"
	for _, tc := range []struct {
		client               *garrettest.Client
		method, path, body   string
		code                 int
		status, reason, text string
	}{
		{srv.As(""), "GET", zone + "clusters", "", 401, "UNAUTHENTICATED", "authError", ""},
		{srv.As(""), "GET", zone + "clusters?access_token=" + ana.Token(), "", 401, "UNAUTHENTICATED", "authError", ""},
		{srv.As("wrong"), "GET", "/container/nothing", "", 401, "UNAUTHENTICATED", "authError", ""},
		{ana, "GET", "/container/v1beta1/projects", "", 404, "NOT_FOUND", "notFound", ""},
		{ana, "GET", zone + "clusters/a/nodePools", "", 404, "NOT_FOUND", "notFound", ""},
		{ana, "POST", zone + "operations/a:cancel", "{}", 405, "UNIMPLEMENTED", "httpMethodNotAllowed", ""},
		{ana.WithHeader("Accept", "application/yaml"), "GET", zone + "clusters/a", "", 404, "NOT_FOUND", "notFound", "clusters/a"},
		{ana.WithHeader("Content-Type", "text/plain"), "POST", zone + "clusters", "{}", 400, "INVALID_ARGUMENT", "badRequest", "content type"},
		{ana, "POST", zone + "clusters", `{"cluster":`, 400, "INVALID_ARGUMENT", "badRequest", "cannot be read"},
		{ana, "POST", zone + "clusters", `{"cluster":{"initialNodeCount":"x"}}`, 400, "INVALID_ARGUMENT", "badRequest", "initialNodeCount"},
		{ana, "POST", zone + "clusters", strings.Repeat(" ", 3<<20+1), 413, "RESOURCE_EXHAUSTED", "limitExceeded", "3 MiB"},
		// The path wins over the query and the body.
		{ana, "GET", zone + "clusters/a?clusterId=b&zone=c&$.xgafv=2&fields=name&pp=true", "", 404, "NOT_FOUND", "notFound", "zones/dev/clusters/a."},
		{ana, "PUT", zone + "clusters/a", `{"projectId":"admin","clusterId":"b","name":"c","update":{"desiredNodeVersion":"-"}}`, 404, "NOT_FOUND", "notFound", "gke-wire/zones/dev/clusters/a."},
	} {
		var answer object
		tc.client.Do(t, tc.method, tc.path, tc.body).Want(t, tc.code, tc.text).Decode(t, &answer)
		if answer.At("error.code") != float64(tc.code) || answer.Text("error.status") != tc.status || answer.Text("error.errors.0.reason") != tc.reason ||
			answer.Text("error.message") == "" || answer.Text("error.errors.0.message") != answer.Text("error.message") {
			t.Errorf("%s %s: got %v, want %s and %s", tc.method, tc.path, answer, tc.status, tc.reason)
		}
	}

	manager := containerv1.NewClusterManagerServiceClient(ana.Conn(t))
	update := &containerv1.ClusterUpdate{DesiredMasterVersion: "latest"}
	request := &containerv1.UpdateClusterRequest{ProjectId: "gke-wire", Zone: "dev", ClusterId: "a", Update: update}
	if _, err := manager.UpdateCluster(t.Context(), request); status.Code(err) != codes.NotFound {
		t.Errorf("an update of no cluster: got %v, want NotFound", err)
	}
	update.ProtoReflect().SetUnknown([]byte{15 << 3, 1})
	if _, err := manager.UpdateCluster(t.Context(), request); status.Code(err) != codes.InvalidArgument {
		t.Errorf("an update with a field from a newer proto: got %v, want InvalidArgument", err)
	}
}

// discovered is a discovery document, or one of its resources.
type discovered struct {
	RootURL, ServicePath string
	Schemas              map[string]object
	Resources            map[string]discovered
	Methods              map[string]struct {
		ID, Path, HTTPMethod string
		ParameterOrder       []string
		Request              object
	}
}

// It calls each method as a discovery client would, from the document alone.
func TestContainerDiscoveryLeadsToEveryMethod(t *testing.T) {
	t.Parallel()
	srv := garret.Get(t)
	ana := srv.As(dev.Get(t).Tenant(t, "gke-finder", "").Token())
	text := srv.As("").Get(t, "/container/$discovery/rest?version=v1").Want(t, http.StatusOK).Body
	srv.As("").Get(t, "/container/discovery/v1/apis/container/v1/rest").Want(t, http.StatusOK, text)
	var document discovered
	if err := json.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(`"\$ref":"(\w+)"`).FindAllStringSubmatch(text, -1) {
		if document.Schemas[match[1]].Text("description") == "" {
			t.Errorf("%s is not described", match[1])
		}
	}
	wantTexts(t, document.Schemas["Cluster"], "properties.initialNodeCount.format", "int32", "properties.nodeConfig.$ref", "NodeConfig",
		"properties.instanceGroupUrls.items.type", "string", "properties.status.enum.1", "PROVISIONING")

	got := map[string]int{}
	var walk func(string, discovered)
	walk = func(id string, resource discovered) {
		for name, inner := range resource.Resources {
			walk(id+"."+name, inner)
		}
		for name, method := range resource.Methods {
			parent := "projects/gke-finder/locations/dev"
			values := map[string]string{"projectId": "gke-finder", "zone": "dev", "clusterId": "a", "operationId": "a", "parent": parent, "name": parent}
			if _, collection, ok := strings.Cut(id, "locations."); ok {
				values["name"] += "/" + collection + "/a"
			}
			path := method.Path
			for _, parameter := range method.ParameterOrder {
				path = strings.NewReplacer("{"+parameter+"}", values[parameter], "{+"+parameter+"}", values[parameter]).Replace(path)
			}
			var body any
			if method.Request != nil {
				body = "{}"
			}
			answer := ana.Do(t, method.HTTPMethod, strings.TrimPrefix(document.RootURL, srv.URL)+document.ServicePath+path, body)
			if got[method.ID] = answer.Code; method.ID != id+"."+name || answer.Code == http.StatusNotFound && !strings.Contains(answer.Body, "s/a.") {
				t.Errorf("%s.%s has the id %s, and got %s", id, name, method.ID, answer.Body)
			}
		}
	}
	walk("container", document)
	want := map[string]int{"container.projects.zones.getServerconfig": 200, "container.projects.locations.getServerConfig": 200}
	for _, spelling := range []string{"zones", "locations"} {
		for method, code := range map[string]int{
			"clusters.list": 200, "clusters.get": 404, "clusters.create": 400, "clusters.update": 400, "clusters.delete": 404,
			"operations.list": 200, "operations.get": 404,
		} {
			want["container.projects."+spelling+"."+method] = code
		}
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// wantTexts checks pairs of a path and its value.
func wantTexts(t *testing.T, got object, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		if got.Text(pair[0]) != pair[1] {
			t.Errorf("%s is %q, want %q, in %v", pair[0], got.Text(pair[0]), pair[1], got)
		}
	}
}
