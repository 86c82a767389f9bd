package kubejson_test

import (
	_ "embed"
	"encoding/json"
	"reflect"
	"strings"
	"sync"
	"testing"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
	_ "google.golang.org/protobuf/types/known/structpb" // imported by the sample
)

//go:embed testdata/sample.txtpb
var sampleFile []byte

var sampleType = sync.OnceValue(func() protoreflect.MessageType {
	var source descriptorpb.FileDescriptorProto
	if err := prototext.Unmarshal(sampleFile, &source); err != nil {
		panic(err)
	}
	file, err := protodesc.NewFile(&source, protoregistry.GlobalFiles)
	if err != nil {
		panic(err)
	}
	return dynamicpb.NewMessageType(file.Messages().ByName("Sample"))
})

func newSample() proto.Message { return sampleType().New().Interface() }

// sample makes a message from protobuf's text format.
func sample(t *testing.T, text string) proto.Message {
	t.Helper()
	m := newSample()
	if err := prototext.Unmarshal([]byte(text), m); err != nil {
		t.Fatal(err)
	}
	return m
}

// sameJSON compares two documents as encoding/json reads them.
func sameJSON(t *testing.T, got, want []byte) {
	t.Helper()
	var values [2]any
	for i, document := range [][]byte{got, want} {
		decoder := json.NewDecoder(strings.NewReader(string(document)))
		decoder.UseNumber()
		if err := decoder.Decode(&values[i]); err != nil {
			t.Fatalf("%v in %s", err, document)
		}
	}
	if !reflect.DeepEqual(values[0], values[1]) {
		t.Fatalf("\n got %s\nwant %s", got, want)
	}
}

// nested returns lists within each other, which are both JSON and YAML.
func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

// secret stands in bad input where a password might.
const secret = "hunter2"

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
		t.Errorf("got error %v, want one with %q and without the secret", err, want)
	}
}
