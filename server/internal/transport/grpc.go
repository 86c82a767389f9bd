package transport

import (
	"context"
	"encoding/base64"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode"

	"google.golang.org/grpc"
	_ "google.golang.org/grpc/encoding/gzip" // for clients that compress
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/reflection"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/guard"
	"github.com/garret-io/garret/server/internal/kubejson"
	"github.com/garret-io/garret/server/internal/rpc"
	"github.com/garret-io/garret/server/internal/schema"
)

// GRPC returns the gRPC door, with health and reflection. Those two need no
// credentials: they tell only what /readyz and the published protos do.
func GRPC(services []*rpc.Service, guards *guard.Guard) (http.Handler, error) {
	server := grpc.NewServer(
		grpc.MaxRecvMsgSize(kubejson.MaxBytes),
		grpc.ChainUnaryInterceptor(speakGRPC, guards.Unary),
		grpc.ChainStreamInterceptor(streamGRPC, batchEvents, guards.Stream),
	)
	grpc_health_v1.RegisterHealthServer(server, readiness{health.NewServer(), guards.Ready})
	reflection.Register(server)
	methods := map[string]*schema.Method{}
	for _, service := range services {
		described, err := service.Describe()
		if err != nil {
			return nil, err
		}
		server.RegisterService(described, nil)
	}
	for _, method := range rpc.Methods(services) {
		methods[method.FullName] = method
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// grpc-go buffers all that a client sends, whether or not it is asked for.
		const framing = 5
		method := methods[r.URL.Path]
		if method != nil {
			if err := guards.Screen(r.Context(), method.Anonymous); err != nil {
				refuse(w, apierror.GRPC(err))
				return
			}
		}
		r.Body = http.MaxBytesReader(w, r.Body, rpc.CallOf(r.Context()).MaxBytes()+framing)
		if method != nil && method.Descriptor.IsStreamingServer() {
			serveBatching(server, w, r)
		} else {
			server.ServeHTTP(w, r)
		}
	}), nil
}

// refuse answers in gRPC's trailers-only form, without reading the request.
func refuse(w http.ResponseWriter, refusal *status.Status) {
	header := w.Header()
	header.Set("Content-Type", "application/grpc")
	header.Set("Grpc-Status", strconv.Itoa(int(refusal.Code())))
	header.Set("Grpc-Message", url.PathEscape(refusal.Message()))
	if details, err := proto.Marshal(refusal.Proto()); err == nil {
		header.Set("Grpc-Status-Details-Bin", base64.RawStdEncoding.EncodeToString(details))
	}
}

func speakGRPC(ctx context.Context, request any, _ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	reply, err := handle(ctx, request)
	for _, warning := range rpc.CallOf(ctx).Warnings() {
		// Metadata must be ASCII. It cannot be set once the client has gone.
		_ = grpc.SetHeader(ctx, metadata.Pairs("warning", strings.Map(asciiOnly, warning)))
	}
	return reply, statusOf(err)
}

func asciiOnly(char rune) rune {
	if char > unicode.MaxASCII {
		return '?'
	}
	return char
}

func streamGRPC(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	return statusOf(handle(server, stream))
}

func statusOf(err error) error {
	if err == nil || apierror.IsGRPC(err) {
		return err
	}
	return apierror.GRPC(err).Err()
}

// readiness answers health checks as /readyz does.
type readiness struct {
	*health.Server

	ready func(context.Context) error
}

func (r readiness) Check(ctx context.Context, request *grpc_health_v1.HealthCheckRequest) (*grpc_health_v1.HealthCheckResponse, error) {
	answer, err := r.Server.Check(ctx, request)
	if err == nil && r.ready(ctx) != nil {
		answer.Status = grpc_health_v1.HealthCheckResponse_NOT_SERVING
	}
	return answer, err
}
