package validate

import (
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/schema"
)

// maxRegexps bounds all of an object's regular expressions, since a few bytes
// of Unicode classes can take milliseconds to parse.
const maxRegexps = 16 << 10

func isRegexp(field protoreflect.FieldDescriptor) bool {
	return schema.Rules(field).GetFormat() == commonv1.Format_FORMAT_REGEXP
}

var hasRegexps = schema.Memoize(func(message protoreflect.MessageDescriptor) bool {
	return slices.ContainsFunc(schema.FieldsWithin(message), isRegexp)
})

func regexpBytes(object protoreflect.Message) (sum int) {
	schema.Walk(object, func(message protoreflect.Message) {
		for field, value := range message.Range {
			if isRegexp(field) {
				sum += len(value.String())
			}
		}
	})
	return sum
}
