package schema

import (
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
)

// Rules returns a field's option. It is nil for a field without one, and its
// getters are safe on nil.
func Rules(field protoreflect.FieldDescriptor) *commonv1.Field { return rules(field) }

var rules = Memoize(func(field protoreflect.FieldDescriptor) *commonv1.Field {
	option, _ := proto.GetExtension(field.Options(), commonv1.E_Field).(*commonv1.Field)
	return option
})

// Element describes each value of a field: a map's value, or else the field itself.
func Element(field protoreflect.FieldDescriptor) protoreflect.FieldDescriptor {
	if field.IsMap() {
		return field.MapValue()
	}
	return field
}

// Secrecy returns the strictest secrecy of any field within a message.
func Secrecy(message protoreflect.MessageDescriptor) commonv1.Secrecy { return secrecy(message) }

var secrecy = Memoize(func(message protoreflect.MessageDescriptor) (strictest commonv1.Secrecy) {
	for _, field := range FieldsWithin(message) {
		strictest = max(strictest, Rules(field).GetSecret())
	}
	return strictest
})

// FieldsWithin returns the fields of a message and of all that it can hold, each once.
func FieldsWithin(root protoreflect.MessageDescriptor) (fields []protoreflect.FieldDescriptor) {
	messages := []protoreflect.MessageDescriptor{root}
	for next := 0; next < len(messages); next++ {
		for i := range messages[next].Fields().Len() {
			field := messages[next].Fields().Get(i)
			fields = append(fields, field)
			if field.Message() != nil && !slices.Contains(messages, field.Message()) {
				messages = append(messages, field.Message())
			}
		}
	}
	return fields
}

// Path leads from a message to a field within it.
type Path []protoreflect.FieldDescriptor

// ParsePath resolves dotted JSON names, such as "spec.clusterRoles.name".
func ParsePath(root protoreflect.MessageDescriptor, dotted string) (Path, error) {
	var path Path
	message := root
	for name := range strings.SplitSeq(dotted, ".") {
		var field protoreflect.FieldDescriptor
		if message != nil {
			field = message.Fields().ByJSONName(name)
		}
		if field == nil {
			return nil, fmt.Errorf("%s has no field %q", root.FullName(), dotted)
		}
		path = append(path, field)
		message = field.Message()
	}
	return path, nil
}

// Text returns the scalar at the end of a path that passes through no list or map.
func (p Path) Text(root protoreflect.Message) string {
	value := protoreflect.ValueOfMessage(root)
	for _, field := range p {
		value = value.Message().Get(field)
	}
	return value.String()
}
