package container

import (
	"encoding/json"
	"net/http"
	"strings"
	"unicode"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/garret-io/garret/gen"
	containerv1 "github.com/garret-io/garret/gen/garret/container/v1"
	"github.com/garret-io/garret/server/internal/openapi"
	"github.com/garret-io/garret/server/internal/schema"
)

// object is a JSON object.
type object map[string]any

// child returns the object at a key, which it adds if need be.
func (o object) child(key string) object {
	found, ok := o[key].(object)
	if !ok {
		found = object{}
		o[key] = found
	}
	return found
}

// discoveryDocument describes the API at a server's URL in the format of Google's API Discovery Service.
func discoveryDocument(serverURL string) ([]byte, error) {
	commented, err := gen.Descriptors()
	if err != nil {
		return nil, err
	}
	file, err := commented.FindFileByPath(containerv1.File_garret_container_v1_cluster_manager_proto.Path())
	if err != nil {
		return nil, err
	}
	service := file.Services().Get(0)
	document := object{
		"kind": "discovery#restDescription", "discoveryVersion": "v1", "protocol": "rest",
		"id": "container:v1", "name": "container", "version": "v1",
		"title": "Garret Container API", "description": openapi.Comment(service), "ownerName": "Garret", "ownerDomain": "garret.io",
		"rootUrl": serverURL + prefix, "servicePath": "", "baseUrl": serverURL + prefix, "basePath": prefix,
		"parameters": object{
			"alt":         object{"type": "string", "location": "query", "default": "json", "enum": []string{"json"}, "description": "Replies are always JSON."},
			"fields":      object{"type": "string", "location": "query", "description": "Ignored: a reply has all its fields."},
			"prettyPrint": object{"type": "boolean", "location": "query", "description": "Ignored: a reply is never indented."},
			"quotaUser":   object{"type": "string", "location": "query", "description": "Ignored."},
		},
	}
	for _, method := range schema.Methods(service) {
		for _, route := range method.Routes {
			addMethod(document, method.Descriptor, route)
		}
	}
	return json.Marshal(document)
}

// addMethod files a route under the resources that its path names.
func addMethod(document object, method protoreflect.MethodDescriptor, route schema.Route) {
	var resources []string
	var variables []protoreflect.FieldDescriptor
	segments := strings.Split(strings.TrimPrefix(route.Path, prefix), "/")
	for i := 1; i < len(segments); i += 2 { // after the version, collections alternate with their variables
		resources = append(resources, segments[i])
		if i+1 < len(segments) {
			field := method.Input().Fields().ByName(protoreflect.Name(strings.Trim(segments[i+1], "{}")))
			variables, segments[i+1] = append(variables, field), "{"+field.JSONName()+"}"
		}
	}
	name := string(method.Name())
	name = strings.ToLower(name[:1+strings.IndexFunc(name[1:], unicode.IsUpper)]) // the verb
	last, whole := resources[len(resources)-1], "name"
	switch {
	case len(variables) == len(resources):
	case name == schema.VerbGet: // a singleton is a method of what it belongs to
		name, resources = name+strings.ToUpper(last[:1])+last[1:], resources[:len(resources)-1]
	default:
		whole = "parent"
	}

	described := document
	for _, resource := range resources {
		described = described.child("resources").child(resource)
	}
	described = described.child("methods").child(name)
	described["id"] = "container." + strings.Join(resources, ".") + "." + name
	described["description"], described["httpMethod"] = openapi.Comment(method), route.HTTPMethod
	described["flatPath"] = strings.Join(segments, "/")
	described["response"] = reference(document, method.Output())
	if route.HTTPMethod == http.MethodPost || route.HTTPMethod == http.MethodPut {
		described["request"] = reference(document, method.Input())
	}
	var order []string
	addParameter := func(name, description string) {
		order = append(order, name)
		described.child("parameters")[name] = object{"type": "string", "location": "path", "required": true, "description": description}
	}
	if resources[1] == "zones" {
		described["path"] = described["flatPath"]
		for _, field := range variables {
			addParameter(field.JSONName(), openapi.Comment(field))
		}
	} else { // with locations, Google's clients take all the variables as one string
		end := 1 + 2*len(variables)
		described["path"] = strings.Join(append([]string{segments[0], "{+" + whole + "}"}, segments[end:]...), "/")
		addParameter(whole, "A path of the form `"+strings.Join(segments[1:end], "/")+"`.")
	}
	described["parameterOrder"] = order
}

// reference adds a message to the schemas, with all that it uses.
func reference(document object, message protoreflect.MessageDescriptor) object {
	name := string(message.Name())
	if described := document.child("schemas").child(name); len(described) == 0 {
		described["id"], described["type"], described["description"] = name, "object", openapi.Comment(message)
		for i := range message.Fields().Len() {
			field := message.Fields().Get(i)
			property := valueOf(document, field)
			if field.IsList() {
				property = object{"type": "array", "items": property}
			}
			property["description"] = openapi.Comment(field)
			described.child("properties")[field.JSONName()] = property
		}
	}
	return object{"$ref": name}
}

func valueOf(document object, field protoreflect.FieldDescriptor) object {
	leaf := openapi.Leaf(field, schema.Rules(field))
	if leaf == nil {
		return reference(document, field.Message())
	}
	value := object{"type": leaf.Type[0]}
	if leaf.Format != "" {
		value["format"] = leaf.Format
	}
	if enum := field.Enum(); enum != nil {
		var names, descriptions []string
		for i := range enum.Values().Len() {
			names = append(names, string(enum.Values().Get(i).Name()))
			descriptions = append(descriptions, openapi.Comment(enum.Values().Get(i)))
		}
		value["enum"], value["enumDescriptions"] = names, descriptions
	}
	return value
}
