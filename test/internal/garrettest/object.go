package garrettest

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
)

// Object is any JSON object, as a client without Garret's types sees it.
type Object map[string]any

// Manifest returns the least object of a management kind.
func Manifest(kind, name string) Object {
	return Object{"apiVersion": "management.loft.sh/v1", "kind": kind}.With("metadata.name", name)
}

// With returns a copy that has a value at a dotted path of map keys.
func (o Object) With(path string, value any) Object {
	key, rest, nested := strings.Cut(path, ".")
	if nested {
		inner, isObject := o[key].(Object)
		if !isObject {
			inner, _ = o[key].(map[string]any)
		}
		value = map[string]any(inner.With(rest, value))
	}
	with := Object{}
	maps.Copy(with, o)
	with[key] = value
	return with
}

// At returns the value at a dotted path, such as "spec.users.0", or nil.
func (o Object) At(path string) any {
	var value any = map[string]any(o)
	for step := range strings.SplitSeq(path, ".") {
		switch container := value.(type) {
		case map[string]any:
			value = container[step]
		case []any:
			index, err := strconv.Atoi(step)
			if err != nil || index >= len(container) {
				return nil
			}
			value = container[index]
		default:
			return nil
		}
	}
	return value
}

// Text prints the value at a path as [fmt.Sprint] does, and an absent one as "".
func (o Object) Text(path string) string {
	if value := o.At(path); value != nil {
		return fmt.Sprint(value)
	}
	return ""
}

// Objects returns the list of objects at a path.
func (o Object) Objects(path string) []Object {
	list, _ := o.At(path).([]any)
	objects := make([]Object, len(list))
	for i, item := range list {
		objects[i], _ = item.(map[string]any)
	}
	return objects
}

// Name returns metadata.name.
func (o Object) Name() string { return o.Text("metadata.name") }

// Version returns metadata.resourceVersion.
func (o Object) Version() string { return o.Text("metadata.resourceVersion") }

// Names returns the names of a list's items.
func (o Object) Names() []string {
	var names []string
	for _, item := range o.Objects("items") {
		names = append(names, item.Name())
	}
	return names
}
