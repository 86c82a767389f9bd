package openapi

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"testing"

	openapiv2 "github.com/google/gnostic-models/openapiv2"
	openapiv3 "github.com/google/gnostic-models/openapiv3"
	"google.golang.org/protobuf/proto"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kube-openapi/pkg/spec3"
	kubeproto "k8s.io/kube-openapi/pkg/util/proto"

	"github.com/garret-io/garret/gen"
	"github.com/garret-io/garret/server/internal/openapi/sampleapi"
	"github.com/garret-io/garret/server/internal/schema"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func allMethods(t *testing.T) []*schema.Method {
	t.Helper()
	return Methods(append(Files(must(gen.Descriptors())), sampleapi.File(t))...)
}

// checkNames requires that references resolve, and that no two operations share an ID.
func checkNames(t *testing.T, document []byte, prefix string, defined []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(`"\$ref":"(.*?)"`).FindAllSubmatch(document, -1) {
		if name, ok := strings.CutPrefix(string(match[1]), prefix); !ok || !slices.Contains(defined, name) {
			t.Errorf("%s does not resolve", match[1])
		}
	}
	ids := regexp.MustCompile(`"operationId":".*?"`).FindAllString(string(document), -1)
	if slices.Sort(ids); len(ids) == 0 || len(slices.Compact(slices.Clone(ids))) != len(ids) {
		t.Errorf("the operations are %v", ids)
	}
}

func TestV2ParsesAsKubectlParsesIt(t *testing.T) {
	t.Parallel()
	document := must(V2(allMethods(t)))
	var parsed openapiv2.Document
	if err := proto.Unmarshal(must(V2Protobuf(document)), &parsed); err != nil {
		t.Fatal(err)
	}
	checkNames(t, document, prefixV2, must(kubeproto.NewOpenAPIData(&parsed)).ListModels())
}

func TestV3DescribesEveryRoute(t *testing.T) {
	t.Parallel()
	for _, api := range GroupVersions(allMethods(t)) {
		document := must(V3(api))
		var parsed openapiv3.Document
		if err := proto.Unmarshal(must(V3Protobuf(document)), &parsed); err != nil {
			t.Fatal(err)
		}
		checkNames(t, document, prefixV3, must(kubeproto.NewOpenAPIV3Data(&parsed)).ListModels())

		var routes struct{ Paths map[string]map[string]any }
		if err := json.Unmarshal(document, &routes); err != nil {
			t.Fatal(err)
		}
		for _, method := range api.Methods {
			for _, route := range method.Routes {
				// Clients find a watch at the path of its list.
				if routes.Paths[strings.Replace(route.Path, "/watch/", "/", 1)][strings.ToLower(route.HTTPMethod)] == nil {
					t.Errorf("%s %s is missing", route.HTTPMethod, route.Path)
				}
			}
		}
	}
}

func TestWhatKubectlLooksFor(t *testing.T) {
	t.Parallel()
	apis := GroupVersions(allMethods(t))
	management := apis[slices.IndexFunc(apis, func(api GroupVersion) bool { return api.Group == "management.loft.sh" })]
	var document spec3.OpenAPI
	if err := json.Unmarshal(must(V3(management)), &document); err != nil {
		t.Fatal(err)
	}
	path := func(rest string) *spec3.Path { return document.Paths.Paths["/apis/management.loft.sh/v1/"+rest] }
	takes := func(operation *spec3.Operation, name string) bool {
		return slices.ContainsFunc(operation.Parameters, func(p *spec3.Parameter) bool { return p.Name == name })
	}
	strategic := func(rest string) bool {
		return path(rest).Patch.RequestBody.Content[string(types.StrategicMergePatchType)] != nil
	}
	patch := path("teams/{name}").Patch
	kind, _ := patch.Extensions[extensionKind].(map[string]any)
	for claim, holds := range map[string]bool{
		"a patch names its kind":                kind["kind"] == "Team",
		"the server validates fields":           takes(patch, "fieldValidation"),
		"a delete takes its options in the URL": takes(path("teams/{name}").Delete, "dryRun"),
		"a list can watch":                      takes(path("teams").Get, "watch") && takes(path("teams").Get, "sendInitialEvents"),
		"only a path gives the namespace":       !takes(path("teams").Get, "namespace"),
		"teams take strategic patches":          strategic("teams/{name}"),
		"fields have descriptions":              document.Components.Schemas["garret.management.v1.TeamSpec"].Properties["owner"].Description != "",
	} {
		if !holds {
			t.Errorf("it is not so that %s", claim)
		}
	}
}

func TestV2OfAClusterLeavesKubernetesItsNames(t *testing.T) {
	t.Parallel()
	inCluster := slices.DeleteFunc(allMethods(t), func(method *schema.Method) bool { return !method.InCluster() })
	if document := string(must(V2(inCluster))); strings.Contains(document, `"io.k8s.`) {
		t.Error("a definition would replace one of the cluster's")
	}
}
