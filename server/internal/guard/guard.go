// Package guard is the one chain that every request passes, through whichever
// door it came: it finds out who is calling, decides whether they may, and
// counts the outcome.
package guard

import (
	"context"
	"fmt"
	"log/slog"
	"runtime/debug"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"google.golang.org/grpc"
	"k8s.io/utils/clock"

	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
	"github.com/garret-io/garret/server/internal/schema"
	"github.com/garret-io/garret/storage"
)

// Config is what the guards work with.
type Config struct {
	Store        *storage.Store
	Methods      []*schema.Method
	Authenticate func(*rpc.Call) error
	Clock        clock.WithDelayedExecution
	Logger       *slog.Logger
	Metrics      prometheus.Registerer
	// Serving ends when the server begins to shut down, and every stream with it.
	Serving context.Context
}

// Guard is the chain.
type Guard struct {
	Config

	methods   map[string]*schema.Method
	requests  *prometheus.CounterVec
	durations *prometheus.HistogramVec
	streams   *prometheus.GaugeVec
}

// New returns the chain for the given methods.
func New(config Config) *Guard {
	metrics := promauto.With(config.Metrics)
	guard := &Guard{
		Config:  config,
		methods: map[string]*schema.Method{},
		requests: metrics.NewCounterVec(prometheus.CounterOpts{
			Name: "garret_requests_total", Help: "Finished requests through either door, by gRPC method and code.",
		}, []string{"method", "code"}),
		durations: metrics.NewHistogramVec(prometheus.HistogramOpts{
			Name: "garret_request_duration_seconds", Help: "Time to answer a request that is not a stream.",
			Buckets: prometheus.ExponentialBuckets(0.0005, 4, 8),
		}, []string{"method"}),
		streams: metrics.NewGaugeVec(prometheus.GaugeOpts{
			Name: "garret_open_streams", Help: "Open watches and other streams.",
		}, []string{"method"}),
	}
	for _, method := range config.Methods {
		guard.methods[method.FullName] = method
	}
	return guard
}

// Screen runs before a door reads a request's body, so that strangers cost
// little. It also brings the view up to date, which makes every read linearizable.
func (g *Guard) Screen(ctx context.Context) error {
	err := g.Store.Sync(ctx)
	if err == nil {
		err = g.Authenticate(rpc.CallOf(ctx))
	}
	if err != nil {
		g.requests.WithLabelValues("", apierror.Code(err).String()).Inc()
	}
	return err
}

// Unary guards a call with one reply.
func (g *Guard) Unary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (reply any, err error) {
	started := time.Now()
	defer func() {
		err = g.conclude(info.FullMethod, err, recover())
		g.durations.WithLabelValues(info.FullMethod).Observe(time.Since(started).Seconds())
	}()
	if ctx, err = g.admit(ctx, info.FullMethod); err != nil {
		return nil, err
	}
	return handle(ctx, request)
}

func (g *Guard) admit(ctx context.Context, fullMethod string) (context.Context, error) {
	if g.methods[fullMethod] == nil { // health and reflection
		return ctx, nil
	}
	return resource.AsServer(ctx), g.Authenticate(rpc.CallOf(ctx))
}

func (g *Guard) conclude(fullMethod string, err error, panicked any) error {
	if panicked != nil {
		err = fmt.Errorf("panic: %v\n%s", panicked, debug.Stack())
	}
	if err != nil && apierror.IsBug(err) {
		g.Logger.Error("a request failed", "method", fullMethod, "error", err)
	}
	g.requests.WithLabelValues(fullMethod, apierror.Code(err).String()).Inc()
	return err
}
