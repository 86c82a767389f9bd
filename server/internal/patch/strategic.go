package patch

import (
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/strategicpatch"

	"github.com/garret-io/garret/server/internal/apierror"
	"github.com/garret-io/garret/server/internal/schema"
)

// MaxMerged bounds a list that patches merge item by item, which takes the
// library more than quadratic time.
const MaxMerged = 500

func (p *Patch) mergeStrategically(live []byte) ([]byte, error) {
	var original, changes map[string]any
	if err := json.Unmarshal(live, &original); err != nil {
		return nil, err
	}
	if err := json.Unmarshal(p.data, &changes); err != nil {
		return nil, p.malformed(err)
	}
	rules := mergeRules{p.kind.Descriptor}
	if rules.mergesTooMuch(changes) {
		return nil, apierror.TooLarge("a strategic merge patch may merge %d items into a list", MaxMerged)
	}
	merged, err := strategicpatch.StrategicMergeMapPatchUsingLookupPatchMeta(original, changes, rules)
	if err != nil {
		return nil, p.malformed(err)
	}
	return json.Marshal(merged)
}

// mergeRules answers the library's questions from a message's field options.
// Below a map or an unknown field there is no message, and nothing merges by key.
type mergeRules struct {
	message protoreflect.MessageDescriptor
}

func (m mergeRules) Name() string {
	if m.message == nil {
		return "object"
	}
	return string(m.message.Name())
}

func (m mergeRules) LookupPatchMetadataForStruct(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	below, meta := m.lookup(key)
	return below, meta, nil
}

func (m mergeRules) LookupPatchMetadataForSlice(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	return m.LookupPatchMetadataForStruct(key)
}

func (m mergeRules) lookup(key string) (below mergeRules, meta strategicpatch.PatchMeta) {
	if m.message == nil {
		return below, meta
	}
	field := m.message.Fields().ByJSONName(key)
	if field == nil || field.IsMap() {
		return below, meta
	}
	if mergesByItem(field) {
		meta.SetPatchStrategies([]string{"merge"})
		meta.SetPatchMergeKey(schema.Rules(field).GetMergeKey())
	}
	return mergeRules{field.Message()}, meta
}

func mergesByItem(field protoreflect.FieldDescriptor) bool {
	rules := schema.Rules(field)
	return rules.GetMergeAsSet() || rules.GetMergeKey() != ""
}

func (m mergeRules) mergesTooMuch(changes map[string]any) bool {
	for key, value := range changes {
		below, meta := m.lookup(key)
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		} else if len(items) > MaxMerged && (strings.HasPrefix(key, "$") || len(meta.GetPatchStrategies()) > 0) {
			return true
		}
		for _, item := range items {
			if object, ok := item.(map[string]any); ok && below.mergesTooMuch(object) {
				return true
			}
		}
	}
	return false
}
