package kubejson

import (
	"time"

	"google.golang.org/protobuf/reflect/protoreflect"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/schema"
)

// shape is how a message appears in JSON.
type shape int

const (
	shapeObject shape = iota // an object of its fields
	shapeBare                // its only field, with nothing around it
	shapeFree                // google.protobuf.Value: whichever field is set
	shapeTime                // an RFC 3339 string
)

// plan holds what encoding and decoding need to know of a message, so that
// neither reads an option while it runs.
type plan struct {
	shape  shape
	fields []*field
	byName map[string]*field

	apiVersion, kind string
	anyAPIVersion    bool
	opening          string // the brace, then apiVersion and kind if there are any
}

type field struct {
	descriptor    protoreflect.FieldDescriptor
	index         int
	key           string // the quoted name and a colon
	isList, isMap bool
	emitZero      bool

	// These describe each value of a list or a map, or else the field itself.
	kind    protoreflect.Kind
	format  commonv1.Format
	enum    protoreflect.EnumDescriptor
	free    bool   // null is a value, not the lack of one
	wrapped *field // see schema.WrappedList
}

var planOf = schema.Memoize(func(message protoreflect.MessageDescriptor) *plan {
	p := &plan{shape: shapeOf(message), byName: map[string]*field{}, opening: "{"}
	for i := range message.Fields().Len() {
		f := newField(message.Fields().Get(i))
		p.fields = append(p.fields, f)
		p.byName[f.descriptor.JSONName()] = f
	}
	if p.apiVersion, p.kind = schema.TypeMeta(message); p.kind != "" {
		p.opening = `{"apiVersion":` + quote(p.apiVersion) + `,"kind":` + quote(p.kind)
	}
	// Clients send DeleteOptions under the group of whatever they delete.
	p.anyAPIVersion = p.kind == "DeleteOptions"
	return p
})

func shapeOf(message protoreflect.MessageDescriptor) shape {
	switch message.FullName() {
	case "google.protobuf.Struct", "google.protobuf.ListValue":
		return shapeBare
	case "google.protobuf.Value":
		return shapeFree
	case "google.protobuf.Timestamp":
		return shapeTime
	}
	return shapeObject
}

func newField(descriptor protoreflect.FieldDescriptor) *field {
	element, rules := schema.Element(descriptor), schema.Rules(descriptor)
	f := &field{
		descriptor: descriptor,
		index:      descriptor.Index(),
		key:        quote(descriptor.JSONName()) + ":",
		isList:     descriptor.IsList(),
		isMap:      descriptor.IsMap(),
		emitZero:   rules.GetEmitZero(),
		kind:       element.Kind(),
		format:     rules.GetFormat(),
		enum:       element.Enum(),
		free:       element.Message() != nil && shapeOf(element.Message()) == shapeFree,
	}
	if list := schema.WrappedList(descriptor); list != nil {
		f.wrapped = newField(list)
	}
	return f
}

func quote(s string) string { return string(AppendString(nil, s)) }

// The fields of google.protobuf.Value and Timestamp, by their place in a plan.
const (
	freeNull = iota
	freeNumber
	freeString
	freeBool
	freeObject
	freeList
)

const (
	timeSeconds = iota
	timeNanos
)

// RFC 3339 has four digits for the year.
var (
	firstSecond = time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC).Unix()
	lastSecond  = time.Date(9999, 12, 31, 23, 59, 59, 0, time.UTC).Unix()
)
