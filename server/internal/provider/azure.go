package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/security/keyvault/azsecrets"
)

// AzureConfig names a Key Vault, and an application that may read it.
type AzureConfig struct {
	Dialer *net.Dialer `json:"-"`

	VaultURI                         string
	TenantID, ClientID, ClientSecret string
	// Cloud is AzurePublicCloud (the default), AzureUSGovernmentCloud,
	// AzureChinaCloud, AzureGermanCloud or Private, in any case.
	Cloud string
	// A Private cloud needs both of these.
	ActiveDirectoryEndpoint, KeyVaultResourceURL string
}

// Azure reads Key Vault. It logs in by itself, because azidentity cannot be
// kept from letting AZURE_REGIONAL_AUTHORITY_NAME move the login.
type Azure struct {
	config   AzureConfig
	settings Settings
	key      sessionKey
}

var (
	azureClouds = map[string]struct{ authority, resource string }{
		"azurepubliccloud":       {"https://login.microsoftonline.com", "https://vault.azure.net"},
		"azureusgovernmentcloud": {"https://login.microsoftonline.us", "https://vault.usgovcloudapi.net"},
		"azurechinacloud":        {"https://login.chinacloudapi.cn", "https://vault.azure.cn"},
		"azuregermancloud":       {"https://login.microsoftonline.de", "https://vault.microsoftazure.de"},
	}
	azureTenant = shapeOf(`[0-9A-Za-z][0-9A-Za-z.-]*`, 253)
	azureName   = shapeOf(`[0-9A-Za-z-]+`, 127)
)

// Azure makes a client.
func (s Settings) Azure(config AzureConfig) (*Azure, error) {
	name := strings.ToLower(cmp.Or(config.Cloud, "AzurePublicCloud"))
	cloud, known := azureClouds[name]
	switch {
	case !azureTenant.fits(config.TenantID) || config.ClientID == "" || config.ClientSecret == "":
		return nil, errors.New("a tenant ID, a client ID and a client secret are needed; Garret never uses an Azure identity of its own")
	case known:
		config.ActiveDirectoryEndpoint, config.KeyVaultResourceURL = cloud.authority, cloud.resource
	case name != "private":
		return nil, fmt.Errorf("%q is not AzurePublicCloud, AzureUSGovernmentCloud, AzureChinaCloud, AzureGermanCloud or Private", config.Cloud)
	}
	var problems [4]error
	config.VaultURI, problems[0] = baseURL("vaultUri", config.VaultURI, "https")
	config.ActiveDirectoryEndpoint, problems[1] = baseURL("activeDirectoryEndpoint", config.ActiveDirectoryEndpoint, "https")
	config.KeyVaultResourceURL, problems[2] = baseURL("keyVaultResourceURL", config.KeyVaultResourceURL, "https")
	a := &Azure{config: config, settings: s}
	a.key, problems[3] = keyOf(config.Dialer, config)
	if err := cmp.Or(problems[:]...); err != nil {
		return nil, err
	}
	return a, nil
}

// azureSession is the SDK's transport and its credential.
type azureSession struct {
	*wire

	config  AzureConfig
	secrets *azsecrets.Client
	broken  error
}

func (a *Azure) open() *azureSession {
	s := &azureSession{wire: newWire("Azure", a.config.Dialer, a.settings.defaultTrust()), config: a.config}
	s.secrets, s.broken = azsecrets.NewClient(a.config.VaultURI, s, &azsecrets.ClientOptions{
		DisableChallengeResourceVerification: true, // the scope comes from the config, never from a challenge
		ClientOptions: azcore.ClientOptions{
			Transport: s, Telemetry: policy.TelemetryOptions{Disabled: true},
			Retry: policy.RetryOptions{MaxRetries: int32(cloudRetry.Max), RetryDelay: cloudRetry.Interval, MaxRetryDelay: 5 * time.Second},
		},
	})
	return s
}

// Do replaces the vault's challenge, because the SDK panics on a malformed one.
func (s *azureSession) Do(request *http.Request) (*http.Response, error) {
	answer, err := s.wire.Do(request)
	if failure, ok := errors.AsType[*wireError](err); ok && !failure.transient {
		return nil, finalError{failure}
	}
	if err == nil && answer.StatusCode == http.StatusUnauthorized {
		answer.Header.Set("WWW-Authenticate", `Bearer authorization="https://authority/tenant", resource="https://vault"`)
	}
	return answer, err
}

// finalError is one that the SDK does not retry, and that may be shown.
type finalError struct{ error }

func (finalError) NonRetriable() {}

func (s *azureSession) GetToken(ctx context.Context, _ policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := s.accessToken(ctx, s.config.ActiveDirectoryEndpoint+"/"+s.config.TenantID+"/oauth2/v2.0/token", url.Values{
		"grant_type": {"client_credentials"}, "scope": {s.config.KeyVaultResourceURL + "/.default"},
		"client_id": {s.config.ClientID}, "client_secret": {s.config.ClientSecret},
	})
	if err != nil {
		return azcore.AccessToken{}, finalError{err}
	}
	return azcore.AccessToken{Token: token, ExpiresOn: time.Now().Add(time.Hour)}, nil
}

// SecretValue reads a version of a secret, or with an empty one the latest.
func (a *Azure) SecretValue(ctx context.Context, name, version string) ([]byte, error) {
	if !azureName.fits(name) || (version != "" && !azureName.fits(version)) {
		return nil, errors.New("the name and version of a secret in Key Vault have up to 127 letters, digits and dashes")
	}
	session, release := borrow(a.settings.Pool, a.key, a.open)
	defer release()
	if session.broken != nil {
		return nil, session.broken
	}
	secret, err := session.secrets.GetSecret(ctx, name, version, nil)
	if err == nil && secret.Value != nil {
		return []byte(*secret.Value), nil
	}
	if final, ok := errors.AsType[finalError](err); ok {
		return nil, final.error
	}
	if refusal, ok := errors.AsType[*azcore.ResponseError](err); ok {
		return nil, &refusalError{peer: "Azure", action: fmt.Sprintf("a read of %q", name), status: refusal.StatusCode}
	}
	if failure, ok := errors.AsType[*wireError](err); ok {
		return nil, failure
	}
	return nil, cmp.Or(ctx.Err(), errStrange("Key Vault"))
}
