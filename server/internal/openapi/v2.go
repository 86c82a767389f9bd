package openapi

import (
	"net/http"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/garret-io/garret/server/internal/schema"
)

// V2 returns the one OpenAPI v2 document of all groups, as JSON.
func V2(methods []*schema.Method) ([]byte, error) {
	components, err := newCommentedComponents(prefixV2)
	if err != nil {
		return nil, err
	}
	paths := map[string]spec.PathItem{}
	for _, operation := range components.operations(methods) {
		path := paths[operation.path]
		switch rendered := operation.v2(); operation.httpMethod {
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
		paths[operation.path] = path
	}
	definitions := spec.Definitions{}
	for name, definition := range components.schemas {
		definitions[name] = *definition
	}
	// Terraform's provider looks for metadata by Kubernetes' name. A document
	// without this kind is merged into a cluster's, which has that name already.
	if components.schemas["garret.apiextensions.v1.CustomResourceDefinition"] != nil {
		definitions["io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"] = definitions["garret.common.v1.ObjectMeta"]
	}
	document := spec.Swagger{SwaggerProps: spec.SwaggerProps{
		Swagger:     "2.0",
		Info:        &spec.Info{InfoProps: spec.InfoProps{Title: title, Version: "unversioned"}},
		Paths:       &spec.Paths{Paths: paths},
		Definitions: definitions,
		SecurityDefinitions: spec.SecurityDefinitions{
			bearerScheme: {SecuritySchemeProps: spec.SecuritySchemeProps{Type: "apiKey", Name: "authorization", In: "header"}},
		},
		Security: []map[string][]string{{bearerScheme: {}}},
	}}
	return document.MarshalJSON()
}

func (o *operation) v2() *spec.Operation {
	rendered := new(spec.Operation)
	rendered.ID = o.id
	rendered.Tags = []string{o.tag}
	rendered.Description = o.description
	rendered.Extensions = o.extensions
	rendered.Consumes = o.body.mediaTypes
	rendered.Produces = o.answer.mediaTypes
	for _, p := range o.parameters {
		rendered.Parameters = append(rendered.Parameters, spec.Parameter{
			ParamProps:        spec.ParamProps{Name: p.name, In: p.in, Description: p.description, Required: p.in == inPath},
			SimpleSchema:      spec.SimpleSchema{Type: p.schema.Type[0], Format: p.schema.Format},
			CommonValidations: spec.CommonValidations{Enum: p.schema.Enum, Minimum: p.schema.Minimum},
		})
	}
	if o.body.schema != nil {
		rendered.Parameters = append(rendered.Parameters, spec.Parameter{
			ParamProps: spec.ParamProps{Name: "body", In: "body", Required: o.bodyRequired, Schema: o.body.schema},
		})
	}
	rendered.Responses = new(spec.Responses)
	rendered.Responses.Default = o.failure.responseV2(failureMessage)
	rendered.Responses.StatusCodeResponses = map[int]spec.Response{}
	for _, code := range o.codes {
		rendered.Responses.StatusCodeResponses[code] = *o.answer.responseV2(http.StatusText(code))
	}
	return rendered
}

func (p payload) responseV2(description string) *spec.Response {
	return &spec.Response{ResponseProps: spec.ResponseProps{Description: description, Schema: p.schema}}
}
