package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"

	managementv1 "github.com/garret-io/garret/gen/garret/management/v1"
)

// schema is the part of OpenAPI that says what a value may be. Descriptions and
// patch strategies are dropped by being absent here.
type schema struct {
	Ref   string    `json:"$ref,omitempty"`
	AllOf []*schema `json:"allOf,omitempty"`

	Type                 string             `json:"type,omitempty"`
	Format               string             `json:"format,omitempty"`
	Enum                 []any              `json:"enum,omitempty"`
	Minimum              *float64           `json:"minimum,omitempty"`
	Required             []string           `json:"required,omitempty"`
	Properties           map[string]*schema `json:"properties,omitempty"`
	Items                *schema            `json:"items,omitempty"`
	AdditionalProperties *schema            `json:"additionalProperties,omitempty"`
	ListType             string             `json:"x-kubernetes-list-type,omitempty"`
	ListMapKeys          []string           `json:"x-kubernetes-list-map-keys,omitempty"`
	FreeForm             bool               `json:"x-kubernetes-preserve-unknown-fields,omitempty"`
}

// teamCRD turns the Team of Garret's OpenAPI v3 into a CustomResourceDefinition.
func teamCRD(openAPI []byte) ([]byte, error) {
	var document struct {
		Components struct{ Schemas map[string]*schema }
	}
	if err := json.Unmarshal(openAPI, &document); err != nil {
		return nil, fmt.Errorf("read Garret's OpenAPI: %w", err)
	}
	team := &schema{Ref: string(new(managementv1.Team).ProtoReflect().Descriptor().FullName())}
	if err := team.inline(document.Components.Schemas); err != nil {
		return nil, err
	}
	team.Properties["metadata"] = &schema{Type: "object"} // a CRD may say no more
	return json.Marshal(object{
		"apiVersion": "apiextensions.k8s.io/v1",
		"kind":       "CustomResourceDefinition",
		"metadata":   object{"name": "teams." + path.Dir(apiVersion)},
		"spec": object{
			"group": path.Dir(apiVersion),
			"scope": "Cluster",
			"names": object{"kind": "Team", "plural": "teams"},
			"versions": []object{{
				"name":         path.Base(apiVersion),
				"served":       true,
				"storage":      true,
				"subresources": object{"status": object{}},
				"schema":       object{"openAPIV3Schema": team},
			}},
		},
	})
}

// inline replaces references, which a CRD cannot have, with what they name.
func (s *schema) inline(named map[string]*schema) error {
	if s == nil {
		return nil
	}
	if len(s.AllOf) == 1 {
		*s = *s.AllOf[0]
	}
	if s.Ref != "" {
		target := named[path.Base(s.Ref)]
		if target == nil {
			return fmt.Errorf("no schema %s in Garret's OpenAPI", s.Ref)
		}
		*s = *target
	}
	for _, part := range append(slices.Collect(maps.Values(s.Properties)), s.Items, s.AdditionalProperties) {
		if err := part.inline(named); err != nil {
			return err
		}
	}
	return nil
}
