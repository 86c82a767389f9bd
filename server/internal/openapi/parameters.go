package openapi

import (
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/garret-io/garret/server/internal/schema"
)

const (
	inPath  = "path"
	inQuery = "query"
)

// parameter is a scalar of a request that travels in the URL.
type parameter struct {
	name, in    string
	description string
	schema      *spec.Schema
}

func (c *components) parameters(request protoreflect.MessageDescriptor, route schema.Route) []parameter {
	parameters := append(c.pathParameters(request, route.Path), c.queryParameters(request, route.Path)...)
	if route.Body != nil && route.Body.Message().FullName() == deleteOptions {
		parameters = append(parameters, c.queryParameters(route.Body.Message(), route.Path)...)
	}
	return parameters
}

func (c *components) pathParameters(request protoreflect.MessageDescriptor, path string) []parameter {
	var parameters []parameter
	for segment := range strings.SplitSeq(path, "/") {
		name := strings.Trim(segment, "{}")
		if name == segment {
			continue
		}
		variable := parameter{name: name, in: inPath, schema: spec.StringProperty()}
		if field := request.Fields().ByName(protoreflect.Name(name)); field != nil {
			variable.description = c.comments.of(field)
		}
		parameters = append(parameters, variable)
	}
	return parameters
}

// queryParameters describes a repeated field, such as dryRun, by one of its
// values, as Kubernetes does.
func (c *components) queryParameters(request protoreflect.MessageDescriptor, path string) []parameter {
	var parameters []parameter
	for i := range request.Fields().Len() {
		field := request.Fields().Get(i)
		name := string(field.Name())
		// Only the path addresses an object, though kinds of either scope share requests.
		addresses := name == "name" || name == "namespace" || name == "cluster" || strings.Contains(path, "{"+name+"}")
		if leaf := Leaf(field, schema.Rules(field)); leaf != nil && !addresses && !isFreeForm(leaf) {
			parameters = append(parameters, parameter{field.JSONName(), inQuery, c.comments.of(field), leaf})
		}
	}
	return parameters
}
