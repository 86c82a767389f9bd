package openapi

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/kube-openapi/pkg/validation/spec"

	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
	"github.com/garret-io/garret/server/internal/kubejson"
	"github.com/garret-io/garret/server/internal/openapi/sampleapi"
	"github.com/garret-io/garret/server/internal/prototest"
	"github.com/garret-io/garret/server/internal/schema"
)

func allKinds(t *testing.T) []protoreflect.MessageType {
	t.Helper()
	return append(prototest.Kinds(), dynamicpb.NewMessageType(sampleapi.File(t).Messages().ByName("Review")))
}

func asUnstructured(t *testing.T, text []byte) *unstructured.Unstructured {
	t.Helper()
	var object unstructured.Unstructured
	if err := utiljson.Unmarshal(text, &object.Object); err != nil {
		t.Fatal(err)
	}
	return &object
}

func TestSchemasDescribeTheJSON(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for _, kind := range allKinds(t) {
		schemas := Schemas(kind.Descriptor())
		for range 20 {
			object := kind.New().Interface()
			prototest.Fill(random, object)
			name := string(kind.Descriptor().FullName())
			checkValue(t, schemas, schemas[name], asUnstructured(t, kubejson.Marshal(object)).Object, name)
		}
	}
}

func checkValue(t *testing.T, schemas map[string]*spec.Schema, want *spec.Schema, value any, path string) {
	t.Helper()
	if len(want.AllOf) == 1 {
		want = &want.AllOf[0]
	}
	if name, ok := strings.CutPrefix(want.Ref.String(), prefixV3); ok {
		want = schemas[name]
	}
	if got := jsonType(value); !want.Type.Contains(got) && (got != "integer" || !want.Type.Contains("number")) {
		t.Fatalf("%s is %s, and its schema says %s", path, got, want.Type)
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			checkValue(t, schemas, want.Items.Schema, item, path+"[]")
		}
	case map[string]any:
		for name, member := range value {
			if property, ok := want.Properties[name]; ok {
				checkValue(t, schemas, &property, member, path+"."+name)
			} else if want.AdditionalProperties != nil {
				checkValue(t, schemas, want.AdditionalProperties.Schema, member, path+"[]")
			} else if want.Extensions[extensionFreeForm] != true {
				t.Fatalf("%s.%s has no schema", path, name)
			}
		}
	}
}

func jsonType(value any) string {
	switch value.(type) {
	case string:
		return "string"
	case bool:
		return "boolean"
	case int64:
		return "integer"
	case float64:
		return "number"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return "null"
}

// ownedPaths returns the fields that applying a manifest of a kind would own.
func ownedPaths(t *testing.T, message protoreflect.MessageDescriptor, manifest string) []string {
	t.Helper()
	object := asUnstructured(t, []byte(manifest))
	object.SetGroupVersionKind(schema.KindOf(message).GroupVersionKind())
	typed, err := must(managedfields.NewTypeConverter(Schemas(message), false)).ObjectToTyped(object)
	if err != nil {
		t.Fatalf("%s: %v", message.Name(), err)
	}
	paths := strings.Fields(must(typed.ToFieldSet()).Leaves().String())
	return slices.DeleteFunc(slices.Sorted(slices.Values(paths)), func(path string) bool { return path == ".kind" || path == ".apiVersion" })
}

func TestFieldManagerMergesMetadata(t *testing.T) {
	t.Parallel()
	const manifest = `{"metadata": {
		"finalizers": ["a"], "labels": {"b": "c"}, "ownerReferences": [{"uid": "d", "name": "e"}],
		"managedFields": [{"fieldsV1": {"f:spec": {"f:any": {}}}}]}}`
	want := []string{`.metadata.finalizers[="a"]`, `.metadata.labels.b`, `.metadata.managedFields`, `.metadata.ownerReferences[uid="d"]`}
	for _, kind := range allKinds(t) {
		if got := ownedPaths(t, kind.Descriptor(), manifest); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", kind.Descriptor().Name(), got, want)
		}
	}
}

func TestFieldManagerTakesFreeFormsAndNumericQuantities(t *testing.T) {
	t.Parallel()
	for manifest, kind := range map[string]protoreflect.ProtoMessage{
		`{"spec": {"owns": [{"any": {"thing": [1, null]}}]}}`:                                   new(managementv1.ClusterAccountTemplate),
		`{"spec": {"localClusterAccessTemplate": {"spec": {"quota": {"hard": {"cpu": 1.5}}}}}}`: new(managementv1.ClusterAccess),
	} {
		if got := ownedPaths(t, kind.ProtoReflect().Descriptor(), manifest); len(got) != 1 {
			t.Errorf("%s: got %v, want one field", manifest, got)
		}
	}
}

func TestFieldManagerRefusesUnknownFields(t *testing.T) {
	t.Parallel()
	team := new(managementv1.Team)
	object := asUnstructured(t, kubejson.Marshal(team))
	object.Object["spec"] = map[string]any{"colour": "red"}
	converter := must(managedfields.NewTypeConverter(Schemas(team.ProtoReflect().Descriptor()), false))
	if _, err := converter.ObjectToTyped(object); err == nil {
		t.Errorf("accepted %s", must(json.Marshal(object)))
	}
}
