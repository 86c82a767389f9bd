package schema

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
)

// LastApplied is the annotation in which kubectl keeps a copy of the manifest.
const LastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// Walk visits a message, and then every message that it still holds.
func Walk(message protoreflect.Message, visit func(protoreflect.Message)) {
	visit(message)
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case Element(field).Message() == nil:
		case field.IsMap():
			value.Map().Range(func(_ protoreflect.MapKey, entry protoreflect.Value) bool {
				Walk(entry.Message(), visit)
				return true
			})
		case field.IsList():
			for i := range value.List().Len() {
				Walk(value.List().Get(i).Message(), visit)
			}
		default:
			Walk(value.Message(), visit)
		}
		return true
	})
}

// Redact returns a copy of a message without the secrets stricter than
// allowed. Only editors get kubectl's annotation, which may repeat them.
func Redact[M proto.Message](message M, allowed commonv1.Secrecy) M {
	redacted := proto.CloneOf(message)
	Walk(redacted.ProtoReflect(), func(part protoreflect.Message) {
		if meta, ok := part.Interface().(*commonv1.ObjectMeta); ok && allowed < commonv1.Secrecy_SECRECY_EDITORS {
			delete(meta.GetAnnotations(), LastApplied)
		}
		part.Range(func(field protoreflect.FieldDescriptor, _ protoreflect.Value) bool {
			if Rules(field).GetSecret() > allowed {
				part.Clear(field)
			}
			return true
		})
	})
	return redacted
}
