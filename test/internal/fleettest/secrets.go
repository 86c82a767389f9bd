package fleettest

import (
	"maps"
	"net/http"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/garret-io/garret/test/internal/garrettest"
)

// SecretData is the data of a Secret or a SharedSecret, without base64.
type SecretData map[string]string

// SharedSecret returns the manifest of one in the namespace "loft".
func SharedSecret(name string, data SecretData) garrettest.Object {
	encoded := map[string][]byte{}
	for key, value := range data {
		encoded[key] = []byte(value)
	}
	return garrettest.Manifest("SharedSecret", name).With("metadata.namespace", "loft").With("spec.data", encoded)
}

// CopyOf returns a Secret that asks to be filled from a SharedSecret.
func CopyOf(source garrettest.Object, name string) garrettest.Object {
	return garrettest.Object{}.With("metadata.name", name).With("metadata.labels", map[string]string{
		"loft.sh/sharedsecret-name": source.Name(), "loft.sh/sharedsecret-namespace": source.Text("metadata.namespace"),
	})
}

// AwaitSecret waits until a Secret holds some data and no other.
func AwaitSecret(t testing.TB, client *garrettest.Client, path string, want SecretData) {
	t.Helper()
	garrettest.Eventually(t, path+" holds what it should", func() bool {
		var secret corev1.Secret
		answer := client.Get(t, path)
		answer.Decode(t, &secret)
		return answer.Code == http.StatusOK && maps.EqualFunc(secret.Data, want, func(got []byte, want string) bool { return string(got) == want })
	})
}
