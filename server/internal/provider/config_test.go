package provider_test

import (
	"strings"
	"testing"

	"github.com/garret-io/garret/server/internal/provider"
)

func wantError(t *testing.T, name string, err error, text string) {
	t.Helper()
	if (err == nil) != (text == "") || (err != nil && !strings.Contains(err.Error(), text)) {
		t.Errorf("%s: got %v, want %q", name, err, text)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestMetadataIsChecked(t *testing.T) {
	t.Parallel()
	for spec, want := range map[string]string{
		`{"labels": {"a": "b"}, "targetMergePolicy": "Ignore", "tags": {"a": "b"}, "replicationLocations": ["us-gov-west-1"]}`: "",

		`{"Labels": {}}`:          `unknown field "spec.Labels"`,
		`{"labels": []}`:          "not a PushSecretMetadata",
		`{"labels": {"a b": ""}}`: "spec.labels",
		`{"annotations": {"garret.io/push-owner": "x"}}`: "which Garret sets",
		`{"sourceMergePolicy": "Ignore"}`:                "one of Merge, Replace",
		`{"remoteNamespace": "../x"}`:                    "not the name of a namespace",
		`{"secretPushFormat": "text"}`:                   "one of binary, string",
		`{"tags": {"managed-by": "me"}}`:                 "reserved",
		`{"tags": {"garret-owner": "me"}}`:               "reserved",
		`{"replicationLocations": ["there"]}`:            "not the name of a region",
		`{"resourcePolicy": {}}`:                         "policySourceRef",
	} {
		wantError(t, spec, provider.ValidateMetadata([]byte(`{"apiVersion": "kubernetes.external-secrets.io/v1alpha1", "kind": "PushSecretMetadata", "spec": `+spec+`}`)), want)
	}
	wantError(t, "no envelope", provider.ValidateMetadata([]byte(`{"labels": {}}`)), "must have the apiVersion")
}

func TestConfigsThatWouldBorrowOrMisleadAreRefused(t *testing.T) {
	t.Parallel()
	s := settings(t)
	const address = "https://127.0.0.1"
	gcp := func(key string) error { return errorOf(s.GCP(provider.GCPConfig{Key: []byte(key)})) }
	for want, err := range map[string]error{
		"exactly one way":         errorOf(s.Vault(provider.VaultConfig{Server: address})),
		"address must be":         errorOf(s.Vault(provider.VaultConfig{Server: "unix:///vault.sock", Token: "t"})),
		"control character":       errorOf(s.Vault(provider.VaultConfig{Server: address, Token: "t\r\nX: y"})),
		`".."`:                    errorOf(s.Vault(provider.VaultConfig{Server: address, UserPass: &provider.VaultUserPass{Username: "../../token/create"}})),
		"no certificate":          errorOf(s.Vault(provider.VaultConfig{Server: address, Token: "t", CA: []byte("junk")})),
		"a token or a client":     errorOf(s.Kubernetes(provider.KubernetesConfig{Server: address})),
		"of the form https":       errorOf(s.Kubernetes(provider.KubernetesConfig{Server: "http://127.0.0.1", Token: "t"})),
		"an AWS identity":         errorOf(s.AWS(provider.AWSConfig{Region: "eu-west-1"})),
		"name of an AWS region":   errorOf(s.AWS(provider.AWSConfig{Region: "eu-west-1.example/", AccessKeyID: "a", SecretAccessKey: "b"})),
		"7 to 30 days":            errorOf(s.AWS(provider.AWSConfig{Region: "eu-west-1", AccessKeyID: "a", SecretAccessKey: "b", RecoveryWindowDays: 7, ForceDelete: true})),
		"an Azure identity":       errorOf(s.Azure(provider.AzureConfig{VaultURI: address, TenantID: "t", ClientID: "c"})),
		"activeDirectoryEndpoint": errorOf(s.Azure(provider.AzureConfig{VaultURI: address, TenantID: "t", ClientID: "c", ClientSecret: "s", Cloud: "Private"})),
		"type service_account":    gcp(`{"type": "external_account"}`),
		"project_id":              gcp(`{"type": "service_account", "project_id": "p/secrets/x", "client_email": "e"}`),
		"token_uri":               gcp(`{"type": "service_account", "project_id": "p", "client_email": "e", "token_uri": "http://127.0.0.1"}`),
	} {
		wantError(t, want, err, want)
	}
}
