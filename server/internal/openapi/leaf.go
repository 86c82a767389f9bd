package openapi

import (
	"google.golang.org/protobuf/reflect/protoreflect"
	"k8s.io/kube-openapi/pkg/validation/spec"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
)

// Leaf returns the schema of one value of a field, or nil if that value is a
// message that JSON spells out field by field.
func Leaf(element protoreflect.FieldDescriptor, rules *commonv1.Field) *spec.Schema {
	if message := element.Message(); message != nil {
		return wellKnown(message)
	}
	switch rules.GetFormat() {
	case commonv1.Format_FORMAT_JSON_OBJECT:
		return freeForm()
	case commonv1.Format_FORMAT_QUANTITY:
		// The field manager takes a number for a string whose format it does
		// not know, and client-side validation takes one for any string.
		return typed("string", "quantity")
	}
	leaf := scalar(element.Kind())
	for _, allowed := range rules.GetAllowed() {
		leaf.Enum = append(leaf.Enum, allowed)
	}
	if rules != nil && rules.Minimum != nil {
		leaf.WithMinimum(float64(rules.GetMinimum()), false)
	}
	return leaf
}

func wellKnown(message protoreflect.MessageDescriptor) *spec.Schema {
	switch message.FullName() {
	case "google.protobuf.Timestamp":
		return spec.DateTimeProperty()
	case "google.protobuf.Struct":
		return freeForm()
	case "google.protobuf.Value": // it serves only for Kubernetes' IntOrString
		return typed("string", "int-or-string")
	}
	return nil
}

func scalar(kind protoreflect.Kind) *spec.Schema {
	switch kind {
	case protoreflect.StringKind, protoreflect.EnumKind:
		return spec.StringProperty()
	case protoreflect.BytesKind:
		return typed("string", "byte")
	case protoreflect.BoolKind:
		return spec.BoolProperty()
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		return spec.Float64Property()
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		return spec.Int32Property()
	default:
		return spec.Int64Property()
	}
}

func freeForm() *spec.Schema {
	object := typed("object", "")
	object.AddExtension(extensionFreeForm, true)
	object.AddExtension(extensionMapType, "atomic")
	return object
}

func typed(jsonType, format string) *spec.Schema { return new(spec.Schema).Typed(jsonType, format) }
