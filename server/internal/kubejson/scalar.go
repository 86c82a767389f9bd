package kubejson

import (
	"bytes"
	"encoding/base64"
	"strconv"

	"google.golang.org/protobuf/reflect/protoreflect"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
)

// scalar consumes one value of a field that does not hold messages.
func (r *reader) scalar(f *field) (protoreflect.Value, error) {
	if f.kind == protoreflect.StringKind {
		text, err := r.formatted(f.format)
		return protoreflect.ValueOfString(string(text)), err
	}
	if f.kind == protoreflect.EnumKind && r.peek() == '"' {
		return r.enumName(f.enum)
	}

	var text []byte
	var err error
	switch next := r.peek(); {
	case f.kind == protoreflect.BytesKind:
		text, err = r.text(describe(f.kind))
	case next == '0' || next == 't' || next == 'f':
		text, err = r.literal()
	default:
		err = r.mismatch(describe(f.kind))
	}
	if err != nil {
		return protoreflect.Value{}, err
	}
	value, ok := parseScalar(f.kind, text)
	if !ok {
		return value, r.mustBe(describe(f.kind))
	}
	return value, nil
}

// formatted consumes the value of a string field, which need not be a JSON string.
func (r *reader) formatted(format commonv1.Format) ([]byte, error) {
	switch format {
	case commonv1.Format_FORMAT_JSON_OBJECT:
		if r.peek() != '{' {
			return nil, r.mismatch("an object")
		}
		start := r.tokens.InputOffset()
		if err := r.skip(); err != nil {
			return nil, err
		}
		written := r.data[start:r.tokens.InputOffset()]
		return appendRawObject(nil, written[bytes.IndexByte(written, '{'):]), nil
	case commonv1.Format_FORMAT_QUANTITY:
		if r.peek() == '0' {
			return r.literal()
		}
		return r.text("a string or a number")
	default:
		return r.text("a string")
	}
}

func (r *reader) enumName(enum protoreflect.EnumDescriptor) (protoreflect.Value, error) {
	want := describe(protoreflect.EnumKind)
	name, err := r.text(want)
	if err != nil {
		return protoreflect.Value{}, err
	}
	known := enum.Values().ByName(protoreflect.Name(name))
	if known == nil {
		return protoreflect.Value{}, r.mustBe(want)
	}
	return protoreflect.ValueOfEnum(known.Number()), nil
}

// parseScalar reads a literal or the content of a string. Like Kubernetes, it
// takes neither 1.0 nor 1e3 for an integer.
func parseScalar(kind protoreflect.Kind, text []byte) (protoreflect.Value, bool) {
	switch kind {
	case protoreflect.StringKind:
		return protoreflect.ValueOfString(string(text)), true
	case protoreflect.BytesKind:
		decoded, err := base64.StdEncoding.AppendDecode([]byte{}, text)
		return protoreflect.ValueOfBytes(decoded), err == nil
	case protoreflect.BoolKind:
		return protoreflect.ValueOfBool(string(text) == "true"), string(text) == "true" || string(text) == "false"
	case protoreflect.EnumKind:
		n, err := strconv.ParseInt(string(text), 10, 32)
		return protoreflect.ValueOfEnum(protoreflect.EnumNumber(n)), err == nil
	case protoreflect.FloatKind:
		n, err := strconv.ParseFloat(string(text), 32)
		return protoreflect.ValueOfFloat32(float32(n)), err == nil
	case protoreflect.DoubleKind:
		n, err := strconv.ParseFloat(string(text), 64)
		return protoreflect.ValueOfFloat64(n), err == nil
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		n, err := strconv.ParseUint(string(text), 10, 32)
		return protoreflect.ValueOfUint32(uint32(n)), err == nil
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		n, err := strconv.ParseUint(string(text), 10, 64)
		return protoreflect.ValueOfUint64(n), err == nil
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		n, err := strconv.ParseInt(string(text), 10, 32)
		return protoreflect.ValueOfInt32(int32(n)), err == nil
	default:
		n, err := strconv.ParseInt(string(text), 10, 64)
		return protoreflect.ValueOfInt64(n), err == nil
	}
}

// describe names what parseScalar accepts.
func describe(kind protoreflect.Kind) string {
	switch kind {
	case protoreflect.BytesKind:
		return "a base64 string"
	case protoreflect.BoolKind:
		return "true or false"
	case protoreflect.EnumKind:
		return "one of the field's named values"
	case protoreflect.FloatKind, protoreflect.DoubleKind:
		return "a finite number"
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return "an unsigned 32-bit integer"
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return "an unsigned 64-bit integer"
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		return "a 32-bit integer"
	default:
		return "a 64-bit integer"
	}
}
