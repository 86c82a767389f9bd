package api_test

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/garret-io/garret/test/internal/garrettest"
)

func TestSlowConnectionsAreClosedAndWatchesAreNot(t *testing.T) {
	t.Parallel()
	srv := garrettest.Start(t)
	watch := srv.Admin().Watch(t, "teams?labelSelector=late")
	address := strings.TrimPrefix(srv.URL, "https://")

	silent, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	halting, err := (&tls.Dialer{Config: srv.TLSConfig()}).DialContext(t.Context(), "tcp", address)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := io.WriteString(halting, "GET /readyz HTTP/1.1\r\nHost: garret\r\n"); err != nil {
		t.Fatal(err)
	}
	for name, conn := range map[string]net.Conn{"no handshake": silent, "half a header": halting} {
		_ = conn.SetReadDeadline(time.Now().Add(garrettest.Patience))
		if _, err := io.Copy(io.Discard, conn); err != nil {
			t.Errorf("%s: got %v, want the server to hang up", name, err)
		}
		conn.Close()
	}

	srv.Admin().Post(t, "teams", garrettest.Manifest("Team", "a").With("metadata.labels.late", "yes")).Want(t, http.StatusCreated)
	watch.Want(t, "ADDED", "a")
}
