package helm

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"
)

const (
	tooLarge = "# Too large to show. Helm's own command can.\n"
	// maxDepth bounds YAML's indentation, which grows with the square of the depth.
	maxDepth = 32
	// maxPasswords bounds the bytes of a release's passwords, whose spellings are all searched for.
	maxPasswords = 32 << 10
)

// Release is one revision of a release. It holds no password.
type Release struct {
	Name, Namespace string
	Revision        int
	Info            Info
	// Metadata is that of the chart.
	Metadata Metadata
	// RepoURL is empty for manifests, and for a release that Garret did not make.
	RepoURL               string
	InsecureSkipTLSVerify bool
	// Manifests stood in for a chart.
	Manifests string
	// Values and Parameters are YAML. The values include the parameters.
	Values, Parameters string
	// Labels and Annotations are those that jobs gave.
	Labels, Annotations map[string]string
}

// ReadRelease decodes one of Helm's Secrets, within bounds.
func ReadRelease(secret *corev1.Secret) (*Release, error) {
	stored, err := decodeStored(secret)
	if err != nil {
		return nil, err
	}
	view := &Release{Name: stored.Name, Namespace: secret.Namespace, Revision: stored.Version, Info: stored.Info, Labels: givenLabels(secret.Labels)}
	var chart struct{ Metadata, Templates json.RawMessage }
	if json.Unmarshal(stored.Chart, &chart) != nil || !decodePart(chart.Metadata, &view.Metadata) {
		return nil, fmt.Errorf("the chart's metadata in the Secret %q is damaged or too large", secret.Name)
	}
	var known record
	decodePart([]byte(view.Metadata.Annotations[recordAnnotation]), &known)
	delete(view.Metadata.Annotations, recordAnnotation)
	view.RepoURL, view.InsecureSkipTLSVerify, view.Annotations = known.RepoURL, known.Insecure, known.Annotations
	if view.RepoURL == "" {
		view.RepoURL = publicURL(secret.Annotations[urlAnnotation])
	}
	var templates []struct {
		Data []byte `json:"data"`
	}
	if known.Inline && decodePart(chart.Templates, &templates) && len(templates) == 1 {
		view.Manifests = string(templates[0].Data)
	}

	var values, parameters map[string]any
	secrets, ok := (*masker)(nil), decodePart(stored.Config, &values) && decodePart(known.Parameters, &parameters)
	if ok {
		secrets, ok = takePasswords(values, secret.Labels)
	}
	if !ok { // and with the passwords unknown, no text can be shown
		view.Values, view.Info.Notes, view.Info.Description = tooLarge, "", ""
		return view, nil
	}
	view.Values, view.Parameters = showValues(values, secrets), showValues(parameters, secrets)
	view.Info.Notes, view.Info.Description = showText(view.Info.Notes, secrets), showText(view.Info.Description, secrets)
	return view, nil
}

func decodePart(part []byte, into any) bool {
	return len(part) == 0 || len(part) <= maxStoredPart && utiljson.Unmarshal(part, into) == nil
}

// takePasswords removes the marked values, and returns what hides their copies.
func takePasswords(values map[string]any, labels map[string]string) (secrets *masker, ok bool) {
	secrets, left := new(masker), maxPasswords
	eachPassword(values, labels, "", func(parent map[string]any, key string) {
		password := scalarText(parent[key])
		if left -= len(password); left >= 0 {
			secrets.add(password)
		}
		delete(parent, key)
	})
	secrets.compile()
	return secrets, left >= 0
}

func givenLabels(all map[string]string) map[string]string {
	given := maps.Clone(all)
	maps.DeleteFunc(given, func(key, _ string) bool {
		switch key {
		case "name", "owner", "status", "version", "createdAt", "modifiedAt", heldByLabel, madeByLabel:
			return true
		}
		return isPasswordLabel(key)
	})
	return given
}

func showText(text string, secrets *masker) string {
	if len(text) > maxStoredPart {
		return tooLarge
	}
	return secrets.mask(text)
}

func showValues(values map[string]any, secrets *masker) string {
	if len(values) == 0 {
		return ""
	}
	if depth(values) > maxDepth {
		return tooLarge
	}
	text, err := yaml.Marshal(secrets.maskValue(values))
	if err != nil {
		return "# Not valid as YAML.\n"
	}
	return string(text)
}

func depth(value any) (deepest int) {
	switch value := value.(type) {
	case map[string]any:
		for _, nested := range value {
			deepest = max(deepest, depth(nested))
		}
	case []any:
		for _, nested := range value {
			deepest = max(deepest, depth(nested))
		}
	}
	return deepest + 1
}

// ReadValues decodes a YAML mapping, such as a job's parameters. Its error quotes nothing of the text.
func ReadValues(text string) (values map[string]any, err error) {
	if len(text) > maxStoredPart {
		return nil, fmt.Errorf("must be at most %d KiB", maxStoredPart>>10)
	}
	if utilyaml.Unmarshal([]byte(text), &values) != nil {
		return nil, errors.New("must be a YAML mapping")
	}
	return values, nil
}
