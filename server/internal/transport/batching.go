package transport

import (
	"context"
	"net/http"
	"sync/atomic"

	"google.golang.org/grpc"

	"github.com/garret-io/garret/server/internal/resource"
	"github.com/garret-io/garret/server/internal/rpc"
)

// batchingWriter leaves out the flush that grpc-go makes after every message,
// where a watch has promised another event at once. That one flushes for both.
type batchingWriter struct {
	http.ResponseWriter

	batch    rpc.Batch
	promised atomic.Int64 // handlers run on another goroutine than their writes
}

type batchingKey struct{}

func serveBatching(next http.Handler, w http.ResponseWriter, r *http.Request) {
	writer := &batchingWriter{ResponseWriter: w, batch: rpc.Batch{To: w}}
	next.ServeHTTP(writer, r.WithContext(context.WithValue(r.Context(), batchingKey{}, writer)))
	_ = writer.batch.Flush() // fails only if the client has left
}

func (w *batchingWriter) Write(data []byte) (int, error) { return w.batch.Write(data) }

func (w *batchingWriter) Flush() {
	if w.promised.Load() > 0 {
		w.promised.Add(-1)
	} else if w.batch.Flush() == nil {
		_ = http.NewResponseController(w.ResponseWriter).Flush() // likewise
	}
}

// batchingStream tells its writer of each promise.
type batchingStream struct {
	grpc.ServerStream

	writer *batchingWriter
}

func batchEvents(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	if writer, ok := stream.Context().Value(batchingKey{}).(*batchingWriter); ok {
		stream = batchingStream{stream, writer}
	}
	return handle(server, stream)
}

func (s batchingStream) SendMsg(message any) error {
	if event, ok := message.(*resource.Event); ok && event.More {
		s.writer.promised.Add(1)
	}
	return s.ServerStream.SendMsg(message)
}
