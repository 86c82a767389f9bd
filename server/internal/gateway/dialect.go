package gateway

import (
	"net/http"
	"strings"

	"github.com/garret-io/garret/server/internal/rpc"
	"github.com/garret-io/garret/server/internal/schema"
)

// Dialect is an API that is not Kubernetes', and has every path below a prefix to itself.
type Dialect struct {
	Prefix  string
	Service *rpc.Service
	// Failure returns the HTTP status and the JSON of an error.
	Failure func(error) (code int, body []byte)
	// Documents are JSON that anybody may read, by path.
	Documents map[string]func() ([]byte, error)
}

// serveDialect reports false for a path that belongs to no dialect.
func (g *Gateway) serveDialect(e *exchange) bool {
	for dialect, mux := range g.dialects {
		if !strings.HasPrefix(e.request.URL.Path, dialect.Prefix) {
			continue
		}
		e.dialect = dialect
		if document := dialect.Documents[e.request.URL.Path]; document != nil {
			e.serveDocument(document)
		} else if err := g.Guard.Screen(e.request.Context(), false); err != nil {
			e.fail(err)
		} else {
			e.serve(mux, schema.Target{})
		}
		return true
	}
	return false
}

func (e *exchange) serveDocument(document func() ([]byte, error)) {
	if e.request.Method != http.MethodGet && e.request.Method != http.MethodHead {
		e.fail(errMethod)
	} else if json, err := document(); err != nil {
		e.fail(err)
	} else {
		e.writeJSON(http.StatusOK, json)
	}
}
