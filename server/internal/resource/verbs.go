package resource

import (
	"cmp"
	"context"
	"strings"
	"unicode"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/rpc"
	"github.com/garret-io/garret/server/internal/schema"
)

// bindVerbs gives each standard method of the kind's service its handler.
func (k *Kind) bindVerbs() {
	for _, method := range k.Service.Methods {
		if method.Resource != k.GetPlural() || method.Subresource != "" {
			continue
		}
		switch method.Verb {
		case schema.VerbGet:
			k.Service.Bind(method, rpc.Typed(redacting(k.get)))
		case schema.VerbList:
			k.Service.Bind(method, rpc.Typed(k.list))
		case schema.VerbWatch:
			k.Service.BindStream(method, func(request proto.Message, stream grpc.ServerStream) error {
				typed, _ := request.(*commonv1.WatchRequest)
				return k.watch(typed, stream)
			})
		case schema.VerbCreate:
			k.Service.Bind(method, rpc.Typed(redacting(k.whole(method, k.create))))
		case schema.VerbUpdate:
			k.Service.Bind(method, rpc.Typed(redacting(k.whole(method, k.update))))
		case schema.VerbPatch:
			k.Service.Bind(method, rpc.Typed(redacting(k.patch)))
		case schema.VerbDelete:
			k.Service.Bind(method, rpc.Typed(k.deleting(method)))
		case schema.VerbDeleteCollection:
			k.Service.Bind(method, rpc.Typed(k.deleteCollection))
		}
	}
}

// redacting keeps from a reply the secrets that its caller may not get.
func redacting[Request any](handle func(context.Context, Request) (*Object, error)) func(context.Context, Request) (*Object, error) {
	return func(ctx context.Context, request Request) (*Object, error) {
		object, err := handle(ctx, request)
		if err != nil {
			return nil, err
		}
		return redact(ctx, object)
	}
}

func redact(ctx context.Context, object *Object) (*Object, error) {
	if object.Kind.secrecy == commonv1.Secrecy_SECRECY_UNSPECIFIED {
		return object, nil
	}
	access, err := AccessOf(ctx)
	if err != nil {
		return nil, err
	}
	shown := object.For(access.Sight(object.Kind).Clearance(object))
	if reveal := rpc.CallOf(ctx).Reveal; reveal != nil {
		shown = shown.with(proto.CloneOf(shown.Message), shown.Version)
		reveal(shown.Message)
	}
	return shown, nil
}

// WriteRequest is what the requests to create, update and patch have in common.
type WriteRequest interface {
	proto.Message
	GetDryRun() []string
	GetFieldManager() string
}

// whole handles a request that carries a whole object.
func (k *Kind) whole(
	method *schema.Method, write func(context.Context, schema.Object, writeOptions) (*Object, error),
) func(context.Context, WriteRequest) (*Object, error) {
	return func(ctx context.Context, request WriteRequest) (*Object, error) {
		if err := validateWriteOptions(request); err != nil {
			return nil, err
		}
		object := method.Body(request)
		if object == nil {
			return nil, apierror.BadRequest("the request holds no %s", k.Name)
		}
		namespace, name := method.Address(request)
		if err := k.place(object, Address{method.Cluster(request), namespace, name}); err != nil {
			return nil, err
		}
		return write(ctx, object, optionsOf(ctx, request))
	}
}

func validateWriteOptions(request WriteRequest) error {
	options := &metav1.UpdateOptions{DryRun: request.GetDryRun(), FieldManager: request.GetFieldManager()}
	return rpc.InvalidOptions("WriteOptions", metavalidation.ValidateUpdateOptions(options))
}

func optionsOf(ctx context.Context, request WriteRequest) writeOptions {
	product, _, _ := strings.Cut(rpc.CallOf(ctx).Request.UserAgent(), "/")
	product = strings.Map(func(char rune) rune {
		if char > unicode.MaxASCII || !unicode.IsPrint(char) {
			return -1
		}
		return char
	}, product[:min(len(product), metavalidation.FieldManagerMaxLength)])
	return writeOptions{
		dryRun:  len(request.GetDryRun()) > 0,
		manager: cmp.Or(strings.ToValidUTF8(request.GetFieldManager(), ""), product, "unknown"),
	}
}

func (k *Kind) deleting(method *schema.Method) func(context.Context, *commonv1.DeleteRequest) (*Deletion, error) {
	return func(ctx context.Context, request *commonv1.DeleteRequest) (*Deletion, error) {
		asked, err := deletionOf(schema.VerbDelete, request.GetOptions())
		if err != nil {
			return nil, err
		}
		last, kept, err := k.delete(ctx, addressIn(request), asked)
		if err != nil {
			return nil, err
		}
		outcome := &Deletion{response: method.Descriptor.Output().FullName()}
		if kept {
			outcome.Kept, err = redact(ctx, last)
		} else {
			outcome.Status = &commonv1.Status{Status: metav1.StatusSuccess, Details: &commonv1.StatusDetails{
				Name: request.GetName(), Group: k.GetGroup(), Kind: k.GetPlural(), Uid: last.Meta().GetUid(),
			}}
		}
		return outcome, err
	}
}
