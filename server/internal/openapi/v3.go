package openapi

import (
	"net/http"

	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// V3 returns the OpenAPI v3 document of one group version, as JSON.
func V3(api GroupVersion) ([]byte, error) {
	components, err := newCommentedComponents(prefixV3)
	if err != nil {
		return nil, err
	}
	paths := map[string]*spec3.Path{}
	for _, operation := range components.operations(api.Methods) {
		if paths[operation.path] == nil {
			paths[operation.path] = new(spec3.Path)
		}
		path := paths[operation.path]
		switch rendered := operation.v3(); operation.httpMethod {
		case http.MethodGet:
			path.Get = rendered
		case http.MethodPost:
			path.Post = rendered
		case http.MethodPut:
			path.Put = rendered
		case http.MethodPatch:
			path.Patch = rendered
		case http.MethodDelete:
			path.Delete = rendered
		}
	}
	document := spec3.OpenAPI{
		Version: "3.0.0",
		Info:    &spec.Info{InfoProps: spec.InfoProps{Title: title, Version: api.String()}},
		Paths:   &spec3.Paths{Paths: paths},
		Components: &spec3.Components{
			Schemas: components.schemas,
			SecuritySchemes: spec3.SecuritySchemes{
				bearerScheme: {SecuritySchemeProps: spec3.SecuritySchemeProps{Type: "http", Scheme: "bearer"}},
			},
		},
		SecurityRequirement: []map[string][]string{{bearerScheme: {}}},
	}
	return document.MarshalJSON()
}

func (o *operation) v3() *spec3.Operation {
	rendered := new(spec3.Operation)
	rendered.OperationId = o.id
	rendered.Tags = []string{o.tag}
	rendered.Description = o.description
	rendered.Extensions = o.extensions
	for _, p := range o.parameters {
		rendered.Parameters = append(rendered.Parameters, &spec3.Parameter{ParameterProps: spec3.ParameterProps{
			Name: p.name, In: p.in, Description: p.description, Required: p.in == inPath, Schema: p.schema,
		}})
	}
	if o.body.schema != nil {
		rendered.RequestBody = &spec3.RequestBody{RequestBodyProps: spec3.RequestBodyProps{
			Content: o.body.content(), Required: o.bodyRequired,
		}}
	}
	rendered.Responses = new(spec3.Responses)
	rendered.Responses.Default = o.failure.responseV3(failureMessage)
	rendered.Responses.StatusCodeResponses = map[int]*spec3.Response{}
	for _, code := range o.codes {
		rendered.Responses.StatusCodeResponses[code] = o.answer.responseV3(http.StatusText(code))
	}
	return rendered
}

func (p payload) responseV3(description string) *spec3.Response {
	return &spec3.Response{ResponseProps: spec3.ResponseProps{Description: description, Content: p.content()}}
}

func (p payload) content() map[string]*spec3.MediaType {
	content := map[string]*spec3.MediaType{}
	for _, mediaType := range p.mediaTypes {
		content[mediaType] = &spec3.MediaType{MediaTypeProps: spec3.MediaTypeProps{Schema: p.schema}}
	}
	return content
}
