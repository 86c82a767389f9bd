package charttest

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
)

// Repository is an HTTP chart repository.
type Repository struct {
	URL string
	guard

	mu      sync.Mutex
	entries map[string][]map[string]any
	files   map[string][]byte
}

// NewRepository serves the charts until the test ends.
func NewRepository(t testing.TB, charts ...Chart) *Repository {
	t.Helper()
	r := &Repository{entries: map[string][]map[string]any{}, files: map[string][]byte{}}
	r.Add(t, charts...)
	server := httptest.NewServer(r.protect(http.HandlerFunc(r.serve)))
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

// Add publishes more charts.
func (r *Repository) Add(t testing.TB, charts ...Chart) {
	t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, chart := range charts {
		file, entry := fmt.Sprintf("charts/%s-%s.tgz", chart.Name, chart.version()), chart.metadata()
		entry["urls"] = []string{file}
		r.entries[chart.Name] = append(r.entries[chart.Name], entry)
		r.files["/"+file] = chart.Pack(t)
	}
	r.files["/index.yaml"] = encode(t, map[string]any{"apiVersion": "v1", "entries": r.entries})
}

func (r *Repository) serve(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	file, found := r.files[request.URL.Path]
	r.mu.Unlock()
	if !found {
		http.NotFound(w, request)
		return
	}
	_, _ = w.Write(file)
}

// Registry is an OCI registry that speaks plain HTTP.
type Registry struct {
	// URL begins with oci://, and the charts lie directly beneath it.
	URL string
	guard
	handler http.Handler
}

// NewRegistry serves the charts until the test ends.
func NewRegistry(t testing.TB, charts ...Chart) *Registry {
	t.Helper()
	r := &Registry{handler: registry.New(registry.Logger(log.New(io.Discard, "", 0)))}
	r.Add(t, charts...)
	server := httptest.NewServer(r.protect(r.handler))
	t.Cleanup(server.Close)
	r.URL = "oci://" + server.Listener.Addr().String() + "/charts"
	return r
}

// Add pushes more charts.
func (r *Registry) Add(t testing.TB, charts ...Chart) {
	t.Helper()
	for _, chart := range charts {
		prefix := "/v2/charts/" + chart.Name
		blob := func(mediaType string, data []byte) map[string]any {
			digest := fmt.Sprintf("sha256:%x", sha256.Sum256(data))
			r.push(t, http.MethodPost, prefix+"/blobs/uploads/?digest="+digest, "application/octet-stream", data)
			return map[string]any{"mediaType": mediaType, "digest": digest, "size": len(data)}
		}
		const manifestType = "application/vnd.oci.image.manifest.v1+json"
		r.push(t, http.MethodPut, prefix+"/manifests/"+strings.ReplaceAll(chart.version(), "+", "_"), manifestType, encode(t, map[string]any{
			"schemaVersion": 2,
			"mediaType":     manifestType,
			"config":        blob("application/vnd.cncf.helm.config.v1+json", encode(t, chart.metadata())),
			"layers":        []any{blob("application/vnd.cncf.helm.chart.content.v1.tar+gzip", chart.Pack(t))},
		}))
	}
}

func (r *Registry) push(t testing.TB, method, path, contentType string, body []byte) {
	t.Helper()
	request, response := httptest.NewRequest(method, path, bytes.NewReader(body)), httptest.NewRecorder()
	request.Header.Set("Content-Type", contentType)
	if r.handler.ServeHTTP(response, request); response.Code != http.StatusCreated {
		t.Fatalf("%s %s: %d %s", method, path, response.Code, response.Body)
	}
}

type guard struct {
	mu                 sync.Mutex
	username, password string
}

// RequireLogin has the server ask for basic authentication from now on.
func (g *guard) RequireLogin(username, password string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.username, g.password = username, password
}

func (g *guard) protect(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		username, password, _ := request.BasicAuth()
		g.mu.Lock()
		admitted := g.username == "" || username == g.username && password == g.password
		g.mu.Unlock()
		if !admitted {
			w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, request)
	})
}

func encode(t testing.TB, value any) []byte {
	t.Helper()
	encoded, err := json.Marshal(value)
	check(t, err)
	return encoded
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
