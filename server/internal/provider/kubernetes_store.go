package provider

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

const ownerAnnotation = "garret.io/push-owner"

// Push implements [Store].
func (k *Kubernetes) Push(ctx context.Context, entry Entry) (Outcome, error) {
	if entry.SecretKey != "" && entry.Property == "" {
		return 0, errors.New("a secretKey needs a remoteRef.property, to name its key in the remote Secret")
	}
	if kind := corev1.SecretType(entry.Type); kind == corev1.SecretTypeBootstrapToken || kind == corev1.SecretTypeServiceAccountToken {
		return 0, fmt.Errorf("a Secret of type %s would be a way into the remote cluster; set template.type to Opaque", kind)
	}
	data := entry.Data
	if entry.Property != "" {
		value, err := entry.value()
		if err != nil {
			return 0, err
		}
		data = map[string][]byte{entry.Property: value}
	}
	return k.change(ctx, entry, func(secrets string, held *corev1.Secret, options metadata) (Outcome, error) {
		if held == nil {
			fresh := filled(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: entry.RemoteKey}, Type: corev1.SecretType(entry.Type)}, data, entry, options)
			err := k.call(ctx, http.MethodPost, secrets, fresh, nil)
			if entry.Property != "" && hasReason(err, lacksRequiredKey) { // such as the certificate alone of a TLS Secret
				fresh.Type = corev1.SecretTypeOpaque
				err = k.call(ctx, http.MethodPost, secrets, fresh, nil)
			}
			return Written, err
		}
		if _, hasProperty := held.Data[entry.Property]; entry.IfNotExists && (entry.Property == "" || hasProperty) {
			return Skipped, nil
		}
		if err := entry.mayChange(held.Annotations[ownerAnnotation]); err != nil {
			return 0, err
		}
		wanted := filled(held, data, entry, options)
		if maps.EqualFunc(wanted.Data, held.Data, bytes.Equal) && maps.Equal(wanted.Labels, held.Labels) && maps.Equal(wanted.Annotations, held.Annotations) {
			return Unchanged, nil
		}
		return Written, k.call(ctx, http.MethodPut, secrets+"/"+entry.RemoteKey, wanted, nil)
	})
}

// filled returns a copy of a Secret with the entry pushed to it.
func filled(held *corev1.Secret, data map[string][]byte, entry Entry, options metadata) *corev1.Secret {
	secret := held.DeepCopy()
	if entry.Property == "" {
		secret.Data = nil
	}
	secret.Data = merged(secret.Data, data)

	var labels, annotations map[string]string
	if options.SourceMergePolicy != "Replace" {
		labels, annotations = merged(entry.Labels), merged(entry.Annotations)
		// kubectl's record holds every key of the source, and the labels would have the copy filled by sync too.
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		delete(labels, "loft.sh/sharedsecret-name")
		delete(labels, "loft.sh/sharedsecret-namespace")
	}
	switch options.TargetMergePolicy {
	case "Ignore":
	case "Replace":
		secret.Labels, secret.Annotations = merged(labels, options.Labels), merged(annotations, options.Annotations)
	default:
		secret.Labels, secret.Annotations = merged(secret.Labels, labels, options.Labels), merged(secret.Annotations, annotations, options.Annotations)
	}
	metav1.SetMetaDataAnnotation(&secret.ObjectMeta, ownerAnnotation, entry.mark())
	return secret
}

func merged[V any](layers ...map[string]V) map[string]V {
	all := map[string]V{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}

// Delete implements [Store].
func (k *Kubernetes) Delete(ctx context.Context, entry Entry) error {
	_, err := k.change(ctx, entry, func(secrets string, held *corev1.Secret, _ metadata) (Outcome, error) {
		if held == nil || held.Annotations[ownerAnnotation] != entry.mark() {
			return Skipped, nil
		}
		path := secrets + "/" + entry.RemoteKey
		_, hasProperty := held.Data[entry.Property]
		delete(held.Data, entry.Property)
		if entry.Property != "" && len(held.Data) > 0 {
			if !hasProperty {
				return Unchanged, nil
			}
			// A key that the type requires, such as tls.key, can go only with the whole Secret.
			if err := k.call(ctx, http.MethodPut, path, held, nil); !hasReason(err, lacksRequiredKey) {
				return Written, err
			}
		}
		unchanged := &metav1.Preconditions{UID: &held.UID, ResourceVersion: &held.ResourceVersion}
		if err := k.call(ctx, http.MethodDelete, path, metav1.DeleteOptions{Preconditions: unchanged}, nil); !errors.Is(err, ErrNotFound) {
			return Written, err
		}
		return Unchanged, nil
	})
	return err
}

// change hands over the path of the entry's namespace's Secrets, and the Secret if there is one.
func (k *Kubernetes) change(ctx context.Context, entry Entry, decide func(string, *corev1.Secret, metadata) (Outcome, error)) (Outcome, error) {
	options, err := parseMetadata(entry.Metadata)
	namespace := cmp.Or(options.RemoteNamespace, k.config.Namespace)
	switch {
	case err != nil:
		return 0, fmt.Errorf("metadata: %w", err)
	case namespace != k.config.Namespace && !k.config.AnyNamespace:
		return 0, errors.New("metadata: only a ClusterSecretStore accepts a remoteNamespace")
	case len(validation.IsDNS1123Subdomain(entry.RemoteKey)) > 0:
		return 0, fmt.Errorf("the remote key %q is not a name that a Secret can have", entry.RemoteKey)
	}
	secrets := "/api/v1/namespaces/" + namespace + "/secrets"
	return settle(func() (Outcome, error) {
		held := &corev1.Secret{}
		if err := k.call(ctx, http.MethodGet, secrets+"/"+entry.RemoteKey, nil, held); errors.Is(err, ErrNotFound) {
			held = nil
		} else if err != nil {
			return 0, err
		}
		return decide(secrets, held, options)
	})
}
