package rpc

import (
	"context"
	"fmt"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/garret-io/garret/server/internal/schema"
)

// Routes adds a service's generated REST routes to a mux.
type Routes func(*runtime.ServeMux, grpc.ClientConnInterface) error

// Gateway makes [Routes] of a service's generated RegisterXHandlerClient and NewXClient.
func Gateway[Client any](
	register func(context.Context, *runtime.ServeMux, Client) error,
	newClient func(grpc.ClientConnInterface) Client,
) Routes {
	return func(mux *runtime.ServeMux, conn grpc.ClientConnInterface) error {
		return register(context.Background(), mux, newClient(conn))
	}
}

// UnaryHandler answers a request of its method's input type.
type UnaryHandler func(ctx context.Context, request proto.Message) (proto.Message, error)

// StreamHandler answers a request of its method's input type with a stream.
type StreamHandler func(request proto.Message, stream grpc.ServerStream) error

// Service is a gRPC service whose handlers are bound method by method.
type Service struct {
	Methods []*schema.Method
	Routes  Routes

	descriptor protoreflect.ServiceDescriptor
	unary      map[*schema.Method]UnaryHandler
	streams    map[*schema.Method]StreamHandler
}

// NewService returns the one service of a proto file, with no handler yet.
func NewService(file protoreflect.FileDescriptor, routes Routes) *Service {
	descriptor := file.Services().Get(0)
	return &Service{
		Methods:    schema.Methods(descriptor),
		Routes:     routes,
		descriptor: descriptor,
		unary:      map[*schema.Method]UnaryHandler{},
		streams:    map[*schema.Method]StreamHandler{},
	}
}

// Methods returns the methods of all the services.
func Methods(services []*Service) (methods []*schema.Method) {
	for _, service := range services {
		methods = append(methods, service.Methods...)
	}
	return methods
}

// Bind sets the handler of a method, in place of any earlier one.
func (s *Service) Bind(method *schema.Method, handler UnaryHandler) { s.unary[method] = handler }

// BindStream sets the handler of a method that answers with a stream.
func (s *Service) BindStream(method *schema.Method, handler StreamHandler) {
	s.streams[method] = handler
}

// Handle binds a typed handler to the method of that name.
func Handle[Request, Reply proto.Message](s *Service, name protoreflect.Name, handler func(context.Context, Request) (Reply, error)) {
	s.Bind(s.Methods[s.descriptor.Methods().ByName(name).Index()], Typed(handler))
}

// HandleStream is [Handle] for a method that answers with a stream.
func HandleStream[Request proto.Message](s *Service, name protoreflect.Name, handler func(Request, grpc.ServerStream) error) {
	s.BindStream(s.Methods[s.descriptor.Methods().ByName(name).Index()], func(request proto.Message, stream grpc.ServerStream) error {
		typed, _ := request.(Request)
		return handler(typed, stream)
	})
}

// Single returns the service in the proto file of a handler's request, with the handler bound to the method that takes it.
func Single[Request, Reply proto.Message](routes Routes, handler func(context.Context, Request) (Reply, error)) *Service {
	var request Request
	input := request.ProtoReflect().Descriptor()
	service := NewService(input.ParentFile(), routes)
	for _, method := range service.Methods {
		if method.Descriptor.Input() == input {
			service.Bind(method, Typed(handler))
		}
	}
	return service
}

// Typed adapts a handler that knows its messages.
func Typed[Request, Reply proto.Message](handler func(context.Context, Request) (Reply, error)) UnaryHandler {
	return func(ctx context.Context, request proto.Message) (proto.Message, error) {
		typed, ok := request.(Request)
		if !ok {
			return nil, fmt.Errorf("a handler of %T is bound to a method of %T", typed, request)
		}
		reply, err := handler(ctx, typed)
		if err != nil {
			return nil, err
		}
		return reply, nil
	}
}

// Describe returns the service as gRPC registers it. It fails if a method has no handler.
func (s *Service) Describe() (*grpc.ServiceDesc, error) {
	described := &grpc.ServiceDesc{ServiceName: string(s.descriptor.FullName()), Metadata: s.descriptor.ParentFile().Path()}
	for _, method := range s.Methods {
		name := string(method.Descriptor.Name())
		input, err := protoregistry.GlobalTypes.FindMessageByName(method.Descriptor.Input().FullName())
		switch {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", method.FullName, err)
		case s.unary[method] != nil:
			described.Methods = append(described.Methods, grpc.MethodDesc{MethodName: name, Handler: unary(method, input, s.unary[method])})
		case s.streams[method] != nil:
			described.Streams = append(described.Streams, grpc.StreamDesc{StreamName: name, ServerStreams: true, Handler: streaming(input, s.streams[method])})
		default:
			return nil, fmt.Errorf("%s has no handler", method.FullName)
		}
	}
	return described, nil
}

// Preparsed is a request that a door in this process hands over as it is.
// Its handler passes it in place of a server, and is not asked to decode.
type Preparsed struct{ Request proto.Message }

func unary(method *schema.Method, input protoreflect.MessageType, handle UnaryHandler) grpc.MethodHandler {
	info := &grpc.UnaryServerInfo{FullMethod: method.FullName}
	handler := func(ctx context.Context, request any) (any, error) {
		message, _ := request.(proto.Message)
		if err := judgeRequest(ctx, method, message); err != nil {
			return nil, err
		}
		CallOf(ctx).Created = method.Verb == schema.VerbCreate
		return handle(ctx, message)
	}
	return func(server any, ctx context.Context, decode func(any) error, intercept grpc.UnaryServerInterceptor) (any, error) {
		if preparsed, ok := server.(Preparsed); ok {
			return intercept(ctx, preparsed.Request, info, handler)
		}
		request := input.New().Interface()
		if err := decode(request); err != nil {
			return nil, err
		}
		CallOf(ctx).Strays = dropUnknown(request)
		return intercept(ctx, request, info, handler)
	}
}

func streaming(input protoreflect.MessageType, handle StreamHandler) grpc.StreamHandler {
	return func(_ any, stream grpc.ServerStream) error {
		request := input.New().Interface()
		if err := stream.RecvMsg(request); err != nil {
			return err
		}
		return handle(request, stream)
	}
}
