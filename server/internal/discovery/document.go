package discovery

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/munnerz/goautoneg"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// document serves whichever of its forms the client prefers. The first is the default.
type document struct {
	forms         []form
	notAcceptable http.Handler
}

// form is one representation of a document.
type form struct {
	contentType string
	alias       string // another media type that asks for this form
	source      source
}

// plainForms offers a document as JSON and as YAML.
func plainForms[T any](build func() T) []form {
	asJSON := lazyJSON(build)
	return []form{
		{contentType: runtime.ContentTypeJSON, source: asJSON},
		{contentType: runtime.ContentTypeYAML, source: converted(asJSON, yaml.JSONToYAML)},
	}
}

func (d document) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Add("Vary", "Accept")
	form, ok := d.negotiate(strings.Join(r.Header.Values("Accept"), ","))
	if !ok {
		d.notAcceptable.ServeHTTP(w, r)
		return
	}
	body, err := form.source()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}

	etag := `"` + body.hash + `"`
	header.Set("ETag", etag)
	if r.URL.Query().Get("hash") == body.hash {
		// The URL names these very bytes, so kubectl need never ask again.
		header.Set("Cache-Control", "private, max-age=31536000, immutable")
	} else {
		header.Set("Cache-Control", "private, no-cache")
	}
	if strings.Contains(r.Header.Get("If-None-Match"), etag) {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	header.Set("Content-Type", form.contentType)
	_, _ = w.Write(body.data) // fails only if the client has left
}

func (d document) negotiate(accept string) (form, bool) {
	for _, wanted := range goautoneg.ParseAccept(cmp.Or(accept, "*/*")) {
		for _, form := range d.forms {
			if form.satisfies(wanted) {
				return form, true
			}
		}
	}
	return form{}, false
}

// satisfies heeds only the parameters by which Kubernetes asks for another kind of object.
func (f form) satisfies(wanted goautoneg.Accept) bool {
	offered := goautoneg.ParseAccept(f.contentType)[0]
	for _, name := range []string{"g", "v", "as"} {
		if wanted.Params[name] != offered.Params[name] {
			return false
		}
	}
	switch wanted.Type + "/" + wanted.SubType {
	case "*/*", offered.Type + "/*", offered.Type + "/" + offered.SubType, f.alias:
		return wanted.Q > 0
	}
	return false
}
