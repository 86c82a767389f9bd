package provider_test

import (
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/garret-io/garret/server/internal/provider"
)

// The peers here misbehave. Those that behave are real, in test/secrets.

func settings(t *testing.T) provider.Settings {
	s := provider.Settings{Pool: &provider.Pool{}, Roots: x509.NewCertPool()}
	t.Cleanup(s.Pool.Close)
	return s
}

// serve returns a peer's URL, and settings that trust it and lead to no vendor.
func serve(t *testing.T, handler http.HandlerFunc) (provider.Settings, string) {
	peer := httptest.NewTLSServer(handler)
	t.Cleanup(peer.Close)
	s := settings(t)
	s.Roots.AddCert(peer.Certificate())
	s.AWSEndpoint, s.GCPSecretManagerEndpoint = peer.URL, peer.URL
	return s, peer.URL
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var privateKey = sync.OnceValue(func() string {
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(must(rsa.GenerateKey(rand.Reader, 2048))))}))
})

// callAll makes one call with each client, every address being the same.
func callAll(ctx context.Context, s provider.Settings, address string, dialer *net.Dialer) map[string]error {
	key := must(json.Marshal(map[string]string{"type": "service_account", "project_id": "p", "client_email": "e", "token_uri": address, "private_key": privateKey()}))
	return map[string]error{
		"Vault":      must(s.Vault(provider.VaultConfig{Dialer: dialer, Server: address, Token: "hush"})).Validate(ctx),
		"Kubernetes": must(s.Kubernetes(provider.KubernetesConfig{Dialer: dialer, Server: address, Token: "hush"})).Validate(ctx),
		"AWS":        errorOf(must(s.AWS(provider.AWSConfig{Dialer: dialer, Region: "eu-west-1", AccessKeyID: "hush", SecretAccessKey: "hush"})).SecretValue(ctx, "name", "", "")),
		"ECR":        errorOf(must(s.AWS(provider.AWSConfig{Region: "eu-west-1", AccessKeyID: "hush", SecretAccessKey: "hush"})).RegistryLogin(ctx)),
		"GCP":        errorOf(must(s.GCP(provider.GCPConfig{Dialer: dialer, Key: key})).SecretValue(ctx, "name", "")),
		"Azure": errorOf(must(s.Azure(provider.AzureConfig{
			Dialer: dialer, VaultURI: address, TenantID: "t", ClientID: "c", ClientSecret: "hush",
			Cloud: "private", ActiveDirectoryEndpoint: address, KeyVaultResourceURL: address,
		})).SecretValue(ctx, "name", "")),
	}
}

func TestErrorsHoldNothingThatAPeerSent(t *testing.T) {
	t.Parallel()
	answer := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("WWW-Authenticate", `Bearer authorization="hush", resource="hush"`)
			w.Header().Set("Location", "/hush")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	}
	const refusal = `{"errors": ["hush"], "message": "hush", "error": "hush", "__type": "Refused"}`
	for name, tc := range map[string]struct {
		peer http.HandlerFunc
		want string
	}{
		"a refusal":             {answer(http.StatusBadRequest, refusal), "answered"},
		"a malformed challenge": {answer(http.StatusUnauthorized, refusal), "answered"},
		"a redirect to itself":  {answer(http.StatusTemporaryRedirect, refusal), "answer"},
		"a page":                {answer(http.StatusOK, "<p>hush"), "check the address"},
		"a flood":               {answer(http.StatusOK, strings.Repeat("hush", 1<<20+1)), "more than 4 MiB"},
		"a banner": {func(w http.ResponseWriter, _ *http.Request) {
			connection, _, _ := http.NewResponseController(w).Hijack()
			defer connection.Close()
			_, _ = io.WriteString(connection, "hush\r\n\r\n")
		}, "was not HTTP"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, address := serve(t, tc.peer)
			for client, err := range callAll(t.Context(), s, address, nil) {
				if wantError(t, client, err, tc.want); strings.Contains(fmt.Sprint(err), "hush") {
					t.Errorf("%s: %v", client, err)
				}
			}
		})
	}
}

// allowing returns a dialer that refuses, before it connects, every address but one.
func allowing(url string) *net.Dialer {
	return &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if "https://"+address != url {
			return errors.New("the guard says no")
		}
		return nil
	}}
}

func TestEveryConnectionAsksTheDialer(t *testing.T) {
	t.Parallel()
	s, inside := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"SecretString": "", "authorizationData": [{"authorizationToken": "YTpi"}], "data": {}}`)
	})
	for client, err := range callAll(t.Context(), s, inside, allowing("")) {
		if client == "AWS" || client == "ECR" { // the endpoint is the administrator's
			wantError(t, client, err, "")
		} else {
			wantError(t, client, err, "the guard says no")
		}
	}

	_, standby := serve(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, inside, http.StatusTemporaryRedirect)
	})
	wantError(t, "a redirect", must(s.Vault(provider.VaultConfig{Server: standby, Token: "t"})).Validate(t.Context()), "")
	wantError(t, "a guarded redirect", must(s.Vault(provider.VaultConfig{Dialer: allowing(standby), Server: standby, Token: "t"})).Validate(t.Context()), "the guard says no")

	_, keyVault := serve(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) })
	wantError(t, "an authority", errorOf(must(s.Azure(provider.AzureConfig{
		Dialer: allowing(keyVault), VaultURI: keyVault, TenantID: "t", ClientID: "c", ClientSecret: "s",
		Cloud: "Private", ActiveDirectoryEndpoint: inside, KeyVaultResourceURL: keyVault,
	})).SecretValue(t.Context(), "name", "")), "the guard says no")
}

func TestTheEnvironmentIsIgnored(t *testing.T) {
	var requests atomic.Int32
	s, address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if sent := fmt.Sprint(r.URL, r.Header, string(must(io.ReadAll(r.Body)))); strings.Contains(sent, "ambient") {
			t.Errorf("the peer got %s", sent)
		}
		w.WriteHeader(http.StatusForbidden)
	})
	for name := range strings.FieldsSeq(`VAULT_TOKEN VAULT_NAMESPACE VAULT_CACERT AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN
		AWS_REGION AWS_PROFILE AWS_CA_BUNDLE AZURE_CLIENT_SECRET AZURE_TENANT_ID GOOGLE_APPLICATION_CREDENTIALS KUBECONFIG`) {
		t.Setenv(name, "ambient")
	}
	for _, name := range []string{"VAULT_ADDR", "AWS_ENDPOINT_URL", "AZURE_AUTHORITY_HOST"} {
		t.Setenv(name, address+"/ambient")
	}
	if clients := len(callAll(t.Context(), s, address, nil)); int(requests.Load()) != clients {
		t.Errorf("%d clients sent %d requests", clients, requests.Load())
	}
}

func TestRetriesAreBoundedAndRepeatNoWriteThatMayHaveBeenApplied(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		method              string
		status, max, wanted int
	}{
		{http.MethodGet, http.StatusBadGateway, 2, 3},
		{http.MethodGet, http.StatusBadGateway, 1000, provider.MaxRetries + 1},
		{http.MethodGet, http.StatusForbidden, 2, 1},
		{http.MethodPost, http.StatusBadGateway, 2, 1},
		{http.MethodPost, http.StatusTooManyRequests, 2, 3},
		{"AWS", http.StatusServiceUnavailable, 2, 3},
	} {
		var requests atomic.Int32
		s, address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			requests.Add(1)
			w.WriteHeader(tc.status)
		})
		retry := provider.Retry{Max: tc.max, Interval: time.Millisecond}
		var err error
		if tc.method == "AWS" {
			err = must(s.AWS(provider.AWSConfig{Retry: retry, Region: "eu-west-1", AccessKeyID: "a", SecretAccessKey: "b"})).Validate(t.Context())
		} else {
			_, err = must(s.Vault(provider.VaultConfig{Retry: retry, Server: address, Token: "t"})).Call(t.Context(), tc.method, "path", nil)
		}
		if err == nil || int(requests.Load()) != tc.wanted {
			t.Errorf("%v: %d requests, and %v", tc, requests.Load(), err)
		}
	}
}

func TestVaultLoginIsSharedRenewedAndRevoked(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var logins int
	var revoked []string
	s, address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		token := r.Header.Get("X-Vault-Token")
		switch path := strings.TrimPrefix(r.URL.Path, "/v1/"); {
		case path == "auth/approle/login":
			logins++
			fmt.Fprintf(w, `{"auth": {"client_token": "%d", "lease_duration": 3600}}`, logins)
		case slices.Contains(revoked, token) || path == "denied":
			w.WriteHeader(http.StatusForbidden)
		case path == "auth/token/revoke-self":
			revoked = append(revoked, token)
			w.WriteHeader(http.StatusNoContent)
		case path == "leased":
			_, _ = io.WriteString(w, `{"lease_id": "l"}`)
		default:
			_, _ = io.WriteString(w, `{"data": {}}`)
		}
	})
	call := func(secretID, path, want string) {
		vault := must(s.Vault(provider.VaultConfig{Server: address, AppRole: &provider.VaultAppRole{RoleID: "r", SecretID: secretID}}))
		wantError(t, path, errorOf(vault.Call(t.Context(), http.MethodGet, path, nil)), want)
	}
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() { call("first", "value", "") })
	}
	calls.Wait()
	call("first", "denied", "403")
	call("first", "auth/token/revoke-self", "")
	call("first", "value", "")
	call("second", "leased", "")
	s.Pool.Close()
	mu.Lock()
	defer mu.Unlock()
	if logins != 3 || !slices.Equal(revoked, []string{"1", "2"}) {
		t.Errorf("%d logins, of which %v were revoked", logins, revoked)
	}
}

func TestWhatAStoreCannotHoldIsRefusedUnsent(t *testing.T) {
	t.Parallel()
	s, address := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the peer got %s %s", r.Method, r.URL) })
	vault := must(s.Vault(provider.VaultConfig{Server: address, Token: "t", KVv1: true}))
	aws := must(s.AWS(provider.AWSConfig{Region: "eu-west-1", AccessKeyID: "a", SecretAccessKey: "b"}))
	for _, tc := range []struct {
		store                                provider.Store
		remoteKey, property, secretKey, want string
	}{
		{vault, "kv/../sys/policy/p", "p", "text", `".."`},
		{vault, "sys/policy/p", "policy", "text", "not a KV mount"},
		{vault, "key", "p", "text", "MOUNT/KEY"},
		{vault, "kv/key", "custom_metadata", "text", "keeps a value's owner"},
		{vault, "kv/key", "p", "binary", "not UTF-8"},
		{vault, "kv/key", "p", "absent", `no key "absent"`},
		{aws, "key", "", "", "not UTF-8"},
		{aws, "arn:aws:secretsmanager:eu-west-1:1:secret:s", "", "text", "not a name"},
		{must(s.Kubernetes(provider.KubernetesConfig{Server: address, Token: "t"})), "../pods/p", "", "", "not a name"},
	} {
		wantError(t, tc.remoteKey, errorOf(tc.store.Push(t.Context(), provider.Entry{
			Owner: "o", RemoteKey: tc.remoteKey, Property: tc.property, SecretKey: tc.secretKey, Data: map[string][]byte{"text": []byte("a"), "binary": {0xff}},
		})), tc.want)
	}
}
