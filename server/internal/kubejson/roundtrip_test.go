package kubejson_test

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"testing"

	"google.golang.org/protobuf/proto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kubeyaml "sigs.k8s.io/yaml"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/kubejson"
	"github.com/garret-io/garret/server/internal/prototest"
)

func TestRoundTrip(t *testing.T) {
	t.Parallel()
	for _, kind := range append(prototest.Kinds(), sampleType()) {
		t.Run(string(kind.Descriptor().Name()), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(1, 2))
			for range 40 {
				m := kind.New().Interface()
				prototest.Fill(random, m)
				roundTrip(t, m)
			}
		})
	}
}

// roundTrip takes a message through JSON and through YAML, and has kubectl's
// library read the YAML too.
func roundTrip(t *testing.T, m proto.Message) {
	t.Helper()
	encoded := kubejson.Marshal(m)
	yaml, err := kubejson.ToYAML(encoded)
	if err != nil {
		t.Fatalf("%v in %s", err, encoded)
	}
	ours, strays, err := kubejson.FromYAML(yaml)
	if err != nil || strays != nil {
		t.Fatalf("%v, strays %q in\n%s", err, strays, yaml)
	}
	kubectls, err := kubeyaml.YAMLToJSON(yaml)
	if err != nil {
		t.Fatalf("%v in\n%s", err, yaml)
	}
	sameJSON(t, ours, kubectls)

	for _, document := range [][]byte{encoded, ours} {
		decoded := m.ProtoReflect().New().Interface()
		if strays, err := kubejson.Unmarshal(document, decoded); err != nil || strays != nil {
			t.Fatalf("%v, strays %q in %s", err, strays, document)
		}
		if again := kubejson.Marshal(decoded); !bytes.Equal(again, encoded) {
			t.Fatalf("the JSON changed:\n got %s\nwant %s", again, encoded)
		}
		if !proto.Equal(decoded, m) {
			t.Fatalf("the message changed:\n got %v\nwant %v", decoded, m)
		}
	}
}

func TestObjectMetaAgreesWithKubernetes(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		var ours, back commonv1.ObjectMeta
		prototest.Fill(random, &ours)
		ours.ClusterName = "" // Loft has it, but Kubernetes no longer does

		var theirs metav1.ObjectMeta
		decoder := json.NewDecoder(bytes.NewReader(kubejson.Marshal(&ours)))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&theirs); err != nil {
			t.Fatal(err)
		}
		written, err := json.Marshal(theirs)
		if err != nil {
			t.Fatal(err)
		}
		if strays, err := kubejson.Unmarshal(written, &back); err != nil || strays != nil {
			t.Fatalf("%v, strays %q in %s", err, strays, written)
		}
		if !proto.Equal(&back, &ours) {
			t.Fatalf("\n got %v\nwant %v", &back, &ours)
		}
	}
}
