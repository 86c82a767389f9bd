// Package graft adds Garret's own API groups to a cluster's discovery and
// OpenAPI, so that clients find them as if the cluster served them. They
// replace the cluster's groups of the same names.
//
// Nothing of the cluster's is kept: each request is made anew, as the caller.
package graft

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const (
	pathGroups    = "/apis"
	pathOpenAPIV2 = "/openapi/v2"
	pathOpenAPIV3 = "/openapi/v3"

	// maxDocumentSize is several times the OpenAPI of a cluster with a thousand CRDs.
	maxDocumentSize = 256 << 20
)

// Grafter is safe for concurrent use. One serves all clusters.
type Grafter struct {
	// MaxBytes bounds each of a cluster's documents.
	MaxBytes int64

	documents map[string]func() (*document, error)
}

// document is Garret's part of what one path serves.
type document struct {
	// stamp changes whenever that part does.
	stamp string
	// merge adds it to the cluster's answer, in the same form.
	merge func(contentType string, cluster []byte) ([]byte, error)
}

// New takes the handler that serves the documents of Garret's groups alone.
// They must not change. Each is read when it is first needed.
func New(own http.Handler) *Grafter {
	lazily := func(load func(scion) (*document, error)) func() (*document, error) {
		return sync.OnceValues(func() (*document, error) {
			s, err := newScion(own)
			if err != nil {
				return nil, err
			}
			return load(s)
		})
	}
	return &Grafter{MaxBytes: maxDocumentSize, documents: map[string]func() (*document, error){
		pathGroups:    lazily(scion.groupList),
		pathOpenAPIV2: lazily(scion.openAPIV2),
		pathOpenAPIV3: lazily(scion.openAPIV3Index),
	}}
}

// Handles says whether a path below a cluster's root is one for [Grafter.Serve].
func Handles(path string) bool {
	path = strings.TrimSuffix(path, "/")
	return path == pathGroups || path == pathOpenAPIV2 || path == pathOpenAPIV3
}

// Serve answers with the merged document at path, or with the cluster's refusal.
// Upstream must act as the caller. Serve returns an error only if it has written nothing.
func (g *Grafter) Serve(w http.ResponseWriter, r *http.Request, path string, upstream http.RoundTripper, server *url.URL) error {
	path = strings.TrimSuffix(path, "/")
	load := g.documents[path]
	if load == nil || r.Method != http.MethodGet && r.Method != http.MethodHead {
		return apierrors.NewMethodNotSupported(schema.GroupResource{Resource: path}, r.Method)
	}
	own, err := load()
	if err != nil {
		return fmt.Errorf("describing Garret's groups in %s: %w", path, err)
	}
	request, err := http.NewRequestWithContext(r.Context(), http.MethodGet, server.JoinPath(path).String(), nil)
	if err != nil {
		return err
	}
	request.Header.Set("Accept", mergeable(r.Header.Values("Accept")))
	if tag := own.clusterTag(r.Header.Values("If-None-Match")); tag != "" {
		request.Header.Set("If-None-Match", tag)
	}
	response, err := upstream.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("reading %s from the cluster: %w", path, err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusUnauthorized {
		// The client would take a 401 to be about its own key.
		return apierrors.NewServiceUnavailable("the cluster refused Garret's credentials")
	}
	response.Body = http.MaxBytesReader(nil, response.Body, g.MaxBytes)
	return own.answer(w, response)
}

func (d *document) answer(w http.ResponseWriter, response *http.Response) error {
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode == http.StatusOK {
		body, err = d.merge(response.Header.Get("Content-Type"), body)
	}
	if err != nil {
		return apierrors.NewServiceUnavailable("the cluster's description of its API cannot be read: " + err.Error())
	}
	header := w.Header()
	for _, name := range []string{"Content-Type", "Retry-After"} {
		if value := response.Header.Get(name); value != "" {
			header.Set(name, value)
		}
	}
	header.Add("Vary", "Accept")
	header.Set("Cache-Control", "private, no-cache")
	if tag := response.Header.Get("ETag"); tag != "" && response.StatusCode < http.StatusBadRequest {
		header.Set("ETag", d.mergedTag(tag))
	}
	w.WriteHeader(response.StatusCode)
	_, _ = w.Write(body) // fails only if the client has left
	return nil
}
