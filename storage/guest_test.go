package storage

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"testing"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
)

func TestGuestStopsAtItsQuotaUntilThereIsRoom(t *testing.T) {
	t.Parallel()
	const quota, size = 2 << 20, 256 << 10
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	stop, err := ServeGuest(t.Context(), t.TempDir(), quota, listener, slog.New(slog.DiscardHandler))
	check(t, err)
	defer stop()
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{listener.Addr().String()}, Logger: zap.NewNop()})
	check(t, err)
	defer client.Close()

	value := strings.Repeat("x", size)
	// etcd weighs its file, which grows only when a batch of writes is committed.
	for i := 0; err == nil && i < 100*quota/size; i++ {
		_, err = client.Put(t.Context(), fmt.Sprint("key-", i), value)
	}
	if !errors.Is(err, rpctypes.ErrNoSpace) {
		t.Fatalf("writing far past the quota got %v", err)
	}
	if _, err := client.Delete(t.Context(), "key-", clientv3.WithPrefix()); err != nil {
		t.Fatal(err)
	}
	eventually(t, "a write succeeds again", func() bool {
		_, err := client.Put(t.Context(), "again", value)
		return err == nil
	})
}
