package resource

import (
	"fmt"
	"maps"
	"slices"

	"github.com/garret-io/garret/server/internal/schema"
)

const (
	fieldName      = "metadata.name"
	fieldNamespace = "metadata.namespace"
)

// terms returns what the view's index finds an object by.
func (k *Kind) terms(object *Object) []string {
	meta := object.Meta()
	terms := make([]string, 0, len(k.selectable)+len(meta.GetLabels())+len(meta.GetOwnerReferences()))
	for key, value := range meta.GetLabels() {
		terms = append(terms, labelTerm(key, value))
	}
	for _, owner := range meta.GetOwnerReferences() {
		terms = append(terms, ownerTerm(owner.GetUid()))
	}
	for name := range k.selectable {
		if value := (objectFields{object}).Get(name); value != "" {
			terms = append(terms, FieldTerm(name, value))
		}
	}
	for _, index := range k.engine.indexes {
		terms = append(terms, index(object)...)
	}
	return terms
}

func labelTerm(key, value string) string { return "label:" + key + "=" + value }
func ownerTerm(uid string) string        { return "owner:" + uid }

// NameTerm finds the objects of a name, in any namespace.
func NameTerm(name string) string { return FieldTerm(fieldName, name) }

// FieldTerm finds the objects in which a selectable field has a value that is not empty.
func FieldTerm(name, value string) string { return "field:" + name + "=" + value }

// selectableFields resolves the fields that a kind's selectors may test.
func selectableFields(kind *schema.Kind) map[string]schema.Path {
	paths := map[string]schema.Path{}
	for _, name := range slices.Concat([]string{fieldName, fieldNamespace}, kind.GetSelectableFields()) {
		path, err := schema.ParsePath(kind.Descriptor, name)
		if err != nil {
			panic(fmt.Sprint("a selectable field is misspelt: ", err))
		}
		paths[name] = path
	}
	return paths
}

func (k *Kind) selectableNames() []string { return slices.Sorted(maps.Keys(k.selectable)) }

// objectFields shows an object to a field selector.
type objectFields struct{ *Object }

func (o objectFields) Has(name string) bool { return o.Kind.selectable[name] != nil }

func (o objectFields) Get(name string) string { return o.Kind.selectable[name].Text(o.ProtoReflect()) }
