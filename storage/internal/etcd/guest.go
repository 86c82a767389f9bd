package etcd

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"time"

	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3rpc"
	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"
)

// reliefInterval is how long a guest may stay full while it has history to drop.
const reliefInterval = 2 * time.Second

// Serve runs an embedded etcd for another program, which reaches it through the listener.
func Serve(ctx context.Context, dataDir string, quota int64, listener net.Listener, logger *slog.Logger) (stop func(), err error) {
	config := embeddedConfig(dataDir, logger)
	config.QuotaBackendBytes = quota
	// The quota does not cover the log of writes, which is cut only at a snapshot.
	config.SnapshotCount, config.MaxWalFiles = 500, 2
	conn, server, err := launch(ctx, dataDir, config)
	if err != nil {
		return nil, err
	}
	// gRPC's default would hang up on a client that pings as often as kube-apiserver.
	door := v3rpc.Server(server, nil, nil, grpc.WaitForHandlers(true),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: config.GRPCKeepAliveMinTime, PermitWithoutStream: true}))
	working, endWork := context.WithCancel(context.WithoutCancel(ctx))
	var running sync.WaitGroup
	running.Go(func() { _ = door.Serve(listener) }) // ends with Stop
	running.Go(func() { relieve(working, conn, server, logger) })
	return func() {
		endWork()
		door.Stop()
		running.Wait()
		conn.Close()
	}, nil
}

// relieve gives up a full database's history. Its own client cannot: kube-apiserver writes before it compacts.
func relieve(ctx context.Context, conn *Conn, server *etcdserver.EtcdServer, logger *slog.Logger) {
	rounds := time.NewTicker(reliefInterval)
	defer rounds.Stop()
	for {
		select {
		case <-rounds.C:
		case <-ctx.Done():
			return
		}
		if len(server.Alarms()) == 0 {
			continue
		}
		err := conn.Compact(ctx, server.KV().Rev())
		if err == nil {
			err = conn.Reclaim(ctx)
		}
		if err != nil && ctx.Err() == nil {
			logger.Warn("could not make room in a full etcd; trying again", "error", err)
		}
	}
}
