package storetest

import (
	"crypto/rand"
	"net/http"
	"strings"
	"testing"

	"github.com/garret-io/garret/test/internal/garrettest"
)

// Vault is a real one in dev mode, at URL, without TLS. It has KV version 2
// at "secret" and version 1 at "legacy".
type Vault struct {
	*front

	Token string // the root token
}

// StartVault runs one until the test ends.
func StartVault(t testing.TB) *Vault {
	t.Helper()
	v := &Vault{front: newFront(t), Token: "root-" + rand.Text()}
	v.launch(t, "vault", "/v1/sys/health", func(address string) []string {
		return []string{"server", "-dev", "-dev-no-store-token", "-dev-listen-address=" + address, "-dev-root-token-id=" + v.Token}
	})
	garrettest.Eventually(t, "Vault has mounted its KV engine", func() bool {
		status, _ := v.Try(t, http.MethodGet, "secret/config", nil)
		return status == http.StatusOK
	})
	v.Write(t, "sys/mounts/legacy", garrettest.Object{"type": "kv"})
	return v
}

// Try calls a path below /v1/ as root.
func (v *Vault) Try(t testing.TB, method, path string, body any) (status int, reply garrettest.Object) {
	t.Helper()
	return v.call(t, method, "/v1/"+path, http.Header{"X-Vault-Token": {v.Token}}, body)
}

// Write posts to a path, which must succeed, and returns the whole reply.
func (v *Vault) Write(t testing.TB, path string, body any) garrettest.Object {
	t.Helper()
	status, reply := v.Try(t, http.MethodPost, path, body)
	if status/100 != 2 {
		t.Fatalf("writing %s in Vault: %d %v", path, status, reply)
	}
	return reply
}

// Read returns the "data" of a path's reply, or nil if there is nothing. So a
// field of "secret/data/KEY" is at "data.FIELD", and its version at "metadata.version".
func (v *Vault) Read(t testing.TB, path string) garrettest.Object {
	t.Helper()
	status, reply := v.Try(t, http.MethodGet, path, nil)
	if status == http.StatusNotFound {
		return nil
	} else if status != http.StatusOK {
		t.Fatalf("reading %s in Vault: %d %v", path, status, reply)
	}
	data, _ := reply["data"].(map[string]any)
	return data
}

// Writes counts the requests to URL, other than reads, whose path has a text in it.
func (v *Vault) Writes(text string) int {
	return len(v.Requests(func(r Request) bool { return r.Method != http.MethodGet && strings.Contains(r.Path, text) }))
}
