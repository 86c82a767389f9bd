package guard

import (
	"context"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"k8s.io/utils/clock"

	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/rpc"
)

const (
	// stallLimit is how long a client may leave a message unread.
	stallLimit = 15 * time.Second
	// lastChance is in real time, so that a jump of the clock cuts nobody off.
	lastChance = time.Second
	// A reset would reach a gRPC client as INTERNAL. Held this long, its stream
	// ends with the true code when it reads again.
	grpcFarewell = 10 * time.Minute
)

var (
	errStalled      = apierror.Unavailable("the stream was not read for %s; resume it from the last version received", stallLimit)
	errShuttingDown = apierror.Unavailable("the server is shutting down; resume from the last version received")
)

// Stream guards a call that answers with a stream, for as long as it lasts.
func (g *Guard) Stream(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) (err error) {
	ctx, end := context.WithCancelCause(stream.Context())
	defer end(nil)
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		err = g.conclude(info.FullMethod, err, recover())
	}()
	admitted, err := g.admit(ctx, info.FullMethod)
	if err != nil {
		return err
	}
	open := g.streams.WithLabelValues(info.FullMethod)
	open.Inc()
	defer open.Dec()

	call := rpc.CallOf(ctx)
	call.SetWriteDeadline(time.Time{})
	defer context.AfterFunc(g.Serving, func() { end(errShuttingDown) })()
	context.AfterFunc(ctx, func() { hurry(call) })

	guarded := &guardedStream{ServerStream: stream, ctx: admitted, end: end}
	guarded.stall = g.Clock.AfterFunc(stallLimit, guarded.suspectStall)
	guarded.stall.Stop()
	return handle(server, guarded)
}

// hurry bounds what is left to write of a stream that has ended.
func hurry(call *rpc.Call) {
	patience := lastChance
	if call.GRPC {
		patience = grpcFarewell
	}
	call.SetWriteDeadline(time.Now().Add(patience))
}

// guardedStream sends nothing once its context has ended, and ends it if the client stops reading.
type guardedStream struct {
	grpc.ServerStream

	ctx   context.Context //nolint:containedctx // as in every stream
	end   context.CancelCauseFunc
	stall clock.Timer
	sends atomic.Int64 // odd during a send
}

func (s *guardedStream) Context() context.Context { return s.ctx }

func (s *guardedStream) SendMsg(message any) error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	s.sends.Add(1)
	s.stall.Reset(stallLimit)
	err := s.ServerStream.SendMsg(message)
	s.stall.Stop()
	s.sends.Add(1)
	if err != nil {
		s.end(nil) // the client has gone
	}
	return err
}

func (s *guardedStream) suspectStall() {
	send := s.sends.Load()
	time.AfterFunc(lastChance, func() {
		if send%2 == 1 && s.sends.Load() == send {
			s.end(errStalled)
		}
	})
}
