package discovery

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/garret-io/garret/server/internal/openapi"
	"github.com/garret-io/garret/server/internal/schema"
)

func (r router) serveOpenAPIV2(methods []*schema.Method) {
	asJSON := lazily(func() ([]byte, error) { return openapi.V2(methods) })
	r.serve("/openapi/v2", openAPIForms("v2", asJSON, openapi.V2Protobuf)...)
}

func (r router) serveOpenAPIV3(apis []openapi.GroupVersion) {
	documents := map[string]source{}
	for _, api := range apis {
		name := "apis/" + api.String()
		documents[name] = lazily(func() ([]byte, error) { return openapi.V3(api) })
		r.serve("/openapi/v3/"+name, openAPIForms("v3", documents[name], openapi.V3Protobuf)...)
	}
	index := lazily(func() ([]byte, error) { return indexV3(documents) })
	r.serve("/openapi/v3", form{contentType: runtime.ContentTypeJSON, source: index})
}

// indexV3 gives URLs that begin with /openapi/v3, before which client-go puts
// the prefix of its server's URL.
func indexV3(documents map[string]source) ([]byte, error) {
	paths := map[string]any{}
	for name, source := range documents {
		document, err := source()
		if err != nil {
			return nil, err
		}
		paths[name] = map[string]string{"serverRelativeURL": "/openapi/v3/" + name + "?hash=" + document.hash}
	}
	return json.Marshal(map[string]any{"paths": paths})
}

func openAPIForms(version string, asJSON source, toProtobuf func([]byte) ([]byte, error)) []form {
	const gnostic = "application/com.github.proto-openapi.spec."
	return []form{
		{contentType: runtime.ContentTypeJSON, source: asJSON},
		// client-go asks with an @, but cannot parse a Content-Type that has one.
		{
			contentType: gnostic + version + ".v1.0+protobuf",
			alias:       gnostic + version + "@v1.0+protobuf",
			source:      converted(asJSON, toProtobuf),
		},
	}
}
