package resource

import (
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"k8s.io/apimachinery/pkg/watch"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/schema"
)

// The replies here stand for the typed messages of a kind's service. The REST
// door renders them from their objects' shared JSON, and only gRPC's codec has
// them build the message.

// List is one page of objects.
type List struct {
	Kind  *schema.Kind
	Meta  *commonv1.ListMeta
	Items []*Object

	built protoreflect.Message
}

// ProtoReflect returns the kind's list message.
func (l *List) ProtoReflect() protoreflect.Message {
	if l.built == nil {
		l.built = newMessage(l.Kind.Descriptor.FullName() + "List")
		set(l.built, "metadata", protoreflect.ValueOfMessage(l.Meta.ProtoReflect()))
		items := l.built.Mutable(l.built.Descriptor().Fields().ByName("items")).List()
		for _, item := range l.Items {
			items.Append(protoreflect.ValueOfMessage(item.ProtoReflect()))
		}
	}
	return l.built
}

// Event is one event of a watch.
type Event struct {
	Type   watch.EventType
	Object *Object
	// More promises another event at once, so this one need not be flushed.
	More bool

	unreachable []string
	built       protoreflect.Message
}

// ProtoReflect returns the kind's event message.
func (e *Event) ProtoReflect() protoreflect.Message {
	if e.built == nil {
		e.built = newMessage(e.Object.Kind.Descriptor.FullName() + "Event")
		set(e.built, "type", protoreflect.ValueOfString(string(e.Type)))
		set(e.built, "object", protoreflect.ValueOfMessage(e.Object.ProtoReflect()))
		for _, cluster := range e.unreachable {
			e.built.Mutable(e.built.Descriptor().Fields().ByName("unreachable_clusters")).List().Append(protoreflect.ValueOfString(cluster))
		}
	}
	return e.built
}

// Deletion is the outcome of a delete. It has one of Kept and Status.
type Deletion struct {
	Kept   *Object
	Status *commonv1.Status

	response protoreflect.FullName
}

// ProtoReflect returns the kind's delete response.
func (d *Deletion) ProtoReflect() protoreflect.Message {
	response := newMessage(d.response)
	if d.Kept != nil {
		set(response, "object", protoreflect.ValueOfMessage(d.Kept.ProtoReflect()))
	} else {
		set(response, "status", protoreflect.ValueOfMessage(d.Status.ProtoReflect()))
	}
	return response
}

func newMessage(name protoreflect.FullName) protoreflect.Message {
	found, err := protoregistry.GlobalTypes.FindMessageByName(name)
	if err != nil {
		panic("a kind's proto file lacks " + name)
	}
	return found.New()
}

func set(message protoreflect.Message, name protoreflect.Name, value protoreflect.Value) {
	message.Set(message.Descriptor().Fields().ByName(name), value)
}
