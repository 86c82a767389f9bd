package kubejson

import (
	"bytes"
	"encoding/base64"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
)

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Marshal returns the JSON form of m, in a slice no larger than it needs to be.
func Marshal(m proto.Message) []byte {
	buffer, _ := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = Append((*buffer)[:0], m)
	return bytes.Clone(*buffer)
}

// Append appends the JSON form of m, which has no line break in it.
//
// What a gRPC client can store but JSON cannot hold is replaced, so that one
// object never spoils a list: invalid UTF-8 by U+FFFD, a number that is not
// finite by null, a time outside the years 1 to 9999 by the nearest within
// them, and a FORMAT_JSON_OBJECT that is not one by {}.
func Append(dst []byte, m proto.Message) []byte {
	return appendMessage(dst, m.ProtoReflect(), commonv1.Format_FORMAT_UNSPECIFIED)
}

func appendMessage(dst []byte, m protoreflect.Message, format commonv1.Format) []byte {
	p := planOf(m.Descriptor())
	switch p.shape {
	case shapeBare:
		return appendField(dst, m, p.fields[0])
	case shapeFree:
		set := m.WhichOneof(p.fields[freeNull].descriptor.ContainingOneof())
		if set == nil || set.Index() == freeNull {
			return append(dst, "null"...)
		}
		return appendField(dst, m, p.fields[set.Index()])
	case shapeTime:
		return appendTime(dst, m, p, format)
	default:
		return appendObject(dst, m, p)
	}
}

func appendObject(dst []byte, m protoreflect.Message, p *plan) []byte {
	dst = append(dst, p.opening...)
	for _, f := range p.fields {
		if f.emitZero || m.Has(f.descriptor) {
			dst = appendField(append(separate(dst), f.key...), m, f)
		}
	}
	return append(dst, '}')
}

// separate appends a comma, unless an object or a list has only just opened.
func separate(dst []byte) []byte {
	if last := dst[len(dst)-1]; last == '{' || last == '[' {
		return dst
	}
	return append(dst, ',')
}

func appendField(dst []byte, m protoreflect.Message, f *field) []byte {
	value := m.Get(f.descriptor)
	switch {
	case f.isList:
		return appendList(dst, value.List(), f)
	case f.isMap:
		return appendMap(dst, value.Map(), f)
	default:
		return appendElement(dst, value, f)
	}
}

func appendList(dst []byte, list protoreflect.List, f *field) []byte {
	dst = append(dst, '[')
	for i := range list.Len() {
		dst = appendElement(separate(dst), list.Get(i), f)
	}
	return append(dst, ']')
}

func appendMap(dst []byte, entries protoreflect.Map, f *field) []byte {
	type entry struct {
		key   string
		value protoreflect.Value
	}
	sorted := make([]entry, 0, entries.Len())
	for key, value := range entries.Range {
		sorted = append(sorted, entry{key.String(), value})
	}
	slices.SortFunc(sorted, func(a, b entry) int { return strings.Compare(a.key, b.key) })

	dst = append(dst, '{')
	for _, e := range sorted {
		dst = append(AppendString(separate(dst), e.key), ':')
		dst = appendElement(dst, e.value, f)
	}
	return append(dst, '}')
}

func appendElement(dst []byte, value protoreflect.Value, f *field) []byte {
	switch f.kind {
	case protoreflect.StringKind:
		if f.format == commonv1.Format_FORMAT_JSON_OBJECT {
			return appendRawObject(dst, value.String())
		}
		return AppendString(dst, value.String())
	case protoreflect.MessageKind, protoreflect.GroupKind:
		if f.wrapped != nil {
			return appendField(dst, value.Message(), f.wrapped)
		}
		return appendMessage(dst, value.Message(), f.format)
	case protoreflect.BoolKind:
		return strconv.AppendBool(dst, value.Bool())
	case protoreflect.BytesKind:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), value.Bytes()), '"')
	case protoreflect.EnumKind:
		if known := f.enum.Values().ByNumber(value.Enum()); known != nil {
			return AppendString(dst, string(known.Name()))
		}
		return strconv.AppendInt(dst, int64(value.Enum()), 10)
	case protoreflect.FloatKind:
		return appendFloat(dst, value.Float(), 32)
	case protoreflect.DoubleKind:
		return appendFloat(dst, value.Float(), 64)
	case protoreflect.Uint32Kind, protoreflect.Uint64Kind, protoreflect.Fixed32Kind, protoreflect.Fixed64Kind:
		return strconv.AppendUint(dst, value.Uint(), 10)
	default:
		return strconv.AppendInt(dst, value.Int(), 10)
	}
}

func appendFloat(dst []byte, n float64, bits int) []byte {
	if !finite(n) {
		return append(dst, "null"...)
	}
	return jsontext.AppendFloat(dst, n, bits)
}

func finite(n float64) bool { return !math.IsNaN(n) && !math.IsInf(n, 0) }

func appendTime(dst []byte, m protoreflect.Message, p *plan, format commonv1.Format) []byte {
	if !m.IsValid() {
		return append(dst, "null"...)
	}
	seconds := min(max(m.Get(p.fields[timeSeconds].descriptor).Int(), firstSecond), lastSecond)
	nanos := min(max(m.Get(p.fields[timeNanos].descriptor).Int(), 0), int64(time.Second-1))
	layout := time.RFC3339
	if format == commonv1.Format_FORMAT_MICRO_TIME {
		layout = "2006-01-02T15:04:05.000000Z07:00"
	}
	return append(time.Unix(seconds, nanos).UTC().AppendFormat(append(dst, '"'), layout), '"')
}
