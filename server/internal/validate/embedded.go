package validate

import (
	"bytes"
	"fmt"

	"k8s.io/apimachinery/pkg/util/json"

	"github.com/garret-io/garret/server/internal/kubejson"
)

// The errors of package kubejson quote no input, so they can be passed on.

func jsonObjectFaults(text string) []string {
	document, _, err := kubejson.Check([]byte(text))
	if err != nil {
		return []string{err.Error()}
	}
	if !isObject(document) {
		return []string{"must be a JSON object"}
	}
	return nil
}

func isObject(document []byte) bool { return bytes.HasPrefix(bytes.TrimSpace(document), []byte("{")) }

func mappingFaults(text string) []string {
	documents, err := kubejson.YAMLDocuments([]byte(text))
	if err != nil {
		return []string{err.Error()}
	}
	if len(documents) > 1 || len(documents) == 1 && !isObject(documents[0]) {
		return []string{"must be one YAML mapping"}
	}
	return nil
}

func manifestFaults(text string) []string {
	documents, err := kubejson.YAMLDocuments([]byte(text))
	if err != nil {
		return []string{err.Error()}
	}
	for i, document := range documents {
		var object struct {
			APIVersion string `json:"apiVersion"`
			Kind       string `json:"kind"`
		}
		if json.Unmarshal(document, &object) != nil || object.APIVersion == "" || object.Kind == "" {
			return []string{fmt.Sprintf("document %d must be a Kubernetes object, with an apiVersion and a kind", i+1)}
		}
	}
	return nil
}
