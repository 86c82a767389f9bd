package graft

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	openapiv2 "github.com/google/gnostic-models/openapiv2"
	"google.golang.org/protobuf/proto"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// extensionKinds holds the kinds that a definition claims to describe. Clients
// refuse a document in which two claim the same, so Garret's keep only the
// claims in its groups, and the cluster's only the others. The definitions
// themselves stay, as others may refer to them.
const extensionKinds = "x-kubernetes-group-version-kind"

// swagger is /openapi/v2 in JSON.
type swagger struct {
	Paths       members `json:"paths"`
	Definitions members `json:"definitions"`
	Rest        members `json:",embed"`
}

// ownSwagger is Garret's paths and definitions in both forms.
type ownSwagger struct {
	scion

	json     swagger
	protobuf []byte
}

func (s scion) openAPIV2() (*document, error) {
	own := &ownSwagger{scion: s}
	stamp, err := s.read(pathOpenAPIV2, runtime.ContentTypeJSON, &own.json)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(own.json.Paths, func(path string, _ jsontext.Value) bool { return !s.ownsPath(path) })
	for name, definition := range own.json.Definitions {
		if own.json.Definitions[name], err = disclaim(definition, func(kind metav1.GroupVersionKind) bool { return !s.ownsKind(kind) }); err != nil {
			return nil, err
		}
	}
	if own.protobuf, err = own.json.toProtobuf(); err != nil {
		return nil, err
	}
	return &document{stamp, func(contentType string, cluster []byte) ([]byte, error) {
		// Older clusters call protobuf application/octet-stream.
		if strings.HasPrefix(contentType, runtime.ContentTypeJSON) || bytes.HasPrefix(cluster, []byte("{")) {
			return own.mergeJSON(cluster)
		}
		return own.mergeProtobuf(cluster)
	}}, nil
}

// toProtobuf leaves out the title and the like, which would replace the cluster's.
func (s swagger) toProtobuf() ([]byte, error) {
	data, err := encode(s)
	if err != nil {
		return nil, err
	}
	parsed, err := openapiv2.ParseDocument(data)
	if err != nil {
		return nil, err
	}
	return proto.Marshal(&openapiv2.Document{Paths: parsed.GetPaths(), Definitions: parsed.GetDefinitions()})
}

func (o *ownSwagger) mergeJSON(cluster []byte) ([]byte, error) {
	var merged swagger
	err := decode(cluster, &merged)
	if err != nil {
		return nil, err
	}
	merged.Paths = o.replacePaths(merged.Paths, o.json.Paths)
	definitions := maps.Clone(o.json.Definitions)
	for name, definition := range merged.Definitions {
		if definitions[name] != nil {
			continue
		}
		if o.mentionedIn(definition) {
			if definition, err = disclaim(definition, o.ownsKind); err != nil {
				return nil, err
			}
		}
		definitions[name] = definition
	}
	merged.Definitions = definitions
	return encode(merged)
}

// mergeProtobuf relies on two messages in a row being read as one. It parses
// the cluster's only if something in it may have to make way.
func (o *ownSwagger) mergeProtobuf(cluster []byte) ([]byte, error) {
	if !o.mentionedIn(cluster) {
		return append(cluster, o.protobuf...), nil
	}
	var parsed openapiv2.Document
	if err := proto.Unmarshal(cluster, &parsed); err != nil {
		return nil, err
	}
	if paths := parsed.GetPaths(); paths != nil {
		paths.Path = slices.DeleteFunc(paths.GetPath(), func(path *openapiv2.NamedPathItem) bool { return o.ownsPath(path.GetName()) })
	}
	if definitions := parsed.GetDefinitions(); definitions != nil {
		definitions.AdditionalProperties = slices.DeleteFunc(definitions.GetAdditionalProperties(), func(definition *openapiv2.NamedSchema) bool {
			return o.json.Definitions[definition.GetName()] != nil
		})
	}
	for _, definition := range parsed.GetDefinitions().GetAdditionalProperties() {
		if err := o.disclaimProtobuf(definition.GetValue()); err != nil {
			return nil, err
		}
	}
	pruned, err := proto.Marshal(&parsed)
	return append(pruned, o.protobuf...), err
}

func (s scion) ownsKind(kind metav1.GroupVersionKind) bool { return s.groups.Has(kind.Group) }

// disclaim takes some claims from a definition in JSON.
func disclaim(definition []byte, unwanted func(metav1.GroupVersionKind) bool) ([]byte, error) {
	var parsed struct {
		Kinds []metav1.GroupVersionKind `json:"x-kubernetes-group-version-kind,omitempty"`
		Rest  members                   `json:",embed"`
	}
	if err := decode(definition, &parsed); err != nil {
		return nil, err
	}
	parsed.Kinds = slices.DeleteFunc(parsed.Kinds, unwanted)
	return encode(parsed)
}

func (s scion) disclaimProtobuf(definition *openapiv2.Schema) error {
	for _, extension := range definition.GetVendorExtension() {
		if extension.GetName() != extensionKinds {
			continue
		}
		var kinds []metav1.GroupVersionKind
		if err := yaml.Unmarshal([]byte(extension.GetValue().GetYaml()), &kinds); err != nil {
			return err
		}
		kept, err := yaml.Marshal(slices.DeleteFunc(kinds, s.ownsKind))
		if err != nil {
			return err
		}
		extension.Value = &openapiv2.Any{Yaml: string(kept)}
	}
	return nil
}

func (s scion) mentionedIn(data []byte) bool {
	for group := range s.groups {
		if bytes.Contains(data, []byte(group)) {
			return true
		}
	}
	return false
}
