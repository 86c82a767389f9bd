package kubejson

import (
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
)

// Unmarshal resets m and fills it from JSON.
//
// Names are case-sensitive. Null leaves a field or a map's entry unset, and is
// the zero value in a list. Of repeated fields the last wins. Times are cut to
// the precision that their JSON has. A value of the wrong type or form gives a
// [*FieldError]. apiVersion and kind may be left out, but must not be another type's.
func Unmarshal(data []byte, m proto.Message) (strays []string, err error) {
	proto.Reset(m)
	return read(data, func(r *reader) error {
		if r.peek() == 'n' && shapeOf(m.ProtoReflect().Descriptor()) != shapeFree {
			return r.token()
		}
		return r.message(m.ProtoReflect(), commonv1.Format_FORMAT_UNSPECIFIED)
	})
}

func (r *reader) message(m protoreflect.Message, format commonv1.Format) error {
	p := planOf(m.Descriptor())
	switch p.shape {
	case shapeBare:
		return r.field(m, p.fields[0])
	case shapeFree:
		return r.free(m, p)
	case shapeTime:
		return r.time(m, p, format)
	default:
		return r.object(m, p)
	}
}

func (r *reader) object(m protoreflect.Message, p *plan) error {
	var few [64]bool // spares nearly every message an allocation
	seen := few[:]
	apiVersion, kind := len(p.fields), len(p.fields)+1
	if kind >= len(seen) {
		seen = make([]bool, kind+1)
	}
	repeats := func(index int) bool {
		before := seen[index]
		if seen[index] = true; before {
			r.duplicate()
		}
		return before
	}

	return r.members(func(name []byte) error {
		switch f := p.byName[string(name)]; {
		case f != nil:
			if repeats(f.index) {
				m.Clear(f.descriptor)
			}
			return r.field(m, f)
		case p.kind != "" && string(name) == "apiVersion":
			repeats(apiVersion)
			return r.typeMeta(p.apiVersion, p.anyAPIVersion)
		case p.kind != "" && string(name) == "kind":
			repeats(kind)
			return r.typeMeta(p.kind, false)
		default:
			r.unknown()
			return r.skip()
		}
	})
}

func (r *reader) typeMeta(want string, anyWillDo bool) error {
	if r.peek() == 'n' {
		return r.token()
	}
	got, err := r.text("a string")
	if err != nil || anyWillDo || len(got) == 0 || string(got) == want {
		return err
	}
	return fmt.Errorf("%s is %q, but %q is expected here", r.path(), shorten(got), want)
}

func (r *reader) field(m protoreflect.Message, f *field) error {
	switch {
	case r.peek() == 'n' && (!f.free || f.isList || f.isMap):
		return r.token()
	case f.isList:
		return r.list(m.Mutable(f.descriptor).List(), f)
	case f.isMap:
		return r.entries(m.Mutable(f.descriptor).Map(), f)
	}
	value, err := r.element(f, func() protoreflect.Value { return m.NewField(f.descriptor) })
	if err == nil {
		m.Set(f.descriptor, value)
	}
	return err
}

// atNull reports whether the next value stands for the lack of one.
func (r *reader) atNull(f *field) bool { return !f.free && r.peek() == 'n' }

func (r *reader) list(list protoreflect.List, f *field) error {
	return r.items(func() error {
		if r.atNull(f) {
			list.Append(list.NewElement())
			return r.token()
		}
		value, err := r.element(f, list.NewElement)
		if err == nil {
			list.Append(value)
		}
		return err
	})
}

func (r *reader) entries(entries protoreflect.Map, f *field) error {
	nulls := map[string]bool{}
	keyKind := f.descriptor.MapKey().Kind()
	return r.members(func(name []byte) error {
		parsed, ok := parseScalar(keyKind, name)
		if !ok {
			return r.mustBe("named by " + describe(keyKind))
		}
		key := parsed.MapKey()
		if entries.Has(key) || nulls[string(name)] {
			r.duplicate()
		}
		if r.atNull(f) {
			nulls[string(name)] = true
			entries.Clear(key)
			return r.token()
		}
		value, err := r.element(f, entries.NewValue)
		if err == nil {
			entries.Set(key, value)
		}
		return err
	})
}

// element consumes one value of a field. If that is a message, blank makes it.
func (r *reader) element(f *field, blank func() protoreflect.Value) (protoreflect.Value, error) {
	if f.kind != protoreflect.MessageKind && f.kind != protoreflect.GroupKind {
		return r.scalar(f)
	}
	value := blank()
	if f.wrapped != nil {
		return value, r.field(value.Message(), f.wrapped)
	}
	return value, r.message(value.Message(), f.format)
}

func (r *reader) free(m protoreflect.Message, p *plan) error {
	switch r.peek() {
	case '{':
		return r.field(m, p.fields[freeObject])
	case '[':
		return r.field(m, p.fields[freeList])
	case '"':
		return r.field(m, p.fields[freeString])
	case '0':
		return r.field(m, p.fields[freeNumber])
	case 't', 'f':
		return r.field(m, p.fields[freeBool])
	default:
		m.Set(p.fields[freeNull].descriptor, protoreflect.ValueOfEnum(0))
		return r.token()
	}
}

func (r *reader) time(m protoreflect.Message, p *plan, format commonv1.Format) error {
	const want = "an RFC 3339 time, such as 2006-01-02T15:04:05Z"
	text, err := r.text(want)
	if err != nil {
		return err
	}
	t, err := time.Parse(time.RFC3339, string(text))
	if err != nil || t.Unix() < firstSecond || t.Unix() > lastSecond {
		return r.mustBe(want)
	}
	m.Set(p.fields[timeSeconds].descriptor, protoreflect.ValueOfInt64(t.Unix()))
	if format == commonv1.Format_FORMAT_MICRO_TIME {
		nanos := t.Truncate(time.Microsecond).Nanosecond()
		m.Set(p.fields[timeNanos].descriptor, protoreflect.ValueOfInt32(int32(nanos)))
	}
	return nil
}
