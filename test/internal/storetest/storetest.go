// Package storetest runs stores of secrets on loopback: a real Vault, moto in
// place of AWS, and fakes of the few calls that Garret makes to Azure and GCP.
package storetest

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"sync"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/garret-io/garret/test/internal/garrettest"
	"github.com/garret-io/garret/test/internal/kube/daemon"
)

// Request is one that reached a store at its URL. The helpers' own calls go round that.
type Request struct {
	Method, Path string
	Header       http.Header
	Body         string
}

// front is a store's address, and remembers what comes to it.
type front struct {
	URL string

	behind   string // HOST:PORT, once it is launched
	mu       sync.Mutex
	requests []Request
	hooks    []func(Request)
}

func newFront(t testing.TB) *front {
	f := &front{}
	proxy := &httputil.ReverseProxy{Transport: &http.Transport{}, Rewrite: func(r *httputil.ProxyRequest) {
		f.mu.Lock()
		defer f.mu.Unlock()
		r.SetURL(&url.URL{Scheme: "http", Host: f.behind})
	}, ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the store refuses one that is cut short
		r.Body = io.NopCloser(bytes.NewReader(body))
		request := Request{r.Method, r.URL.Path, r.Header.Clone(), string(body)}
		f.mu.Lock()
		f.requests = append(f.requests, request)
		hooks := f.hooks
		f.mu.Unlock()
		for _, hook := range hooks {
			hook(request)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	f.URL = server.URL
	return f
}

// Requests returns those so far that match.
func (f *front) Requests(match func(Request) bool) (matching []Request) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, request := range f.requests {
		if match(request) {
			matching = append(matching, request)
		}
	}
	return matching
}

// Before shows a hook every later request, of any test, before the store gets it.
func (f *front) Before(hook func(Request)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hooks = append(f.hooks, hook)
}

// launch starts the program behind the front, and waits until a path answers.
func (f *front) launch(t testing.TB, program, readyPath string, args func(address string) []string) {
	t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		t.Fatalf("%v; `make test` installs it", err)
	}
	address := garrettest.FreeAddress(t)
	f.mu.Lock()
	f.behind = address
	f.mu.Unlock()
	running, err := daemon.Start(context.Background(), t.TempDir(), path, args(address)...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(running.Stop)
	if _, err := running.Await(t.Context(), &rest.Config{Host: "http://" + address}, readyPath); err != nil {
		t.Fatal(err)
	}
}

// call returns the status of an answer and its JSON, if it has any.
func (f *front) call(t testing.TB, method, path string, header http.Header, body any) (int, garrettest.Object) {
	t.Helper()
	var text []byte
	var err error
	if body != nil {
		if text, err = json.Marshal(body); err != nil {
			t.Fatal(err)
		}
	}
	request, err := http.NewRequestWithContext(garrettest.Context(t), method, "http://"+f.behind+path, bytes.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	request.Header = header
	answer, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer answer.Body.Close()
	var reply garrettest.Object
	if err := json.NewDecoder(answer.Body).Decode(&reply); err != nil && answer.StatusCode != http.StatusNoContent && answer.ContentLength != 0 {
		t.Fatalf("%s %s: %s: %v", method, path, answer.Status, err)
	}
	return answer.StatusCode, reply
}

// serveTLS returns a server's URL and its certificate in PEM.
func serveTLS(t testing.TB, handler http.Handler) (address, ca string) {
	server := httptest.NewTLSServer(handler)
	t.Cleanup(server.Close)
	return server.URL, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
}

func reply(w http.ResponseWriter, status int, body garrettest.Object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	if err := json.NewEncoder(w).Encode(body); err != nil {
		panic(http.ErrAbortHandler)
	}
}
