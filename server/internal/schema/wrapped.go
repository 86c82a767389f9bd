package schema

import "google.golang.org/protobuf/reflect/protoreflect"

// WrappedList returns the repeated field that JSON shows in place of each value
// of a map, or nil. Protobuf has no map of lists, so a message stands between.
func WrappedList(field protoreflect.FieldDescriptor) protoreflect.FieldDescriptor {
	if !field.IsMap() {
		return nil
	}
	wrapper := field.MapValue().Message()
	if wrapper == nil || wrapper.Fields().Len() != 1 || !wrapper.Fields().Get(0).IsList() {
		return nil
	}
	return wrapper.Fields().Get(0)
}
