// Package openapi describes the API in OpenAPI, as Kubernetes would.
//
// Kubernetes clients act on these documents: kubectl explains fields, computes
// patches and decides who validates by what it finds here, and the server merges
// applied manifests by the same schemas. They describe the JSON that package
// kubejson reads and writes, and equal input gives equal bytes.
package openapi

import (
	"google.golang.org/protobuf/reflect/protoreflect"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/kube-openapi/pkg/validation/spec"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/schema"
)

const (
	extensionAction        = "x-kubernetes-action"
	extensionKind          = "x-kubernetes-group-version-kind"
	extensionListMapKeys   = "x-kubernetes-list-map-keys"
	extensionListType      = "x-kubernetes-list-type"
	extensionMapType       = "x-kubernetes-map-type"
	extensionPatchMergeKey = "x-kubernetes-patch-merge-key"
	extensionPatchStrategy = "x-kubernetes-patch-strategy"
	extensionFreeForm      = "x-kubernetes-preserve-unknown-fields"
)

// Where each version of OpenAPI keeps its named schemas.
const (
	prefixV2 = "#/definitions/"
	prefixV3 = "#/components/schemas/"
)

// Schemas returns the OpenAPI v3 components that describe a message and all
// that it holds, by full protobuf name and without descriptions.
func Schemas(message protoreflect.MessageDescriptor) map[string]*spec.Schema {
	components := newComponents(prefixV3, comments{})
	components.define(message)
	return components.schemas
}

// components collects the named schemas of one document.
type components struct {
	prefix   string
	comments comments
	schemas  map[string]*spec.Schema
}

func newComponents(prefix string, comments comments) *components {
	return &components{prefix: prefix, comments: comments, schemas: map[string]*spec.Schema{}}
}

// define adds a message's schema, unless it is there, and returns a reference to it.
func (c *components) define(message protoreflect.MessageDescriptor) *spec.Schema {
	name := string(message.FullName())
	if c.schemas[name] == nil {
		c.schemas[name] = new(spec.Schema) // a message may hold itself
		c.schemas[name] = c.object(message)
	}
	return spec.RefSchema(c.prefix + name)
}

func (c *components) object(message protoreflect.MessageDescriptor) *spec.Schema {
	object := typed("object", "").WithDescription(c.comments.of(message))
	if apiVersion, kind := schema.TypeMeta(message); kind != "" {
		object.SetProperty("apiVersion", *c.constant(apiVersion))
		object.SetProperty("kind", *c.constant(kind))
		object.AddExtension(extensionKind, []any{kindTag(kubeschema.FromAPIVersionAndKind(apiVersion, kind))})
	}
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		object.SetProperty(field.JSONName(), *c.property(field))
		if schema.Rules(field).GetRequired() {
			object.AddRequired(field.JSONName())
		}
	}
	switch message.FullName() {
	case "garret.common.v1.LabelSelector", "garret.common.v1.OwnerReference":
		// Halves of these from two managers would mean what neither meant.
		object.AddExtension(extensionMapType, "atomic")
	}
	return object
}

// constant is no enum, so that a client that checks enums still takes the
// other spellings that the server does, such as DeleteOptions in meta.k8s.io/v1.
func (c *components) constant(value string) *spec.Schema {
	if c.comments.source == nil {
		return spec.StringProperty()
	}
	return spec.StringProperty().WithDescription("Always `" + value + "`.")
}

func (c *components) property(field protoreflect.FieldDescriptor) *spec.Schema {
	property := c.field(field)
	if c.prefix == prefixV3 && property.Ref.String() != "" {
		// Version 3 ignores whatever stands beside a reference.
		property = spec.ComposedSchema(*property)
	}
	return property.WithDescription(c.comments.of(field))
}

func (c *components) field(field protoreflect.FieldDescriptor) *spec.Schema {
	rules := schema.Rules(field)
	element := schema.Element(field)
	switch {
	case field.IsList():
		return list(c.value(element, rules), rules)
	case !field.IsMap():
		return c.value(element, rules)
	}
	if wrapped := schema.WrappedList(field); wrapped != nil {
		return spec.MapProperty(c.field(wrapped))
	}
	return spec.MapProperty(c.value(element, rules))
}

func list(item *spec.Schema, rules *commonv1.Field) *spec.Schema {
	list := spec.ArrayProperty(item)
	switch {
	case rules.GetMergeKey() != "":
		list.AddExtension(extensionListType, "map")
		list.AddExtension(extensionListMapKeys, []any{rules.GetMergeKey()})
		list.AddExtension(extensionPatchStrategy, "merge")
		list.AddExtension(extensionPatchMergeKey, rules.GetMergeKey())
	case rules.GetMergeAsSet():
		list.AddExtension(extensionListType, "set")
		list.AddExtension(extensionPatchStrategy, "merge")
	default:
		list.AddExtension(extensionListType, "atomic")
	}
	return list
}

func (c *components) value(element protoreflect.FieldDescriptor, rules *commonv1.Field) *spec.Schema {
	if leaf := Leaf(element, rules); leaf != nil {
		return leaf
	}
	return c.define(element.Message())
}

// kindTag uses the types that parsed JSON has, as the field manager reads no others.
func kindTag(kind kubeschema.GroupVersionKind) map[string]any {
	return map[string]any{"group": kind.Group, "version": kind.Version, "kind": kind.Kind}
}
