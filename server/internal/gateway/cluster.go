package gateway

import (
	"net/http"
	"net/url"
	"strings"
)

// This file is what the proxy needs of the gateway.

// ServesGroup reports whether Garret serves an API group in place of each cluster.
func (g *Gateway) ServesGroup(group string) bool { return g.clusterGroups[group] }

// ServeCluster answers a request that has been screened, if its path below a cluster's root is in such a group.
func (g *Gateway) ServeCluster(w http.ResponseWriter, r *http.Request, cluster, path string) bool {
	below, ok := strings.CutPrefix(strings.TrimPrefix(path, "/openapi/v3"), "/apis/")
	if group, _, _ := strings.Cut(below, "/"); !ok || !g.ServesGroup(group) {
		return false
	}
	query := r.URL.Query()
	query.Set("cluster", cluster)
	r = r.WithContext(r.Context()) // the call keeps the original
	r.URL = &url.URL{Path: path, RawQuery: query.Encode()}
	g.serveAPI(g.newExchange(w, r), g.ClusterDocuments)
	return true
}

// Fail answers with an error.
func (g *Gateway) Fail(w http.ResponseWriter, r *http.Request, err error) {
	g.newExchange(w, r).fail(err)
}

// Reply answers with JSON, and the call's warnings.
func (g *Gateway) Reply(w http.ResponseWriter, r *http.Request, code int, json []byte) {
	g.newExchange(w, r).writeJSON(code, json)
}
