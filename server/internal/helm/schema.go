package helm

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// checkSchemas refuses a schema for which Helm would read a file or a URL. It
// compiles each as Helm does, so no way of spelling a reference is missed.
func checkSchemas(loaded *chart.Chart) error {
	for _, dependency := range loaded.Dependencies() {
		if err := checkSchemas(dependency); err != nil {
			return err
		}
	}
	if len(loaded.Schema) == 0 {
		return nil
	}
	const address = "file:///values.schema.json"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(noReferences{})
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(loaded.Schema))
	if err == nil {
		err = compiler.AddResource(address, document)
	}
	if err == nil {
		_, err = compiler.Compile(address)
	}
	if err != nil {
		return fmt.Errorf("the values.schema.json of the chart %q: %w", loaded.Name(), err)
	}
	return nil
}

type noReferences struct{}

func (noReferences) Load(address string) (any, error) {
	if strings.HasPrefix(address, "urn:") { // Helm takes these to allow anything
		return true, nil
	}
	return nil, errors.New("a schema may not refer to a file or a URL; --skip-schema-validation leaves it unused")
}
