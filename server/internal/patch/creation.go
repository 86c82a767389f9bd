package patch

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/reflect/protoreflect"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/kubejson"
	"github.com/garret-io/garret/server/internal/schema"
)

// trackCreation gives a manager every field of a new object, as the library
// would at many times the cost. It reports false for an object with any of the
// rarer shapes, which are left to the library.
func trackCreation(kind *schema.Kind, object schema.Object, manager string) bool {
	meta := object.GetMetadata()
	if len(meta.GetManagedFields()) > 0 {
		return false
	}
	fields := fieldSet{text: append(make([]byte, 0, 512), '{')}
	// Of the metadata, only what clients choose has a manager.
	chosen := &commonv1.ObjectMeta{
		GenerateName: meta.GetGenerateName(), Labels: meta.GetLabels(), Annotations: meta.GetAnnotations(),
		OwnerReferences: meta.GetOwnerReferences(), Finalizers: meta.GetFinalizers(),
	}
	message := object.ProtoReflect()
	for _, field := range fieldsByJSONName(kind.Descriptor) {
		switch field.Name() {
		case "status":
		case "metadata":
			before := len(fields.text)
			fields.open("metadata")
			opened := len(fields.text)
			if fields.addMessage(chosen.ProtoReflect()); len(fields.text) == opened {
				fields.text = fields.text[:before]
			} else {
				fields.close()
			}
		default:
			fields.addField(message, field)
		}
	}
	if fields.rare || len(fields.text) == 1 {
		return false
	}
	fields.close()
	meta.ManagedFields = []*commonv1.ManagedFieldsEntry{{
		Manager: manager, Operation: string(metav1.ManagedFieldsOperationUpdate), ApiVersion: kind.APIVersion,
		Time: meta.GetCreationTimestamp(), FieldsType: "FieldsV1", FieldsV1: string(fields.text),
	}}
	return true
}

// fieldSet writes Kubernetes' FieldsV1 notation.
type fieldSet struct {
	text []byte
	rare bool
}

func (s *fieldSet) addMessage(message protoreflect.Message) {
	for _, field := range fieldsByJSONName(message.Descriptor()) {
		s.addField(message, field)
	}
}

func (s *fieldSet) addField(message protoreflect.Message, field protoreflect.FieldDescriptor) {
	rules := schema.Rules(field)
	if !message.Has(field) {
		s.rare = s.rare || rules.GetEmitZero()
		return
	}
	element := schema.Element(field).Message()
	s.open(field.JSONName())
	switch {
	case mergesByItem(field), rules.GetFormat() == commonv1.Format_FORMAT_JSON_OBJECT:
		s.rare = true
	case field.IsList(): // replaced whole
	case field.IsMap() && element == nil:
		s.container(func() { s.addKeys(message.Get(field).Map()) })
	case element == nil:
	case field.IsMap(), element.ParentFile().Package() == "google.protobuf", element.Name() == "LabelSelector", schema.KindOf(element) != nil:
		s.rare = true
	default:
		s.container(func() { s.addMessage(message.Get(field).Message()) })
	}
	s.close()
}

func (s *fieldSet) addKeys(entries protoreflect.Map) {
	keys := make([]string, 0, entries.Len())
	entries.Range(func(key protoreflect.MapKey, _ protoreflect.Value) bool {
		keys = append(keys, key.String())
		return true
	})
	slices.Sort(keys)
	for _, key := range keys {
		s.open(key)
		s.close()
	}
}

// container names the container itself, if it has members beside it.
func (s *fieldSet) container(addMembers func()) {
	const itself = `".":{}`
	before := len(s.text)
	s.text = append(s.text, itself...)
	if addMembers(); len(s.text) == before+len(itself) {
		s.text = s.text[:before]
	}
}

func (s *fieldSet) open(name string) {
	if s.text[len(s.text)-1] != '{' {
		s.text = append(s.text, ',')
	}
	s.text = append(kubejson.AppendString(s.text, "f:"+name), ':', '{')
}

func (s *fieldSet) close() { s.text = append(s.text, '}') }

var fieldsByJSONName = schema.Memoize(func(message protoreflect.MessageDescriptor) []protoreflect.FieldDescriptor {
	fields := make([]protoreflect.FieldDescriptor, message.Fields().Len())
	for i := range fields {
		fields[i] = message.Fields().Get(i)
	}
	slices.SortFunc(fields, func(a, b protoreflect.FieldDescriptor) int { return cmp.Compare(a.JSONName(), b.JSONName()) })
	return fields
})
