// Package prototest makes messages for property tests.
package prototest

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	_ "github.com/garret-io/garret/gen/garret/management/v1" // registers its kinds
	"github.com/garret-io/garret/server/internal/schema"
)

// Kinds returns every message that carries the resource option, ordered by full name.
func Kinds() []protoreflect.MessageType {
	var kinds []protoreflect.MessageType
	for message := range protoregistry.GlobalTypes.RangeMessages {
		kinds = append(kinds, message)
	}
	// Reading an option may consult the registry, which is locked during the loop.
	kinds = slices.DeleteFunc(kinds, func(message protoreflect.MessageType) bool {
		return schema.KindOf(message.Descriptor()) == nil
	})
	slices.SortFunc(kinds, func(a, b protoreflect.MessageType) int {
		return cmp.Compare(a.Descriptor().FullName(), b.Descriptor().FullName())
	})
	return kinds
}
