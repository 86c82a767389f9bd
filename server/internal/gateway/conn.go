package gateway

import (
	"context"
	"io"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/garret-io/garret/server/internal/guard"
	"github.com/garret-io/garret/server/internal/rpc"
)

// conn is the generated clients' connection to a service in this process.
type conn struct {
	guard   *guard.Guard
	unary   map[string]grpc.MethodHandler
	streams map[string]grpc.StreamHandler
}

func newConn(service *rpc.Service, guards *guard.Guard) (*conn, error) {
	described, err := service.Describe()
	if err != nil {
		return nil, err
	}
	c := &conn{guard: guards, unary: map[string]grpc.MethodHandler{}, streams: map[string]grpc.StreamHandler{}}
	for _, method := range described.Methods {
		c.unary["/"+described.ServiceName+"/"+method.MethodName] = method.Handler
	}
	for _, stream := range described.Streams {
		c.streams["/"+described.ServiceName+"/"+stream.StreamName] = stream.Handler
	}
	return c, nil
}

// Invoke leaves the reply in the exchange, and the generated client's own empty.
func (c *conn) Invoke(ctx context.Context, method string, request, _ any, _ ...grpc.CallOption) error {
	e := exchangeOf(ctx)
	message, _ := request.(proto.Message)
	reply, err := c.unary[method](rpc.Preparsed{Request: message}, e.request.Context(), nil, c.guard.Unary)
	e.reply, _ = reply.(proto.Message)
	return err
}

func (c *conn) NewStream(ctx context.Context, _ *grpc.StreamDesc, method string, _ ...grpc.CallOption) (grpc.ClientStream, error) {
	e := exchangeOf(ctx)
	return &clientStream{conn: c, method: method, events: eventStream{exchange: e, batch: rpc.Batch{To: e.response}}}, nil
}

// clientStream runs the whole call when the generated code asks for its
// header. So the handler writes to the response from the request's own
// goroutine, and a refusal is still an ordinary error.
type clientStream struct {
	conn   *conn
	method string
	events eventStream
}

func (s *clientStream) SendMsg(request any) error {
	s.events.asked, _ = request.(proto.Message)
	return nil
}

func (s *clientStream) Header() (metadata.MD, error) {
	info := &grpc.StreamServerInfo{FullMethod: s.method, IsServerStream: true}
	return nil, s.events.finish(s.conn.guard.Stream(nil, &s.events, info, s.conn.streams[s.method]))
}

func (s *clientStream) Context() context.Context { return s.events.Context() }
func (*clientStream) CloseSend() error           { return nil }
func (*clientStream) RecvMsg(any) error          { return io.EOF }
func (*clientStream) Trailer() metadata.MD       { return nil }
