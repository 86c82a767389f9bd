package etcd

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/server/v3/embed"
	"go.etcd.io/etcd/server/v3/etcdserver"
	"go.etcd.io/etcd/server/v3/etcdserver/api/v3client"
	"go.etcd.io/etcd/server/v3/storage/datadir"
)

// ErrLocked means that the embedded etcd is running already.
var ErrLocked = errors.New("in use by another Garret process")

// Embed runs etcd in this process, with its files in dataDir/etcd. It opens no port.
func Embed(ctx context.Context, dataDir string, logger *slog.Logger) (*Conn, error) {
	conn, _, err := launch(ctx, dataDir, embeddedConfig(dataDir, logger))
	return conn, err
}

func launch(ctx context.Context, dataDir string, config *embed.Config) (*Conn, *etcdserver.EtcdServer, error) {
	if err := os.MkdirAll(dataDir, 0o700); err != nil {
		return nil, nil, fmt.Errorf("making the data folder: %w", err)
	}
	// Without this lock, a second server would wait for ever on etcd's own.
	lock := flock.New(filepath.Join(dataDir, "lock"))
	if locked, err := lock.TryLock(); err != nil {
		return nil, nil, fmt.Errorf("locking the data folder: %w", err)
	} else if !locked {
		return nil, nil, fmt.Errorf("the data folder %s is %w; stop it, or choose another --data-dir", dataDir, ErrLocked)
	}
	server, err := start(ctx, config)
	if err != nil {
		_ = lock.Unlock()
		return nil, nil, fmt.Errorf("starting etcd in %s: %w", dataDir, err)
	}
	return &Conn{
		Client: v3client.New(server.Server),
		// A lone member acknowledges a write only after applying it.
		Revision:        func(context.Context) (int64, error) { return server.Server.KV().Rev(), nil },
		ReportsProgress: true,
		Exclusive:       true,
		members:         []string{"the embedded etcd"},
		defragment:      func(context.Context, string) error { return server.Server.Defragment() },
		stop: func() {
			server.Close()
			_ = lock.Unlock()
		},
	}, server.Server, nil
}

func embeddedConfig(dataDir string, logger *slog.Logger) *embed.Config {
	config := embed.NewConfig()
	config.Dir = filepath.Join(dataDir, "etcd")
	config.ListenClientUrls, config.ListenPeerUrls = nil, nil
	config.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zapTo(logger))
	config.QuotaBackendBytes = 8 << 30
	// A lone member has no rival to wait for, and no follower to keep entries for.
	// It elects itself within five ticks. Faster ones would be most of what an idle server costs.
	config.TickMs, config.ElectionMs = 100, 500
	config.SnapshotCatchUpEntries = 10
	return config
}

// checkLength finds a file that was cut short, as by a failed copy. etcd maps it, and would die of a bus error.
func checkLength(path string) error {
	file, err := os.Stat(path)
	if err != nil || file.Size() == 0 {
		return nil
	}
	database, err := bbolt.Open(path, 0o600, &bbolt.Options{ReadOnly: true})
	if err == nil {
		defer database.Close()
		err = database.View(func(tx *bbolt.Tx) error {
			if tx.Size() > file.Size() {
				return fmt.Errorf("it has %d bytes of %d", file.Size(), tx.Size())
			}
			return nil
		})
	}
	if err != nil {
		return fmt.Errorf("%s is damaged; restore the data folder from a backup: %w", path, err)
	}
	return nil
}

func start(ctx context.Context, config *embed.Config) (server *embed.Etcd, err error) {
	// etcd panics when it cannot write its files, as on a full disk.
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause
		default:
			panic(cause)
		}
	}()
	if err := checkLength(datadir.ToBackendFileName(config.Dir)); err != nil {
		return nil, err
	}
	if server, err = embed.StartEtcd(config); err != nil {
		return nil, err
	}
	select {
	case <-server.Server.ReadyNotify():
		return server, nil
	case <-ctx.Done():
		server.Close()
		return nil, ctx.Err()
	}
}
