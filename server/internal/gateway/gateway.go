// Package gateway is the REST door: it speaks Kubernetes' dialect in front of
// the gRPC services.
//
// Every resource route is grpc-gateway's generated code, which calls its
// service through the same guards as a gRPC client does. The call stays in the
// process and nothing is serialised: the reply waits in the request's
// [exchange], and is rendered from its objects' shared JSON.
package gateway

import (
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/utils/clock"

	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/discovery"
	"github.com/garret-io/garret/server/internal/guard"
	"github.com/garret-io/garret/server/internal/rpc"
	"github.com/garret-io/garret/server/internal/schema"
)

// Prefix is where Loft's clients look for the API. It is served at the root too.
const Prefix = "/kubernetes/management"

// Config is what the door leads to.
type Config struct {
	Services []*rpc.Service
	Guard    *guard.Guard
	Clock    clock.PassiveClock
	Metrics  http.Handler
}

type gateway struct {
	Config

	// A mux tries its routes one by one, so each resource has its own.
	resources map[resourceName]*runtime.ServeMux
	paths     map[string]pathRoute // outside /apis
	documents *http.ServeMux
}

type pathRoute struct {
	mux       *runtime.ServeMux
	anonymous bool
}

type resourceName struct{ group, version, resource string }

// New returns the REST door.
func New(config Config) (http.Handler, error) {
	door := &gateway{Config: config, resources: map[resourceName]*runtime.ServeMux{}, paths: map[string]pathRoute{}}
	for _, service := range config.Services {
		if err := door.route(service); err != nil {
			return nil, err
		}
	}
	door.documents = discovery.Handler(rpc.Methods(config.Services), http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		door.newExchange(w, r).fail(errNotAcceptable)
	}))
	return door, nil
}

func (g *gateway) route(service *rpc.Service) error {
	conn, err := newConn(service, g.Guard)
	if err != nil {
		return err
	}
	mux := runtime.NewServeMux(
		runtime.WithMarshalerOption(runtime.MIMEWildcard, marshaler{}),
		runtime.WithForwardResponseOption(forwardReply),
		runtime.WithErrorHandler(forwardError),
		runtime.WithRoutingErrorHandler(forwardRoutingError),
		runtime.WithIncomingHeaderMatcher(func(string) (string, bool) { return "", false }),
		runtime.WithDisablePathLengthFallback(),
		runtime.WithDisableHTTPMethodOverride(),
	)
	for _, method := range service.Methods {
		if method.Resource != "" {
			g.resources[resourceName{method.Group, method.Version, method.Resource}] = mux
		} else {
			g.paths[method.Routes[0].Path] = pathRoute{mux, method.Anonymous}
		}
	}
	return service.Routes(mux, conn)
}

func (g *gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// The call keeps the original, for the audit trail.
	r, original := r.WithContext(r.Context()), r.URL
	r.URL = &url.URL{Path: original.Path, RawQuery: original.RawQuery}
	below, prefixed := strings.CutPrefix(original.Path, Prefix+"/")
	if prefixed {
		r.URL.Path = "/" + below
	}
	if g.servePublic(w, r, prefixed) {
		return
	}
	exchange, route := g.newExchange(w, r), g.paths[r.URL.Path]
	if err := g.Guard.Screen(r.Context(), route.anonymous); err != nil {
		exchange.fail(err)
		return
	}
	if route.mux != nil {
		exchange.serve(route.mux, schema.Target{})
		return
	}
	if target, ok := schema.ParseTarget(strings.TrimSuffix(r.URL.Path, "/")); ok {
		if mux := g.resources[resourceName{target.Group, target.Version, target.Resource}]; mux != nil {
			exchange.serve(mux, target)
			return
		}
	}
	if r.URL.Path == "/metrics" {
		if err := g.Guard.Path(r.Context(), r.URL.Path); err != nil {
			exchange.fail(err)
		} else {
			g.Metrics.ServeHTTP(w, r)
		}
	} else if _, pattern := g.documents.Handler(r); pattern != "" {
		g.documents.ServeHTTP(w, r)
	} else {
		exchange.fail(errNoRoute)
	}
}

var (
	errNoRoute = apierror.New(http.StatusNotFound, metav1.StatusReasonNotFound, "the server could not find the requested resource")
	errMethod  = apierror.New(http.StatusMethodNotAllowed, metav1.StatusReasonMethodNotAllowed, "the requested resource does not allow this method")
)

// routeWatch sends both of Kubernetes' spellings of a watch to the one route
// that it has, and reports whether the request is a watch.
func routeWatch(r *http.Request, target schema.Target) bool {
	if r.Method != http.MethodGet || target.Resource == "" || target.Subresource != "" {
		return false
	}
	switch {
	case target.Watch && target.Name != "":
		query := r.URL.Query()
		query.Set("fieldSelector", fields.OneTermEqualSelector("metadata.name", target.Name).String())
		r.URL.Path, r.URL.RawQuery = path.Dir(r.URL.Path), query.Encode()
	case target.Watch:
	case target.Name == "" && asksToWatch(r.URL):
		root := "/apis/" + target.Group + "/" + target.Version
		r.URL.Path = root + "/watch" + strings.TrimPrefix(r.URL.Path, root)
	default:
		return false
	}
	return true
}

// asksToWatch takes any value but these two as true, as kube-apiserver does.
func asksToWatch(address *url.URL) bool {
	values := address.Query()["watch"]
	return len(values) > 0 && values[0] != "0" && !strings.EqualFold(values[0], "false")
}
