package prototest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/schema"
)

// maxDepth ends the filling of messages that can hold themselves.
const maxDepth = 8

// Fill resets m and gives about three in four of its fields, at every level, a
// random value. The same seed gives the same message.
//
// The message survives a round trip through JSON or YAML unchanged, but is not
// meant to pass validation: its strings are chosen to be awkward.
func Fill(r *rand.Rand, m proto.Message) {
	proto.Reset(m)
	filler{r}.message(m.ProtoReflect(), commonv1.Format_FORMAT_UNSPECIFIED, 0)
}

type filler struct{ *rand.Rand }

func (f filler) message(m protoreflect.Message, format commonv1.Format, depth int) {
	fields := m.Descriptor().Fields()
	switch m.Descriptor().FullName() {
	case "google.protobuf.Timestamp":
		m.Set(fields.ByName("seconds"), protoreflect.ValueOfInt64(f.Int64N(1<<33)-1<<31))
		if format == commonv1.Format_FORMAT_MICRO_TIME {
			m.Set(fields.ByName("nanos"), protoreflect.ValueOfInt32(f.Int32N(1e6)*1e3))
		}
	case "google.protobuf.Value":
		f.field(m, fields.Get(f.IntN(fields.Len())), depth)
	default:
		for i := range fields.Len() {
			// JSON always holds an emit_zero field, so it would come back set.
			if field := fields.Get(i); schema.Rules(field).GetEmitZero() || depth < maxDepth && f.IntN(4) > 0 {
				f.field(m, field, depth)
			}
		}
	}
}

func (f filler) field(m protoreflect.Message, field protoreflect.FieldDescriptor, depth int) {
	if isIntOrString(field) {
		value := m.Mutable(field).Message()
		f.field(value, value.Descriptor().Fields().ByName("string_value"), depth)
		return
	}
	format := schema.Rules(field).GetFormat()
	element := func(blank protoreflect.Value) protoreflect.Value {
		if schema.Element(field).Message() == nil {
			return f.scalar(schema.Element(field), format)
		}
		f.message(blank.Message(), format, depth+1)
		return blank
	}
	switch {
	case field.IsList():
		list := m.Mutable(field).List()
		for range 1 + f.IntN(3) {
			list.Append(element(list.NewElement()))
		}
	case field.IsMap():
		entries := m.Mutable(field).Map()
		for range 1 + f.IntN(3) {
			key := f.scalar(field.MapKey(), commonv1.Format_FORMAT_UNSPECIFIED)
			entries.Set(key.MapKey(), element(entries.NewValue()))
		}
	default:
		m.Set(field, element(m.NewField(field)))
	}
}

func (f filler) scalar(field protoreflect.FieldDescriptor, format commonv1.Format) protoreflect.Value {
	integer := pick(f, 0, 1, -1, f.Int64N(1000), f.Int64(), math.MaxInt64, math.MinInt64)
	switch field.Kind() {
	case protoreflect.StringKind:
		if format == commonv1.Format_FORMAT_JSON_OBJECT {
			return protoreflect.ValueOfString(pick(f, `{}`, fmt.Sprintf(`{"f:spec":{".":{},"k:{\"n\":%d}":{}}}`, integer)))
		}
		return protoreflect.ValueOfString(f.text())
	case protoreflect.BytesKind:
		return protoreflect.ValueOfBytes([]byte(pick(f, "", "\xff\x00\xfe") + f.text()))
	case protoreflect.BoolKind:
		return protoreflect.ValueOfBool(pick(f, true, false))
	case protoreflect.EnumKind:
		values := field.Enum().Values()
		return protoreflect.ValueOfEnum(values.Get(f.IntN(values.Len())).Number())
	case protoreflect.FloatKind:
		return protoreflect.ValueOfFloat32(f.Float32())
	case protoreflect.DoubleKind:
		return protoreflect.ValueOfFloat64(pick(f, float64(int32(integer)), f.NormFloat64(), 1e-9, 1e300))
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return protoreflect.ValueOfUint32(uint32(integer))
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return protoreflect.ValueOfUint64(uint64(integer))
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		return protoreflect.ValueOfInt32(int32(integer))
	default:
		return protoreflect.ValueOfInt64(integer)
	}
}

// fragments are what JSON or YAML must escape, quote or take care not to interpret.
var fragments = []string{
	"a", "team-1", "two words", " ", "\t", "\n", "\r\n", `"`, "'", `\`, "/", "<&>",
	"\x00", "\x1f", "\x7f", "\u0085", "\u00a0", "\u2028", "\u2029", "\ufeff", "\ufffd", "\uffff",
	"é", "e\u0301", "日本語", "\u202eשלום", "🦉",
	"null", "~", "true", "no", "Y", "0", "010", "0x1f", "1e3", "1_000", ".inf", "12:30", "2024-02-29",
	"<<", "=", "---", "...", "- ", ": ", "? ", " #", "*", "&", "!", "|", ">", "%", "@", "{", "}", "[", "]", ",",
}

func (f filler) text() string {
	var text strings.Builder
	for range pick(f, 0, 1, 1, 1, 2, 3, 6) {
		text.WriteString(pick(f, fragments...))
	}
	return text.String()
}

func pick[T any](f filler, choices ...T) T { return choices[f.IntN(len(choices))] }

// isIntOrString matches a single Value outside free-form JSON, which the schemas take for a number or a string.
func isIntOrString(field protoreflect.FieldDescriptor) bool {
	return field.Message() != nil && field.Message().FullName() == "google.protobuf.Value" &&
		field.Cardinality() != protoreflect.Repeated && field.ParentFile().Package() != "google.protobuf"
}
