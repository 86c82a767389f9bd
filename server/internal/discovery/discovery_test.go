package discovery

import (
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"
	clientdiscovery "k8s.io/client-go/discovery"
	"k8s.io/client-go/openapi3"
	"k8s.io/client-go/rest"

	"github.com/garret-io/garret/gen"
	"github.com/garret-io/garret/server/internal/openapi"
	"github.com/garret-io/garret/server/internal/openapi/sampleapi"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// serve returns the URL of the documents of the real API and the sample, which
// lie under a prefix as they do in a kubeconfig.
func serve(t *testing.T) string {
	t.Helper()
	const prefix = "/kubernetes/management"
	methods := openapi.Methods(append(openapi.Files(must(gen.Descriptors())), sampleapi.File(t))...)
	notAcceptable := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotAcceptable) })
	server := httptest.NewServer(http.StripPrefix(prefix, Handler(methods, notAcceptable)))
	t.Cleanup(server.Close)
	return server.URL + prefix
}

func newClient(t *testing.T) *clientdiscovery.DiscoveryClient {
	t.Helper()
	return must(clientdiscovery.NewDiscoveryClientForConfig(&rest.Config{Host: serve(t)}))
}

func TestClientGoFindsTheResources(t *testing.T) {
	t.Parallel()
	all := []string{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"}
	wanted := map[string]metav1.APIResource{
		"management.loft.sh/v1/teams":         {Kind: "Team", Verbs: all},
		"management.loft.sh/v1/sharedsecrets": {Kind: "SharedSecret", Verbs: all, Namespaced: true},
		"sample.garret.io/v1/badges":          {Kind: "Badge", Verbs: []string{"get"}, ShortNames: []string{"bg"}},
		"sample.garret.io/v1/badges/log":      {Kind: "Badge", Verbs: []string{"get"}},
		"sample.garret.io/v1/badges/review":   {Kind: "Review", Verbs: []string{"create"}},
		"sample.garret.io/v1/reviews":         {Kind: "Review", Verbs: []string{"create"}},
	}
	found := map[bool]map[string]metav1.APIResource{true: {}, false: {}}
	for plain, resources := range found {
		client := newClient(t)
		client.UseLegacyDiscovery = plain
		_, lists, err := client.ServerGroupsAndResources()
		if err != nil {
			t.Fatal(err)
		}
		for _, list := range lists {
			for _, r := range list.APIResources {
				resources[list.GroupVersion+"/"+r.Name] = metav1.APIResource{Kind: r.Kind, Verbs: r.Verbs, Namespaced: r.Namespaced, ShortNames: r.ShortNames}
			}
		}
	}
	if !reflect.DeepEqual(found[true], found[false]) {
		t.Errorf("plain discovery has %v, and aggregated has %v", found[true], found[false])
	}
	for name, want := range wanted {
		if got := found[true][name]; !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}

func TestClientGoReadsOpenAPI(t *testing.T) {
	t.Parallel()
	client := newClient(t)
	if len(must(client.OpenAPISchema()).GetDefinitions().GetAdditionalProperties()) == 0 {
		t.Error("version 2 defines nothing")
	}
	root := openapi3.NewRoot(client.OpenAPIV3())
	versions := must(root.GroupVersions())
	if !slices.Contains(versions, kubeschema.GroupVersion{Group: "sample.garret.io", Version: "v1"}) {
		t.Errorf("version 3 has only %v", versions)
	}
	for _, version := range versions {
		if got := must(root.GVSpec(version)).Info.Version; got != version.String() {
			t.Errorf("asked for %s and got %s", version, got)
		}
	}
}

func get(t *testing.T, url, header, value string) (int, http.Header, string) {
	t.Helper()
	request := must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil))
	request.Header.Set(header, value)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))
}

func TestForms(t *testing.T) {
	t.Parallel()
	const aggregated = "application/json;g=apidiscovery.k8s.io;as=APIGroupDiscoveryList;v="
	url := serve(t)
	for _, tc := range []struct {
		path, accept string
		code         int
		text         string
	}{
		{"/apis", "", 200, `"kind":"APIGroupList"`},
		{"/apis/", "text/html,*/*;q=0.8", 200, `"kind":"APIGroupList"`},
		{"/apis", "application/json;q=0.5,application/yaml", 200, "kind: APIGroupList"},
		{"/apis", aggregated + "v2beta1", 200, `"apiVersion":"apidiscovery.k8s.io/v2beta1"`},
		{"/apis", aggregated + "v9,application/json", 200, `"kind":"APIGroupList"`},
		{"/apis", "text/html", 406, ""},
		{"/apis/management.loft.sh", "", 200, `"preferredVersion":{"groupVersion":"management.loft.sh/v1"`},
		{"/apis/management.loft.sh/v9", "", 404, ""},
		{"/apis/management.loft.sh/v1/teams", "", 404, ""},
		{"/api/v1", "", 200, `"resources":[]`},
		{"/api/v1/namespaces/any", "", 200, `"name":"any"`},
	} {
		if code, _, body := get(t, url+tc.path, "Accept", tc.accept); code != tc.code || !strings.Contains(body, tc.text) {
			t.Errorf("%s as %q: got %d %.100s, want %d with %s", tc.path, tc.accept, code, body, tc.code, tc.text)
		}
	}
}

func TestCaching(t *testing.T) {
	t.Parallel()
	url := serve(t) + "/openapi/v3/apis/sample.garret.io/v1"
	_, header, _ := get(t, url, "Accept", "application/json")
	etag := header.Get("ETag")
	for sent, want := range map[string]int{etag: http.StatusNotModified, `"stale"`: http.StatusOK} {
		if code, _, _ := get(t, url, "If-None-Match", sent); code != want {
			t.Errorf("If-None-Match %s: got %d, want %d", sent, code, want)
		}
	}
	for hash, want := range map[string]bool{strings.Trim(etag, `"`): true, "stale": false} {
		if _, header, _ := get(t, url+"?hash="+hash, "Accept", "application/json"); strings.Contains(header.Get("Cache-Control"), "immutable") != want {
			t.Errorf("hash %s: got Cache-Control %s", hash, header.Get("Cache-Control"))
		}
	}
}
