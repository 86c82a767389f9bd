// Package sampleapi is a small API for tests of what derives from descriptors.
// It has what the stored kinds lack: a kind that is only ever created,
// subresources, a route outside /apis, a method without a route, a map of lists
// and a message that holds itself.
package sampleapi

import (
	_ "embed"
	"testing"

	_ "google.golang.org/genproto/googleapis/api/annotations" // imported by the sample
	_ "google.golang.org/genproto/googleapis/api/httpbody"    // imported by the sample
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"

	_ "github.com/garret-io/garret/gen/garret/common/v1" // imported by the sample
)

//go:embed sample.txtpb
var source []byte

// File returns the sample, whose group version is sample.garret.io/v1.
func File(t testing.TB) protoreflect.FileDescriptor {
	t.Helper()
	var parsed descriptorpb.FileDescriptorProto
	if err := prototext.Unmarshal(source, &parsed); err != nil {
		t.Fatal(err)
	}
	file, err := protodesc.NewFile(&parsed, protoregistry.GlobalFiles)
	if err != nil {
		t.Fatal(err)
	}
	return file
}
