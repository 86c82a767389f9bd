package provider

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	strictjson "sigs.k8s.io/json"
)

// metadata is the spec of a PushSecretMetadata. One entry may go to stores of
// several providers, so each takes its own fields and ignores the others'.
type metadata struct {
	Labels            map[string]string `json:"labels"`
	Annotations       map[string]string `json:"annotations"`
	SourceMergePolicy string            `json:"sourceMergePolicy"`
	TargetMergePolicy string            `json:"targetMergePolicy"`
	RemoteNamespace   string            `json:"remoteNamespace"`

	SecretPushFormat     string            `json:"secretPushFormat"`
	Tags                 map[string]string `json:"tags"`
	Description          string            `json:"description"`
	KMSKeyID             string            `json:"kmsKeyId"`
	ResourcePolicy       *resourcePolicy   `json:"resourcePolicy"`
	ReplicationLocations []string          `json:"replicationLocations"`
}

type resourcePolicy struct {
	BlockPublicPolicy *bool `json:"blockPublicPolicy"`
	Source            struct {
		Kind string `json:"kind"`
		Name string `json:"name"`
		Key  string `json:"key"`
	} `json:"policySourceRef"`
}

// ValidateMetadata checks the JSON of a PushSecret's data[].metadata.
func ValidateMetadata(text []byte) error {
	_, err := parseMetadata(text)
	return err
}

func parseMetadata(text []byte) (metadata, error) {
	const apiVersion, kind = "kubernetes.external-secrets.io/v1alpha1", "PushSecretMetadata"
	if len(text) == 0 || string(bytes.TrimSpace(text)) == "null" {
		return metadata{}, nil
	}
	var document struct {
		APIVersion string   `json:"apiVersion"`
		Kind       string   `json:"kind"`
		Spec       metadata `json:"spec"`
	}
	unknown, err := strictjson.UnmarshalStrict(text, &document)
	switch {
	case err != nil:
		return metadata{}, fmt.Errorf("it is not a %s: %w", kind, err)
	case document.APIVersion != apiVersion || document.Kind != kind:
		return metadata{}, fmt.Errorf("it must have the apiVersion %s and the kind %s", apiVersion, kind)
	case len(unknown) > 0:
		return metadata{}, unknown[0]
	}
	return document.Spec, cmp.Or(document.Spec.checkKubernetes(), document.Spec.checkAWS())
}

func oneOf(name, value string, choices ...string) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("spec.%s must be one of %s", name, strings.Join(choices, ", "))
}

func (m metadata) checkKubernetes() error {
	spec := field.NewPath("spec")
	invalid := slices.Concat(metavalidation.ValidateLabels(m.Labels, spec.Child("labels")), apivalidation.ValidateAnnotations(m.Annotations, spec.Child("annotations")))
	_, namesOwner := m.Annotations[ownerAnnotation]
	switch {
	case len(invalid) > 0:
		return invalid[0]
	case namesOwner:
		return fmt.Errorf("spec.annotations must not have %s, which Garret sets", ownerAnnotation)
	case m.RemoteNamespace != "" && len(validation.IsDNS1123Label(m.RemoteNamespace)) > 0:
		return errors.New("spec.remoteNamespace is not the name of a namespace")
	}
	return cmp.Or(oneOf("sourceMergePolicy", m.SourceMergePolicy, "Merge", "Replace"), oneOf("targetMergePolicy", m.TargetMergePolicy, "Merge", "Replace", "Ignore"))
}

func (m metadata) checkAWS() error {
	const maxTags = 48 // AWS allows 50, and two are the marks
	if len(m.Tags) > maxTags {
		return fmt.Errorf("spec.tags may have at most %d entries", maxTags)
	}
	for key := range m.Tags {
		if reservedTag(key) {
			return fmt.Errorf("spec.tags must not have %q, which is reserved", key)
		}
	}
	for _, region := range m.ReplicationLocations {
		if !awsRegion.fits(region) {
			return fmt.Errorf("spec.replicationLocations has %q, which is not the name of a region", region)
		}
	}
	if policy := m.ResourcePolicy; policy != nil {
		if source := policy.Source; (source.Kind != "ConfigMap" && source.Kind != "Secret") || source.Name == "" || source.Key == "" {
			return errors.New("spec.resourcePolicy.policySourceRef needs a name, a key, and the kind ConfigMap or Secret")
		}
	}
	return oneOf("secretPushFormat", m.SecretPushFormat, "binary", "string")
}

func reservedTag(key string) bool {
	return key == managerKey || key == ownerKey || strings.HasPrefix(key, "aws:")
}
