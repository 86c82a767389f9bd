package graft

import (
	"cmp"
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/runtime"
)

// Both versions of aggregated discovery have one shape.
const acceptAggregated = runtime.ContentTypeJSON + ";g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"

// groupList is /apis, in the plain form or the aggregated one.
type groupList struct {
	Kind   string           `json:"kind"`
	Groups []jsontext.Value `json:"groups,omitzero"`
	Items  []jsontext.Value `json:"items,omitzero"`
	Rest   members          `json:",embed"`
}

func (s scion) groupList() (*document, error) {
	var plain, aggregated groupList
	if _, err := s.read(pathGroups, runtime.ContentTypeJSON, &plain); err != nil {
		return nil, err
	}
	stamp, err := s.read(pathGroups, acceptAggregated, &aggregated) // says all that the plain form does
	if err != nil {
		return nil, err
	}
	return &document{stamp, func(_ string, cluster []byte) ([]byte, error) {
		var list groupList
		if err := decode(cluster, &list); err != nil {
			return nil, err
		}
		// Garret's come last, so that a short name that both use stays the cluster's.
		if list.Kind == aggregated.Kind {
			list.Items = append(slices.DeleteFunc(list.Items, s.ownsGroup), aggregated.Items...)
		} else {
			list.Groups = append(slices.DeleteFunc(list.Groups, s.ownsGroup), plain.Groups...)
		}
		return encode(list)
	}}, nil
}

func (s scion) ownsGroup(entry jsontext.Value) bool {
	var group struct {
		Name     string `json:"name"`
		Metadata struct {
			Name string `json:"name"`
		} `json:"metadata"`
	}
	return decode(entry, &group) == nil && s.groups.Has(cmp.Or(group.Name, group.Metadata.Name))
}

// index is /openapi/v3, which names a document for each group and version.
type index struct {
	Paths members `json:"paths"`
	Rest  members `json:",embed"`
}

func (s scion) openAPIV3Index() (*document, error) {
	var own index
	stamp, err := s.read(pathOpenAPIV3, runtime.ContentTypeJSON, &own)
	if err != nil {
		return nil, err
	}
	return &document{stamp, func(_ string, cluster []byte) ([]byte, error) {
		var merged index
		if err := decode(cluster, &merged); err != nil {
			return nil, err
		}
		merged.Paths = s.replacePaths(merged.Paths, own.Paths)
		return encode(merged)
	}}, nil
}

func (s scion) replacePaths(cluster, own members) members {
	merged := members{}
	for path, value := range cluster {
		if !s.ownsPath(path) {
			merged[path] = value
		}
	}
	maps.Copy(merged, own)
	return merged
}
