package push

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var placeholder = regexp.MustCompile(`\{\{\s*\.(cluster|namespace)\s*\}\}`)

// expandKey fills in the placeholders of a remote key.
func expandKey(key, cluster, namespace string) string {
	return placeholder.ReplaceAllStringFunc(key, func(found string) string {
		if strings.Contains(found, "cluster") {
			return cluster
		}
		return namespace
	})
}

func checkPlaceholders(key string) error {
	if strings.Contains(placeholder.ReplaceAllString(key, "x"), "{{") {
		return errors.New("the only placeholders are {{ .cluster }} and {{ .namespace }}")
	}
	return nil
}

var escapedRune = regexp.MustCompile(`_U[0-9a-fA-F]{4,5}_`)

// reverseUnicode turns each _UXXXX_ in the keys into the character of that number.
func reverseUnicode(data map[string][]byte) (map[string][]byte, error) {
	converted := make(map[string][]byte, len(data))
	for _, key := range slices.Sorted(maps.Keys(data)) {
		plain := escapedRune.ReplaceAllStringFunc(key, func(found string) string {
			number, _ := strconv.ParseInt(found[2:len(found)-1], 16, 32) // the pattern admits nothing else
			return string(rune(number))
		})
		if _, taken := converted[plain]; taken {
			return nil, fmt.Errorf("two keys of the source are both %q after ReverseUnicode", plain)
		}
		converted[plain] = data[key]
	}
	return converted, nil
}
