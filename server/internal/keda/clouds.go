package keda

import (
	"cmp"
	"context"
	"encoding/json"

	kedav1 "github.com/garret-io/garret/gen/garret/keda/v1alpha1"
	"github.com/garret-io/garret/server/internal/provider"
)

// refuseAmbient stops where KEDA would use the cloud identity of its own pod.
func refuseAmbient(identity *kedav1.PodIdentity, hasCredentials bool) error {
	if !hasCredentials || cmp.Or(identity.GetProvider(), providerNone) != providerNone {
		return fail(reasonForbidden, "Garret never uses a cloud identity of its own; give credentials, and no podIdentity")
	}
	return nil
}

func (r *resolver) azure(ctx context.Context) (*provider.Azure, error) {
	spec := r.spec.GetAzureKeyVault()
	credentials, cloud := spec.GetCredentials(), spec.GetCloud()
	if err := refuseAmbient(spec.GetPodIdentity(), credentials != nil); err != nil {
		return nil, err
	}
	secret, err := r.credential(ctx, credentials.GetClientSecret())
	if err != nil {
		return nil, err
	}
	return r.Providers.Azure(provider.AzureConfig{
		Dialer: r.dialer(), VaultURI: spec.GetVaultUri(), TenantID: credentials.GetTenantId(), ClientID: credentials.GetClientId(), ClientSecret: secret,
		Cloud: cloud.GetType(), ActiveDirectoryEndpoint: cloud.GetActiveDirectoryEndpoint(), KeyVaultResourceURL: cloud.GetKeyVaultResourceUrl(),
	})
}

func (r *resolver) fromAzure(ctx context.Context, secret *kedav1.AzureSecret) (value, error) {
	client, err := once(r, func() (*provider.Azure, error) { return r.azure(ctx) })
	if err != nil {
		return value{}, err
	}
	data, err := client.SecretValue(ctx, secret.GetName(), secret.GetVersion())
	return value{text: string(data)}, err
}

func (r *resolver) gcp(ctx context.Context) (*provider.GCP, error) {
	spec := r.spec.GetGcpSecretManager()
	if err := refuseAmbient(spec.GetPodIdentity(), spec.GetCredentials() != nil); err != nil {
		return nil, err
	}
	key, err := r.credential(ctx, spec.GetCredentials().GetClientSecret())
	if err != nil {
		return nil, err
	}
	// The key's token_uri comes from whoever may write the Secret, so no author exempts it.
	return r.Providers.GCP(provider.GCPConfig{Dialer: r.Providers.Outbound, Key: []byte(key)})
}

func (r *resolver) fromGCP(ctx context.Context, secret *kedav1.GCPSecret) (value, error) {
	client, err := once(r, func() (*provider.GCP, error) { return r.gcp(ctx) })
	if err != nil {
		return value{}, err
	}
	data, err := client.SecretValue(ctx, secret.GetId(), secret.GetVersion())
	return value{text: string(data)}, err
}

func (r *resolver) aws(ctx context.Context) (_ *provider.AWS, err error) {
	spec := r.spec.GetAwsSecretManager()
	credentials, config := spec.GetCredentials(), provider.AWSConfig{Dialer: r.dialer(), Region: spec.GetRegion()}
	if err := refuseAmbient(spec.GetPodIdentity(), credentials != nil); err != nil {
		return nil, err
	}
	if config.AccessKeyID, err = r.credential(ctx, credentials.GetAccessKey()); err != nil {
		return nil, err
	}
	if config.SecretAccessKey, err = r.credential(ctx, credentials.GetAccessSecretKey()); err != nil {
		return nil, err
	}
	if config.SessionToken, err = r.credential(ctx, credentials.GetAccessToken()); err != nil {
		return nil, err
	}
	return r.Providers.AWS(config)
}

func (r *resolver) fromAWS(ctx context.Context, secret *kedav1.AWSSecret) (value, error) {
	client, err := once(r, func() (*provider.AWS, error) { return r.aws(ctx) })
	if err != nil {
		return value{}, err
	}
	name, version, stage, key := secret.GetName(), secret.GetVersionId(), secret.GetVersionStage(), secret.GetSecretKey()
	data, err := once(r, func() ([]byte, error) { return client.SecretValue(ctx, name, version, stage) }, sourceAWS, name, version, stage)
	if err != nil || key == "" {
		return value{text: string(data)}, err
	}
	var fields map[string]any
	if json.Unmarshal(data, &fields) != nil { // its error would quote the secret
		return value{}, fail(reasonFailed, "the secret %q in AWS is not a JSON object", name)
	}
	switch found := fields[key].(type) {
	case nil:
		return value{}, fail(reasonNotFound, "the secret %q in AWS has no key %q", name, key)
	case string:
		return value{text: found}, nil
	}
	return value{}, fail(reasonFailed, "the key %q of the secret %q in AWS is not a string", key, name)
}
