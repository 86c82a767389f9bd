package resource

import (
	"context"
	"sync/atomic"

	"google.golang.org/protobuf/reflect/protoreflect"
	"k8s.io/apimachinery/pkg/util/validation/field"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/rpc"
	"github.com/garret-io/garret/server/internal/schema"
	"github.com/garret-io/garret/storage"
)

// Rules is what a kind brings beyond its proto file. Only Routes is required.
type Rules[T schema.Object] struct {
	Routes rpc.Routes
	// Default completes an object before it is validated. old is nil for a new one.
	Default func(old, next T)
	// Validate finds the faults that field options cannot express.
	Validate func(T) field.ErrorList
}

// Kind stores and serves the objects of one kind.
type Kind struct {
	*schema.Kind

	Service *rpc.Service

	engine  *Engine
	blank   schema.Object
	secrecy commonv1.Secrecy
	objects *storage.Collection[*Object]

	complete func(old, next schema.Object)
	validate func(schema.Object) field.ErrorList

	spec, status protoreflect.FieldDescriptor
	selectable   map[string]schema.Path
	writers      keyLocks
	watchers     atomic.Int64
}

// Declare adds a kind to an engine whose store has not started.
func Declare[T schema.Object](engine *Engine, rules Rules[T]) *Kind {
	var blank T
	message := blank.ProtoReflect().Descriptor()
	kind := &Kind{
		Kind:    schema.KindOf(message),
		Service: rpc.NewService(message.ParentFile(), rules.Routes),
		engine:  engine,
		blank:   blank,
		secrecy: schema.Secrecy(message),
		spec:    message.Fields().ByName("spec"),
		status:  message.Fields().ByName("status"),
		complete: func(old, next schema.Object) {
			if rules.Default != nil {
				rules.Default(as[T](old), as[T](next))
			}
		},
		validate: func(next schema.Object) field.ErrorList {
			if rules.Validate == nil {
				return nil
			}
			return rules.Validate(as[T](next))
		},
	}
	kind.selectable = selectableFields(kind.Kind)
	kind.objects = storage.Declare(engine.Store, storage.Layout[*Object]{
		Group:     kind.GetGroup(),
		Resource:  kind.GetPlural(),
		Encrypted: kind.secrecy != commonv1.Secrecy_SECRECY_UNSPECIFIED,
		Decode:    kind.decode,
		Terms:     kind.terms,
	})
	kind.objects.Observe(kind.noticeGarbage)
	kind.bindVerbs()
	engine.kinds = append(engine.kinds, kind)
	return kind
}

// as returns a nil T for a nil object.
func as[T schema.Object](object schema.Object) T {
	typed, _ := object.(T)
	return typed
}

// Lookup returns an object as the view has it, or nil. It checks no permission.
func (k *Kind) Lookup(namespace, name string) *Object { return k.objects.Get(k.key(namespace, name)) }

// Create stores a new object with the rights of the context.
func (k *Kind) Create(ctx context.Context, object schema.Object) (*Object, error) {
	return k.create(ctx, object, writeOptions{manager: serverManager})
}

func (k *Kind) key(namespace, name string) string {
	if k.GetNamespaced() {
		return namespace + "/" + name
	}
	return name
}

func (k *Kind) fresh() schema.Object {
	object, _ := k.blank.ProtoReflect().New().Interface().(schema.Object)
	return object
}
