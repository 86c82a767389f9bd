package provider

import (
	"errors"
	"fmt"
	"strings"
)

const maxPathDepth = 32

// splitPath splits a property at each dot that has no backslash before it.
func splitPath(property string) []string {
	var names []string
	for name := range strings.SplitSeq(property, ".") {
		if last := len(names) - 1; last >= 0 && strings.HasSuffix(names[last], `\`) {
			names[last] = strings.TrimSuffix(names[last], `\`) + "." + name
		} else {
			names = append(names, name)
		}
	}
	return names
}

func objectIn(text []byte) (map[string]any, error) {
	object := map[string]any{}
	if len(text) > 0 && (!decodeJSON(text, &object) || object == nil) {
		return nil, errors.New("the remote value is not a JSON object, so it cannot have a property")
	}
	return object, nil
}

func hasPath(text []byte, property string) bool {
	object, _ := objectIn(text) // what is no object has no path
	var found bool
	for _, name := range splitPath(property) {
		var child any
		child, found = object[name]
		object, _ = child.(map[string]any)
	}
	return found
}

func withPath(text []byte, property, value string) ([]byte, error) {
	root, err := objectIn(text)
	if err != nil {
		return nil, err
	}
	object, names := root, splitPath(property)
	if len(names) > maxPathDepth {
		return nil, fmt.Errorf("a property may be at most %d levels deep", maxPathDepth)
	}
	for _, name := range names[:len(names)-1] {
		if object[name] == nil {
			object[name] = map[string]any{}
		}
		var isObject bool
		if object, isObject = object[name].(map[string]any); !isObject {
			return nil, fmt.Errorf("the property %q leads through a value that is not an object", property)
		}
	}
	object[names[len(names)-1]] = value
	return encodeJSON(root)
}

// withoutPath also removes the objects that it empties, and returns nil if nothing is left.
func withoutPath(text []byte, property string) ([]byte, error) {
	root, err := objectIn(text)
	if err != nil {
		return nil, err
	}
	if prune(root, splitPath(property)); len(root) == 0 {
		return nil, nil
	}
	return encodeJSON(root)
}

func prune(object map[string]any, names []string) {
	if len(names) > 1 {
		child, isObject := object[names[0]].(map[string]any)
		if !isObject {
			return
		}
		if prune(child, names[1:]); len(child) > 0 {
			return
		}
	}
	delete(object, names[0])
}
