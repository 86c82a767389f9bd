package storage

import (
	"context"
	"log/slog"
	"net"

	"github.com/garret-io/garret/storage/internal/etcd"
)

// ServeGuest runs a further embedded etcd, for a program that needs one of its
// own. It shares nothing with a [Store], and lets in whoever reaches the
// listener. The guest compacts its own history. When its file passes quota
// bytes, writes fail until dropping all history has made room. The context
// bounds only the start.
func ServeGuest(ctx context.Context, dataDir string, quota int64, listener net.Listener, logger *slog.Logger) (stop func(), err error) {
	return etcd.Serve(ctx, dataDir, quota, listener, logger)
}
