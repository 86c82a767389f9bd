package push

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	esv1 "github.com/garret-io/garret/gen/garret/externalsecrets/v1alpha1"
	"github.com/garret-io/garret/server/internal/kubejson"
	"github.com/garret-io/garret/server/internal/render"
)

// What a template's output is added to.
const (
	targetData        = "data"
	targetLabels      = "labels"
	targetAnnotations = "annotations"
)

// maxTemplateBytes bounds the texts that templateFrom reads, since an item may repeat,
// and again the values that templates add to a source, since YAML has aliases.
const maxTemplateBytes = 2 << 20

// piece is one template of a PushSecret.
type piece struct {
	field, text string
	target      string
	key         string // "" if the output is a mapping of keys to values
}

// templateReader returns the data of a ConfigMap, or else of a Secret.
type templateReader func(name string, configMap bool) (map[string][]byte, error)

// piecesOf returns templates in the order in which they apply.
func piecesOf(template *esv1.SecretTemplate, read templateReader) (pieces []piece, err error) {
	room := maxTemplateBytes
	for i, from := range template.GetTemplateFrom() {
		field, target := fmt.Sprintf("templateFrom[%d]", i), strings.ToLower(from.GetTarget())
		for _, ref := range []*esv1.TemplateRef{from.GetConfigMap(), from.GetSecret()} {
			if ref == nil {
				continue
			}
			texts, err := read(ref.GetName(), ref == from.GetConfigMap())
			if err != nil {
				return nil, fmt.Errorf("template.%s: %w", field, err)
			}
			for _, item := range ref.GetItems() {
				text, found := texts[item.GetKey()]
				if !found {
					return nil, fmt.Errorf("template.%s: %q has no key %q", field, ref.GetName(), item.GetKey())
				}
				if room -= len(text); room < 0 {
					return nil, fmt.Errorf("template.%s: the templates are larger than %d MiB together", field, maxTemplateBytes>>20)
				}
				next := piece{field: field + "[" + item.GetKey() + "]", text: string(text), target: target}
				if item.GetTemplateAs() == templateAsValues {
					next.key = item.GetKey()
				}
				pieces = append(pieces, next)
			}
		}
		if from.GetLiteral() != "" {
			pieces = append(pieces, piece{field: field + ".literal", text: from.GetLiteral(), target: target})
		}
	}
	return append(pieces, keyedPieces(template)...), nil
}

func keyedPieces(template *esv1.SecretTemplate) (pieces []piece) {
	add := func(field, target string, texts map[string]string) {
		for _, key := range slices.Sorted(maps.Keys(texts)) {
			pieces = append(pieces, piece{field: field + "[" + key + "]", text: texts[key], target: target, key: key})
		}
	}
	add("data", targetData, template.GetData())
	add("metadata.labels", targetLabels, template.GetMetadata().GetLabels())
	add("metadata.annotations", targetAnnotations, template.GetMetadata().GetAnnotations())
	return pieces
}

// applyTemplates returns a copy of a source with the outputs added.
func (l *leader) applyTemplates(ctx context.Context, memo *render.Memo, tenant string, pieces []piece, source *corev1.Secret) (*corev1.Secret, error) {
	texts := make([]string, len(pieces))
	for i, p := range pieces {
		texts[i] = p.text
	}
	outputs, err := memo.Render(ctx, l.Templates, tenant, texts, source.Data)
	if fault, ok := errors.AsType[*render.Error](err); ok {
		return nil, fmt.Errorf("template.%s: %w", pieces[fault.Index].field, err)
	} else if err != nil {
		return nil, fmt.Errorf("template: %w", err)
	}
	result, room := source.DeepCopy(), maxTemplateBytes
	for i, p := range pieces {
		values := map[string]string{p.key: string(outputs[i])}
		if p.key == "" {
			var ok bool
			if values, ok = mappingIn(outputs[i]); !ok {
				return nil, fmt.Errorf("template.%s: the output is not a YAML mapping of strings", p.field)
			}
		}
		for key, value := range values {
			if room -= len(value); room < 0 {
				return nil, fmt.Errorf("template.%s: the outputs are larger than %d MiB together", p.field, maxTemplateBytes>>20)
			}
			switch p.target {
			case targetLabels:
				put(&result.Labels, key, value)
			case targetAnnotations:
				put(&result.Annotations, key, value)
			default:
				put(&result.Data, key, []byte(value))
			}
		}
	}
	return result, nil
}

// mappingIn takes a number or a boolean for its text. It gives no error, which might quote a value.
func mappingIn(output []byte) (map[string]string, bool) {
	var fields map[string]json.RawMessage
	if text, _, err := kubejson.FromYAML(output); err != nil || json.Unmarshal(text, &fields) != nil {
		return nil, false
	}
	values := make(map[string]string, len(fields))
	for key, written := range fields {
		if written[0] == '{' || written[0] == '[' {
			return nil, false
		}
		var text string
		if json.Unmarshal(written, &text) != nil {
			text = string(written)
		}
		values[key] = text
	}
	return values, true
}

func put[K comparable, V any](into *map[K]V, key K, value V) {
	if *into == nil {
		*into = map[K]V{}
	}
	(*into)[key] = value
}
