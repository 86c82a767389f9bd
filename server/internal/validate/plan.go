package validate

import (
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/schema"
)

// plan is what there is to check in one type of message.
type plan struct {
	fields []*rule // without those that no value can get wrong
	shape  shape   // or nil
}

// rule is a field's option, resolved.
type rule struct {
	*commonv1.Field

	field    protoreflect.FieldDescriptor
	kind     protoreflect.Kind            // of each value
	mergeKey protoreflect.FieldDescriptor // or nil
}

var messagePlan = schema.Memoize(newPlan)

var objectPlan = schema.Memoize(func(message protoreflect.MessageDescriptor) *plan {
	plan := newPlan(message)
	plan.fields = slices.DeleteFunc(plan.fields, func(r *rule) bool {
		return r.field.Name() == "metadata" || r.field.Name() == "status"
	})
	return plan
})

func newPlan(message protoreflect.MessageDescriptor) *plan {
	plan := &plan{shape: shapes[message.FullName()]}
	for i := range message.Fields().Len() {
		if field := message.Fields().Get(i); constrained(field, map[protoreflect.FullName]bool{}) {
			plan.fields = append(plan.fields, newRule(field))
		}
	}
	return plan
}

func newRule(field protoreflect.FieldDescriptor) *rule {
	rule := &rule{Field: schema.Rules(field), field: field, kind: schema.Element(field).Kind()}
	if rule.Field == nil {
		rule.Field = new(commonv1.Field)
	}
	if key := rule.GetMergeKey(); key != "" {
		rule.mergeKey = field.Message().Fields().ByJSONName(key)
	}
	return rule
}

// constrained reports whether any rule applies to a field or to something within it.
func constrained(field protoreflect.FieldDescriptor, seen map[protoreflect.FullName]bool) bool {
	if schema.Rules(field) != nil {
		return true
	}
	message := schema.Element(field).Message()
	if message == nil || seen[message.FullName()] {
		return false
	}
	seen[message.FullName()] = true
	for i := range message.Fields().Len() {
		if constrained(message.Fields().Get(i), seen) {
			return true
		}
	}
	return shapes[message.FullName()] != nil
}
