package generators

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

// decodeJSON returns nil for what is not JSON. Numbers keep their digits.
func decodeJSON(text []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if !json.Valid(text) || decoder.Decode(&value) != nil {
		return nil
	}
	return value
}

// fieldsAsData gives a string as it is, null as nothing, and any other value as JSON.
func fieldsAsData(fields map[string]any) (data, error) {
	converted := data{}
	for key, value := range fields {
		if text, isString := value.(string); isString || value == nil {
			converted[key] = []byte(text)
			continue
		}
		var encoded bytes.Buffer
		encoder := json.NewEncoder(&encoded)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(value); err != nil {
			return nil, err
		}
		converted[key] = bytes.TrimSpace(encoded.Bytes())
	}
	return converted, nil
}

// pathStep is the part of JSONPath that leads to one value. Wildcards and filters
// yield lists, which are of no use here, and can take exponential time.
var pathStep = regexp.MustCompile(`^(?:\.([\pL\pN_-]+)|\.?\['([^'\\]+)'\]|\.?\["([^"\\]+)"\]|\[(\d{1,9})\])`)

// parsePath returns the names and indexes of a path.
func parsePath(path string) (steps []string, ok bool) {
	rest, rooted := strings.CutPrefix(cmp.Or(path, "$"), "$")
	if !rooted && !strings.ContainsAny(rest[:1], ".[") {
		rest = "." + rest
	}
	for rest != "" {
		match := pathStep.FindStringSubmatch(rest)
		if match == nil {
			return nil, false
		}
		steps, rest = append(steps, cmp.Or(match[1:]...)), rest[len(match[0]):]
	}
	return steps, true
}

// follow returns nil if the steps lead nowhere.
func follow(value any, steps []string) any {
	for _, step := range steps {
		switch container := value.(type) {
		case map[string]any:
			value = container[step]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(container) {
				return nil
			}
			value = container[i]
		default:
			return nil
		}
	}
	return value
}
