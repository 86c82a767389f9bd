package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	commonv1 "github.com/garret-io/garret/gen/garret/common/v1"
	"github.com/garret-io/garret/server/internal/openapi"
	"github.com/garret-io/garret/server/internal/schema"
)

const introduction = "<!-- Generated from proto/ by `make generate`. Do not edit. -->" + `

# API reference

Each method is served over gRPC, and over REST at the routes beside it. Fields go by their JSON names.
The protobuf name is the same in snake case, unless it follows in parentheses.
Over REST, a request's fields that are in neither the path nor the body are query parameters.
On a list or a map, a rule about values holds for each of them.

The same API for tools: [OpenAPI](../gen/openapi) and [protobuf descriptors](../gen/descriptors.binpb).`

// reference describes the services in some files, and the messages that they use.
func reference(files []protoreflect.FileDescriptor) []byte {
	var p page
	p.paragraph(introduction)
	methods := openapi.Methods(files...)
	p.index(methods)

	used := map[protoreflect.FullName]bool{}
	for _, method := range methods {
		markUsed(method.Descriptor.Input(), used)
		markUsed(method.Descriptor.Output(), used)
	}
	// Readers come for the services, so packages that have none go last.
	withServices := func(file protoreflect.FileDescriptor) bool {
		return slices.ContainsFunc(methods, func(m *schema.Method) bool { return m.Descriptor.ParentFile().Package() == file.Package() })
	}
	for _, wanted := range []bool{true, false} {
		var current protoreflect.FullName
		for _, file := range files {
			if withServices(file) != wanted {
				continue
			}
			if file.Package() != current {
				current = file.Package()
				p.paragraph("## " + string(current))
			}
			p.file(file, used)
		}
	}
	p.ruleLegend(files)
	return p.Bytes()
}

func markUsed(message protoreflect.MessageDescriptor, used map[protoreflect.FullName]bool) {
	if message == nil || used[message.FullName()] {
		return
	}
	used[message.FullName()] = true
	for i := range message.Fields().Len() {
		markUsed(schema.Element(message.Fields().Get(i)).Message(), used)
	}
}

// index lists the resources under /apis, then the routes elsewhere.
func (p *page) index(methods []*schema.Method) {
	p.paragraph("## Resources")
	var rows [][]string
	for _, api := range openapi.GroupVersions(methods) {
		byResource := map[string][]*schema.Method{}
		for _, method := range api.Methods {
			name := strings.TrimSuffix(method.Resource+"/"+method.Subresource, "/")
			byResource[name] = append(byResource[name], method)
		}
		for _, name := range slices.Sorted(maps.Keys(byResource)) {
			rows = append(rows, slices.Concat([]string{code(name), code(api.String())}, summarize(byResource[name])))
		}
	}
	p.table([]string{"Resource", "API version", "Kind", "Verbs", "Service"}, rows)

	rows = nil
	for _, method := range methods {
		if method.Resource == "" && len(method.Routes) > 0 {
			rows = append(rows, []string{routes(method), string(method.Descriptor.Name()), link(method.Descriptor.Parent())})
		}
	}
	p.table([]string{"Other route", "Method", "Service"}, rows)
}

// summarize gives the kind, the verbs and the service of one resource's methods.
func summarize(methods []*schema.Method) []string {
	var kind string
	var verbs []string
	for _, method := range methods {
		verbs = append(verbs, method.Verb)
		if method.Kind != nil {
			kind = link(method.Kind.Descriptor)
		}
	}
	return []string{kind, strings.Join(verbs, ", "), link(methods[0].Descriptor.Parent())}
}

func (p *page) file(file protoreflect.FileDescriptor, used map[protoreflect.FullName]bool) {
	for i := range file.Services().Len() {
		p.service(file.Services().Get(i))
	}
	level := 3
	if file.Services().Len() > 0 {
		level++
	}
	p.messages(level, file.Messages(), used)
}

func (p *page) service(service protoreflect.ServiceDescriptor) {
	p.section(3, service)
	var rows [][]string
	for _, method := range schema.Methods(service) {
		rpc := method.Descriptor
		response := messageName(rpc.Output())
		if rpc.IsStreamingServer() {
			response = "stream of " + response
		}
		rows = append(rows, []string{code(string(rpc.Name())), routes(method), messageName(rpc.Input()), response, comment(rpc)})
	}
	p.table([]string{"Method", "REST", "Request", "Response", "Description"}, rows)
}

func routes(method *schema.Method) string {
	if len(method.Routes) == 0 {
		return "gRPC only"
	}
	var lines []string
	for _, route := range method.Routes {
		line := code(route.HTTPMethod + " " + route.Path)
		if route.Body != nil {
			line += " with " + code(route.Body.JSONName()) + " as the body"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func (p *page) messages(level int, messages protoreflect.MessageDescriptors, used map[protoreflect.FullName]bool) {
	for i := range messages.Len() {
		message := messages.Get(i)
		if used[message.FullName()] {
			p.section(level, message)
			p.paragraph(kindFacts(schema.KindOf(message)))
			p.fields(message)
		}
		p.messages(level, message.Messages(), used)
	}
}

func kindFacts(kind *schema.Kind) string {
	if kind == nil {
		return ""
	}
	scope := "not namespaced"
	if kind.GetNamespaced() {
		scope = "namespaced"
	}
	facts := fmt.Sprintf("A kind in %s, %s.", code(kind.APIVersion), scope)
	if names := kind.GetShortNames(); len(names) > 0 {
		facts += " Short names: " + code(names...) + "."
	}
	if fields := kind.GetSelectableFields(); len(fields) > 0 {
		facts += " Field selectors may also test " + code(fields...) + "."
	}
	return facts
}

// ruleLegend explains the formats and the secrecies that the field tables link to.
func (p *page) ruleLegend(files []protoreflect.FileDescriptor) {
	p.paragraph("## Rules")
	for _, file := range files {
		if file.Path() != commonv1.File_garret_common_v1_options_proto.Path() {
			continue
		}
		for i := range file.Enums().Len() {
			enum := file.Enums().Get(i)
			p.section(3, enum)
			var rows [][]string
			for j := 1; j < enum.Values().Len(); j++ { // the first stands for no rule
				value := enum.Values().Get(j)
				rows = append(rows, []string{target(value) + ruleName(value), comment(value)})
			}
			p.table([]string{string(enum.Name()), "Meaning"}, rows)
		}
	}
}
