package openapi

import (
	"google.golang.org/protobuf/reflect/protoreflect"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/garret-io/garret/server/internal/schema"
)

// patchPayload offers the strategic merge patch only where kubectl can compute
// one. Elsewhere `kubectl apply` would print warnings before it fell back to a
// merge patch. The server takes all four types for every kind.
func patchPayload(kind *schema.Kind) payload {
	mediaTypes := []string{string(types.JSONPatchType), string(types.MergePatchType), string(types.ApplyYAMLPatchType)}
	if kind != nil && diffable(kind.Descriptor, map[protoreflect.FullName]bool{}) {
		mediaTypes = append(mediaTypes, string(types.StrategicMergePatchType))
	}
	body := typed("object", "").WithDescription("The change, in the notation that the content type names.")
	return payload{mediaTypes, body}
}

// diffable reports whether every object and list that kubectl compares within a
// message is a named property. It cannot look one up below a key of the user's
// choosing.
func diffable(message protoreflect.MessageDescriptor, seen map[protoreflect.FullName]bool) bool {
	if seen[message.FullName()] {
		return true
	}
	seen[message.FullName()] = true
	for i := range message.Fields().Len() {
		field := message.Fields().Get(i)
		rules := schema.Rules(field)
		if field.IsList() && rules.GetMergeKey() == "" {
			continue // replaced whole
		}
		leaf := Leaf(schema.Element(field), rules)
		if isFreeForm(leaf) || leaf == nil && (field.IsMap() || !diffable(field.Message(), seen)) {
			return false
		}
	}
	return true
}

func isFreeForm(leaf *spec.Schema) bool { return leaf != nil && leaf.Type.Contains("object") }
