package openapi

import (
	"net/http"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kube-openapi/pkg/validation/spec"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/schema"
)

const (
	httpBody      protoreflect.FullName = "google.api.HttpBody"
	deleteOptions protoreflect.FullName = "garret.common.v1.DeleteOptions"
)

// operation is one route, in terms that both versions of OpenAPI can render.
type operation struct {
	httpMethod, path string
	id, tag          string
	description      string
	extensions       spec.Extensions
	parameters       []parameter
	body             payload // zero if the route takes none
	bodyRequired     bool
	answer, failure  payload
	codes            []int // the statuses that come with the answer
}

// payload is the body of a request or of a response.
type payload struct {
	mediaTypes []string
	schema     *spec.Schema
}

// operations describes the routes under /apis, and defines the schemas that they need.
func (c *components) operations(methods []*schema.Method) []*operation {
	var operations []*operation
	for _, method := range methods {
		if method.Resource == "" || method.Verb == schema.VerbWatch && sibling(methods, method, schema.VerbList) != nil {
			continue
		}
		for _, route := range method.Routes {
			operation := c.operation(method, route)
			if watch := sibling(methods, method, schema.VerbWatch); watch != nil && method.Verb == schema.VerbList {
				c.addWatch(operation, watch)
			}
			operations = append(operations, operation)
		}
	}
	return operations
}

// sibling finds the method that has another verb on the same resource.
func sibling(methods []*schema.Method, of *schema.Method, verb string) *schema.Method {
	for _, method := range methods {
		if method.Verb == verb && method.Group == of.Group && method.Version == of.Version &&
			method.Resource == of.Resource && method.Subresource == of.Subresource {
			return method
		}
	}
	return nil
}

func (c *components) operation(method *schema.Method, route schema.Route) *operation {
	operation := &operation{
		httpMethod:   route.HTTPMethod,
		path:         route.Path,
		id:           operationID(method, route),
		tag:          string(method.Descriptor.Parent().Name()),
		description:  c.comments.of(method.Descriptor),
		extensions:   spec.Extensions{extensionAction: action(method, route)},
		parameters:   c.parameters(method.Descriptor.Input(), route),
		body:         c.body(method, route),
		bodyRequired: route.HTTPMethod != http.MethodDelete,
		answer:       c.answer(method),
		failure:      c.status(),
		codes:        []int{http.StatusOK},
	}
	if method.Kind != nil {
		operation.extensions[extensionKind] = kindTag(method.Kind.GroupVersionKind())
	}
	switch method.Verb {
	case schema.VerbCreate:
		operation.codes = []int{http.StatusCreated}
	case schema.VerbPatch: // an apply creates what is missing
		operation.codes = []int{http.StatusOK, http.StatusCreated}
	}
	return operation
}

// operationID is unique among all groups, since version 2 has one document for them all.
func operationID(method *schema.Method, route schema.Route) string {
	area := strings.TrimPrefix(string(method.Descriptor.ParentFile().Package()), packagePrefix)
	id := area + "." + string(method.Descriptor.Name())
	if len(method.Routes) > 1 && strings.Contains(route.Path, "{namespace}") {
		id += "InNamespace"
	}
	return id
}

// action is the verb as Kubernetes spells it in OpenAPI.
func action(method *schema.Method, route schema.Route) string {
	if method.Verb == schema.VerbCreate || method.Verb == schema.VerbUpdate {
		return strings.ToLower(route.HTTPMethod)
	}
	return method.Verb
}

func (c *components) body(method *schema.Method, route schema.Route) payload {
	switch {
	case route.Body == nil:
		return payload{}
	case method.Verb == schema.VerbPatch:
		return patchPayload(method.Kind)
	default:
		return c.payload(route.Body.Message())
	}
}

func (c *components) answer(method *schema.Method) payload {
	if method.Verb == schema.VerbDelete {
		return c.status()
	}
	return c.payload(method.Descriptor.Output())
}

func (c *components) status() payload {
	return c.payload(new(commonv1.Status).ProtoReflect().Descriptor())
}

func (c *components) payload(message protoreflect.MessageDescriptor) payload {
	if message.FullName() == httpBody {
		return payload{[]string{"*/*"}, spec.StringProperty()}
	}
	return payload{[]string{runtime.ContentTypeJSON, runtime.ContentTypeYAML}, c.define(message)}
}

// addWatch folds a watch into its list, where Kubernetes clients ask for it.
func (c *components) addWatch(list *operation, watch *schema.Method) {
	list.answer.mediaTypes = append(list.answer.mediaTypes, runtime.ContentTypeJSON+";stream=watch")
	list.parameters = append(list.parameters, parameter{
		name:        "watch",
		in:          inQuery,
		description: "Streams the changes, one JSON event to a line, instead of returning a list.",
		schema:      spec.BoolProperty(),
	})
	for _, added := range c.queryParameters(watch.Descriptor.Input(), list.path) {
		i := slices.IndexFunc(list.parameters, func(p parameter) bool { return p.name == added.name })
		if i < 0 {
			added.description = "With `watch`: " + added.description
			list.parameters = append(list.parameters, added)
		} else if shared := &list.parameters[i]; shared.description != added.description {
			shared.description += "\n\nWith `watch`: " + added.description
		}
	}
}
