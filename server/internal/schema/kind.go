// Package schema reads Garret's API out of its protobuf descriptors.
//
// The protos are the only description of the API. Routing, permissions,
// discovery, OpenAPI, tables and validation all ask this package instead of
// keeping lists of their own.
package schema

import (
	"strings"
	"sync"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
)

// Kind is a message that carries the resource option.
type Kind struct {
	*commonv1.Resource

	Descriptor protoreflect.MessageDescriptor
	Name       string // such as "Team"
	Version    string // such as "v1"
	APIVersion string // such as "management.loft.sh/v1"
}

// KindOf returns the kind that a message declares, or nil if it declares none.
// It returns the same pointer every time.
func KindOf(message protoreflect.MessageDescriptor) *Kind { return kindOf(message) }

var kindOf = Memoize(func(message protoreflect.MessageDescriptor) *Kind {
	option, _ := proto.GetExtension(message.Options(), commonv1.E_Resource).(*commonv1.Resource)
	if option == nil {
		return nil
	}
	version := string(message.ParentFile().Package().Name())
	return &Kind{
		Resource:   option,
		Descriptor: message,
		Name:       string(message.Name()),
		Version:    version,
		APIVersion: option.GetGroup() + "/" + version,
	}
})

// Singular is the kind's name as kubectl prints it.
func (k *Kind) Singular() string { return strings.ToLower(k.Name) }

// GroupResource names the kind in URLs, permissions and most errors.
func (k *Kind) GroupResource() kubeschema.GroupResource {
	return kubeschema.GroupResource{Group: k.GetGroup(), Resource: k.GetPlural()}
}

// GroupVersionKind names the kind in manifests.
func (k *Kind) GroupVersionKind() kubeschema.GroupVersionKind {
	return kubeschema.GroupVersionKind{Group: k.GetGroup(), Version: k.Version, Kind: k.Name}
}

// ItemKind returns the kind that a list message holds, or nil for any other message.
func ItemKind(list protoreflect.MessageDescriptor) *Kind {
	items := list.Fields().ByName("items")
	if items == nil || !items.IsList() || items.Message() == nil {
		return nil
	}
	return KindOf(items.Message())
}

// TypeMeta returns the apiVersion and kind that a message has in JSON. Both
// are empty for messages that are only parts of objects.
func TypeMeta(message protoreflect.MessageDescriptor) (apiVersion, kind string) {
	if declared := KindOf(message); declared != nil {
		return declared.APIVersion, declared.Name
	}
	if item := ItemKind(message); item != nil {
		return item.APIVersion, item.Name + "List"
	}
	switch message.FullName() {
	case "garret.common.v1.Status", "garret.common.v1.DeleteOptions":
		return "v1", string(message.Name())
	}
	return "", ""
}

// Memoize caches what is derived from a descriptor. There are finitely many
// descriptors, so nothing is ever evicted.
func Memoize[D protoreflect.Descriptor, T any](derive func(D) T) func(D) T {
	var cache sync.Map
	return func(descriptor D) T {
		cached, ok := cache.Load(descriptor)
		if !ok {
			cached, _ = cache.LoadOrStore(descriptor, derive(descriptor))
		}
		value, _ := cached.(T)
		return value
	}
}
