package discovery

import (
	"encoding/json"
	"net/http"
	"path"

	apidiscovery "k8s.io/api/apidiscovery/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// serveCore stands in for Kubernetes' core group, of which Garret has no kind.
//
// kubectl reads a manifest of kind List only from a server that has v1, so the
// aggregated form lists an empty one. The plain form does not, because clients
// that fetch each version by itself report an empty one as an error.
func (r router) serveCore() {
	plain := plainForms(func() metav1.APIVersions {
		return metav1.APIVersions{
			TypeMeta:                   metav1.TypeMeta{Kind: "APIVersions"},
			Versions:                   []string{},
			ServerAddressByClientCIDRs: []metav1.ServerAddressByClientCIDR{},
		}
	})
	r.serve("/api", append(plain, aggregatedForms(func() []apidiscovery.APIGroupDiscovery {
		return []apidiscovery.APIGroupDiscovery{{
			Versions: []apidiscovery.APIVersionDiscovery{{Version: "v1", Freshness: apidiscovery.DiscoveryFreshnessCurrent}},
		}}
	})...)...)
	r.serve("/api/v1", plainForms(func() metav1.APIResourceList { return resourceList("v1", nil) })...)
	r.mux.HandleFunc("GET /api/v1/namespaces/{name}", serveNamespace)
}

// serveNamespace says that every namespace exists, as each is only a name.
// kubectl asks when an object is missing, and would report a 404 from here in
// place of the one that names the object.
func serveNamespace(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	_ = json.NewEncoder(w).Encode(metav1.PartialObjectMetadata{ //nolint:errchkjson // fails only if the client has left
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
		ObjectMeta: metav1.ObjectMeta{Name: path.Base(r.URL.Path)},
	})
}
