// Package discovery tells Kubernetes clients what the API holds: groups and
// resources, in the plain and the aggregated form, and OpenAPI.
//
// The documents are the same for every caller. Each is built when it is first
// asked for and then kept, with an ETag.
package discovery

import (
	"net/http"

	"github.com/garret-io/garret/server/internal/openapi"
	"github.com/garret-io/garret/server/internal/schema"
)

// Handler serves the documents that describe the methods under /apis. It has a
// pattern for each document that exists and no catch-all, so the caller can ask
// it which paths are its own. No document names the prefix that it is served
// under. A request that accepts no form of its document goes to notAcceptable.
func Handler(methods []*schema.Method, notAcceptable http.Handler) *http.ServeMux {
	routes := router{http.NewServeMux(), notAcceptable}
	apis := openapi.GroupVersions(methods)
	routes.serveCore()
	routes.serveGroups(apis)
	routes.serveOpenAPIV3(apis)
	routes.serveOpenAPIV2(methods)
	return routes.mux
}

type router struct {
	mux           *http.ServeMux
	notAcceptable http.Handler
}

// serve also registers the path with a trailing slash, which generated clients
// send. The mux would otherwise not find it.
func (r router) serve(path string, forms ...form) {
	handler := document{forms, r.notAcceptable}
	r.mux.Handle("GET "+path, handler)
	r.mux.Handle("GET "+path+"/{$}", handler)
}
