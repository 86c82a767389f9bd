package openapi

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	openapiv2 "github.com/google/gnostic-models/openapiv2"
	openapiv3 "github.com/google/gnostic-models/openapiv3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/garret-io/garret/gen"
	"github.com/garret-io/garret/server/internal/schema"
)

const (
	title          = "Garret"
	packagePrefix  = "garret."
	bearerScheme   = "BearerToken"
	failureMessage = "What went wrong, and with which object or field."
)

// Files returns Garret's own files among a set, in the order of their packages and paths.
func Files(set *protoregistry.Files) []protoreflect.FileDescriptor {
	var files []protoreflect.FileDescriptor
	for file := range set.RangeFiles {
		if strings.HasPrefix(string(file.Package()), packagePrefix) {
			files = append(files, file)
		}
	}
	slices.SortFunc(files, func(a, b protoreflect.FileDescriptor) int {
		return cmp.Or(cmp.Compare(a.Package(), b.Package()), cmp.Compare(a.Path(), b.Path()))
	})
	return files
}

// Methods returns the methods of all the services in some files.
func Methods(files ...protoreflect.FileDescriptor) []*schema.Method {
	var methods []*schema.Method
	for _, file := range files {
		for i := range file.Services().Len() {
			methods = append(methods, schema.Methods(file.Services().Get(i))...)
		}
	}
	return methods
}

// GroupVersion is the part of the API that one version 3 document describes.
type GroupVersion struct {
	kubeschema.GroupVersion

	Methods []*schema.Method
}

// GroupVersions sorts the methods under /apis by group, and within a group
// from the most preferred version to the least.
func GroupVersions(methods []*schema.Method) []GroupVersion {
	byName := map[kubeschema.GroupVersion][]*schema.Method{}
	for _, method := range methods {
		if method.Resource != "" {
			name := kubeschema.GroupVersion{Group: method.Group, Version: method.Version}
			byName[name] = append(byName[name], method)
		}
	}
	var sorted []GroupVersion
	for name, methods := range byName {
		sorted = append(sorted, GroupVersion{name, methods})
	}
	slices.SortFunc(sorted, func(a, b GroupVersion) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), version.CompareKubeAwareVersionStrings(b.Version, a.Version))
	})
	return sorted
}

// V2Protobuf turns the result of [V2] into gnostic's protobuf form.
func V2Protobuf(document []byte) ([]byte, error) { return marshal(openapiv2.ParseDocument(document)) }

// V3Protobuf turns the result of [V3] into gnostic's protobuf form.
func V3Protobuf(document []byte) ([]byte, error) { return marshal(openapiv3.ParseDocument(document)) }

func marshal(document proto.Message, err error) ([]byte, error) {
	if err != nil {
		return nil, fmt.Errorf("converting OpenAPI to protobuf: %w", err)
	}
	return proto.Marshal(document)
}

func newCommentedComponents(prefix string) (*components, error) {
	source, err := gen.Descriptors()
	if err != nil {
		return nil, err
	}
	return newComponents(prefix, comments{source}), nil
}
